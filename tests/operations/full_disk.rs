//! A data folder on a small file system that fills up.

use std::{
    env,
    fs::{self, File},
    io,
    path::PathBuf,
    process::Command,
};

use crate::{
    harness::Site,
    support::{Ran, Sandbox},
};

#[test]
#[ignore = "needs unshare and mount, with user namespaces"]
fn nothing_is_acknowledged_that_was_not_kept_and_work_goes_on_once_there_is_room() {
    // The test runs itself again in a namespace of its own, where anyone may mount.
    if env::var_os(INSIDE).is_none() {
        let mut again = Command::new("unshare");
        again.args(["--map-root-user", "--mount"]).arg(env::current_exe().unwrap()).args(["--ignored", "full_disk::"]);
        Ran::of(again.env(INSIDE, "1")).exits(0).says("1 passed");
        return;
    }
    let sandbox = Sandbox::new();
    let disk = Disk::mount(sandbox.path("data"));
    let site = Site::init(sandbox);
    let (mut acknowledged, mut refusals) = (site.import("first", 20), 0);
    let node = site.serve("");
    let admin = site.admin(&node);

    for kib in [0, 8, 70, 300, 700] {
        disk.fill_leaving(kib);
        let imported = site.write_runs(&format!("import{kib}"), 300);
        for line in [&format!("import import{kib}.jsonl"), "checkpoint", "pack --period 2026-Q3 --out pack.zip"] {
            let ran = site.run(line);
            match ran.code {
                Some(0) if line.starts_with("import") => acknowledged.extend(imported.clone()),
                Some(0) => {}
                // A full disk is no reason to call the ledger damaged.
                _ => {
                    ran.exits(3).says("error: ");
                    refusals += 1;
                }
            }
        }
        acknowledged.extend((0..20).map(|number| format!("api{kib}-{number}")).filter(|id| node.submit(id)));
        if site.path("pack.zip").exists() {
            site.run("verify pack.zip --trust workspace.pem").exits(0);
        }

        disk.make_room();
        acknowledged.push(format!("after{kib}"));
        assert!(node.submit(&format!("after{kib}")));
        site.assert_holds(&acknowledged);
    }
    site.assert_packs_are_whole_or_absent(&admin);
    assert!(refusals >= 3, "the disk was never in the way");
    drop((node, disk));
}

struct Disk(PathBuf);

impl Disk {
    fn mount(folder: PathBuf) -> Self {
        fs::create_dir(&folder).unwrap();
        Ran::of(Command::new("mount").args(["-t", "tmpfs", "-o", "size=64m", "tmpfs"]).arg(&folder)).exits(0);
        Self(folder)
    }

    fn fill_leaving(&self, kib: u64) {
        let mut ballast = File::create(self.0.join("ballast")).unwrap();
        assert_eq!(io::copy(&mut io::repeat(1), &mut ballast).unwrap_err().kind(), io::ErrorKind::StorageFull);
        ballast.set_len(ballast.metadata().unwrap().len() - (kib << 10)).unwrap();
    }

    fn make_room(&self) {
        fs::remove_file(self.0.join("ballast")).unwrap();
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        Command::new("umount").arg("--lazy").arg(&self.0).status().ok();
    }
}

const INSIDE: &str = "TICKMARK_TEST_IN_NAMESPACE";
