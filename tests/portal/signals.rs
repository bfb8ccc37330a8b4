//! The queue of signals, and the decisions that empty it.

use serde_json::json;

use crate::{
    harness::{JULY, JUNE, Server, failed_run, recorder},
    support::records::events,
};

const QUEUE: &str = "/signals?period=2026-Q3";

#[test]
fn signals_are_decided_singly_ticked_or_by_filter() {
    let mut broken_tool = events("tool", "claims", JULY);
    broken_tool[2]["error"] = json!({"message": "timed out"});
    let mut records: Vec<_> = (0..55).map(|number| failed_run(&format!("b-{number:02}"), "billing", JULY)).collect();
    records.extend([
        failed_run("c", "claims", JULY),
        recorder().sign(broken_tool),
        failed_run("june", "billing", JUNE),
    ]);
    let server = Server::holding(&records);
    let (admin, auditor) = (server.admin(), server.person("pat", "auditor --period 2026-Q3 --agent claims"));
    admin.get("/evidence").says("Undecided signals <b>57</b>");
    admin.get(&admin.get(QUEUE).says("57 signals").between("rel=\"next\" href=\"", '"')).says("Tool error");
    admin.get(&format!("{QUEUE}&kind=tool-error")).says("1 signal<");
    auditor.get(QUEUE).says("2 signals").lacks("b-00").lacks("Decide");

    let [first, second, third, june] = ["b-00", "b-01", "b-02", "june"].map(|id| admin.seq_of(id));
    admin.post(QUEUE, &[("reason", "Retried")]).is(400).says("Tick at least one").says("value=\"Retried\"");
    admin.post(QUEUE, &[("signal", &first)]).is(400).says("give the reason").says(&format!("\"{first}\" checked"));
    admin.post(QUEUE, &[("signal", &first), ("incident", "INC-1")]).is(400).says("no such incident");
    admin.post(QUEUE, &[("signal", &june), ("reason", "Not in this queue")]).is(400);
    admin.get(&format!("/runs/{first}")).says("Record the decision");
    let single = [("signal", &*first), ("reason", "Retried at once"), ("from-record", "yes")];
    admin.post(QUEUE, &single).goes_to(&format!("/runs/{first}"));
    admin.get(&format!("/runs/{first}")).says(">Dismissed<").says("Retried at once").lacks("Record the decision");
    admin.post(QUEUE, &single).is(400).says("already decided");

    let incident = admin.add_row("incidents", &[("id", "INC-1"), ("title", "Outage"), ("aware_at", "2026-07-15")]);
    admin.post(QUEUE, &[("signal", &second), ("signal", &third), ("incident", "INC-1")]).goes_to("/signals");
    admin.get(&format!("/runs/{third}")).says("Linked to the incident INC-1").says(&format!("href=\"{incident}?"));

    let agents = admin.get(QUEUE).all_between("<option value=\"", '"');
    let billing = format!("{QUEUE}&agent={}", agents.iter().find(|value| value.len() == 64).unwrap());
    let shown = admin.get(&billing).says("Decide all 52 that match").field("all-before");
    admin.upload("/upload", &[("file:new.json", failed_run("unseen", "billing", JULY).to_string().as_bytes())]);
    let all = [("all-before", &*shown), ("reason", "Known outage")];
    admin.post(&format!("{QUEUE}&agent=mistyped"), &all).is(400);
    admin.post(&billing, &all).goes_to("/signals");
    admin.get(QUEUE).says("3 signals").says("unseen</code>").lacks("b-54");
    server.run("Acme", "check").exits(0);
}

#[test]
fn an_unapproved_model_waits_for_its_review() {
    let server = Server::holding(&[recorder().run("a", "billing", JULY)]);
    let admin = server.admin();
    let form = admin.get(QUEUE).says("Nothing is waiting").between("href=\"/registers/systems/new", '"');
    admin.get(&format!("/registers/systems/new{form}")).says("value=\"billing\"");
    admin.get("/frameworks/eu-oversight").says("Register the agent");

    // Approval from a later day does not cover the run.
    let row = admin.add_row("systems", &[("agent", "billing"), ("models", "m0")]);
    admin.get(QUEUE).says("1 signal<");
    admin.submit(&format!("{row}/correct"), &[("models", "m0; m1"), ("effective_from", "2026-08-01")]).row();
    let model = admin.get(QUEUE).says("<code>m1</code>").field("signal");
    admin.post(QUEUE, &[("signal", &model), ("reason", "Same family, tested")]).goes_to("/signals");
    admin.get(QUEUE).says("Nothing is waiting");
    admin.get("/registers/models").says("billing · m1").says("admin@example.com</bdi>");
    admin.get("/frameworks/eu-log-risk").lacks("used a model that is not approved, and nobody");
}
