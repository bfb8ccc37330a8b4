//! The workspace Acme, driven through the real binary.

use std::{collections::BTreeSet, fs::File, ops::Deref};

use super::{Client, Node, Person, private_pem, recorder, run, workspace_key};
use crate::support::Sandbox;

/// Its public key is in `workspace.pem`.
pub struct Site {
    pub sandbox: Sandbox,
    pub token: String,
}

impl Site {
    pub fn new() -> Self {
        Self::init(Sandbox::new())
    }

    /// With [`workspace_key`] in the environment, and no key file.
    pub fn with_outside_key(mut sandbox: Sandbox) -> Self {
        sandbox.environment.push(("AUDIT_ED25519_PRIVATE_KEY".into(), private_pem(&workspace_key())));
        Self::init(sandbox)
    }

    pub fn init(sandbox: Sandbox) -> Self {
        sandbox.run("init --name Acme").exits(0);
        sandbox.write("workspace.pem", sandbox.run("key export").exits(0).stdout);
        sandbox.write("recorder.pem", recorder().pem());
        sandbox.run("trust add recorder.pem").exits(0);
        Self { token: sandbox.run("token create tests").exits(0).stdout.trim().into(), sandbox }
    }

    /// Another sandbox, which holds nothing of this site's yet but what its people know.
    pub fn elsewhere(&self, sandbox: Sandbox) -> Self {
        sandbox.write("workspace.pem", std::fs::read(self.path("workspace.pem")).unwrap());
        Self { sandbox, token: self.token.clone() }
    }

    /// Writes `NAME.jsonl`, and returns the ids of its runs.
    pub fn write_runs(&self, name: &str, count: usize) -> Vec<String> {
        let ids: Vec<_> = (0..count).map(|number| format!("{name}-{number}")).collect();
        self.write_lines(&format!("{name}.jsonl"), &ids.iter().map(|id| run(id)).collect::<Vec<_>>());
        ids
    }

    #[track_caller]
    pub fn import(&self, name: &str, count: usize) -> Vec<String> {
        let ids = self.write_runs(name, count);
        self.run(&format!("import {name}.jsonl")).exits(0);
        ids
    }

    pub fn serve(&self, options: &str) -> Node {
        let arguments = ["serve", "--listen", "127.0.0.1:0"].into_iter().chain(options.split_whitespace());
        Node::start(self.command(&arguments.collect::<Vec<_>>()), &self.token)
    }

    /// The path of a one-time link for `admin@example.com`.
    pub fn invite(&self) -> String {
        let link = self.run("invite admin@example.com --role admin").exits(0).stdout;
        link[link.find("/invite/").unwrap()..].trim().into()
    }

    pub fn admin(&self, node: &Node) -> Person {
        Person::accept(node.client(), &self.invite(), "admin@example.com")
    }

    /// `page` is the address of a pack's page.
    #[track_caller]
    pub fn assert_whole(&self, browser: &Client, page: &str) {
        self.write("downloaded.zip", browser.get(&format!("{page}/zip")).is(200).bytes);
        self.run("verify downloaded.zip --trust workspace.pem").exits(0);
    }

    /// Each pack that was begun is either VALID when it is downloaded, or not there at all.
    #[track_caller]
    pub fn assert_packs_are_whole_or_absent(&self, browser: &Client) {
        let issued = self.integers("SELECT about FROM entries WHERE kind = 'issued'");
        for closing in self.integers("SELECT seq FROM entries WHERE kind = 'pack'") {
            match issued.contains(&closing) {
                true => self.assert_whole(browser, &format!("/packs/{closing}")),
                false => drop(browser.get(&format!("/packs/{closing}/zip")).is(404)),
            }
        }
    }

    /// The store passes `check`, and a new pack is VALID and holds each of these runs, and no run twice.
    /// Returns all the ids in it.
    #[track_caller]
    pub fn assert_holds(&self, acknowledged: &[String]) -> BTreeSet<String> {
        self.run("check").exits(0).says("The store is intact");
        self.run("pack --period 2026-Q3 --out whole.zip").exits(0);
        self.run("verify whole.zip --trust workspace.pem").exits(0);
        let mut pack = zip::ZipArchive::new(File::open(self.path("whole.zip")).unwrap()).unwrap();
        let mut population = csv::Reader::from_reader(pack.by_name("population.csv").unwrap());
        let column = population.headers().unwrap().iter().position(|heading| heading == "run_id").unwrap();
        let mut ids = BTreeSet::new();
        for id in population.records().map(|row| row.unwrap()[column].to_owned()) {
            assert!(ids.insert(id.clone()), "{id} is there twice");
        }
        let lost: Vec<_> = acknowledged.iter().filter(|id| !ids.contains(*id)).collect();
        assert!(lost.is_empty(), "acknowledged, but lost: {lost:?}");
        ids
    }
}

impl Deref for Site {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}
