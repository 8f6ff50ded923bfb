//! What release 0.1.0 offered still works, and what it stored still opens.

mod commands;
mod library;
mod stored;
