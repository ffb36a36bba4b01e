//! One number. The quick and the careful parser must agree, with each other and with Rust's own.

#![no_main]

use orthant_fuzz::{file, options, read};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if text.contains([';', '"', '\n', '\r', '\0']) {
        return;
    }
    let cell = |text: &str, mark: char| {
        let table = file("a.csv", format!("x;y\n1;2\n3;{text}\n").as_bytes());
        read(&table, &options().delimiter(';').decimal(mark).header(true)).map(|found| found.1[3])
    };
    let value = cell(text, '.');
    // A quote takes the row to the careful parser.
    assert_eq!(cell(&format!("\"{text}\""), '.'), value);

    let swap = |c| match c {
        '.' => ',',
        ',' => '.',
        '．' => '，',
        '，' => '．',
        _ => c,
    };
    // `1,` is as likely a stray delimiter as a number, so it may be refused where `1.` is not.
    let swapped = cell(&text.chars().map(swap).collect::<String>(), ',');
    assert!(swapped.is_none() || swapped == value, "{swapped:?} is not {value:?}");

    if let Some(known) = text.parse::<f64>().ok().filter(|x| x.is_finite()) {
        let known = Some([Some(known.to_bits()), Some(0)]);
        let market = format!("%%MatrixMarket matrix array real general\n1 1\n{text}\n");
        let entry = read(&file("a.mtx", market.as_bytes()), &options()).map(|found| found.1[0]);
        assert_eq!([value, entry], [known; 2]);
    }
});
