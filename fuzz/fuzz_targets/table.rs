//! CSV and text, in any encoding and with each option.

#![no_main]

use orthant_fuzz::{file, options, round_trip};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let options = match bytes.len() % 11 {
        0 => options().decimal(','),
        1 => options().header(true).skip_footer(1),
        2 => options().ignore_column("0").skip_rows(1),
        3 => options().header(false).delimiter(' ').max_line(40),
        _ => options(),
    };
    let copy = ["copy.csv", "copy.tsv", "copy.txt"][bytes.len() % 3];
    round_trip(&file("a.csv", bytes), &options, copy);
});
