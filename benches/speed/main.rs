//! Times whole `tickmark` processes beside the Node baseline, on the same records.
//!
//!     cargo bench --bench speed -- [RUNS] [ROUNDS]
//!
//! It needs Node, and GNU time for peak memory. Each figure is the median of its rounds.

mod corpus;

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::Path,
    process::Command,
    time::Instant,
};

use anyhow::{Context, Result, ensure};
use corpus::Corpus;
use tickmark::{parallel::pipeline, text::with_commas};

fn main() -> Result<()> {
    let mut numbers = std::env::args().filter_map(|argument| argument.parse::<u64>().ok());
    let (runs, rounds) = (numbers.next().unwrap_or(55_000), numbers.next().unwrap_or(3));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("speed");
    let compact_size = write_inputs(&folder, runs)?;

    let baseline = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/baseline.mjs");
    let tickmark =
        |arguments: &str, expected: &str| run(&folder, env!("CARGO_BIN_EXE_tickmark"), arguments.split(' '), expected);
    let (all, mut samples, mut store_size) = (with_commas(runs), Vec::new(), 0);
    for _ in 0..rounds {
        fs::remove_dir_all(folder.join("data")).ok();
        tickmark("--data data init --name Bench", "Made")?;
        tickmark("--data data trust add source.pem", "Trusted")?;
        let fingerprint = tickmark("--data data key fingerprint", "")?.output;
        let valid = format!("{all} records: {all} VALID");
        let mut round = vec![
            run(&folder, "node", [baseline, "runs.jsonl"], &format!("{runs} passed, 0 failed"))?,
            run(&folder, "node", [baseline, "huge.jsonl"], "1 passed, 0 failed")?,
            tickmark("verify runs.jsonl --trust source.pem", &valid)?,
            tickmark("verify huge.jsonl --trust source.pem", "events       20000")?,
            tickmark("--data data import runs.jsonl", &format!("{all} new"))?,
        ];
        store_size = fs::read_dir(folder.join("data"))?.map(|file| Ok(file?.metadata()?.len())).sum::<Result<u64>>()?;
        round.extend([
            tickmark(&format!("--data data pack --period {} --out pack.zip", Corpus::PERIOD), &valid)?,
            tickmark(
                &format!("verify pack.zip --trust-records source.pem --fingerprint {}", fingerprint.trim()),
                &valid,
            )?,
            tickmark("--data data import runs.jsonl", &format!("{all} duplicate"))?,
            tickmark("--data data check", &valid)?,
        ]);
        samples.push(round);
    }

    println!("{all} runs of {} bytes, {} cores\n", compact_size / runs, rayon::current_num_threads());
    println!("| Work | Seconds | Times the baseline | Target | Peak MiB |\n|---|--:|--:|--:|--:|");
    let median = |row: usize| {
        let mut seconds: Vec<f64> = samples.iter().map(|round| round[row].seconds).collect();
        seconds.sort_by(f64::total_cmp);
        seconds[seconds.len() / 2]
    };
    for (row, (work, baseline, target)) in ROWS.into_iter().enumerate() {
        let peak = samples.iter().map(|round| round[row].peak_kib).max().unwrap_or_default() / 1024;
        println!("| {work} | {:.2} | {:.1} | {target} | {peak} |", median(row), median(baseline) / median(row));
    }
    let share = |size: u64| size as f64 / compact_size as f64;
    let pack_size = fs::metadata(folder.join("pack.zip"))?.len();
    println!(
        "\nAgainst the records' compact size, the store is {:.2} and the pack {:.2}.",
        share(store_size),
        share(pack_size)
    );
    Ok(())
}

/// Each row's name, the row of its baseline, and its target.
const ROWS: [(&str, usize, &str); 9] = [
    ("Baseline, many records", 0, ""),
    ("Baseline, one record of 20,000 events", 1, ""),
    ("`verify`, many records", 0, "8"),
    ("`verify`, one record of 20,000 events", 1, "5"),
    ("`import`", 0, "4"),
    ("`pack`", 0, "8"),
    ("`verify`, the pack", 0, "6"),
    ("`import`, all duplicates", 0, ""),
    ("`check`", 0, ""),
];

/// Returns the size of the many records.
fn write_inputs(folder: &Path, runs: u64) -> Result<u64> {
    fs::create_dir_all(folder)?;
    let (corpus, mut file) = (Corpus::new(), BufWriter::new(File::create(folder.join("runs.jsonl"))?));
    fs::write(folder.join("source.pem"), corpus.key.public().pem())?;
    fs::write(folder.join("huge.jsonl"), corpus.record(0, 1, 20_000))?;
    pipeline(
        |feed| (0..runs).try_for_each(|number| feed(number, 7000)),
        |number| corpus.record(number, runs, 8),
        |record| writeln!(file, "{record}"),
    )?;
    let file = file.into_inner()?;
    file.sync_all()?;
    Ok(file.metadata()?.len() - runs)
}

struct Sample {
    seconds: f64,
    peak_kib: u64,
    output: String,
}

/// A time counts only if the command succeeded and printed what was `expected`.
fn run<'a>(
    folder: &Path,
    program: &str,
    arguments: impl IntoIterator<Item = &'a str>,
    expected: &str,
) -> Result<Sample> {
    let mut command = Command::new("time");
    command.current_dir(folder).args(["-f", "%M", "-o", "peak.txt", program]).args(arguments);
    let start = Instant::now();
    let finished = command.output().context("cannot run GNU time")?;
    let (seconds, output) = (start.elapsed().as_secs_f64(), String::from_utf8(finished.stdout)?);
    ensure!(
        finished.status.success() && output.contains(expected),
        "{command:?}: {output}{}",
        String::from_utf8_lossy(&finished.stderr)
    );
    Ok(Sample { seconds, peak_kib: fs::read_to_string(folder.join("peak.txt"))?.trim().parse()?, output })
}
