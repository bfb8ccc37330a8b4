//! `backup` and `restore`.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use crate::{
    harness::{PASSWORD, Site, private_pem, wait_for, workspace_key},
    support::{Backend, Ran, Sandbox},
};

#[test]
fn a_backup_taken_during_writes_restores_everything_acknowledged_before_it() {
    let site = Site::new();
    // More rows than are copied at a time.
    let imported = site.import("early", 1100);
    site.run("pack --period 2026-Q3 --out before.zip").exits(0);
    let node = site.serve("");
    let admin = site.admin(&node);

    let (acknowledged, is_done) = (Mutex::new(imported), AtomicBool::new(false));
    let before = thread::scope(|scope| {
        scope.spawn(|| {
            for id in (0..).map(|number| format!("live-{number}")).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                assert!(node.submit(&id));
                acknowledged.lock().unwrap().push(id);
            }
        });
        let before = wait_for("writes", || Some(acknowledged.lock().unwrap().clone()).filter(|ids| ids.len() > 1102));
        let ran = site.run("backup --out backup");
        is_done.store(true, Ordering::Relaxed);
        ran.exits(0);
        before
    });
    assert_eq!(site.path("backup").metadata().unwrap().permissions().mode() & 0o077, 0);

    let restored = site.elsewhere(Sandbox::new());
    assert!(!restore(&restored, &site).exits(0).stdout.contains("accept-restore"));
    restored.assert_holds(&before);
    Ran::of(
        restored.command(&["verify", "whole.zip", "--trust", "workspace.pem", "--since"]).arg(site.path("before.zip")),
    )
    .exits(0);

    let node = restored.serve("");
    let browser = node.client();
    admin.sign_in(&browser, PASSWORD, &admin.next_code()).goes_to("/evidence");
    let oldest =
        browser.get("/packs").all_between("href=\"/packs/", '"').into_iter().rfind(|link| link.ends_with("/zip"));
    assert!(
        browser.get(&format!("/packs/{}", oldest.unwrap())).is(200).bytes == fs::read(site.path("before.zip")).unwrap()
    );
    assert!(node.submit("after"));
}

#[test]
fn a_restore_beside_a_later_head_waits_until_the_gap_is_recorded() {
    let site = Site::new();
    let kept = site.import("kept", 2);
    site.run("backup --out backup").exits(0);
    site.import("lost", 3);

    // The database is lost, and the files survive.
    let mut restored = site.elsewhere(Sandbox::new());
    fs::remove_file(site.path("data/tickmark.db")).ok();
    restored.sandbox.environment = vec![("TICKMARK_DATA".into(), site.path("data").display().to_string())];
    restore(&restored, &site).exits(0).says("Acme had later entries");
    restored.run("checkpoint").exits(1).says("accept-restore");
    restored.run("accept-restore").exits(0).says("Recorded the gap");
    assert_eq!(restored.assert_holds(&kept).len(), 2);
}

#[test]
fn nothing_is_ever_overwritten() {
    let site = Site::new();
    site.run("backup --out backup").exits(0);
    let later = site.import("later", 1);
    site.run("backup --out backup").exits(3).says("already exists");
    site.run("restore backup").exits(3).says("already holds a workspace");
    site.assert_holds(&later);
}

#[test]
fn a_store_that_fails_its_check_gives_no_backup() {
    let site = Site::new();
    site.import("runs", 3);
    site.tamper("DELETE FROM texts");
    site.write("backups/notes.txt", "");
    site.run("backup --out backups/today").exits(1).says("no backup was made");
    assert_eq!(fs::read_dir(site.path("backups")).unwrap().count(), 1);
}

#[test]
fn a_damaged_backup_is_not_restored() {
    let (site, damaged) = (Site::new(), Sandbox::on(Backend::Sqlite));
    site.import("runs", 3);
    Ran::of(site.command(&["backup", "--out"]).arg(damaged.path("data"))).exits(0);
    damaged.tamper("DELETE FROM texts");
    let target = Sandbox::new();
    Ran::of(target.command(&["restore"]).arg(damaged.path("data"))).exits(1).says("nothing was restored");
    assert_eq!(target.integer("SELECT COUNT(*) FROM entries"), 0);
}

#[test]
fn a_key_from_the_environment_is_left_out_and_the_backup_says_so() {
    let site = Site::with_outside_key(Sandbox::new());
    site.run("backup --out backup").exits(0).says("is not in the backup");
    let mut restored = site.elsewhere(Sandbox::new());
    restore(&restored, &site).exits(3).says("AUDIT_ED25519_PRIVATE_KEY");
    restored.sandbox.environment.push(("AUDIT_ED25519_PRIVATE_KEY".into(), private_pem(&workspace_key())));
    restore(&restored, &site).exits(0);
}

pub fn restore(into: &Site, from: &Site) -> Ran {
    Ran::of(into.command(&["restore"]).arg(from.path("backup")))
}
