//! What only a whole process can have: an allocator, signal handlers, and a way to end itself.
//!
//! This is the one module with unsafe code.
#![allow(unsafe_code)]

pub(super) mod allocator;
pub(super) mod guard;
pub(super) mod huge_pages;
