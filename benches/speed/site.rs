//! A folder with a deployment in it, and the processes that are timed there.

use std::{
    env, fs,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use tickmark::keys::SigningKey;

use crate::corpus::Corpus;

pub struct Site {
    pub folder: PathBuf,
    postgres: Option<String>,
}

pub struct Sample {
    pub seconds: f64,
    /// `None` for work that is not a process of its own.
    pub peak_mib: Option<u64>,
    pub output: String,
}

impl Site {
    /// It holds `source.pem` and `workspace.pem`.
    pub fn new(corpus: &Corpus) -> Result<Self> {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("speed");
        fs::remove_dir_all(&folder).ok();
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("source.pem"), corpus.key.public().pem())?;
        fs::write(folder.join("workspace.pem"), workspace_key().public().pem())?;
        Ok(Self { folder, postgres: env::var("TICKMARK_BENCH_POSTGRES").ok() })
    }

    /// Begins again with an empty store that trusts the source.
    pub fn init(&self) -> Result<()> {
        fs::remove_dir_all(self.folder.join("data")).ok();
        self.sql(&["DROP DATABASE IF EXISTS tickmark_bench", "CREATE DATABASE tickmark_bench"])?;
        self.tickmark("init --name Bench", "Made")?;
        self.tickmark("trust add source.pem", "Trusted").map(drop)
    }

    pub fn store_bytes(&self) -> Result<u64> {
        match self.sql(&["SELECT pg_database_size('tickmark_bench')"])? {
            Some(size) => Ok(size.trim().parse()?),
            None => self.bytes_of("data/tickmark.db"),
        }
    }

    pub fn bytes_of(&self, name: &str) -> Result<u64> {
        Ok(fs::metadata(self.folder.join(name))?.len())
    }

    pub fn tickmark(&self, arguments: &str, expected: &str) -> Result<Sample> {
        self.time(TICKMARK, arguments.split(' '), expected)
    }

    /// A time counts only if the command printed what was `expected`.
    pub fn time<'a>(
        &self,
        program: &str,
        arguments: impl IntoIterator<Item = &'a str>,
        expected: &str,
    ) -> Result<Sample> {
        let mut command = self.command("time");
        command.args(["--quiet", "-f", "%M", "-o", "peak.txt", program]).args(arguments);
        let start = Instant::now();
        let finished = command.output().context("cannot run GNU time")?;
        let (seconds, output) = (start.elapsed().as_secs_f64(), String::from_utf8(finished.stdout)?);
        ensure!(output.contains(expected), "no {expected:?} in: {output}{}", String::from_utf8_lossy(&finished.stderr));
        let peak_kib: u64 = fs::read_to_string(self.folder.join("peak.txt"))?.trim().parse()?;
        Ok(Sample { seconds, peak_mib: Some(peak_kib / 1024), output })
    }

    pub fn serve(&self) -> Result<Server> {
        let (mut command, log) = (self.command(TICKMARK), fs::File::create(self.folder.join("server.log"))?);
        let process = command.args(["serve", "--listen", "127.0.0.1:0"]).stdout(Stdio::piped()).stderr(log).spawn()?;
        let (mut server, mut line) = (Server { process, address: String::new() }, String::new());
        BufReader::new(server.process.stdout.as_mut().context("no output")?).read_line(&mut line)?;
        let address = line.strip_prefix("Listening on http://").and_then(|rest| rest.split(". ").next());
        server.address = address.context("the server did not start")?.into();
        Ok(server)
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env("TICKMARK_DATA", "data").env_remove("TICKMARK_DATABASE_URL");
        command.env("AUDIT_ED25519_PRIVATE_KEY", workspace_key().pem());
        command.envs(self.postgres.iter().map(|server| ("TICKMARK_DATABASE_URL", format!("{server}/tickmark_bench"))));
        command
    }

    /// `None` on SQLite.
    fn sql(&self, statements: &[&str]) -> Result<Option<String>> {
        let Some(server) = &self.postgres else { return Ok(None) };
        let commands = statements.iter().flat_map(|statement| ["-c", statement]);
        let finished = Command::new("psql").args(["-At", &format!("{server}/postgres")]).args(commands).output()?;
        ensure!(finished.status.success(), "{}", String::from_utf8_lossy(&finished.stderr));
        Ok(Some(String::from_utf8(finished.stdout)?))
    }
}

/// It is killed when dropped.
pub struct Server {
    process: Child,
    pub address: String,
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

fn workspace_key() -> SigningKey {
    SigningKey::from_seed([9; 32])
}

const TICKMARK: &str = env!("CARGO_BIN_EXE_tickmark");
