//! `.npy` and `.npz`.

use std::io::Write;

use libtest_mimic::Trial;
use orthant::io::{self, Archive, Mapped, ReadOptions, Reader};
use orthant::kind::{One, Three, Two};
use orthant::prelude::*;
use zip::write::SimpleFileOptions;

use crate::{Folder, assert_refused, npy};

pub fn trials() -> Vec<Trial> {
    trials![
        each_type_is_converted,
        both_orders_give_the_same_array_read_or_mapped,
        a_large_array_is_read_in_tiles_from_any_source,
        threads_convert_entries_and_report_the_first_fault,
        a_shape_must_fit_the_kind,
        an_archive_keeps_its_arrays_and_checks_them,
    ]
}

fn each_type_is_converted(folder: &Folder) -> Result<()> {
    let cases: [(&str, &[u8], f64); 9] = [
        ("'|b1'", &[1], 1.0),
        ("'|i1'", &[0xfe], -2.0),
        ("'>u2'", &[1, 2], 258.0),
        ("'<i4'", &(-70_000_i32).to_le_bytes(), -70_000.0),
        ("'<u8'", &[0xff; 8], 2_f64.powi(64)),
        ("'<f2'", &0xc100_u16.to_le_bytes(), -2.5),
        ("'<f2'", &[1, 0], 2_f64.powi(-24)),
        ("'>f4'", &0.1_f32.to_be_bytes(), 0.1_f32.into()),
        ("'>f8'", &0.1_f64.to_be_bytes(), 0.1),
    ];
    for (descr, data, value) in cases {
        let a = folder.read("a.npy", npy(descr, false, "()", data), &ReadOptions::new())?;
        assert_eq!(a, matrix![[value]], "{descr}");
    }
    let data = [1_f32.to_be_bytes(), 2_f32.to_be_bytes()].concat();
    let mut file = Reader::open(folder.file("a.npy", npy("'>c8'", false, "(1L,)", &data)))?;
    assert!(file.is_complex() && file.is_single_precision());
    assert_eq!(file.read::<c64, One>()?, vector![c64::new(1.0, 2.0)]);
    assert_refused(file.read::<f64, One>(), None, "complex");
    Ok(())
}

fn both_orders_give_the_same_array_read_or_mapped(folder: &Folder) -> Result<()> {
    // The larger shapes take several blocks.
    for [items, rows, cols] in [[2, 3, 4], [1, 700, 201], [3, 1, 5], [37, 61, 67], [4, 0, 2]] {
        let len = items * rows * cols;
        let data: Vec<u8> = (0..len).flat_map(|n| (n as f64).to_ne_bytes()).collect();
        for fortran in [false, true] {
            let shape = format!("({items}, {rows}, {cols})");
            let path = folder.file("a.npy", npy("'=f8'", fortran, &shape, &data));
            let expected = Batch::from_fn(items, rows, cols, |k, i, j| {
                (if fortran { k + items * (i + rows * j) } else { j + cols * (i + rows * k) })
                    as f64
            });
            assert!(io::read::<f64, Three>(&path)? == expected, "{shape} {fortran}");
            // SAFETY: the file is this test's own, and is not written while it is mapped.
            let mapped = unsafe { Mapped::open(&path) }?;
            assert!(mapped.view::<f64, Three>()? == expected, "{shape} {fortran}");
            assert_refused(mapped.view::<f32, Three>(), None, "=f8");
        }
    }
    Ok(())
}

fn a_large_array_is_read_in_tiles_from_any_source(folder: &Folder) -> Result<()> {
    // Each is enough for threads to share. The tiles are ragged, and the wide shapes cut the rows.
    for (fortran, [items, rows, cols]) in [
        (true, [1, 521, 509]),
        (false, [1, 521, 509]),
        (false, [2, 17, 8201]),
        (false, [3001, 9, 10]),
        (true, [8201, 3, 11]),
    ] {
        let len = items * rows * cols;
        let entries: Vec<_> = (0..len).map(|n| c64::new(n as f64, -1.0)).collect();
        let shape = format!("({items}, {rows}, {cols})");
        let bytes = npy("'=c16'", fortran, &shape, bytemuck::cast_slice(&entries));
        let place =
            |k, i, j| if fortran { k + items * (i + rows * j) } else { j + cols * (i + rows * k) };
        let expected = Batch::from_fn(items, rows, cols, |k, i, j| entries[place(k, i, j)]);

        let mut zip = zip::ZipWriter::new(std::fs::File::create(folder.path("a.npz")).unwrap());
        let stored =
            SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        zip.start_file("a.npy", stored).unwrap();
        zip.write_all(&bytes).unwrap();
        zip.finish().unwrap();
        for path in [folder.file("a.npy", &bytes), folder.path("a.npz")] {
            let read = io::read::<c64, Three>(&path)?;
            assert!(read.as_slice() == expected.as_slice(), "{path:?} {shape} {fortran}");
        }
    }
    Ok(())
}

