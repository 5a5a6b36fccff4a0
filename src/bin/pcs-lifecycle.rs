//! The command line.

/// Checking makes many small values, for which this allocator is faster than the system's. The function gains nothing
/// from it, so it is chosen here and not in the library.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    pcs_lifecycle::run_command_line()
}
