#![cfg(feature = "operator")]
//! What the project promises about itself: its layers, its help, and the commands in its manual.

mod support;

use std::{fs, path::Path};

use support::{Ran, Sandbox, records::Source};

#[test]
fn each_module_uses_only_those_above_it_in_the_architecture_s_table() {
    let rows = include_str!("../docs/architecture.md").lines().skip_while(|line| !line.starts_with("| `src/`")).skip(2);
    let layers: Vec<Vec<&str>> =
        rows.map_while(|row| row.split('|').nth(1)).map(|cell| cell.split('`').skip(1).step_by(2).collect()).collect();
    let layer_of = |module: &str| layers.iter().position(|layer| layer.contains(&module));
    let (source, mut uses) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), 0);
    for file in walkdir::WalkDir::new(&source).into_iter().map(Result::unwrap).filter(|file| file.file_type().is_file())
    {
        let top =
            file.path().strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "main"].contains(&top) {
            continue;
        }
        let own = layer_of(top).unwrap_or_else(|| panic!("{top} is not in the table"));
        let text = fs::read_to_string(file.path()).unwrap();
        for used in text.split("crate::").skip(1).flat_map(first_segments) {
            let is_past_the_use_cases = ["web", "cli"].contains(&top) && used == "store";
            assert!(layer_of(used) <= Some(own) && !is_past_the_use_cases, "{} uses {used}", file.path().display());
            uses += 1;
        }
        let has_no_outside = own < layer_of("store").unwrap();
        for outside in
            ["sqlx", "actix", "reqwest", "Utc::now", "SystemTime", "std::net"].into_iter().filter(|_| has_no_outside)
        {
            assert!(!text.contains(outside), "{} uses {outside}", file.path().display());
        }
    }
    assert!(uses > 500, "{uses}");
}

/// The modules that a path after `crate::` names: its first segment, or that of each path in its braces.
fn first_segments(path: &str) -> Vec<&str> {
    let name =
        |start: usize| path[start..].trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
    if !path.starts_with('{') {
        return vec![name(0)];
    }
    let (mut depth, mut names) = (0, Vec::new());
    for (index, character) in path.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        match (depth, character) {
            (0, _) => break,
            (1, '{' | ',') => names.push(name(index + 1)),
            _ => {}
        }
    }
    names
}

#[test]
fn every_command_has_help_with_an_example() {
    let (sandbox, mut waiting, mut commands) = (Sandbox::new(), vec![String::new()], 0);
    while let Some(command) = waiting.pop() {
        let help = sandbox.run(&format!("{command} --help")).exits(0).stdout;
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
        let before = waiting.len();
        waiting.extend(names.filter(|name| *name != "help").map(|name| format!("{command} {name}")));
        if waiting.len() == before {
            let (_, examples) = help.split_once("Example").unwrap_or_else(|| panic!("no example for{command}"));
            assert!(examples.contains(command.trim()), "{command}: {examples}");
            commands += 1;
        }
    }
    assert!(commands > 25, "{commands}");
    sandbox.run("completions bash").exits(0).says("reconcile");
}

#[test]
fn the_commands_in_the_readme_and_the_guides_work() {
    let (sandbox, recorder) = (Sandbox::new(), Source::new(1));
    let runs: Vec<_> =
        (0..30).map(|number| recorder.run(&format!("r{number}"), "claims", "2026-08-03T09:30:00Z")).collect();
    sandbox.write_lines("exports/runs.jsonl", &runs);
    sandbox.write("recorder.pub.pem", recorder.pem());
    sandbox.write("systems.xlsx", "Agent,Owner\nclaims,Pat");
    sandbox.write("payments.xlsx", "id\nr1\nr99");
    assert_eq!(follow(&sandbox, include_str!("../README.md"), |_| {}), 7);

    let fill_in = |command: &str| {
        if command.starts_with("register import") {
            sandbox.write("incidents.xlsx", "Id,Title,Became aware\nI1,Outage,2026-08-04");
        }
    };
    assert_eq!(follow(&sandbox, include_str!("../docs/registers.md"), fill_in), 3);

    let fingerprint = sandbox.run("key fingerprint").stdout;
    let disclose = |command: &str| {
        if command.contains("--disclosed") {
            Ran::of(&mut sandbox.command(&[
                "disclose",
                "2026-Q3.zip",
                "--seed",
                "blue heron 41",
                "--size",
                "25",
                "--out",
                "drawn.jsonl",
            ]))
            .exits(0);
        }
    };
    assert_eq!(
        follow(&sandbox, &include_str!("../docs/auditor.md").replace("FINGERPRINT", fingerprint.trim()), disclose),
        4
    );
}

/// Runs each line of the page that is a `tickmark` command, after `prepare`. Returns how many there were.
fn follow(sandbox: &Sandbox, page: &str, prepare: impl Fn(&str)) -> usize {
    let commands: Vec<_> = page.lines().filter_map(|line| line.strip_prefix("tickmark ")?.split('#').next()).collect();
    for line in &commands {
        prepare(line);
        let (command, output) = line.split_once('>').unwrap_or((line, "last-output"));
        let parts = command.split('"').enumerate();
        let words: Vec<_> = parts
            .flat_map(|(index, part)| if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() })
            .collect();
        sandbox.write(output.trim(), Ran::of(&mut sandbox.command(&words)).exits(0).stdout);
    }
    commands.len()
}
