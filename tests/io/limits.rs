//! Files that claim or hold too much.

use std::fs;
use std::sync::{Arc, Mutex};

use libtest_mimic::Trial;
use orthant::io::{self, ReadOptions, Reader};
use orthant::prelude::*;

use crate::{Folder, assert_refused, npy};

pub fn trials() -> Vec<Trial> {
    trials![
        a_header_cannot_claim_more_than_the_file_or_the_memory,
        the_limits_can_be_set,
        a_large_text_is_read_whole_and_within_the_limits,
        a_compressed_file_cannot_expand_without_end,
        a_nested_header_is_refused,
        progress_ends_at_one,
    ]
}

fn a_header_cannot_claim_more_than_the_file_or_the_memory(folder: &Folder) -> Result<()> {
    let read = |name, bytes: &[u8]| folder.read(name, bytes, &ReadOptions::new());
    let market = |rest| read("a.mtx", format!("%%MatrixMarket matrix {rest}").as_bytes());
    assert_refused(market("array real general\n90000 90000\n1\n"), Some(2), "only 2 bytes");
    assert_refused(market("coordinate real general\n900000000 900000000 0\n"), None, "`max_bytes`");
    assert_refused(market("array real general\n0 18446744073709551615\n"), None, "memory");
    assert_refused(read("a.npy", &npy("'<f8'", false, "(90000, 90000)", &[0; 8])), None, "holds 8");
    let empty = npy("'<f8'", false, "(0, 18446744073709551615)", &[]);
    assert_refused(read("a.npy", &empty), None, "memory");
    assert_refused(read("a.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff"), None, "claims");
    Ok(())
}

fn the_limits_can_be_set(folder: &Folder) -> Result<()> {
    let (text, new) = ("1,2\n3.000000000000,4\n", ReadOptions::new);
    assert_refused(folder.read("a.csv", text, &new().max_line(15)), Some(2), "`max_line`");
    assert_refused(folder.read("a.csv", text, &new().max_bytes(31)), None, "`max_bytes`");
    assert_eq!(folder.read("a.csv", text, &new().max_line(16).max_bytes(32))?.shape(), (2, 2));
    Ok(())
}

fn a_large_text_is_read_whole_and_within_the_limits(folder: &Folder) -> Result<()> {
    // Comments spread the entries over the parts that different threads read.
    let entry = |n: usize| format!("%{}\n{n}\n", "-".repeat((1 << 20) + n));
    let entries: String = (0..9).map(entry).collect();
    let text = format!("\u{feff}%%MatrixMarket matrix array real general\n9 1\n{entries}\x1a");
    let (path, new) = (folder.file("a.mtx", text), ReadOptions::new);
    let read = |options| Reader::open_with(&path, &options)?.read();
    let longest = (1 << 20) + 9;
    assert_eq!(read(new().max_line(longest))?, Matrix::from_fn(9, 1, |i, _| i as f64));
    assert_refused(read(new().max_line(longest - 1)), Some(19), "`max_line`");
    assert_refused(read(new().max_bytes(9 << 20)), None, "`max_bytes`");
    Ok(())
}

fn a_compressed_file_cannot_expand_without_end(folder: &Folder) -> Result<()> {
    // Members of a gzip file are joined, so this one holds 512 MiB.
    let path = folder.path("zeros.npy.gz");
    io::write(&path, &Vector::<f64>::zeros(1 << 19))?;
    let bomb = fs::read(path).unwrap().repeat(1 << 7);
    let read = folder.read("a.npy.gz", &bomb, &ReadOptions::new().max_expansion(20));
    assert_refused(read, None, "`max_expansion`");
    assert_refused(folder.read("a.npy.gz", &bomb[..100], &ReadOptions::new()), None, "cut short");
    Ok(())
}

fn a_nested_header_is_refused(folder: &Folder) -> Result<()> {
    let read = |bytes| folder.read("a.npy", bytes, &ReadOptions::new());
    assert_refused(read(npy("'<f8'", false, &"(".repeat(60_000), &[])), None, "malformed");
    assert_refused(read(npy(&"[".repeat(60_000), false, "()", &[])), None, "structured");
    Ok(())
}

fn progress_ends_at_one(folder: &Folder) -> Result<()> {
    for name in ["a.csv", "a.mtx", "a.npy"] {
        io::write(folder.path(name), &matrix![[1.0, 2.0]])?;
        let last = Arc::new(Mutex::new(0.0));
        let seen = last.clone();
        let options = ReadOptions::new().progress(move |share| *seen.lock().unwrap() = share);
        folder.read(name, fs::read(folder.path(name)).unwrap(), &options)?;
        assert_eq!(*last.lock().unwrap(), 1.0, "{name}");
    }
    Ok(())
}
