//! One `tickmark serve` process.

use std::{
    fs,
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Command, ExitStatus, Stdio},
    sync::Mutex,
};

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::{Client, run};
use crate::support::records::events;

pub struct Node {
    process: Mutex<Child>,
    pub address: String,
    token: String,
    log: NamedTempFile,
}

impl Node {
    pub fn start(mut command: Command, token: &str) -> Self {
        let (log, mut line) = (NamedTempFile::new().unwrap(), String::new());
        let mut process = command.stdout(Stdio::piped()).stderr(log.reopen().unwrap()).spawn().unwrap();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.strip_prefix("Listening on http://").and_then(|rest| rest.split(". ").next());
        let node =
            Self { process: process.into(), address: address.unwrap_or_default().into(), token: token.into(), log };
        assert!(address.is_some(), "the server did not start");
        node.client().get("/healthz").is(200);
        node
    }

    pub fn client(&self) -> Client {
        Client::new(&self.address)
    }

    /// Whether the server acknowledged the run. It may be killed at any point.
    pub fn submit(&self, id: &str) -> bool {
        self.post("/api/records", &run(id).to_string())
    }

    /// Whether the server acknowledged this half, 0 or 1, of the run's events.
    pub fn ingest(&self, id: &str, half: usize) -> bool {
        let mut events = events(id, "billing", "2026-07-15T10:00:00Z");
        events.iter_mut().for_each(|event| event["span_id"] = json!(format!("span {}", event["seq"])));
        self.post("/api/ingest", &json!({"events": events.chunks(events.len() / 2).nth(half)}).to_string())
    }

    fn post(&self, path: &str, body: &str) -> bool {
        self.begin_submission(path, body.len())
            .and_then(|stream| Self::finish_submission(stream, body))
            .unwrap_or(false)
    }

    /// Returns once the server is waiting for the body.
    pub fn begin_submission(&self, path: &str, length: usize) -> io::Result<TcpStream> {
        let (mut stream, token) = (TcpStream::connect(&self.address)?, &self.token);
        let head = format!(
            "POST {path} HTTP/1.1\r\nHost: tickmark\r\nConnection: close\r\nAuthorization: Bearer {token}\r\n\
             Expect: 100-continue\r\nContent-Length: {length}\r\n\r\n"
        );
        stream.write_all(head.as_bytes())?;
        stream.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()])?;
        Ok(stream)
    }

    pub fn finish_submission(mut stream: TcpStream, body: &str) -> io::Result<bool> {
        let mut status = [0; "HTTP/1.1 2".len()];
        stream.write_all(body.as_bytes())?;
        stream.read_exact(&mut status).map(|()| status.ends_with(b"2"))
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.process.lock().unwrap().id());
        assert!(Command::new("/bin/sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn wait(&self) -> ExitStatus {
        self.process.lock().unwrap().wait().unwrap()
    }

    pub fn kill(&self) {
        let mut process = self.process.lock().unwrap();
        process.kill().and_then(|()| process.wait()).unwrap();
    }

    pub fn log_text(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    /// The whole lines of the log that have this message.
    pub fn logged(&self, message: &str) -> Vec<Value> {
        let text = self.log_text();
        let lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let events =
            lines.map(|line| serde_json::from_str::<Value>(line).unwrap_or_else(|_| panic!("not JSON: {line}")));
        events.filter(|event| event["message"] == message).collect()
    }

    /// What a server that was given `--metrics-listen` reports.
    pub fn metrics(&self) -> String {
        Client::new(self.logged("started")[0]["metrics"].as_str().unwrap()).scrape("/metrics")
    }
}

impl Client {
    /// Reads what is no page, and so has no security policy.
    fn scrape(&self, path: &str) -> String {
        let (mut stream, mut answer) = (TcpStream::connect(&self.address).unwrap(), String::new());
        stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        answer.split_once("\r\n\r\n").unwrap().1.into()
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.kill();
        // Shown only if the test fails.
        self.log_text().lines().filter(|line| !line.contains("\"INFO\"")).for_each(|line| eprintln!("{line}"));
    }
}
