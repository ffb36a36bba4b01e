//! The header and the entries of a `.npy` file, which must be the same read and mapped.

#![no_main]

use orthant::io::{Mapped, Reader};
use orthant::prelude::*;
use orthant_fuzz::{accepted, contents, file, options, round_trip};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = file("a.npy", bytes);
    round_trip(&path, &options(), "copy.npy");
    // SAFETY: the file is this process's own, and is next written when the map is gone.
    let Some(mapped) = accepted(unsafe { Mapped::open(&path) }) else { return };
    let Some(view): Option<BatchView<f64>> = accepted(mapped.view()) else { return };
    let read: Batch<f64> = Reader::open(&path).unwrap().read().unwrap();
    assert_eq!(contents(&view), contents(&read));
});
