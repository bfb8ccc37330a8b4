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

/// Says how long the first results took, and which pages are slowest.
pub fn time_all(site: &Site) -> Result<String> {
    let link = site.tickmark("invite admin@example.com --role admin", "/invite/")?.output;
    let (server, link) = (site.serve()?, link[link.find("/invite/").context("no link")?..].trim());
    let (admin, start) = (Person::accept(Client::new(&server.address), link, "admin@example.com"), Instant::now());
    let first = format!("/evidence?period={}", Corpus::PERIOD);
    admin.settled(&first);
    let first_results = start.elapsed().as_secs_f64();

    let mut waiting = VecDeque::from([first, "/runs?q=A".into(), "/runs?q=A0B1".into()]);
    let (mut seen, mut times) = (HashSet::new(), Vec::new());
    while let Some(address) = waiting.pop_front() {
        let page = admin.settled(&address);
        if page.status != 200 || !page.header("content-type").starts_with("text/html") {
            continue;
        }
        let links = page.all_between("href=\"/", '"').into_iter().map(|link| format!("/{link}"));
        let links = links.filter_map(|link| link.split('#').next().map(String::from));
        waiting.extend(
            links.chain(filters(&address, &page)).filter(|link| !link.contains("/zip") && seen.insert(kind(link))),
        );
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
    let slowest = times.iter().take(4).map(|(milliseconds, address)| format!("\n- {address}: {milliseconds:.1} ms"));
    Ok(format!(
        "The first results took {first_results:.1} s. Of {} pages, the slowest at the 95th percentile are:{}",
        times.len(),
        slowest.collect::<String>()
    ))
}

/// The page with the last choice of each of its filters, one at a time.
fn filters(address: &str, page: &Response) -> Vec<String> {
    let filter = |select: &str| {
        let value_of = |text: &str| text.split('"').next().map(String::from);
        let select = select.split("</select>").next()?;
        let (name, value) = (value_of(select.split_once("name=\"")?.1)?, value_of(select.rsplit_once("value=\"")?.1)?);
        let query = form_urlencoded::Serializer::new(String::new()).append_pair(&name, &value).finish();
        Some(format!("{address}{}{query}", if address.contains('?') { '&' } else { '?' })).filter(|_| name != "period")
    };
    let is_filtered = address.contains('&');
    page.text.split("<select").skip(1).filter_map(filter).filter(|_| !is_filtered).collect()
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
