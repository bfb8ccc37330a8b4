//! `tickmark pull`.

use std::{
    fs,
    process::{Child, Stdio},
    sync::mpsc,
};

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use serde_json::json;

use crate::{
    harness::{JULY, Server, recorder, tampered, wait_for},
    loopback::{self, Answer},
    runback::{KEY, Run, Runback},
    support::Ran,
};

fn workspace() -> Server {
    let mut server = Server::holding(&[]);
    server.kill();
    server.sandbox.environment.push(("TICKMARK_RUNBACK_KEY".into(), KEY.into()));
    server
}

fn pull(server: &Server, runback: &Runback, options: &str) -> Ran {
    server.run("Acme", &format!("pull {} --json {options}", runback.address))
}

/// It is killed when dropped.
struct Pulling(Child);

impl Pulling {
    fn start(server: &Server, runback: &Runback, options: &[&str]) -> Self {
        let mut command = server.sandbox.command(&[&["pull", &runback.address], options].concat());
        Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Pulling {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

fn july(second: i64) -> DateTime<Utc> {
    JULY.parse::<DateTime<Utc>>().unwrap() + TimeDelta::seconds(second)
}

fn hours_ago(hours: i64) -> DateTime<Utc> {
    Utc::now().trunc_subsecs(3) - TimeDelta::hours(hours)
}

fn runs(count: i64) -> Vec<Run> {
    (0..count).map(|number| Run::new(&format!("run-{number:03}"), july(number))).collect()
}

#[test]
fn a_key_for_this_machine_is_not_handed_to_a_proxy() {
    let (mut server, runback) = (workspace(), Runback::holding(runs(1)));
    server.sandbox.environment.push(("http_proxy".into(), loopback::serve(|_| Answer::new(403, ""))));
    assert_eq!(pull(&server, &runback, "").exits(0).json()["new"], 1);
}

#[test]
fn every_run_is_copied_once_through_shifting_pages_and_failures() {
    // Threes share a start, and one instant has more runs than a page.
    let start = |number: i64| if (30..55).contains(&number) { july(10) } else { july(number / 3) };
    let mut all: Vec<_> = (0..90).map(|number| Run::new(&format!("run {number}/é?"), start(number))).collect();
    all.extend((0..8).map(|number| Run::new(&format!("passing-{number}"), july(1000 + number))));
    let (server, runback, mut requests) = (workspace(), Runback::holding(all), 0);
    runback.state().page = 10;
    runback.state().meddle = Box::new(move |asked, runs| {
        requests += 1;
        // Runs that leave and arrive at the head of the list shift every offset.
        if asked.url.path() == "/api/runs" && requests > 1 {
            runs.retain(|run| !run.id.starts_with("passing"));
            runs.extend((requests % 2 == 0).then(|| Run::new(&format!("new-{requests}"), hours_ago(-1))));
        }
        match requests {
            2 | 70 => Some(Answer::new(500, json!({"error": "down"}))),
            4 | 80 => Some(Answer::new(200, "")),
            6 | 90 => Some(Answer::new(200, "{}")),
            _ => (requests % 7 == 0).then(|| Answer::busy(0)),
        }
    });
    let report = pull(&server, &runback, "").exits(0).json();
    assert_eq!([&report["new"], &report["duplicate"], &report["lost"]], [90, 0, 8]);
    server.run("Acme", "check").exits(0).says("90 records: 90 VALID");

    runback.downloads();
    assert_eq!(pull(&server, &runback, "").exits(0).json()["new"], 0);
    assert_eq!(runback.downloads(), 0);
}

#[test]
fn later_pulls_return_to_running_runs_and_look_behind_for_late_ones() {
    let mut running = Run { status: "running", ..Run::new("running", july(0)) };
    running.events.truncate(2);
    let (server, runback) = (workspace(), Runback::holding(vec![running, Run::new("too-old", july(-86_400))]));
    let counts = |options| {
        let report = pull(&server, &runback, options).exits(0).json();
        ["new", "running", "conflicts"].map(|name| report[name].as_u64().unwrap())
    };
    assert_eq!(counts("--since 2026-07-15"), [1, 1, 0]);

    // The finished run is far behind the window, and only one of the late ones is within its overlap.
    let late = [("running", july(0)), ("late", hours_ago(20)), ("later", hours_ago(30)), ("too-old", july(-86_400))];
    runback.state().runs = late.map(|(id, start)| Run::new(id, start)).into();
    assert_eq!(counts(""), [2, 0, 0]);
    assert_eq!(counts("--overlap 48"), [1, 0, 0]);
    assert_eq!(counts("--since 2026-07-01"), [1, 0, 0]);
    // The last listing also saw that the first run's row had changed.
    assert_eq!(runback.downloads(), 6);
}

#[test]
fn pruned_and_deleted_runs_are_listed() {
    let empty = |id, started| Run { events: Vec::new(), ..Run::new(id, started) };
    let all = vec![empty("pruned", july(0)), Run::new("deleted", july(1)), empty("just-begun", hours_ago(0))];
    let (mut server, runback) = (workspace(), Runback::holding(all));
    runback.state().meddle = Box::new(|asked, _| {
        asked.url.path().contains("deleted").then(|| Answer::new(404, json!({"error": "Run not found"})))
    });
    let report = pull(&server, &runback, "").exits(0).says("run pruned: pruned before it could be copied").json();
    assert_eq!([&report["new"], &report["lost"], &report["running"]], [0, 2, 1]);
    assert_eq!(pull(&server, &runback, "--since 2026-01-01").exits(0).json()["lost"], 0);

    let listed = pull(&server, &runback, "--list-pruned").exits(0).json();
    let causes: Vec<_> = listed.as_array().unwrap().iter().map(|run| json!([run["run_id"], run["cause"]])).collect();
    assert_eq!(causes, [json!(["pruned", "pruned"]), json!(["deleted", "deleted"])]);
    server.start(&[]);
    let admin = server.admin();
    admin.get("/activity").says("Could not pull 2 runs");
    admin.get("/evidence").says("2 runs pruned at the source");
}

#[test]
fn a_pull_that_is_killed_carries_on_where_it_was() {
    let (server, runback) = (workspace(), Runback::holding(runs(130)));
    runback.state().page = 20;
    // Once while listing, and once after the first hundred records were committed.
    for (path, nth) in [("/api/runs", 4), ("/api/runs/run-110/audit", 1)] {
        let ((reached, has_reached), mut seen) = (mpsc::channel(), 0);
        runback.state().meddle = Box::new(move |asked, _| {
            seen += usize::from(asked.url.path() == path);
            (seen >= nth).then(|| reached.send(()).ok()).map(|_| Answer::busy(600))
        });
        let _pulling = Pulling::start(&server, &runback, &[]);
        has_reached.recv().unwrap();
    }
    let asked = runback.state().asked.clone();
    assert_eq!(asked[3], asked[4], "the listing starts again at the page that it had not got");
    assert_eq!(server.records(), 100);

    runback.state().meddle = Box::new(|_, _| None);
    let report = pull(&server, &runback, "").exits(0).json();
    assert_eq!([&report["new"], &report["duplicate"]], [30, 0]);
    server.run("Acme", "check").exits(0).says("130 records: 130 VALID");
}

#[test]
fn a_run_that_cannot_be_downloaded_holds_up_no_other_and_is_tried_again() {
    let (server, runback) = (workspace(), Runback::holding(runs(6)));
    runback.state().meddle = Box::new(|asked, _| match asked.url.path().split('/').nth(3)? {
        "run-000" => Some(Answer::new(500, json!({"error": KEY}))),
        "run-001" => Some(Answer::new(404, "<html>No such upstream</html>")),
        "run-002" => Some(Answer::new(200, recorder().run("another", "billing", JULY))),
        "run-003" => Some(Answer::busy(86_400)),
        "run-004" => Some(Answer::new(200, tampered(recorder().run("run-004", "billing", JULY)))),
        _ => None,
    });
    let pulled = pull(&server, &runback, "").exits(3).says("500").says("a wait of 86400 seconds").says("INVALID");
    assert_eq!(["new", "failed", "postponed", "lost"].map(|name| pulled.json()[name].clone()), [2, 1, 4, 0]);
    assert!(!pulled.stderr.contains(KEY));
    server.run("Acme", "feed list").exits(1).says("4 runs could not be copied");

    runback.state().meddle = Box::new(|_, _| None);
    assert_eq!(pull(&server, &runback, "").exits(0).json()["new"], 4);
    server.run("Acme", "feed list").exits(0);
}

#[test]
fn a_run_whose_end_came_early_is_returned_to() {
    let mut early = Run::new("early", july(0));
    early.events.remove(2);
    let (server, runback) = (workspace(), Runback::holding(vec![early]));
    assert_eq!(pull(&server, &runback, "").exits(0).json()["running"], 1);
    runback.state().runs = vec![Run::new("early", july(0))];
    let report = pull(&server, &runback, "").exits(0).json();
    assert_eq!([&report["new"], &report["running"]], [1, 0]);
}

#[test]
fn an_empty_reply_is_not_an_empty_list() {
    let (server, runback) = (workspace(), Runback::holding(runs(2)));
    runback.state().meddle = Box::new(|_, _| Some(Answer::new(200, "")));
    pull(&server, &runback, "").exits(3).says("cannot list the runs").says("was empty");
    runback.state().meddle = Box::new(|_, _| None);
    assert_eq!(pull(&server, &runback, "").exits(0).json()["new"], 2);
}

#[test]
fn a_schedule_outlives_a_failure_and_picks_up_new_runs() {
    let (server, runback) = (workspace(), Runback::holding(runs(1)));
    let mut first = Some(Answer::new(400, "{}"));
    runback.state().meddle = Box::new(move |_, _| first.take());
    let _pulling = Pulling::start(&server, &runback, &["--every", "1"]);
    wait_for("the first run", || (server.records() == 1).then_some(()));
    runback.state().runs.push(Run::new("new", hours_ago(0)));
    wait_for("the new run", || (server.records() == 2).then_some(()));
}

#[test]
fn the_key_is_never_stored_shown_or_sent_elsewhere() {
    let mut leaky = Run::new("leaky", july(5));
    leaky.events[0]["input"] = json!(format!("RUNBACK_API_KEY={KEY}"));
    let (server, runback) = (workspace(), Runback::holding(runs(2).into_iter().chain([leaky]).collect()));
    let wrong = KEY.replace("0123", "9999");
    server.sandbox.write("wrong.key", format!("{wrong}\n"));
    let target = runback.address.clone();
    let redirecting =
        loopback::serve(move |_| Answer { headers: format!("location: {target}\r\n"), ..Answer::new(307, "") });
    let said = [
        pull(&server, &runback, "").exits(3).says("run leaky: not copied: its record holds the key"),
        pull(&server, &runback, "--key-file wrong.key").exits(3).says("Runback refused the key"),
        server.run("Acme", &format!("pull {}", runback.address.replace("//", &format!("//me:{wrong}@")))).exits(3),
        server.run("Acme", &format!("pull {redirecting}")).exits(3).says("give the final address"),
        server.run("Acme", "feed list").exits(1),
    ];
    assert!(!runback.state().asked.contains(&"/?".into()));
    assert_eq!(server.records(), 2);

    let files = walkdir::WalkDir::new(server.sandbox.path("data")).into_iter().flatten();
    let stored =
        files.filter_map(|file| fs::read(file.path()).ok()).map(|bytes| String::from_utf8_lossy(&bytes).into());
    for text in said.iter().map(|ran| format!("{}{}", ran.stdout, ran.stderr)).chain(stored) {
        assert!(!text.contains(&KEY[8..]) && !text.contains(&wrong[8..]));
    }
}
