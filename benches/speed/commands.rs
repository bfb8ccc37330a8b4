//! Whole `tickmark` processes, beside the Node baseline on the same records.

use std::{
    fs::{self, File},
    hint::black_box,
    io::{BufRead, BufReader, BufWriter, Write},
    time::Instant,
};

use anyhow::{Result, ensure};
use ed25519_dalek::Signer;
use rayon::iter::{ParallelBridge, ParallelIterator};
use serde_json::Value;
use tickmark::{digest::Digest, parallel::pipeline, text::with_commas};

use crate::{
    corpus::{Corpus, Shape},
    pages,
    site::{Sample, Site},
};

/// The reference shape against its targets. Each time is the median of its rounds.
pub fn targets(runs: u64, rounds: u64) -> Result<()> {
    let corpus = Corpus::new(Shape::Reference);
    let (site, bytes) = write_inputs(&corpus, runs)?;
    fs::write(site.folder.join("huge.jsonl"), corpus.run(0, 1, 20_000))?;
    let (mut samples, mut store_bytes) = (Vec::new(), 0);
    for _ in 0..rounds {
        let mut round = vec![
            baseline(&site, "huge.jsonl", 1)?,
            site.tickmark("verify huge.jsonl --trust source.pem", "events       20000")?,
            baseline(&site, "runs.jsonl", runs)?,
            floor(&site)?,
        ];
        round.extend(work(&site, "runs.jsonl", runs, runs)?);
        store_bytes = site.store_bytes()?;
        samples.push(round);
    }

    println!("{} runs of {} bytes, {} cores\n", with_commas(runs), bytes / runs, rayon::current_num_threads());
    println!("| Work | Seconds | Times the baseline | Peak MiB |\n|---|--:|--:|--:|");
    let median = |row: usize| {
        let mut seconds: Vec<f64> = samples.iter().map(|round| round[row].seconds).collect();
        seconds.sort_by(f64::total_cmp);
        seconds[seconds.len() / 2]
    };
    let first = ["Baseline, 20,000 events", "`verify`, 20,000 events", "Baseline", "Floor"];
    for (row, name) in first.into_iter().chain(WORK).enumerate() {
        let peak = peak_mib(samples.iter().map(|round| &round[row]));
        let ratio = median(if row < 2 { 0 } else { 2 }) / median(row);
        println!("| {name} | {:.2} | {ratio:.1} | {peak} |", median(row));
    }
    let [store, pack] = [store_bytes, site.bytes_of("pack.zip")?].map(|size| size as f64 / bytes as f64);
    println!("\nAgainst the records' compact size, the store is {store:.2} and the pack {pack:.2}.");

    let made = site.tickmark("pack --period 2026-Q4 --out later.zip", "0 records")?;
    let verified = site.tickmark("verify later.zip --trust workspace.pem", "0 records")?;
    let [made, verified] = [made, verified].map(|sample| sample.seconds * 1e6 / runs as f64);
    let each = site.bytes_of("later.zip")? / runs;
    println!(
        "Each older entry adds {each} bytes to a pack, {made:.1} µs to making it and {verified:.1} to verifying it.\n"
    );
    pages::time_all(&site).map(|pages| println!("{pages}"))
}

/// Seconds for each command on each shape.
pub fn shapes(runs: u64) -> Result<()> {
    println!(
        "| Shape | Records | MB | Baseline | {} | Peak MiB |\n|---|{}",
        WORK.join(" | "),
        "--:|".repeat(WORK.len() + 4)
    );
    let mut pages = String::new();
    for (shape, count) in [
        (Shape::Reference, 10),
        (Shape::Reference, runs),
        (Shape::Receipts, runs),
        (Shape::Huge, runs.div_ceil(250)),
        (Shape::Agents, runs),
        (Shape::Exceptions, runs),
        (Shape::NonAscii, runs),
        (Shape::Escaped, runs),
        (Shape::Files, runs),
    ] {
        let (site, bytes) = write_inputs(&Corpus::new(shape), count)?;
        let valid = if shape == Shape::Exceptions { count - count.div_ceil(10) } else { count };
        // The baseline knows no receipts, and reads only JSON Lines.
        let baseline = (shape != Shape::Receipts).then(|| baseline(&site, "runs.jsonl", valid)).transpose()?;
        let samples = work(&site, if shape == Shape::Files { "files" } else { "runs.jsonl" }, count, valid)?;
        let seconds = |sample: &Sample| format!("{:.2}", sample.seconds);
        println!(
            "| {shape:?} | {} | {} | {} | {} | {} |",
            with_commas(count),
            bytes / 1_000_000,
            baseline.as_ref().map(seconds).unwrap_or_default(),
            samples.iter().map(seconds).collect::<Vec<_>>().join(" | "),
            peak_mib(samples.iter())
        );
        if matches!(shape, Shape::Huge | Shape::Agents | Shape::Exceptions) {
            pages += &format!("\n{shape:?}: {}\n", pages::time_all(&site)?);
        }
    }
    print!("{pages}");
    Ok(())
}

