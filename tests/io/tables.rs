//! Tables as people save them.

use libtest_mimic::Trial;
use orthant::io::{self, ReadOptions, Reader, WriteOptions};
use orthant::prelude::*;

use crate::{Folder, assert_refused};

pub fn trials() -> Vec<Trial> {
    trials![
        every_dialect_gives_the_same_numbers,
        headers_and_labels_are_found,
        encodings_give_the_same_names,
        complex_numbers_are_read_in_each_spelling,
        gaps_and_damage_are_named_by_line_and_column,
        an_option_settles_each_ambiguity,
        columns_are_found_by_name_in_any_case_or_by_index,
        names_stay_text,
        blank_names_and_labels_keep_the_numbers_in_place,
        no_label_turns_its_row_into_a_comment,
        a_long_table_keeps_its_order_and_line_numbers,
    ]
}

fn expected() -> Matrix<f64> {
    matrix![[1.5, -2.0], [3000.0, 0.25]]
}

fn every_dialect_gives_the_same_numbers(folder: &Folder) -> Result<()> {
    for text in [
        "1.5,-2\n3000,0.25\n",
        "1.5,-2\r\n3000,0.25",
        "1.5,-2\r3000,0.25\r\x1a",
        "1.5;-2\n3000;.25\n",
        "1,5;-2\n3000;0,25\n",
        "1,5;-2\n3.000;0,25\n",
        "1,5\t-2\n3\u{a0}000\t0,25\n",
        "1,5 -2\n3000 0,25\n",
        "1.5\t-2\n3,000\t0.25\n",
        "1.5|-2\n3000|0.25\n",
        "    1.5     -2  \n 3000.0 \t 0.25\n",
        "1.5 , -2\n+3000,\t0.25\n",
        "\"1.5\", \"-2\"\n\"3,000.0\", \"0.25\"\n",
        "\"1,5\",-2\n3000,\"0,25\"\n",
        "\u{feff}1.5,\u{2212}2\n3.0D+03,2.5d-1\n",
        "1.5,-2,\n\n,,\n3000,0.25,,\n\n",
        ",1.5,-2\n,3000,0.25\n",
        "sep=;\n1.5;-2\n3000;0.25\n",
        "Readings of 3 May\n\n1.5,-2\n# halfway\n3000,0.25\n",
        "Title;;\n;;\n1,5;-2;\n3000;0,25;\n",
        "```\n1.5,-2\n３０００,0.25\n```\n",
    ] {
        let read = folder.read("a.csv", text, &ReadOptions::new());
        assert!(read.as_ref().is_ok_and(|a| *a == expected()), "{text:?} gave {read:?}");
    }
    Ok(())
}

fn headers_and_labels_are_found(folder: &Folder) -> Result<()> {
    let cases: [(&str, &[&str], &[&str]); 13] = [
        ("x,y\n1.5,-2\n3000,0.25\n", &["x", "y"], &[]),
        ("Trial 7\nx;y\n\n1,5;-2\n3000;0,25\n", &["x", "y"], &[]),
        ("Author,Nobody\n\nx,y\n1.5,-2\n3000,0.25\n", &["x", "y"], &[]),
        ("x,y\n[m],(kg)\n1.5,-2\n3000,0.25\n", &["x", "y"], &[]),
        ("# x y\n1.5 -2\n3000 0.25\n", &["x", "y"], &[]),
        ("top speed  net mass\n1.5 -2\n3000 0.25\n", &["top speed", "net mass"], &[]),
        ("\"a, b\",\"c\n\"\"d\"\"\"\n1.5,-2\n3000,0.25\n", &["a, b", "c\n\"d\""], &[]),
        (",x,y\n0,1.5,-2\n1,3000,0.25\n", &["x", "y"], &["0", "1"]),
        (",0,1\n0,1.5,-2\n1,3000,0.25\n", &["0", "1"], &["0", "1"]),
        ("\"x\" \"y\"\n\"1\" 1.5 -2\n\"2\" 3000 0.25\n", &["x", "y"], &["1", "2"]),
        (
            "day,x,y\n2024-01-02,1.5,-2\n2024-01-03,3000,0.25\n",
            &["x", "y"],
            &["2024-01-02", "2024-01-03"],
        ),
        ("1.5,-2,New York\n3000,0.25,\"Rome, Italy\"\n", &[], &["New York", "Rome, Italy"]),
        ("#1,1.5,-2\n#2,3000,0.25\n", &[], &["#1", "#2"]),
    ];
    for (text, names, labels) in cases {
        let mut file =
            Reader::open(folder.file("a.csv", text)).unwrap_or_else(|e| panic!("{text:?}: {e}"));
        assert_eq!(file.column_names(), names, "{text:?}");
        assert_eq!(file.row_labels(), labels, "{text:?}");
        assert_eq!(file.read::<f64, _>().map(|a: Matrix<f64>| a)?, expected(), "{text:?}");
    }
    Ok(())
}

