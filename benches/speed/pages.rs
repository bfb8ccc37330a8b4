//! Every kind of page that an admin can reach by following links.

#[allow(dead_code)]
#[path = "../../tests/portal/harness/client.rs"]
mod client;
#[allow(dead_code)]
#[path = "../../tests/portal/harness/person.rs"]
mod person;

use std::{
    collections::{HashSet, VecDeque},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use client::{Client, Response};
use person::Person;

use crate::{corpus::Corpus, site::Site};

pub fn time_all(site: &Site) -> Result<()> {
    let link = site.tickmark("invite admin@example.com --role admin", "/invite/")?.output;
    let (server, link) = (site.serve()?, link[link.find("/invite/").context("no link")?..].trim());
    let (admin, start) = (Person::accept(Client::new(&server.address), link, "admin@example.com"), Instant::now());
    let first = format!("/evidence?period={}", Corpus::PERIOD);
    admin.settled(&first);
    println!("The first results took {:.1} s.", start.elapsed().as_secs_f64());

    let searches = ["q=A", "q=A0B1", "agent=agent-3", "verdict=invalid", "status=failed", "agent=agent-3&q=A"];
    let mut waiting: VecDeque<_> = searches.iter().map(|query| format!("/runs?{query}")).chain([first]).collect();
    let (mut seen, mut times) = (HashSet::new(), Vec::new());
    while let Some(address) = waiting.pop_front() {
        let page = admin.settled(&address);
        if page.status != 200 || !page.header("content-type").starts_with("text/html") {
            continue;
        }
        let links = page.all_between("href=\"/", '"').into_iter().map(|link| format!("/{link}"));
        let links = links.filter_map(|link| link.split('#').next().map(String::from));
        waiting.extend(links.filter(|link| !link.contains("/zip") && seen.insert(kind(link))));
        let time = |_| {
            let start = Instant::now();
            admin.get(&address).is(200);
            start.elapsed()
        };
        let mut samples: Vec<_> = (0..20).map(time).collect();
        samples.sort();
        times.push((samples[18].as_secs_f64() * 1e3, address));
    }
    times.sort_by(|a, b| b.0.total_cmp(&a.0));
    println!("Of {} pages, at the 95th percentile of 20 requests, the slowest are:\n", times.len());
    times.iter().take(6).for_each(|(milliseconds, address)| println!("- {address}: {milliseconds:.1} ms"));
    Ok(())
}

/// Addresses that differ only in their numbers are the same page.
fn kind(address: &str) -> String {
    address.replace(|character: char| character.is_ascii_digit(), "")
}

fn wait_for<T>(_what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    loop {
        match attempt() {
            Some(found) => return found,
            None => thread::sleep(Duration::from_millis(100)),
        }
    }
}
