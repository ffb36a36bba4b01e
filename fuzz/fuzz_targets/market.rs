//! Matrix Market.

#![no_main]

use orthant_fuzz::{file, options, round_trip};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| round_trip(
    &file("a.mtx", bytes),
    &options(),
    "copy.mtx"
));
