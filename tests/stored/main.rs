//! What users stored with each release must open whole in this one. `make` writes a release's folder.

#[path = "../support/mod.rs"]
mod support;

use std::{
    fs::{self, File},
    path::Path,
};

use serde_json::Value;
use support::{Backend, Sandbox};

#[test]
fn each_release_s_pack_verifies_with_the_figures_that_it_had() {
    for (sandbox, then) in releases() {
        let now = sandbox.run("verify pack.zip --trust workspace.pub.pem --json").exits(0).json();
        assert_eq!(then["records"]["total"], 8);
        assert_still_says(&now, &then, "");
        sandbox.run("verify pack.zip --trust workspace.pub.pem --since checkpoint.json").exits(0).says("continues");
    }
}

#[test]
#[cfg(feature = "operator")]
fn each_release_s_store_opens_whole_and_goes_on() {
    use support::records::Source;

    for (sandbox, then) in releases() {
        sandbox.run("check").exits(0).says("8 records: 7 VALID, 0 UNVERIFIED, 1 INVALID");
        sandbox.run("register list documents").exits(0).says("plan.txt");
        sandbox.run("token list").exits(0).says("example");

        sandbox.write(
            "new.json",
            Source::new(1).run("new", "billing", then["period"]["start"].as_str().unwrap()).to_string(),
        );
        sandbox.run("import new.json --accept-clock-jump").says("1 new");
        sandbox.run(&format!("pack --period {} --out later.zip", then["period"]["name"].as_str().unwrap())).exits(0);
        let later = sandbox.run("verify later.zip --trust workspace.pub.pem --since pack.zip --json").exits(0).json();
        assert_eq!((&later["history"], &later["records"]["total"]), (&"continuous".into(), &9.into()));
        assert_eq!(later["totals"]["rows"]["entries"], then["totals"]["rows"]["entries"]);
    }
}

/// A copy of each release's files, with what `verify --json` said of its pack.
fn releases() -> Vec<(Sandbox, Value)> {
    let files_in = |folder: &Path| fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect::<Vec<_>>();
    let open = |release: &Path| {
        let sandbox = Sandbox::on(Backend::Sqlite);
        for file in files_in(release) {
            fs::copy(&file, sandbox.path("").join(file.file_name().unwrap())).unwrap();
        }
        zip::ZipArchive::new(File::open(release.join("store.zip")).unwrap())
            .unwrap()
            .extract(sandbox.path(""))
            .unwrap();
        fs::copy(&files_in(&sandbox.path("data/packs"))[0], sandbox.path("pack.zip")).unwrap();
        (sandbox, serde_json::from_slice(&fs::read(release.join("verified.json")).unwrap()).unwrap())
    };
    let folders = files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored"));
    let releases: Vec<_> = folders.iter().filter(|path| path.is_dir()).map(|release| open(release)).collect();
    assert!(!releases.is_empty());
    releases
}

/// A later release may add members, but may not change or drop one.
#[track_caller]
fn assert_still_says(now: &Value, then: &Value, place: &str) {
    match (then, now) {
        (Value::Object(members), _) => {
            members.iter().for_each(|(name, then)| assert_still_says(&now[name], then, &format!("{place}.{name}")))
        }
        (Value::Array(then), Value::Array(now)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_still_says(now, then, place))
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}
