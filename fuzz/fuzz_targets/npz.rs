//! An `.npz` archive, and its first few arrays.

#![no_main]

use orthant::io::array_names;
use orthant_fuzz::{accepted, file, options, round_trip};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = file("a.npz", bytes);
    round_trip(&path, &options(), "copy.npz");
    for name in accepted(array_names(&path)).into_iter().flatten().take(3) {
        round_trip(&path, &options().array(name), "copy.npy");
    }
});
