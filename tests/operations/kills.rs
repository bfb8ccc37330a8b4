//! Processes that are killed at random moments. `TICKMARK_KILLS` sets how many, over the six activities.

use std::{
    fs,
    os::unix::process::ExitStatusExt,
    process::Stdio,
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use fastrand::Rng;

use crate::harness::{Node, Site, number_in};

#[test]
fn during_an_import() {
    kill_repeatedly(|trial| {
        let name = format!("import{}", trial.round);
        let ids = trial.site.write_runs(&name, 60);
        let was_killed = trial.run_and_kill(&["import", &format!("{name}.jsonl")]);
        // Every other time it is repeated, as its operator would.
        if !was_killed || trial.rng.bool() {
            trial.site.run(&format!("import {name}.jsonl")).exits(0);
            trial.acknowledged.extend(ids);
        }
        was_killed
    });
}

#[test]
fn during_submissions_to_the_api() {
    kill_repeatedly(|trial| {
        let acknowledged = trial.serve_and_kill(Node::submit);
        trial.acknowledged.extend(acknowledged);
        true
    });
}

/// A run is sealed only when it is complete, so it would be missing if its first half had been lost.
#[test]
fn between_and_during_the_batches_of_an_sdk() {
    kill_repeatedly(|trial| {
        let unfinished = Mutex::new(Vec::new());
        let begun = trial.serve_and_kill(|node, id| {
            let has_begun = node.ingest(id, 0);
            if has_begun && (id.ends_with('0') || !node.ingest(id, 1)) {
                unfinished.lock().unwrap().push(id.to_owned());
            }
            has_begun
        });
        let node = trial.site.serve("");
        unfinished.into_inner().unwrap().iter().for_each(|id| assert!(node.ingest(id, 1)));
        trial.acknowledged.extend(begun);
        true
    });
}

#[test]
fn during_sealing() {
    kill_repeatedly(|trial| {
        trial.acknowledged.extend(trial.site.import(&format!("sealed{}", trial.round), 1));
        let kept = format!("checkpoint{}.json", trial.round);
        let was_killed = trial.run_and_kill(&["checkpoint", "--out", &kept]);
        if trial.site.path(&kept).exists() {
            trial.site.run("pack --period 2026-Q3 --out later.zip").exits(0);
            trial.site.run(&format!("verify later.zip --trust workspace.pem --since {kept}")).exits(0);
        }
        was_killed
    });
}

#[test]
fn while_the_command_builds_a_pack() {
    kill_repeatedly(|trial| {
        fs::remove_file(trial.site.path("pack.zip")).ok();
        let was_killed = trial.run_and_kill(&["pack", "--period", "2026-Q3", "--out", "pack.zip"]);
        if trial.site.path("pack.zip").exists() {
            trial.site.run("verify pack.zip --trust workspace.pem").exits(0);
        }
        let node = trial.site.serve("");
        trial.site.assert_packs_are_whole_or_absent(&trial.site.admin(&node));
        was_killed
    });
}

#[test]
fn while_the_server_builds_a_pack() {
    kill_repeatedly(|trial| {
        trial.acknowledged.extend(trial.site.import(&format!("new{}", trial.round), 1));
        let (site, node) = (&trial.site, trial.site.serve(""));
        let mut admin = site.admin(&node);
        let job = admin.post("/evidence/report", &[("period", "2026-Q3")]).is(303).header("location").to_owned();
        let is_building = || site.integer("SELECT COUNT(*) FROM pack_jobs WHERE pack IS NULL") > 0;
        trial.timer.wait(&mut trial.rng, is_building);
        node.kill();
        let was_killed = is_building();

        // In place of waiting for the lease to run out.
        site.tamper("UPDATE pack_jobs SET lease = 0");
        let node = site.serve("");
        admin.client.address = node.address.clone();
        site.assert_packs_are_whole_or_absent(&admin);
        site.assert_whole(&admin, &admin.finished(&job));
        was_killed
    });
}

struct Trial {
    site: Site,
    acknowledged: Vec<String>,
    round: u64,
    rng: Rng,
    timer: Timer,
}

impl Trial {
    /// Four clients `send` one id after another until the server is gone. Returns those that it acknowledged.
    fn serve_and_kill(&mut self, send: impl Fn(&Node, &str) -> bool + Sync) -> Vec<String> {
        let (node, round, send) = (&self.site.serve(""), self.round, &send);
        let send_all = move |client| {
            (0..).map(|number| format!("{round}-{client}-{number}")).take_while(|id| send(node, id)).collect::<Vec<_>>()
        };
        thread::scope(|scope| {
            let clients: Vec<_> = (0..4).map(|client| scope.spawn(move || send_all(client))).collect();
            thread::sleep(Duration::from_micros(self.rng.u64(..150_000)));
            node.kill();
            clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
        })
    }

    /// Returns whether the kill came before the end.
    fn run_and_kill(&mut self, arguments: &[&str]) -> bool {
        let mut process = self.site.command(arguments).stdout(Stdio::null()).spawn().unwrap();
        self.timer.wait(&mut self.rng, || process.try_wait().unwrap().is_none());
        let status = process.kill().and_then(|()| process.wait()).unwrap();
        assert!(status.success() || status.signal().is_some(), "{arguments:?} failed by itself");
        !status.success()
    }
}

/// Learns how long the work takes on this machine, so that kills fall all over it.
#[derive(Default)]
struct Timer(Option<Duration>);

impl Timer {
    fn wait(&mut self, rng: &mut Rng, mut is_working: impl FnMut() -> bool) {
        let (start, moment) = (Instant::now(), self.0.map_or(Duration::MAX, |whole| whole.mul_f64(rng.f64())));
        while start.elapsed() < moment {
            if !is_working() {
                self.0 = Some(start.elapsed());
                return;
            }
            thread::sleep(Duration::from_micros(500));
        }
    }
}

/// `attempt` returns whether it cut the work short. Only those attempts count.
fn kill_repeatedly(attempt: impl Fn(&mut Trial) -> bool) {
    let (wanted, mut kills) = (number_in("TICKMARK_KILLS").unwrap_or(12).div_ceil(6), 0);
    let mut seeds = Rng::with_seed(number_in("TICKMARK_FUZZ_SEED").unwrap_or(7));
    // A site is killed several times over, but not so often that checking it gets slow.
    for _ in 0..wanted + 5 {
        let site = Site::new();
        let mut trial = Trial {
            acknowledged: site.import("first", 20),
            site,
            round: 0,
            rng: seeds.fork(),
            timer: Timer::default(),
        };
        for round in 0..6 {
            trial.round = round;
            kills += u64::from(attempt(&mut trial));
            trial.site.assert_holds(&trial.acknowledged);
            if kills == wanted {
                return;
            }
        }
    }
    panic!("only {kills} kills came before the work was done");
}
