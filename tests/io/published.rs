//! Files that others have written, in the folder that `ORTHANT_TEST_DATA` names.

use std::path::PathBuf;
use std::{env, fs};

use libtest_mimic::Trial;
use orthant::io::{self, ReadOptions, Reader};
use orthant::prelude::*;

use crate::Folder;

pub fn trials() -> Vec<Trial> {
    let trials = trials![
        entries_agree_with_numpy_and_scipy,
        every_valid_file_is_read,
        a_symmetric_file_equals_its_general_twin,
        every_invalid_file_is_refused,
        a_page_of_prose_above_a_table_is_passed_over,
    ];
    trials.into_iter().map(|trial| trial.with_ignored_flag(data().is_none())).collect()
}

fn data() -> Option<PathBuf> {
    env::var_os("ORTHANT_TEST_DATA").filter(|path| !path.is_empty()).map(PathBuf::from)
}

fn path(name: &str) -> PathBuf {
    data().expect("ORTHANT_TEST_DATA names the data").join(name)
}

fn files(folder: &str) -> Vec<PathBuf> {
    let files: Vec<_> =
        fs::read_dir(path(folder)).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(!files.is_empty());
    files
}

fn entries_agree_with_numpy_and_scipy(_: &Folder) -> Result<()> {
    // The sum of (re + 2·im)·√n over the entries n = 1, 2, …, going down the columns.
    let cases: [(&str, &[usize], f64); 13] = [
        ("matrices/west0067.mtx", &[67, 67], 1582.871966411863),
        ("matrices/young1c.mtx", &[841, 841], 4062230.6545311017),
        ("matrices/bcsstk01.mtx", &[48, 48], 1569831762386.8533),
        ("matrices/plskz362.mtx", &[362, 362], 412.65408285369585),
        ("matrices/ash219.mtx", &[219, 85], 38912.933740945096),
        ("matrices/illc1033_rhs1.mtx", &[1033, 1], 2531739.3532190183),
        ("formats/npy/npyjs_65x65-float16.npy", &[65, 65], 23240652.66626683),
        ("formats/npy/example_c64_big_endian_fortran.npy", &[2, 3, 4], -1086.0837096127198),
        ("formats/npy/data_int16_2x3_forder.npy", &[2, 3], 32.0700358014259),
        (
            "formats/mtx_lenient/windows_lineendings_nist_ex1_more_freeformat.mtx",
            &[5, 5],
            -192.92323569700753,
        ),
        ("tables/longley.csv", &[16, 8], 72643227.56001535),
        ("tables/optdigits.csv", &[1797, 65], 130052581.05506268),
        ("tables/winequality-red.csv", &[1599, 12], 14979268.400022067),
    ];
    for (name, shape, expected) in cases {
        let mut file = Reader::open(path(name))?;
        let a: Batch<c64> = file.read()?;
        let sum: f64 =
            a.iter().zip(1..).map(|(x, n)| (x.re + 2.0 * x.im) * f64::from(n).sqrt()).sum();
        assert_eq!(file.shape(), shape, "{name}");
        assert!((sum / expected - 1.0).abs() < 1e-11, "{name}: {sum}");
    }
    Ok(())
}

fn every_valid_file_is_read(_: &Folder) -> Result<()> {
    for path in ["formats/mtx", "formats/mtx_lenient", "formats/npy"].into_iter().flat_map(files) {
        let mut choices = vec![ReadOptions::new()];
        if io::Format::from_path(&path) == Some(io::Format::Npz) {
            choices =
                io::array_names(&path)?.iter().map(|name| ReadOptions::new().array(name)).collect();
        }
        for options in choices {
            let mut file = Reader::open_with(&path, &options)?;
            let a: Batch<c64> = file.read()?;
            assert_eq!(a.len(), file.shape().iter().product::<usize>(), "{path:?}");
        }
    }
    Ok(())
}

fn a_symmetric_file_equals_its_general_twin(_: &Folder) -> Result<()> {
    let twin = |general: PathBuf| {
        let twin =
            PathBuf::from(general.to_str()?.strip_suffix("_general.mtx")?.to_owned() + ".mtx");
        twin.exists().then_some([twin, general])
    };
    let mut pairs: Vec<_> = files("formats/mtx").into_iter().filter_map(twin).collect();
    assert_eq!(pairs.len(), 8);
    pairs.push(
        ["matrices/west0067.mtx", "formats/mtx_lenient/lagraph_west0067_jumbled.mtx"].map(path),
    );
    for pair in pairs {
        let (a, b): (Matrix<c64>, Matrix<c64>) = (io::read(&pair[0])?, io::read(&pair[1])?);
        assert_eq!(a, b, "{pair:?}");
    }
    Ok(())
}

fn every_invalid_file_is_refused(_: &Folder) -> Result<()> {
    for file in files("formats/invalid") {
        let is_text = io::Format::from_path(&file) == Some(io::Format::MatrixMarket);
        let read: Result<Batch<c64>> = io::read(&file);
        let named =
            |path: &PathBuf, line: &Option<usize>| *path == file && line.is_some() == is_text;
        assert!(
            matches!(&read, Err(Error::Format { path, line, .. }) if named(path, line)),
            "{read:?}"
        );
    }
    Ok(())
}

fn a_page_of_prose_above_a_table_is_passed_over(_: &Folder) -> Result<()> {
    for file in files("strd") {
        let text = fs::read_to_string(&file).unwrap();
        let numbers =
            |line: &str| line.split_whitespace().map(|x| x.parse().unwrap()).collect::<Vec<f64>>();
        let rows: Vec<_> =
            text.lines().skip(60).map(numbers).filter(|row| !row.is_empty()).collect();
        let a: Matrix<f64> = Reader::open_with(&file, &ReadOptions::new().skip_rows(60))?.read()?;
        assert_eq!(a, Matrix::from_fn(rows.len(), rows[0].len(), |i, j| rows[i][j]), "{file:?}");
    }
    Ok(())
}
