//! What the test suites share: a sandbox in which to run the real binary, and signed records to give it.

// Each suite uses a part of this.
#![allow(dead_code)]

#[cfg(feature = "operator")]
pub mod database;
pub mod records;
pub mod tsa;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;

/// An empty folder that is the working folder and the home folder, with the store in `data`.
pub struct Sandbox {
    folder: TempDir,
    /// Set on every command, which otherwise gets an empty environment.
    pub environment: Vec<(String, String)>,
    /// Made by the first command that needs a store.
    #[cfg(feature = "operator")]
    postgres: Option<std::sync::OnceLock<database::Postgres>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    Sqlite,
    Postgres,
}

impl Backend {
    /// The one switch that moves every suite to the other database.
    pub fn chosen() -> Self {
        match env::var("TICKMARK_TEST_DATABASE").as_deref() {
            Ok("postgres") => Self::Postgres,
            Ok("sqlite") | Err(_) => Self::Sqlite,
            Ok(other) => panic!("TICKMARK_TEST_DATABASE is sqlite or postgres, not {other}"),
        }
    }
}

impl Sandbox {
    pub fn new() -> Self {
        Self::on(Backend::chosen())
    }

    #[cfg_attr(not(feature = "operator"), allow(unused_variables))]
    pub fn on(backend: Backend) -> Self {
        Self {
            folder: TempDir::new().unwrap(),
            environment: vec![("TICKMARK_DATA".into(), "data".into())],
            #[cfg(feature = "operator")]
            postgres: (backend == Backend::Postgres).then(Default::default),
        }
    }

    /// `None` on SQLite.
    #[cfg(feature = "operator")]
    pub fn database_url(&self) -> Option<String> {
        Some(self.postgres.as_ref()?.get_or_init(database::Postgres::create).url())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn write_lines(&self, name: &str, records: &[Value]) {
        self.write(name, records.iter().map(|record| format!("{record}\n")).collect::<String>());
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        self.prepare(Command::new(env!("CARGO_BIN_EXE_tickmark")), arguments)
    }

    /// Like [`Self::command`], from a shell that first runs `setup`.
    pub fn command_after(&self, setup: &str, arguments: &[&str]) -> Command {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-ec", &format!("{setup}; exec \"$0\" \"$@\""), env!("CARGO_BIN_EXE_tickmark")]);
        self.prepare(shell, arguments)
    }

    fn prepare(&self, mut command: Command, arguments: &[&str]) -> Command {
        command.args(arguments).current_dir(self.folder.path()).stdin(Stdio::null()).env_clear();
        // Windows cannot start a program without SYSTEMROOT.
        command.envs(env::var_os("SYSTEMROOT").map(|root| ("SYSTEMROOT", root)));
        #[cfg(feature = "operator")]
        if !matches!(arguments, ["verify" | "sample" | "reconcile", ..]) {
            command.envs(self.database_url().map(|url| ("TICKMARK_DATABASE_URL", url)));
        }
        command.env("HOME", self.folder.path()).envs(self.environment.iter().cloned());
        command
    }

    /// Runs `tickmark` with the arguments in `line`, which are split at spaces.
    pub fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(&line.split_whitespace().collect::<Vec<_>>()))
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}{}", self.stdout, self.stderr);
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(said.contains(text), "expected {text:?} in:\n{said}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}{}", self.stdout, self.stderr))
    }
}

/// A file among the public samples, whose licences keep them out of this repository.
pub fn sample(name: &str) -> PathBuf {
    let folder = env::var_os("TICKMARK_SAMPLES").expect("TICKMARK_SAMPLES names the folder of public samples");
    Path::new(&folder).join(name)
}
