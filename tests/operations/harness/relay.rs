//! A TCP proxy on loopback that can cut its connections.

use std::{
    io::{self, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

pub struct Relay {
    pub address: String,
    plan: Arc<Mutex<Option<(u64, Cut)>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    /// The server never gets the message.
    Request,
    /// The server acts on the message, and the client never hears.
    Answer,
    /// Whatever the count, the next commit is made, and the client never hears.
    Commit,
}

impl Relay {
    pub fn to(server: &str) -> Self {
        let (listener, server) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.to_owned());
        let relay = Self { address: listener.local_addr().unwrap().to_string(), plan: Arc::default() };
        let plan = relay.plan.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (server, plan) = (TcpStream::connect(&server).unwrap(), plan.clone());
                thread::spawn(move || carry(client, server, plan));
            }
        });
        relay
    }

    /// Lets this many messages through, over all connections, and cuts the connection that sends the next.
    pub fn cut_after(&self, messages: u64, cut: Cut) {
        *self.plan.lock().unwrap() = Some((messages, cut));
    }

    /// Calls off a cut that has not come, and returns whether it had.
    pub fn has_cut(&self) -> bool {
        self.plan.lock().unwrap().take().is_none()
    }
}

fn carry(mut client: TcpStream, mut server: TcpStream, plan: Arc<Mutex<Option<(u64, Cut)>>>) -> io::Result<()> {
    [&client, &server].into_iter().try_for_each(|stream| stream.set_nodelay(true))?;
    let (from, to, shared) = (server.try_clone()?, client.try_clone()?, plan.clone());
    let answers = thread::spawn(move || carry_answers(from, to, &shared));
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = client.read(&mut buffer) {
        let mut plan = plan.lock().unwrap();
        let due =
            plan.take_if(|(left, cut)| *cut != Cut::Commit && left.checked_sub(1).map(|less| *left = less).is_none());
        drop(plan);
        if due.is_some() {
            client.shutdown(Shutdown::Both)?;
        }
        if !matches!(due, Some((_, Cut::Request))) {
            server.write_all(&buffer[..length])?;
        }
        if due.is_some() {
            break;
        }
    }
    // The server reads all that was sent before it sees the end.
    server.shutdown(Shutdown::Write)?;
    answers.join().unwrap()
}

fn carry_answers(mut server: TcpStream, mut client: TcpStream, plan: &Mutex<Option<(u64, Cut)>>) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    while let length @ 1.. = server.read(&mut buffer)? {
        let is_commit = memchr::memmem::find(&buffer[..length], b"COMMIT\0").is_some();
        if plan.lock().unwrap().take_if(|(_, cut)| is_commit && *cut == Cut::Commit).is_some() {
            break;
        }
        client.write_all(&buffer[..length])?;
    }
    client.shutdown(Shutdown::Both)
}
