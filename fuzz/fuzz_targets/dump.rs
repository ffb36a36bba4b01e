//! A dump's `call.txt`. Its arrays and checksums are made to fit, so that the call itself is judged.

#![no_main]

use orthant::prelude::*;
use orthant_fuzz::{accepted, file, folder};

/// The most entries of an array, or of one that repeats, so that a call is quick.
const MOST: usize = 1 << 12;

fn checksum(bytes: &[u8]) -> String {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    format!("{:08x}", crc.sum())
}

fn dims(word: &str) -> Option<[usize; 3]> {
    word.split('x').map(|n| n.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// A `.npy` file for an operand's line, whose entries are the digits of `fill`, over and over.
fn array(operand: &str, fill: &str) -> Option<Vec<u8>> {
    let mut words = operand.split(' ');
    let (descr, parts, entry): (_, _, fn(u8) -> Vec<u8>) = match words.next()? {
        "F32" => ("<f4", 1, |n| f32::from(n).to_le_bytes().into()),
        "F64" => ("<f8", 1, |n| f64::from(n).to_le_bytes().into()),
        "C32" => ("<c8", 2, |n| f32::from(n).to_le_bytes().into()),
        "C64" => ("<c16", 2, |n| f64::from(n).to_le_bytes().into()),
        "Index" => ("<i8", 1, |n| u64::from(n).to_le_bytes().into()),
        _ => ("|b1", 1, |n| vec![n % 2]),
    };
    let [items, rows, cols] = dims(words.nth(1)?)?;
    let shape =
        if items == 1 { format!("{rows}, {cols}") } else { format!("{items}, {rows}, {cols}") };
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape})}}");
    let digits = fill.bytes().map(|byte| byte % 16).cycle().take(items * rows * cols * parts);
    let start = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()];
    Some(start.concat().into_iter().chain(digits.flat_map(entry)).collect())
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let len =
        |dims: [usize; 3]| dims.into_iter().fold(1, |len: usize, n| len.saturating_mul(n.max(1)));
    if text.split([' ', '\n', '\r']).filter_map(dims).any(|dims| len(dims) > MOST) {
        return;
    }
    let (mut sealed, mut operands, mut files) = (String::new(), Vec::new(), Vec::new());
    for line in text.lines() {
        let (key, value) = line.split_once(": ").unwrap_or_default();
        if value.contains(" by-") {
            let field = key.replace("inputs.", "input").rsplit('.').next().map(String::from);
            operands.push((field.unwrap_or_default(), value));
        }
        let plain = key.len() < 40 && key.bytes().all(|b| b == b'.' || b.is_ascii_alphanumeric());
        let role = key.split('.').next().filter(|_| plain && key.ends_with(".npy"));
        // Where a file is not named as its field is, its line says which operand it belongs to.
        let named = operands.iter().find(|(field, _)| Some(field.as_str()) == role);
        let operand = named.or(operands.get(value.len() % operands.len().max(1)));
        sealed += &match role.and(operand).and_then(|(_, operand)| array(operand, value)) {
            Some(bytes) => {
                files.push(file(key, &bytes));
                format!("{key}: {}\n", checksum(&bytes))
            }
            None if key == "end" => format!("end: {}\n", checksum(sealed.as_bytes())),
            None => format!("{line}\n"),
        };
    }
    file("call.txt", sealed.as_bytes());
    match orthant::replay(folder(), &Cpu::native()) {
        Err(Error::Io { .. }) => {}
        outcome => drop(accepted(outcome)),
    }
    files.iter().for_each(|path| drop(std::fs::remove_file(path)));
});