fn threads_convert_entries_and_report_the_first_fault(folder: &Folder) -> Result<()> {
    let (rows, cols) = (1031, 1021);
    let mut entries: Vec<_> = (0..rows * cols).map(|n| n as f64).collect();
    let read = |entries: &[f64]| {
        let bytes =
            npy("'=f8'", false, &format!("({rows}, {cols})"), bytemuck::cast_slice(entries));
        io::read::<f32, Two>(folder.file("a.npy", bytes))
    };
    let a = read(&entries)?;
    assert!(a.row(rows - 1).iter().eq(entries[(rows - 1) * cols..].iter().map(|&x| x as f32)));
    assert!(a.col(7).iter().eq(entries[7..].iter().step_by(cols).map(|&x| x as f32)));
    (entries[500 * cols], entries[520 * cols]) = (1e100, 1e200);
    assert_refused(read(&entries).map(drop), None, "1e100 is beyond");
    Ok(())
}

fn a_shape_must_fit_the_kind(folder: &Folder) -> Result<()> {
    let open =
        |shape| Reader::open(folder.file("a.npy", npy("'|u1'", false, shape, &[1, 2, 3, 4])));
    assert_eq!(open("(1, 4)")?.read::<f32, One>()?, vector![1.0, 2.0, 3.0, 4.0]);
    assert_eq!(open("(4,)")?.read::<f32, Two>()?.shape(), (4, 1));
    assert_eq!(open("(2, 2)")?.read::<f32, Three>()?.shape(), (1, 2, 2));
    assert_refused(open("(2, 2)")?.read::<f32, One>(), None, "2×2, which is not a vector");
    assert_refused(open("(1, 2, 2)")?.read::<f32, Two>(), None, "not a matrix");
    assert_refused(open("(1, 1, 2, 2)")?.read::<f32, Three>(), None, "not a batch");
    assert_refused(open("(3,)"), None, "holds 4");
    Ok(())
}

fn an_archive_keeps_its_arrays_and_checks_them(folder: &Folder) -> Result<()> {
    let (path, a, v) = (folder.path("a.npz"), matrix![[1.0, 2.0], [3.0, 4.0]], vector![5.5_f32]);
    Archive::new().with("a", &a.t()).with("v", &v).write(&path)?;
    assert_eq!(io::array_names(&path)?, ["a", "v"]);
    let open = |name| Reader::open_with(&path, &ReadOptions::new().array(name));
    assert_eq!(open("a")?.read::<f64, Two>()?, a.t());
    assert_eq!(open("v")?.read::<f32, One>()?, v);
    assert_refused(open("w"), None, "there are \"a\", \"v\"");
    assert_refused(Reader::open(&path), None, "`array`");
    let twice = Archive::new().with("a", &a).with("a", &a).write(&path);
    assert!(matches!(twice, Err(Error::InvalidArgument { .. })));

    let mut bytes = std::fs::read(&path).unwrap();
    let at = bytes.windows(4).position(|four| four == 5.5_f32.to_ne_bytes()).unwrap();
    bytes[at] ^= 1;
    folder.file("a.npz", bytes);
    assert_refused(open("v").and_then(|mut file| file.read::<f32, One>()), None, "damaged");

    let mut bytes = std::fs::read(&path).unwrap();
    let entry = bytes.windows(4).position(|four| four == b"PK\x01\x02").unwrap();
    // The number of bzip2, as the method of the first array.
    bytes[entry + 10] = 12;
    folder.file("a.npz", bytes);
    assert_refused(open("a"), None, "compression method");
    Ok(())
}
