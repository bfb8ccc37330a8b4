//! The `tickmark` command.

/// Checking a record makes many short-lived allocations on many threads, which the system's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tickmark::cli::run().into()
}