const WORK: [&str; 8] =
    ["`verify`", "`import`", "`import` again", "`pack`", "`verify` the pack", "`check`", "`sample`", "`reconcile`"];

fn work(site: &Site, input: &str, count: u64, valid: u64) -> Result<[Sample; WORK.len()]> {
    site.init()?;
    ["sample.xlsx", "found.xlsx"].iter().for_each(|name| drop(fs::remove_file(site.folder.join(name))));
    let all = with_commas(count);
    let verdicts = format!("{all} records: {} VALID", with_commas(valid));
    Ok([
        site.tickmark(&format!("verify {input} --trust source.pem"), &verdicts)?,
        site.tickmark(&format!("import {input}"), &format!("{all} new"))?,
        site.tickmark(&format!("import {input}"), &format!("{all} duplicate"))?,
        site.tickmark(&format!("pack --period {} --out pack.zip", Corpus::PERIOD), &verdicts)?,
        site.tickmark("verify pack.zip --trust workspace.pem --trust-records source.pem", &verdicts)?,
        site.tickmark("check", &verdicts)?,
        site.tickmark("sample pack.zip --trust workspace.pem --seed bench --size 5 --out sample.xlsx", "VALID")?,
        site.tickmark("reconcile pack.zip ids.csv --trust workspace.pem --out found.xlsx", &with_commas(valid))?,
    ])
}

fn peak_mib<'a>(samples: impl Iterator<Item = &'a Sample>) -> String {
    samples.filter_map(|sample| sample.peak_mib).max().map(|peak| peak.to_string()).unwrap_or_default()
}

fn baseline(site: &Site, input: &str, valid: u64) -> Result<Sample> {
    site.time("node", [concat!(env!("CARGO_MANIFEST_DIR"), "/benches/baseline.mjs"), input], &format!("{valid} passed"))
}

/// The least that any checker must do for each record, on all cores: one signature check, one hash and one scan.
fn floor(site: &Site) -> Result<Sample> {
    let (key, message) = (ed25519_dalek::SigningKey::from_bytes(&[7; 32]), [b'0'; 129]);
    let (signature, key, start) = (key.sign(&message), key.verifying_key(), Instant::now());
    let lines = BufReader::with_capacity(1 << 20, File::open(site.folder.join("runs.jsonl"))?).lines();
    lines.par_bridge().try_for_each(|line| {
        let line = line?;
        black_box(Digest::of(&line));
        serde_json::from_str::<serde::de::IgnoredAny>(&line)?;
        ensure!(key.verify_strict(&message, &signature).is_ok());
        Ok(())
    })?;
    Ok(Sample { seconds: start.elapsed().as_secs_f64(), peak_mib: None, output: String::new() })
}

/// Also returns the records' compact size.
fn write_inputs(corpus: &Corpus, count: u64) -> Result<(Site, u64)> {
    let site = Site::new(corpus)?;
    let (files, mut lines) = (site.folder.join("files"), BufWriter::new(File::create(site.folder.join("runs.jsonl"))?));
    fs::create_dir(&files)?;
    pipeline(
        |feed| (0..count).try_for_each(|number| feed(number, 7000)),
        |number| (number, corpus.record(number, count)),
        |(number, record)| {
            if corpus.shape == Shape::Files {
                let indented = serde_json::to_vec_pretty(&serde_json::from_str::<Value>(&record)?)?;
                fs::write(files.join(format!("{number:09}.json")), indented)?;
            }
            writeln!(lines, "{record}")
        },
    )?;
    lines.into_inner()?.sync_all()?;
    let ids: Vec<_> = ["run_id".into()].into_iter().chain((0..count).map(Corpus::id)).collect();
    fs::write(site.folder.join("ids.csv"), ids.join("\n"))?;
    let bytes = site.bytes_of("runs.jsonl")? - count;
    Ok((site, bytes))
}
