#![cfg(feature = "operator")]
//! What the project promises about itself: its layers, its help, and the commands and links in its manual.

mod support;

use std::{fs, path::Path};

use serde_json::json;
use support::{
    Ran, Sandbox,
    records::{Source, events},
};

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
fn every_command_explains_its_arguments_and_has_examples_that_it_accepts() {
    let (sandbox, mut waiting, mut commands) = (Sandbox::new(), vec![String::new()], 0);
    while let Some(command) = waiting.pop() {
        let help = Ran::of(sandbox.command(&words(&format!("{command} --help"))).env("COLUMNS", "80")).exits(0).stdout;
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
        let names = listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
        let before = waiting.len();
        waiting.extend(names.filter(|name| *name != "help").map(|name| format!("{command} {name}")));
        if waiting.len() > before {
            continue;
        }
        let (usage, examples) = help.split_once("\nExample").unwrap_or_else(|| panic!("no example for{command}"));
        let is_bare = |line: &str| line.ends_with("  ") && !line.trim().is_empty();
        assert!(!usage.lines().any(is_bare), "{usage}");
        // One that was too long for the terminal would go on in a line that does not name the command.
        for example in examples.lines().skip(1).take_while(|line| !line.is_empty()) {
            assert!(example.contains(&format!("tickmark{command}")), "{command}: {example}");
            assert_is_known(&sandbox, command_in(example).unwrap());
        }
        commands += 1;
    }
    assert!(commands > 25, "{commands}");
    sandbox.run("completions bash").exits(0).says("reconcile");
}

#[test]
fn the_commands_in_the_readme_and_the_guides_work() {
    let (mut ran, mut only_parsed) = (0, 0);
    for (name, page) in manual() {
        let blocks = page.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap().replace("\\\n", ""));
        let script: String = blocks.collect();
        let lines: Vec<_> = script.lines().filter_map(|line| Some((line, command_in(line)?))).collect();
        let sandbox = Sandbox::new();
        if !lines.is_empty() {
            stock(&sandbox, lines.iter().any(|(line, _)| line.starts_with("tickmark init")));
        }
        for (line, command) in lines {
            // These need another server or user, or do not end. Other suites run them.
            if ["serve", "pull ", "--ens", "move-to-postgres", "/var/lib"].iter().any(|word| command.contains(word)) {
                assert_is_known(&sandbox, command);
                only_parsed += 1;
            } else {
                let Ran { code, stdout, stderr } = follow(&sandbox, command);
                assert_eq!(code, Some(0), "{name}: {line}\n{stdout}{stderr}");
                ran += 1;
            }
        }
        let prose = page.split("```").step_by(2).flat_map(|text| text.split('`').skip(1).step_by(2));
        prose
            .filter_map(command_in)
            .filter(|command| !command.starts_with("COMMAND"))
            .for_each(|command| assert_is_known(&sandbox, command));
    }
    assert!(ran >= 26 && only_parsed <= 7, "{ran} ran, and {only_parsed} were only parsed");
}

#[test]
fn every_link_in_the_manual_leads_to_a_file_and_a_heading() {
    for (name, page) in manual() {
        let links = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let own = Path::new(env!("CARGO_MANIFEST_DIR")).join(&name);
            let target = fs::read(if file.is_empty() { own } else { own.with_file_name(file) });
            let target = target.unwrap_or_else(|error| panic!("{name}: {link}: {error}"));
            let is_named = |line: &str| {
                let kept = line.to_lowercase().replace(|c: char| !c.is_alphanumeric() && c != ' ' && c != '-', "");
                line.starts_with('#') && kept.trim().replace(' ', "-") == anchor
            };
            assert!(anchor.is_empty() || String::from_utf8_lossy(&target).lines().any(is_named), "{name}: {link}");
        }
    }
}

