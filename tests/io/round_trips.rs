//! What is written reads back bit for bit, and no damage to it causes a panic.

use std::fs;

use libtest_mimic::Trial;
use orthant::io::{self, ReadOptions, Reader, WriteOptions};
use orthant::kind::{One, Three, Two};
use orthant::prelude::*;
use orthant_oracle::Random;

use crate::Folder;

const NAMES: [&str; 8] =
    ["a.mtx", "a.mtx.gz", "a.npy", "a.npy.gz", "a.npz", "a.csv", "a.tsv", "a.txt"];

pub fn trials() -> Vec<Trial> {
    trials![
        every_type_and_view_reads_back_exactly,
        batches_and_empty_arrays_keep_their_shapes,
        a_damaged_file_is_read_or_refused,
    ]
}

/// Numbers of every magnitude, and the awkward ones.
fn number(random: &mut Random, single: bool) -> f64 {
    // The last is the one `f32` whose shortest spelling rounds wrongly by way of `f64`.
    let awkward =
        [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 5e-324, 7.038531e-26_f32.into()];
    let bits = (0..4).fold(0, |bits, _| bits << 16 | random.below(1 << 16) as u64);
    let value = if single { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
    if value.is_nan() || random.below(4) == 0 {
        awkward[random.below(awkward.len())]
    } else {
        value
    }
}

fn bits<T: Scalar>(entries: impl Iterator<Item = T>) -> Vec<[Option<u64>; 2]> {
    let bits = |x: T::Real| (!x.to_f64().is_nan()).then(|| x.to_f64().to_bits());
    entries.map(|x| [bits(x.re()), bits(x.im())]).collect()
}

fn reads_back<T: Scalar>(folder: &Folder) -> Result<()> {
    let (mut random, single) = (Random::new(1, false), size_of::<T::Real>() == 4);
    for (rows, cols) in [(1, 1), (1, 4), (5, 1), (9, 7)] {
        let a = Matrix::from_fn(rows, cols, |_, _| {
            T::from_parts(number(&mut random, single), number(&mut random, single))
        });
        for path in NAMES.map(|name| folder.path(name)) {
            for view in [a.view(), a.t(), a.adjoint().reversed()] {
                io::write(&path, &view)?;
                let read = io::read::<T, Two>(&path)?;
                assert_eq!(
                    (read.shape(), bits(read.iter())),
                    (view.shape(), bits(view.iter())),
                    "{path:?}"
                );
            }
            io::write(&path, &a.row(0))?;
            assert_eq!(bits(io::read::<T, One>(&path)?.iter()), bits(a.row(0).iter()), "{path:?}");
        }
    }
    Ok(())
}

fn every_type_and_view_reads_back_exactly(folder: &Folder) -> Result<()> {
    reads_back::<f32>(folder)?;
    reads_back::<f64>(folder)?;
    reads_back::<c32>(folder)?;
    reads_back::<c64>(folder)
}

fn batches_and_empty_arrays_keep_their_shapes(folder: &Folder) -> Result<()> {
    let batch = Batch::from_fn(2, 3, 4, |k, i, j| (100 * k + 10 * i + j) as f64);
    for path in ["a.npy", "a.npz"].map(|name| folder.path(name)) {
        io::write(&path, &batch)?;
        assert_eq!(io::read::<f64, Three>(&path)?, batch);
    }
    assert!(matches!(io::write(folder.path("a.csv"), &batch), Err(Error::InvalidArgument { .. })));
    for path in ["a.npy", "a.npz", "a.mtx"].map(|name| folder.path(name)) {
        for shape @ (rows, cols) in [(0, 3), (3, 0)] {
            io::write(&path, &Matrix::<f64>::zeros(rows, cols))?;
            assert_eq!(io::read::<f64, Two>(&path)?.shape(), shape);
        }
    }
    Ok(())
}

fn a_damaged_file_is_read_or_refused(folder: &Folder) -> Result<()> {
    let (mut random, limited) = (Random::new(2, false), ReadOptions::new().max_bytes(1 << 20));
    let names = WriteOptions::new().column_names(["x", "y z"]).row_labels(["a", "b", "c"]);
    let telling = b"\n\r\t ,;\"#%-+.0129eij()\0\xff";
    for name in NAMES {
        io::write_with(folder.path(name), &matrix![[1.5, 2.0], [-3.0, 4e20], [5.0, 6.0]], &names)?;
        let whole = fs::read(folder.path(name)).unwrap();
        for _ in 0..400 {
            let mut bytes = whole.clone();
            for _ in 0..=random.below(6) {
                let at = random.below(bytes.len() + 1);
                let end = bytes.len().min(at + [0, 1, 1, 1, 4, 1000][random.below(6)]);
                bytes.splice(at..end, [telling[random.below(telling.len())]]);
            }
            let read =
                Reader::open_with(folder.file(name, &bytes), &limited).and_then(|mut file| {
                    let a = file.read::<c64, Three>()?;
                    assert_eq!(a.len(), file.shape().iter().product::<usize>());
                    assert!([0, a.ncols()].contains(&file.column_names().len()));
                    assert!([0, a.nrows()].contains(&file.row_labels().len()));
                    Ok(())
                });
            assert!(matches!(read, Ok(()) | Err(Error::Format { .. })), "{name}: {read:?}");
        }
    }
    Ok(())
}
