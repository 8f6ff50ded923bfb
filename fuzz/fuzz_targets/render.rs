#![no_main]

libfuzzer_sys::fuzz_target!(
    init: {
        parbake::fuzzing::lower_limits();
        // Without helm, no input can pull a chart from a host that it made up.
        // SAFETY: no other thread exists yet.
        unsafe { std::env::remove_var("PATH") };
    },
    |input: &[u8]| parbake::fuzzing::render(input)
);
