//! Someone who has accepted an invitation.

use std::{cell::Cell, ops::Deref};

use totp_rs::{Builder, Secret};

use super::{Client, Response, wait_for};

pub const PASSWORD: &str = "correct horse battery";

/// Derefs to the browser in which they accepted, which is signed in.
pub struct Person {
    pub email: String,
    pub client: Client,
    secret: String,
    /// The time step of the last code that they used.
    step: Cell<u64>,
}

impl Person {
    #[track_caller]
    pub fn accept(client: Client, link: &str, email: &str) -> Self {
        let (secret, step) = (client.get(link).is(200).field("secret"), chrono::Utc::now().timestamp() as u64 / 30);
        let fields = [("email", email), ("password", PASSWORD), ("secret", &secret), ("code", &code(&secret, step))];
        client.post(link, &fields).goes_to("/evidence");
        Self { email: email.into(), client, secret, step: step.into() }
    }

    pub fn last_code(&self) -> String {
        code(&self.secret, self.step.get())
    }

    /// The server allows one step of drift, so there is one of these without waiting.
    pub fn next_code(&self) -> String {
        self.step.set(self.step.get() + 1);
        self.last_code()
    }

    pub fn sign_in(&self, browser: &Client, password: &str, code: &str) -> Response {
        browser.post("/sign-in", &[("email", &self.email), ("password", password), ("code", code)])
    }

    /// Asks for a pack, waits for it, and returns the address of its page.
    #[track_caller]
    pub fn pack(&self, fields: &[(&str, &str)]) -> String {
        self.finished(self.post("/evidence/report", fields).is(303).header("location"))
    }

    #[track_caller]
    pub fn finished(&self, job: &str) -> String {
        let pack = match job.starts_with("/packs/") {
            true => job.into(),
            false => self.settled(job).goes_to("/packs/").header("location").to_owned(),
        };
        pack.trim_end_matches("?download=1").into()
    }

    /// Sends a multipart form whose parts are all text.
    pub fn submit(&self, path: &str, fields: &[(&str, &str)]) -> Response {
        self.upload(path, &Vec::from_iter(fields.iter().map(|(name, value)| (*name, value.as_bytes()))))
    }

    /// Returns the address of its page.
    #[track_caller]
    pub fn add_row(&self, register: &str, fields: &[(&str, &str)]) -> String {
        self.submit(&format!("/registers/{register}/new"), fields).row()
    }

    /// The page, once it no longer asks to be loaded again.
    pub fn settled(&self, path: &str) -> Response {
        wait_for(path, || Some(self.get(path)).filter(|page| page.header("refresh").is_empty()))
    }

    /// The position of the record with this id.
    #[track_caller]
    pub fn seq_of(&self, id: &str) -> String {
        self.get(&format!("/runs?q={id}")).between("href=\"/runs/", '"')
    }
}

impl Deref for Person {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

pub fn code(secret: &str, step: u64) -> String {
    Builder::new()
        .with_secret(Secret::try_from_base32(secret).unwrap())
        .build_noncompliant()
        .generate(step * 30)
        .to_string()
}