/// Each page's path and text.
fn manual() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs =
        root.join("docs").read_dir().unwrap().map(|file| format!("docs/{}", file.unwrap().file_name().display()));
    let names = docs.filter(|name| name.ends_with(".md")).chain(["README.md".into(), "CHANGELOG.md".into()]);
    names.map(|name| (name.clone(), fs::read_to_string(root.join(name)).unwrap())).collect()
}

/// The files that the guides take their reader to have, and unless the page makes its own, a workspace with a pack.
fn stock(sandbox: &Sandbox, makes_workspace: bool) {
    let recorder = Source::new(1);
    let run = |number| {
        let mut events = events(&format!("r{number}"), "claims", "2026-08-03T09:30:00Z");
        events[0]["metadata"] = json!({"claim_id": format!("C{number}")});
        recorder.sign(events)
    };
    sandbox.write_lines("exports/runs.jsonl", &Vec::from_iter((0..70).map(run)));
    ["recorder.pub.pem", "runback.pub.pem"].iter().for_each(|name| sandbox.write(name, recorder.pem()));
    sandbox.write("systems.xlsx", "Agent,Owner\nclaims,Pat");
    sandbox.write("claims.xlsx", "Claim no.,Amount\nC1,20");
    ["payments.xlsx", "run-ids.csv"].iter().for_each(|name| sandbox.write(name, "id\nr1\nr99"));
    fs::create_dir(sandbox.path("backups")).unwrap();
    if !makes_workspace {
        let pack = "pack --period 2026-Q3 --out 2026-Q3.zip";
        for line in ["init --name Acme", "trust add recorder.pub.pem", "import exports", pack] {
            sandbox.run(line).exits(0);
        }
        sandbox.write("workspace.pub.pem", sandbox.run("key export").stdout);
    }
}

/// Runs a guide's command, after doing what the guide leaves to people.
fn follow(sandbox: &Sandbox, command: &str) -> Ran {
    let run = |sandbox: &Sandbox, line: &str| Ran::of(&mut sandbox.command(&words(line)));
    let mut line = command.replace("/backups/2026-10-01", &format!("\"{}\"", sandbox.path("backups/1").display()));
    if line.contains("FINGERPRINT") {
        line = line.replace("FINGERPRINT", sandbox.run("key fingerprint").stdout.trim());
    }
    if line.starts_with("register import incidents") {
        sandbox.write("incidents.xlsx", "Id,Title,Became aware\nI1,Outage,2026-08-04");
    }
    if line.contains("--disclosed") && !sandbox.path("drawn.jsonl").exists() {
        run(sandbox, "disclose 2026-Q3.zip --seed \"blue heron 41\" --size 25 --out drawn.jsonl").exits(0);
    }
    if line.starts_with("restore") { run(&Sandbox::new(), &line) } else { run(sandbox, &line) }
}

/// Its subcommands and options exist. Its values may be placeholders, or left out.
#[track_caller]
fn assert_is_known(sandbox: &Sandbox, command: &str) {
    let Ran { stderr, .. } = Ran::of(sandbox.command(&words(command)).arg("--help"));
    assert!(
        stderr.is_empty() || stderr.contains("invalid value") || stderr.contains("a value is required"),
        "{command}: {stderr}"
    );
}

/// What follows `tickmark` where a shell would run it, up to any comment, pipe or redirection.
fn command_in(line: &str) -> Option<&str> {
    let is_run = |(at, _): &(usize, &str)| match line[..*at].split_whitespace().last() {
        None => true,
        Some(word) => word.ends_with(['(', '|']) || (word.contains('=') && line[..*at].ends_with(' ')),
    };
    let (at, name) = line.match_indices("tickmark ").find(is_run)?;
    line[at + name.len()..].split(['#', '|', '>', ')', '\\']).next()
}

fn words(line: &str) -> Vec<&str> {
    let parts = line.split('"').enumerate();
    parts
        .flat_map(|(index, part)| if index % 2 == 1 { vec![part] } else { part.split_whitespace().collect() })
        .collect()
}
