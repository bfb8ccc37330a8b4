//! Durable submissions to a real server, each request with one record, from many clients at once.

use std::{
    collections::HashSet,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde_json::{Value, json};
use tickmark::text::with_commas;

use crate::{
    corpus::{Corpus, Shape},
    site::{Server, Site},
};

pub fn submissions(count: u64) -> Result<()> {
    let corpus = Corpus::new(Shape::Reference);
    let site = Site::new(&corpus)?;
    site.init()?;
    let (token, server) = (site.tickmark("token create load", "")?.output, site.serve()?);

    println!("{} requests from {CLIENTS} clients, runs of 8 events in {}\n", with_commas(count), Corpus::PERIOD);
    println!(
        "| Work | A second | Target | Requests a commit | Median ms | 99th percentile ms |\n|---|--:|--:|--:|--:|--:|"
    );
    for (path, target, first, (member, expected)) in
        [("records", "5,000", 0, ("new", 1)), ("ingest", "", count, ("ingested", 8))]
    {
        let request = |number| {
            let mut body = corpus.record(first + number, 2 * count);
            if path == "ingest" {
                body = json!({"events": serde_json::from_str::<Value>(&body)?["events"]}).to_string();
            }
            let head = format!("POST /api/{path} HTTP/1.1\r\nHost: load\r\nAuthorization: Bearer {}", token.trim());
            Ok(format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()))
        };
        let requests = (0..count).into_par_iter().map(request).collect::<Result<Vec<_>>>()?;
        let start = Instant::now();
        let mut answers = server.send_all(&requests, CLIENTS)?;
        let rate = count as f64 / start.elapsed().as_secs_f64();

        let mut commits = HashSet::new();
        for (_, body) in &answers {
            let answer: Value = serde_json::from_slice(body)?;
            ensure!(answer[member] == expected, "{answer}");
            commits.insert(answer["head"]["size"].as_u64());
        }
        answers.sort();
        let [median, slow] = [50, 99].map(|percent| answers[answers.len() * percent / 100].0.as_secs_f64() * 1e3);
        let (rate, shared) = (with_commas(rate as u64), count as f64 / commits.len() as f64);
        println!("| `POST /api/{path}` | {rate} | {target} | {shared:.1} | {median:.1} | {slow:.1} |");
    }

    // A figure counts only if everything that was acknowledged outlives the server.
    drop(server);
    let all = with_commas(2 * count);
    site.tickmark("check", &format!("{all} records: {all} VALID")).map(drop)
}

impl Server {
    /// Each answer's body, with how long it took.
    fn send_all(&self, requests: &[String], clients: usize) -> Result<Vec<(Duration, Vec<u8>)>> {
        thread::scope(|scope| {
            let share = |client| scope.spawn(move || self.send_in_turn(requests.iter().skip(client).step_by(clients)));
            let clients: Vec<_> = (0..clients).map(share).collect();
            let answers = clients.into_iter().map(|client| client.join().expect("a client does not panic"));
            Ok(answers.collect::<Result<Vec<_>>>()?.concat())
        })
    }

    /// It speaks HTTP by hand, since the clients share their cores with the server that they time.
    fn send_in_turn<'a>(&self, requests: impl Iterator<Item = &'a String>) -> Result<Vec<(Duration, Vec<u8>)>> {
        let mut stream = BufReader::new(TcpStream::connect(&self.address)?);
        stream.get_ref().set_nodelay(true)?;
        let exchange = |request: &String| {
            let (start, mut head) = (Instant::now(), String::new());
            stream.get_mut().write_all(request.as_bytes())?;
            while !head.ends_with("\r\n\r\n") {
                ensure!(stream.read_line(&mut head)? > 0, "the server closed the connection");
            }
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let mut body = vec![0; length.context("an answer has no length")?];
            stream.read_exact(&mut body)?;
            ensure!(head.starts_with("HTTP/1.1 200"), "{head}{}", String::from_utf8_lossy(&body));
            Ok((start.elapsed(), body))
        };
        requests.map(exchange).collect()
    }
}

const CLIENTS: usize = 64;
