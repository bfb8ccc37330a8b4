//! Runback's own Python packages, unchanged, against a live server.

use std::{env, process::Command};

use crate::{harness::Server, support::Ran};

#[test]
#[ignore = "needs runback-sdk and runback-verify in TICKMARK_TEST_PYTHON"]
fn the_stock_sdk_records_runs_that_the_stock_verifier_calls_valid() {
    let server = Server::holding(&[]);
    let program = server.program();
    let python = |script: &str| {
        let mut command = Command::new(env::var("TICKMARK_TEST_PYTHON").expect("TICKMARK_TEST_PYTHON names a Python"));
        command.arg(format!("{}/tests/intake/python/{script}", env!("CARGO_MANIFEST_DIR")));
        command.current_dir(server.sandbox.path("")).env_clear();
        command
    };
    let mut agent = python("agent.py");
    agent.env("RUNBACK_INGEST_URL", format!("http://{}", program.address)).env("RUNBACK_API_KEY", server.token("sdk"));
    let ids = Ran::of(&mut agent).exits(0).json();
    server.seal_idle_runs();

    server.sandbox.write("key.pem", server.run("Acme", "key export").stdout);
    for (name, status, events) in [
        ("whole", "success", 5),
        ("long", "success", 62),
        ("failed", "error", 3),
        ("after-outage", "success", 602),
        ("gap", "success", 3),
        ("crashed", "running", 25),
        ("fails-open", "success", 2),
        ("fails-closed", "success", 3),
    ] {
        let [record] = &program.versions(ids[name].as_str().unwrap())[..] else { panic!("{name} is not one record") };
        assert_eq!(record.json()["run"]["status"], status, "{name}");
        server.sandbox.write("record.json", &record.bytes);
        let result = Ran::of(python("verifier.py").args(["record.json", "key.pem"])).exits(0).json();
        assert_eq!((&result["verdict"], &result["meta"]["event_count"]), (&"valid".into(), &events.into()), "{name}");
    }
    let unpinned = Ran::of(python("verifier.py").args(["record.json", "recorder.pem"])).exits(0).json();
    assert_eq!(unpinned["verdict"], "unverified");

    // Python's verifier crashes on a lone surrogate, so only ours judges that run.
    program.versions(ids["surrogate"].as_str().unwrap()).remove(0).says(r"half \ud83d");
    server.run("Acme", "check").exits(0).says("9 records: 9 VALID");
}
