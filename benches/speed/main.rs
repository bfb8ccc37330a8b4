//! Times the real binary through each of its interfaces. `docs/performance.md` has the commands and the figures.
//!
//!     cargo bench --bench speed -- targets|shapes|api [RUNS] [ROUNDS]
//!
//! It needs Node, and GNU time for peak memory. With TICKMARK_BENCH_POSTGRES, the URL of a server without a database's
//! name, it replaces the database `tickmark_bench` there, through `psql`. TICKMARK_S3_URL is passed on.

mod api;
mod commands;
mod corpus;
mod pages;
mod site;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let number = |index: usize, default| arguments.get(index).map_or(Ok(default), |text| text.parse());
    match arguments.first().map_or("targets", String::as_str) {
        "targets" => commands::targets(number(1, 55_000)?, number(2, 3)?),
        "shapes" => commands::shapes(number(1, 20_000)?),
        "api" => api::submissions(number(1, 30_000)?),
        other => bail!("{other} is not targets, shapes or api"),
    }
}