fn encodings_give_the_same_names(folder: &Folder) -> Result<()> {
    let text = "größe\t€\r\n1.5\t-2\r\n3000\t0.25\r\n";
    let wide =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let marked = format!("\u{feff}{text}");
    for bytes in [
        marked.clone().into_bytes(),
        wide(&marked, u16::to_le_bytes),
        wide(&marked, u16::to_be_bytes),
        wide(text, u16::to_le_bytes),
        b"gr\xf6\xdfe\t\x80\n1.5\t-2\n3000\t0.25\n".to_vec(),
    ] {
        let path = folder.file("a.txt", bytes);
        assert_eq!(Reader::open(&path)?.column_names(), ["größe", "€"]);
        assert_eq!(io::read::<f64, orthant::kind::Two>(&path)?, expected());
    }
    Ok(())
}

fn complex_numbers_are_read_in_each_spelling(folder: &Folder) -> Result<()> {
    let z = c64::new;
    for text in [
        " (4.0e+00+0.0e+00j)  (1.5e+00-2.0e-01j)\n (0+3j)  (7+0j)\n",
        "4,1.5-0.2i\n3i,7\n",
        "4 + 0i   1.5 - 0.2i\n0 + 3i   7 + 0i\n",
        "4;1,5+-0,2j\n3im;7\n",
    ] {
        let path = folder.file("a.txt", text);
        let a: Matrix<c64> = io::read(&path)?;
        assert_eq!(a, matrix![[z(4.0, 0.0), z(1.5, -0.2)], [z(0.0, 3.0), z(7.0, 0.0)]], "{text:?}");
        assert_refused(folder.read("a.txt", text, &ReadOptions::new()), None, "complex");
    }
    Ok(())
}

fn gaps_and_damage_are_named_by_line_and_column(folder: &Folder) -> Result<()> {
    for (text, line, cause) in [
        ("x,y\n1,2\n,4\n", 3, "column \"x\" is empty"),
        ("x,y\n1,2\n3,\n", 3, "column \"y\" is empty"),
        ("1\t2\t3\r\n4\t\t6\r\n", 2, "column 1 (counted from 0) is empty"),
        ("x\n1\n\"\"\n3\n", 3, "is empty"),
        ("NA,NA\n1,2\n3,4\n", 1, "missing"),
        ("1,2\n#N/A,4\n", 2, "missing"),
        ("1,abc\n3,4\n5,6\n", 1, "\"abc\" in column 1"),
        ("who,x\na,about 1\nb,2\nc,3\n", 2, "\"about 1\""),
        ("who,x\na,\nb,2\nc,3\n", 2, "is empty"),
        ("x,y\n$1,2\n$3,4\n", 2, "\"$1\""),
        ("x,y\n1,2 kg\n3,4 kg\n", 2, "\"2 kg\""),
        ("1,2\n(3),4\n", 2, "\"(3)\""),
        ("1,2\n3,1e999\n", 2, "\"1e999\""),
        ("1,2\n3,4,5\n6,7\n", 2, "has 3 cells"),
        ("1 2 3\n4 5\n6 7 8\n", 2, "has 2 cells"),
        ("1 2\n3 \"\" 4\n5 6\n", 2, "has 3 cells"),
        ("1 2\n3-4\n", 2, "has 1 cell"),
        ("1.5;2\n3,5;4\n", 2, "decimal mark"),
        ("x,y\n1,5,2,5\n", 1, "2 names"),
        ("1,2,a\n3,4,\"b\n5,6,c\n", 2, "never closed"),
        ("1,2\n3,\"4", 2, "never closed"),
        ("x,y\n", 1, "no row of numbers"),
    ] {
        assert_refused(folder.read("a.csv", text, &ReadOptions::new()), Some(line), cause);
    }
    assert_refused(folder.read("a.csv", "\n", &ReadOptions::new()), None, "no numbers");
    Ok(())
}

