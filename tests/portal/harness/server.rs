//! `tickmark serve` on a free port, with the workspace Acme.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Child, Stdio},
    thread,
    time::Duration,
};

use serde_json::Value;

use super::{Client, Person, recorder};
use crate::support::{Ran, Sandbox};

pub struct Server {
    process: Option<Child>,
    address: String,
    pub sandbox: Sandbox,
    /// The path of the link that `init` printed.
    pub first_link: String,
}

impl Server {
    pub fn holding(records: &[Value]) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("recorder.pem", recorder().pem());
        let mut server = Self { process: None, address: String::new(), sandbox, first_link: String::new() };
        server.first_link = server.add_workspace("Acme", records);
        server.start(&[]);
        server
    }

    /// Returns the path of its first admin's link.
    pub fn add_workspace(&self, name: &str, records: &[Value]) -> String {
        let link = link_in(&self.sandbox.run(&format!("init --name {name}")).exits(0).stdout);
        self.run(name, "trust add recorder.pem").exits(0);
        if !records.is_empty() {
            self.sandbox.write_lines("records.jsonl", records);
            assert_eq!(self.run(name, "import records.jsonl --json").json()["new"], records.len());
        }
        link
    }

    /// Stops any that is running. A client from before needs [`Server::reconnect`].
    pub fn start(&mut self, options: &[&str]) {
        self.kill();
        let mut command = self.sandbox.command(&[&["serve", "--listen", "127.0.0.1:0"], options].concat());
        let log = fs::File::options().create(true).append(true).open(self.sandbox.path("server.log")).unwrap();
        let process = self.process.insert(command.stdout(Stdio::piped()).stderr(log).spawn().unwrap());
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        self.address = line.strip_prefix("Listening on http://").unwrap().split(". ").next().unwrap().into();
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().and_then(|()| process.wait()).ok();
        }
    }

    pub fn reconnect(&self, person: &mut Person) {
        person.client.address = self.address.clone();
    }

    pub fn run(&self, workspace: &str, line: &str) -> Ran {
        self.sandbox.run(&format!("{line} --workspace {workspace}"))
    }

    pub fn stranger(&self) -> Client {
        Client::new(&self.address)
    }

    /// `terms` are the role and any options of `tickmark invite`. Returns the link's path.
    #[track_caller]
    pub fn invite(&self, workspace: &str, email: &str, terms: &str) -> String {
        link_in(&self.run(workspace, &format!("invite {email} --role {terms}")).exits(0).stdout)
    }

    /// Someone new to Acme, whose address is `NAME@example.com`.
    #[track_caller]
    pub fn person(&self, name: &str, terms: &str) -> Person {
        let email = format!("{name}@example.com");
        Person::accept(self.stranger(), &self.invite("Acme", &email, terms), &email)
    }

    pub fn admin(&self) -> Person {
        Person::accept(self.stranger(), &self.first_link, "admin@example.com")
    }

    /// In all workspaces.
    pub fn entries(&self) -> i64 {
        self.sandbox.integer("SELECT COUNT(*) FROM entries")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        // Shown only if the test fails.
        eprint!("{}", fs::read_to_string(self.sandbox.path("server.log")).unwrap_or_default());
    }
}

/// Polls for background work. The limit only keeps a hang from lasting for ever.
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let pause = |_| thread::sleep(Duration::from_millis(25));
    (0..5000).map(pause).find_map(|()| attempt()).unwrap_or_else(|| panic!("gave up waiting for {what}"))
}

fn link_in(output: &str) -> String {
    output[output.find("/invite/").unwrap()..].split_whitespace().next().unwrap().into()
}
