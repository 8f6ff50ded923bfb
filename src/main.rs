//! The `parbake` program.

#[global_allocator]
static ALLOCATOR: parbake::GuardedAllocator = parbake::GuardedAllocator;

fn main() -> std::process::ExitCode {
    parbake::run_command_line()
}
