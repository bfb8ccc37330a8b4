//! A small HTTP client with a cookie jar. It follows no redirect, and holds every page to the security policy.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    io::{Read, Write},
    net::TcpStream,
    time::Duration,
};

use serde_json::Value;

#[derive(Clone)]
pub struct Client {
    pub address: String,
    pub cookies: RefCell<BTreeMap<String, String>>,
    headers: String,
}

impl Client {
    pub fn new(address: &str) -> Self {
        Self { address: address.into(), cookies: RefCell::default(), headers: String::new() }
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub fn get(&self, path: &str) -> Response {
        self.send("GET", path, "text/plain", b"")
    }

    /// The token that this client's forms carry.
    pub fn csrf(&self) -> String {
        let page = self.get("/sign-in");
        if page.status == 200 { page.field("csrf") } else { self.get("/verify").field("csrf") }
    }

    pub fn post(&self, path: &str, fields: &[(&str, &str)]) -> Response {
        self.post_with_token(&self.csrf(), path, fields)
    }

    pub fn post_with_token(&self, csrf: &str, path: &str, fields: &[(&str, &str)]) -> Response {
        let body =
            form_urlencoded::Serializer::new(String::new()).append_pair("csrf", csrf).extend_pairs(fields).finish();
        self.send("POST", path, "application/x-www-form-urlencoded", body.as_bytes())
    }

    /// Each part is a field's name and its content. `field:name` makes it a file.
    pub fn upload(&self, path: &str, parts: &[(&str, &[u8])]) -> Response {
        self.upload_with_token(&self.csrf(), path, parts)
    }

    pub fn upload_with_token(&self, csrf: &str, path: &str, parts: &[(&str, &[u8])]) -> Response {
        let mut body = Vec::new();
        for (name, content) in [("csrf", csrf.as_bytes())].iter().chain(parts) {
            let name = name.replacen(':', "\"; filename=\"", 1);
            body.extend(format!("--next-part\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n").bytes());
            body.extend(content.iter().chain(b"\r\n"));
        }
        body.extend(b"--next-part--\r\n");
        self.send("POST", path, "multipart/form-data; boundary=next-part", &body)
    }

    pub fn post_json(&self, path: &str, body: impl ToString) -> Response {
        self.send("POST", path, "application/json", body.to_string().as_bytes())
    }

    pub fn send(&self, method: &str, path: &str, content_type: &str, body: &[u8]) -> Response {
        self.exchange(method, path, &format!("Content-Type: {content_type}\r\nContent-Length: {}", body.len()), body)
    }

    /// `framing` holds the headers that describe the body, which need not be true.
    pub fn exchange(&self, method: &str, path: &str, framing: &str, body: &[u8]) -> Response {
        let cookies: Vec<_> = self.cookies.borrow().iter().map(|(name, value)| format!("{name}={value}")).collect();
        let (Self { address, headers, .. }, cookies) = (self, cookies.join("; "));
        let head = format!(
            "{method} {path} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\nCookie: {cookies}\r\n{headers}{framing}\r\n\r\n"
        );
        let mut stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        // A server that refuses early may close before all is sent. Its answer is what is tested.
        stream.write_all(&[head.as_bytes(), body].concat()).ok();
        let response = Response::read(format!("{method} {path}"), stream);
        for cookie in response.headers("set-cookie") {
            let (name, value) = cookie.split(';').next().unwrap().split_once('=').unwrap();
            self.cookies.borrow_mut().insert(name.into(), value.into());
        }
        response.assert_within_policy();
        response
    }
}

pub struct Response {
    request: String,
    pub status: u16,
    head: String,
    pub bytes: Vec<u8>,
    pub text: String,
}

impl Response {
    fn read(request: String, stream: TcpStream) -> Self {
        let (mut reader, mut head) = (std::io::BufReader::new(stream), String::new());
        while !head.ends_with("\r\n\r\n") {
            assert!(std::io::BufRead::read_line(&mut reader, &mut head).unwrap() > 0, "no answer to {request}");
        }
        let mut response =
            Self { request, status: head[9..12].parse().unwrap(), head, bytes: Vec::new(), text: String::new() };
        reader.take(response.header("content-length").parse().unwrap()).read_to_end(&mut response.bytes).unwrap();
        Self { text: String::from_utf8_lossy(&response.bytes).into(), ..response }
    }

    pub fn headers(&self, name: &str) -> Vec<&str> {
        let pairs = self.head.lines().filter_map(|line| line.split_once(": "));
        pairs.filter(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value).collect()
    }

    /// Empty if it was not sent.
    pub fn header(&self, name: &str) -> &str {
        self.headers(name).first().unwrap_or(&"")
    }

    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}\n{}", self.request, self.content());
        self
    }

    #[track_caller]
    pub fn goes_to(self, start: &str) -> Self {
        assert!(self.header("location").starts_with(start), "{}\n{}{}", self.request, self.head, self.content());
        self
    }

    /// The page of the row that was just saved.
    #[track_caller]
    pub fn row(self) -> String {
        self.goes_to("/rows/").header("location").split('?').next().unwrap().into()
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text.contains(text), "expected {text:?} from {}:\n{}", self.request, self.content());
        self
    }

    #[track_caller]
    pub fn lacks(self, text: &str) -> Self {
        assert!(!self.text.contains(text) && !self.head.contains(text), "{text:?} came from {}", self.request);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|error| panic!("{error}: {}", self.text))
    }

    /// Each text that follows `start`, up to `end`.
    pub fn all_between(&self, start: &str, end: char) -> Vec<String> {
        self.text.split(start).skip(1).map(|rest| rest.split(end).next().unwrap().replace("&#38;", "&")).collect()
    }

    #[track_caller]
    pub fn between(&self, start: &str, end: char) -> String {
        let first = self.all_between(start, end).into_iter().next();
        first.unwrap_or_else(|| panic!("no {start:?} from {}:\n{}", self.request, self.content()))
    }

    #[track_caller]
    pub fn field(&self, name: &str) -> String {
        self.between(&format!("name=\"{name}\" value=\""), '"')
    }

    /// Without the navigation, for a failure's message.
    fn content(&self) -> &str {
        self.text.rsplit("<main").next().unwrap()
    }

    fn assert_within_policy(&self) {
        let policy = self.header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{}", self.request);
        assert_eq!(self.header("x-content-type-options"), "nosniff", "{}", self.request);
        if self.header("content-type").starts_with("text/html") {
            assert_eq!(self.header("cache-control"), "no-store");
            for banned in ["<script", "<style", " style=\"", "src=\"http", "href=\"http", "compliant"] {
                assert!(!self.text.to_lowercase().contains(banned), "{banned} came from {}", self.request);
            }
        }
    }
}
