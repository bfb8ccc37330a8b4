//! Making workspaces, and where their signing keys come from.

use std::fs;

use ed25519_dalek::pkcs8::{EncodePrivateKey, spki::der::pem::LineEnding};

use crate::{
    harness::{operator::Operator, runs::run},
    support::{Ran, Sandbox, records::Source},
};

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_the_key_or_anything_else_in_the_data_folder() {
    use std::os::unix::fs::PermissionsExt;
    let operator = Operator::holding(&[run("r1")]);
    operator.pack("2026-Q3");
    assert_eq!(fs::metadata(operator.key_file()).unwrap().permissions().mode() & 0o777, 0o600);
    for entry in walkdir::WalkDir::new(operator.path("data")).into_iter().map(Result::unwrap) {
        assert_eq!(fs::metadata(entry.path()).unwrap().permissions().mode() & 0o077, 0, "{}", entry.path().display());
    }
}

#[test]
fn a_second_init_changes_nothing() {
    let operator = Operator::holding(&[run("r1")]);
    operator.run("init --name Acme").exits(3).says("already exists");
    assert_eq!(fs::read_dir(operator.path("data/keys")).unwrap().count(), 1);
    assert_eq!(operator.pack("2026-Q3").pack.column("run_id"), ["r1"]);
}

#[test]
fn a_command_before_init_says_what_to_do_and_makes_no_folder() {
    let sandbox = Sandbox::new();
    sandbox.run("check").exits(3).says("tickmark init");
    sandbox.run("init --name Acme --timezone Mars/Olympus").exits(3).says("IANA");
    assert!(!sandbox.path("data").exists());
}

#[test]
fn several_workspaces_must_be_named_and_have_their_own_keys() {
    let operator = Operator::new();
    operator.run("init --name Other").exits(0);
    operator.run("check").exits(3).says("--workspace").says("Acme, Other");
    operator.run("check --workspace Third").exits(3).says("no workspace \"Third\"");
    let [acme, other] = ["Acme", "Other"].map(|name| operator.run(&format!("key export --workspace {name}")).exits(0));
    assert_ne!(acme.stdout, other.stdout);
    assert_eq!(operator.run("trust list --workspace Other").exits(0).stdout, "");
}

#[test]
fn a_key_from_the_environment_signs_and_is_never_written_down() {
    let operator = Operator::init(sandbox_with_key(7), "");
    assert_eq!(fs::read_to_string(operator.path("workspace.pem")).unwrap(), Source::new(7).pem());
    assert!(!operator.path("data/keys").exists());
    assert_eq!(operator.pack("2026-Q3").report["signer"]["pinned"], true);
}

#[test]
fn a_wrong_or_missing_key_signs_nothing() {
    let operator = Operator::init(sandbox_with_key(7), "");
    let pack = || operator.command(&["pack", "--period", "2026-Q3", "--out", "pack.zip"]);
    Ran::of(pack().env(VARIABLE, private_pem(8))).exits(3).says("is not this workspace's key");
    Ran::of(pack().env_remove(VARIABLE)).exits(3).says("cannot read the signing key");
    Ran::of(pack().env(VARIABLE, "not a key")).exits(3).says(VARIABLE);
    assert!(!operator.path("pack.zip").exists());
    operator.assert_intact();
}

#[test]
fn a_replaced_key_file_is_refused() {
    let operator = Operator::new();
    fs::write(operator.key_file(), private_pem(8)).unwrap();
    operator.run("checkpoint").exits(3).says("is not this workspace's key");
}

fn sandbox_with_key(seed: u8) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.environment.push((VARIABLE.into(), private_pem(seed)));
    sandbox
}

fn private_pem(seed: u8) -> String {
    Source::new(seed).0.to_pkcs8_pem(LineEnding::LF).unwrap().to_string()
}

const VARIABLE: &str = "AUDIT_ED25519_PRIVATE_KEY";
