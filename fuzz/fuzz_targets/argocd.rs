#![no_main]

libfuzzer_sys::fuzz_target!(init: parbake::fuzzing::lower_limits(), |input: &[u8]| parbake::fuzzing::argocd(input));
