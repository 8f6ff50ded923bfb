//! The `parbake` program.

// Rendering makes and drops many small nodes on many threads, which the system allocators are slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    parbake::run_command_line()
}