fn an_option_settles_each_ambiguity(folder: &Folder) -> Result<()> {
    let new = ReadOptions::new;
    let total = "a,1\nb,2\nTotal,3\n";
    for (text, line, option, options, expected) in [
        ("1,250;2\n", 1, "`decimal`", new().decimal(','), matrix![[1.25, 2.0]]),
        ("1,250;2\n", 1, "`decimal`", new().decimal('.'), matrix![[1250.0, 2.0]]),
        ("x\n1,5\n2,5\n", 1, "`decimal`", new().decimal(','), matrix![[1.5], [2.5]]),
        ("x,2020\n1,2\n3,4\n", 1, "`header`", new().header(true), matrix![[1.0, 2.0], [3.0, 4.0]]),
        ("a,b,c\n1,2\n", 1, "`skip_rows`", new().skip_rows(1), matrix![[1.0, 2.0]]),
        ("x,y\n-,-\n1,2\n", 2, "`skip_rows`", new().skip_rows(2), matrix![[1.0, 2.0]]),
        ("Title\n\"\"\n1\n", 2, "`skip_rows`", new().skip_rows(2), matrix![[1.0]]),
        ("x,y\n1,NA\n2,3\n", 2, "`ignore_column`", new().ignore_column("Y"), matrix![[1.0], [2.0]]),
        (total, 3, "`skip_footer`", new().skip_footer(1), matrix![[1.0], [2.0]]),
        (total, 3, "`skip_footer`", new().skip_footer(0), matrix![[1.0], [2.0], [3.0]]),
    ] {
        assert_refused(folder.read("a.csv", text, &new()), Some(line), option);
        assert_eq!(folder.read("a.csv", text, &options)?, expected, "{text:?}");
    }
    assert_eq!(folder.read("a.csv", "1:2\n", &new().delimiter(':'))?, matrix![[1.0, 2.0]]);
    let wrong = folder.read("a.csv", "1,2\n", &new().delimiter('5'));
    assert!(matches!(wrong, Err(Error::InvalidArgument { .. })));
    Ok(())
}

fn columns_are_found_by_name_in_any_case_or_by_index(folder: &Folder) -> Result<()> {
    let file = Reader::open(folder.file("a.csv", "t,T,Net Mass,z,z\n1,2,3,4,5\n"))?;
    for (name, index) in [("t", 0), ("T", 1), ("net_mass", 2), ("3", 3), ("-1", 4)] {
        assert_eq!(file.column(name)?, index);
    }
    for (name, cause) in
        [("z", "both named"), ("w", "\"Net Mass\""), ("5", "no column"), ("-6", "no column")]
    {
        assert!(file.column(name).unwrap_err().to_string().contains(cause), "{name}");
    }
    Ok(())
}

fn names_stay_text(folder: &Folder) -> Result<()> {
    let (names, labels) = (["=1+1", "<b>, \"c\""], ["@sum", "# 2"]);
    let options = WriteOptions::new().column_names(names).row_labels(labels);
    for name in ["a.csv", "a.tsv", "a.txt"] {
        io::write_with(folder.path(name), &expected(), &options)?;
        let file = Reader::open(folder.path(name))?;
        assert_eq!(file.column_names(), names);
        assert_eq!(file.row_labels(), labels);
    }
    let text = std::fs::read_to_string(folder.path("a.csv")).unwrap();
    assert_eq!(text, "\"\",'=1+1,\"<b>, \"\"c\"\"\"\n'@sum,1.5,-2.0\n\"# 2\",3000.0,0.25\n");
    Ok(())
}

fn blank_names_and_labels_keep_the_numbers_in_place(folder: &Folder) -> Result<()> {
    let blank = WriteOptions::new().column_names(["", "\u{1} "]);
    let indexed = WriteOptions::new().column_names(["x", "y"]).row_labels(["", "1"]);
    for path in ["a.csv", "a.tsv", "a.txt"].map(|name| folder.path(name)) {
        for (options, names) in [(&blank, ["column_0", "column_1"]), (&indexed, ["x", "y"])] {
            io::write_with(&path, &expected(), options)?;
            let mut file = Reader::open(&path)?;
            assert_eq!(file.column_names(), names, "{path:?}");
            assert_eq!(file.read::<f64, orthant::kind::Two>()?, expected(), "{path:?}");
        }
        assert_eq!(Reader::open(&path)?.row_labels(), ["", "1"], "{path:?}");
    }
    Ok(())
}

fn no_label_turns_its_row_into_a_comment(folder: &Folder) -> Result<()> {
    let labels = ["```", "#", "#1", "#N/A", "% a", "//", "sep=:"];
    let a = Matrix::from_fn(labels.len(), 1, |i, _| i as f64);
    let options = WriteOptions::new().column_names(["x"]).row_labels(labels);
    for path in ["a.csv", "a.tsv", "a.txt"].map(|name| folder.path(name)) {
        io::write_with(&path, &a, &options)?;
        assert_eq!(Reader::open(&path)?.row_labels(), labels, "{path:?}");
        assert_eq!(io::read::<f64, orthant::kind::Two>(&path)?, a, "{path:?}");
    }
    Ok(())
}

fn a_long_table_keeps_its_order_and_line_numbers(folder: &Folder) -> Result<()> {
    let (rows, padding) = (20_000, "-".repeat(60));
    let row = |i: usize| format!("\"row{padding}\r\n{i}\";{i};{i},5\r\n");
    let mut text: String = (0..rows).map(row).collect();
    let a = folder.read("a.csv", &text, &ReadOptions::new())?;
    assert_eq!(a, Matrix::from_fn(rows, 2, |i, j| i as f64 + 0.5 * j as f64));
    text.push_str("last;1;x\r\n");
    assert_refused(folder.read("a.csv", &text, &ReadOptions::new()), Some(2 * rows + 1), "\"x\"");
    Ok(())
}
