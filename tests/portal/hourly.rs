//! Hourly checkpoints. The workers run in this process, so that the test can move their clock.

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use chrono::TimeDelta;
use tickmark::app::{Config, Deployment, portal::Portal, system_clock};
use tickmark::ledger::TokenScope;

use crate::harness::{Server, wait_for};

#[test]
fn what_is_new_gets_a_checkpoint_when_the_hour_turns() {
    let mut server = Server::holding(&[]);
    server.kill();
    let (start, hours) = (system_clock()(), Arc::new(AtomicI64::new(0)));
    let passed = hours.clone();
    let clock = Arc::new(move || start.plus(TimeDelta::hours(passed.load(Ordering::Relaxed))));
    let deployment = Deployment::open(Config { clock, ..server.sandbox.config() }).unwrap();
    let workspace = deployment.workspace(None).unwrap();
    let latest = || server.sandbox.integer("SELECT COALESCE(MAX(size), 0) FROM checkpoints");

    workspace.create_api_token("before the start", &TokenScope::ALL, 1).unwrap();
    Portal::new(deployment).start_workers(|_| {});
    wait_for("the first checkpoint", || (latest() == server.entries()).then_some(()));

    workspace.create_api_token("within the hour", &TokenScope::ALL, 1).unwrap();
    assert_eq!(latest(), server.entries() - 1);
    hours.store(1, Ordering::Relaxed);
    wait_for("the next checkpoint", || (latest() == server.entries()).then_some(()));
}
