//! Links the program at a fixed address on Linux, as Go links helm and kustomize.
//!
//! A position-independent one has some 90,000 pointers to relocate at each start, which is a third of a small run.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
