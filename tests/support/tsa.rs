//! A time-stamp authority that is `openssl ts`, with a root, an intermediate and a signer of its own.

use std::{
    fs,
    io::{self, BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    path::PathBuf,
    process::Command,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread::{self, JoinHandle},
};

use tempfile::TempDir;

use super::Ran;

#[derive(Clone, Copy, Debug)]
pub enum KeyKind {
    Rsa,
    P256,
}

/// Its folder holds `NAME.pem` and `NAME.key` for `root`, `intermediate` and `signer`.
pub struct Tsa {
    folder: TempDir,
    kind: KeyKind,
    /// openssl keeps its serial number in a file.
    replying: Mutex<()>,
}

impl Tsa {
    pub fn new(kind: KeyKind) -> Self {
        let tsa = Self { folder: TempDir::new().unwrap(), kind, replying: Mutex::default() };
        for (name, content) in [("openssl.cnf", CONFIG), ("issued.txt", ""), ("serial", "01"), ("stamp-serial", "01")] {
            tsa.write(name, content);
        }
        tsa.issue("root", "root", "issuer", 2099);
        tsa.issue("intermediate", "root", "issuer", 2099);
        tsa.issue("signer", "intermediate", "stamping", 2099);
        tsa
    }

    /// Makes a key and a certificate that is valid from 2020 to the start of `until`. `profile` is a section of
    /// the configuration below.
    pub fn issue(&self, name: &str, issuer: &str, profile: &str, until: u32) {
        let key = match self.kind {
            KeyKind::Rsa => "rsa:2048",
            KeyKind::P256 => "ec -pkeyopt ec_paramgen_curve:P-256",
        };
        self.openssl(&format!("req -new -newkey {key} -nodes -subj /CN={name} -keyout {name}.key -out {name}.csr"))
            .exits(0);
        let by = if name == issuer { "-selfsign".into() } else { format!("-cert {issuer}.pem") };
        self.openssl(&format!(
            "ca -batch -notext {by} -keyfile {issuer}.key -extensions {profile} -startdate 20200101000000Z \
             -enddate {until}0101000000Z -in {name}.csr -out {name}.pem"
        ))
        .exits(0);
    }

    pub fn pem(&self, name: &str) -> String {
        fs::read_to_string(self.path(&format!("{name}.pem"))).unwrap()
    }

    pub fn reply(&self, query: &[u8]) -> Vec<u8> {
        self.reply_with(query, "")
    }

    /// `options` are those of `openssl ts -reply`.
    pub fn reply_with(&self, query: &[u8], options: &str) -> Vec<u8> {
        let _one_at_a_time = self.replying.lock().unwrap();
        self.write("query.tsq", query);
        self.openssl(&format!("ts -reply -queryfile query.tsq -out reply.tsr {options}")).exits(0);
        self.read("reply.tsr")
    }

    /// Answers over HTTP on a loopback port, until the result is dropped.
    pub fn serve(self) -> Served {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, tsa, state) = (listener.local_addr().unwrap(), Arc::new(self), Arc::<State>::default());
        let thread = thread::spawn({
            let (tsa, state) = (tsa.clone(), state.clone());
            move || {
                for stream in listener.incoming().flatten().take_while(|_| !state.is_stopped.load(SeqCst)) {
                    // A client that hangs up is its own test's concern.
                    answer(&tsa, &state, stream).ok();
                }
            }
        });
        Served { tsa, address, state, thread: Some(thread) }
    }

    /// Runs in the folder, with the arguments in `line`, which are split at spaces.
    pub fn openssl(&self, line: &str) -> Ran {
        let mut command = Command::new("openssl");
        Ran::of(command.args(line.split_whitespace()).current_dir(&self.folder).env("OPENSSL_CONF", "openssl.cnf"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }
}

pub struct Served {
    pub tsa: Arc<Tsa>,
    address: SocketAddr,
    state: Arc<State>,
    thread: Option<JoinHandle<()>>,
}

impl Served {
    pub fn url(&self) -> String {
        format!("http://{}/", self.address)
    }

    /// While it is down, it answers 503.
    pub fn set_down(&self, is_down: bool) {
        self.state.is_down.store(is_down, SeqCst);
    }

    /// Answered or not.
    pub fn requests(&self) -> usize {
        self.state.requests.load(SeqCst)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.state.is_stopped.store(true, SeqCst);
        // A connection wakes the thread, which then sees the flag.
        if TcpStream::connect(self.address).is_ok() {
            self.thread.take().map(JoinHandle::join);
        }
    }
}

#[derive(Default)]
struct State {
    is_down: AtomicBool,
    is_stopped: AtomicBool,
    requests: AtomicUsize,
}

fn answer(tsa: &Tsa, state: &State, mut stream: TcpStream) -> io::Result<()> {
    let mut reader = BufReader::new(&stream);
    let lines = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head: Vec<String> = lines.map(|line| line.to_ascii_lowercase()).collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name)).map(str::trim);
    let mut query = vec![0; header("content-length:").and_then(|length| length.parse().ok()).unwrap_or(0)];
    reader.read_exact(&mut query)?;
    state.requests.fetch_add(1, SeqCst);
    let (status, body) = match header("content-type:") {
        _ if state.is_down.load(SeqCst) => ("503 Service Unavailable", Vec::new()),
        Some("application/timestamp-query") => ("200 OK", tsa.reply(&query)),
        _ => ("415 Unsupported Media Type", Vec::new()),
    };
    let head = format!("HTTP/1.1 {status}\r\nContent-Type: application/timestamp-reply\r\nConnection: close");
    write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n", body.len())?;
    stream.write_all(&body)
}

const CONFIG: &str = "
[req]
distinguished_name = names
[names]
commonName = supplied

[ca]
default_ca = issuing
[issuing]
database = issued.txt
serial = serial
new_certs_dir = .
default_md = sha256
policy = names
unique_subject = no

[issuer]
basicConstraints = critical, CA:true
keyUsage = critical, keyCertSign
[stamping]
keyUsage = critical, digitalSignature
extendedKeyUsage = critical, timeStamping
[web]
extendedKeyUsage = critical, serverAuth

[tsa]
default_tsa = current
[current]
ess_cert_id_alg = sha256
clock_precision_digits = 3
serial = stamp-serial
signer_cert = signer.pem
signer_key = signer.key
signer_digest = sha256
certs = intermediate.pem
default_policy = 1.2.3.4
digests = sha256, sha512
[older]
ess_cert_id_alg = sha1
accuracy = secs:1
ordering = yes
tsa_name = yes
serial = stamp-serial
signer_cert = signer.pem
signer_key = signer.key
signer_digest = sha384
certs = intermediate.pem
default_policy = 1.2.3.4
digests = sha256
";
