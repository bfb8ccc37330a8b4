//! Writers that meet each other, or are killed.

use std::{
    fs,
    process::Stdio,
    sync::atomic::{AtomicU32, Ordering},
    thread,
};

use serde_json::json;

use crate::{
    harness::{
        assert_has,
        operator::Operator,
        runs::{brief_runs, run},
    },
    support::Ran,
};

/// Each writer brings two runs of its own, and the one upload that all of them retry.
#[test]
fn thirty_two_writers_and_a_retried_upload_give_one_gapless_sequence() {
    let operator = &Operator::new();
    operator.write_lines("retried.jsonl", &[run("retried")]);
    let write = |writer| {
        operator.write_lines(&format!("{writer}.jsonl"), &[run(&format!("{writer}a")), run(&format!("{writer}b"))]);
        operator.run(&format!("import {writer}.jsonl retried.jsonl --json"))
    };
    let results: Vec<Ran> = thread::scope(|scope| {
        let writers: Vec<_> = (0..32).map(|writer| scope.spawn(move || write(writer))).collect();
        writers.into_iter().map(|writer| writer.join().unwrap()).collect()
    });
    assert_eq!(results.into_iter().map(|ran| ran.exits(0).json()["new"].as_u64().unwrap()).sum::<u64>(), 65);

    operator.assert_intact();
    let issued = operator.pack("2026-Q3");
    assert_has(&issued.report["totals"], json!({"records": {"total": 65, "valid": 65}, "runs": 65}));
    assert!(issued.pack.headers().iter().enumerate().all(|(seq, header)| header["seq"] == seq));
}

#[test]
fn appends_during_and_after_a_build_stay_out_of_the_pack_and_leave_it_valid() {
    let (operator, appended) = (Operator::holding(&[run("before")]), AtomicU32::new(0));
    let append = || drop(operator.import(&[run(&format!("during-{}", appended.fetch_add(1, Ordering::Relaxed)))]));
    assert_eq!(operator.now().pack_while("2026-Q3", &append).pack.column("run_id"), ["before"]);
    operator.import(&[run("after")]);
    operator.copy("pack.zip", "first.zip");

    assert_eq!(operator.valid_pack("first.zip").report["records"]["total"], 1);
    assert_eq!(operator.pack("2026-Q3").pack.column("run_id"), ["before", "during-0", "after"]);
    let report = operator.run("verify pack.zip --trust workspace.pem --since first.zip --json").exits(0).json();
    assert_eq!(report["history"], "continuous");
}

#[test]
fn a_build_that_is_killed_leaves_nothing_that_looks_like_a_pack() {
    let operator = Operator::holding(&brief_runs(600));
    let kept = || fs::read_dir(operator.path("data/packs")).into_iter().flatten().flatten().map(|file| file.path());
    let is_writing = || kept().any(|path| path.metadata().is_ok_and(|found| found.len() > 0));
    let finished = || kept().filter(|path| path.extension().is_some_and(|extension| extension == "zip")).count();

    // A build can outrun the kill on a busy machine, which shows nothing, so that attempt is made again.
    let was_cut_short = (0..10).any(|_| {
        kept().chain([operator.path("pack.zip")]).for_each(|path| drop(fs::remove_file(path)));
        let mut command = operator.command(&["pack", "--period", "2026-Q3", "--out", "pack.zip"]);
        let mut build = command.stdout(Stdio::null()).spawn().unwrap();
        while !is_writing() && build.try_wait().unwrap().is_none() {
            thread::yield_now();
        }
        build.kill().unwrap();
        !build.wait().unwrap().success() && finished() == 0
    });
    assert!(was_cut_short);
    assert!(!operator.path("pack.zip").exists());
    for partial in kept() {
        let ran = Ran::of(operator.command(&["verify", "--trust", "workspace.pem"]).arg(partial));
        assert_ne!(ran.code, Some(0), "{ran:?}");
    }
    operator.assert_intact();
    assert_eq!(operator.pack("2026-Q3").report["records"]["total"], 600);
}
