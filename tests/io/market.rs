//! Matrix Market.

use libtest_mimic::Trial;
use orthant::io::{self, ReadOptions};
use orthant::prelude::*;

use crate::{Folder, assert_refused};

pub fn trials() -> Vec<Trial> {
    trials![
        symmetries_are_mirrored,
        repeated_entries_add_up,
        a_bad_file_is_refused_at_its_line,
        a_long_triangle_keeps_its_order,
        a_number_beyond_f32_is_refused,
    ]
}

fn read(folder: &Folder, rest: &str) -> Result<Matrix<f64>> {
    folder.read("a.mtx", format!("%%MatrixMarket matrix {rest}"), &ReadOptions::new())
}

fn symmetries_are_mirrored(folder: &Folder) -> Result<()> {
    assert_eq!(
        read(folder, "array real symmetric\n2 2\n1\n2\n3")?,
        matrix![[1.0, 2.0], [2.0, 3.0]]
    );
    let skew = matrix![[0.0, -1.0, -2.0], [1.0, 0.0, -3.0], [2.0, 3.0, 0.0]];
    assert_eq!(read(folder, "array integer skew-symmetric\n3 3\n1\n2\n0.3D1\n")?, skew);
    let upper = read(folder, "coordinate pattern symmetric\r\n2 2 1\r\n 1 2 \r\n")?;
    assert_eq!(upper, matrix![[0.0, 1.0], [1.0, 0.0]]);
    let text = "%%MatrixMarket matrix coordinate complex hermitian\n2 2 1\n2 1 3 4\n";
    let a: Matrix<c32> = io::read(folder.file("no-extension", text))?;
    assert_eq!((a[(1, 0)], a[(0, 1)]), (c32::new(3.0, 4.0), c32::new(3.0, -4.0)));
    Ok(())
}

fn repeated_entries_add_up(folder: &Folder) -> Result<()> {
    assert_eq!(
        read(folder, "coordinate real general\n1 2 2\n1 2 1.5\n1 2 2\n")?,
        matrix![[0.0, 3.5]]
    );
    Ok(())
}

fn a_bad_file_is_refused_at_its_line(folder: &Folder) -> Result<()> {
    for (rest, line, cause) in [
        ("array pattern general\n1 1\n", 1, "coordinate"),
        ("array real odd\n1 1\n1\n", 1, "symmetry \"odd\""),
        ("array real symmetric\n2 1\n1\n2\n", 2, "no symmetry"),
        ("array real general\n% note\n2 1\n1.000\n", 3, "ends after 1"),
        ("array real general\n1 1\n1\n\n2\n", 5, "more entries"),
        ("array real general\n1 1\n1,5\n", 3, "\"1,5\""),
        ("coordinate real general\n2 2 1\n1 3 1\n", 3, "column \"3\""),
        ("coordinate real general\n2 2 1\n1 2.5\n", 3, "expected 3"),
        ("coordinate real general\n2 2 1\n1 1 1 2\n", 3, "expected 3"),
        ("coordinate real general\n2 2 1\n18446744073709551617 1 1\n", 3, "row"),
        ("coordinate real skew-symmetric\n2 2 1\n1 1 1\n", 3, "not zero"),
        ("coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n", 4, "both triangles"),
    ] {
        assert_refused(read(folder, rest), Some(line), cause);
    }
    Ok(())
}

fn a_long_triangle_keeps_its_order(folder: &Folder) -> Result<()> {
    let n = 300;
    let lower = (0..n).flat_map(|j| (j..n).map(move |i| format!("{:30}\n", i * n + j)));
    let a = read(folder, &format!("array real symmetric\n{n} {n}\n{}", lower.collect::<String>()))?;
    assert_eq!(a, Matrix::from_fn(n, n, |i, j| (i.max(j) * n + i.min(j)) as f64));
    Ok(())
}

fn a_number_beyond_f32_is_refused(folder: &Folder) -> Result<()> {
    let path = folder.file("a.mtx", "%%MatrixMarket matrix array real general\n2 1\ninf\n1e39\n");
    let narrow: Result<Vector<f32>> = io::read(path);
    assert_refused(narrow, Some(4), "1e39 is beyond the range of f32");
    Ok(())
}
