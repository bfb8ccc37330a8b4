//! A small HTTP server that stands in for someone else's.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::Arc,
    thread,
};

use reqwest::Url;

pub struct Asked {
    pub url: Url,
    pub authorization: String,
    pub body: Vec<u8>,
}

impl Asked {
    pub fn query(&self, name: &str) -> Option<String> {
        self.url.query_pairs().find(|(known, _)| known == name).map(|(_, value)| value.into())
    }
}

pub struct Answer {
    pub status: u16,
    /// Whole lines.
    pub headers: String,
    pub body: String,
}

impl Answer {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self { status, headers: String::new(), body: body.to_string() }
    }

    pub fn busy(seconds: u64) -> Self {
        Self { headers: format!("retry-after: {seconds}\r\n"), ..Self::new(429, r#"{"error": "slow down"}"#) }
    }
}

/// Returns its address. It runs until the tests end.
pub fn serve(answer: impl Fn(Asked) -> Answer + Send + Sync + 'static) -> String {
    let (listener, answer) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(answer));
    let address = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let answer = answer.clone();
            thread::spawn(move || {
                let Answer { status, headers, body } = answer(read(&stream)?);
                let head = format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}", body.len());
                stream.write_all(format!("{head}\r\n{headers}\r\n{body}").as_bytes()).ok()
            });
        }
    });
    address
}

fn read(stream: &TcpStream) -> Option<Asked> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name)).unwrap_or_default();
    let mut body = vec![0; header("content-length: ").parse().unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    let url = format!("http://loopback{}", head.first()?.split(' ').nth(1)?).parse().ok()?;
    Some(Asked { url, authorization: header("authorization: ").into(), body })
}
