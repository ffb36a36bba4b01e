//! Keeps the table of `docs/operations.md` true.
//!
//! A row works if it gives what the native engine gives for one matrix. Other modules judge that.

mod cases;
mod faults;
mod inputs;

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::assert_fails;
use crate::support::*;
use cases::{BLAS, FACTORS, SPECTRA, STRUCTURES};
use inputs::{Case, ITEMS};

const PAGE: &str = include_str!("../../../docs/operations.md");

/// Far above the rounding of these well-conditioned problems, and far below any wrong result.
const TOLERANCE: f64 = 1e-10;

/// The cuSOLVER of CUDA 12.6.2.
const FIRST_WITH_EIG: [u32; 3] = [11, 7, 1];

pub fn register(suite: &mut Suite) {
    on_engine!(suite, "native", each_row_has_one_case_and_each_case_one_row);
    let groups: [(&str, crate::harness::Test); 4] = [
        ("blas", |device| hold(device, BLAS)),
        ("structures", |device| hold(device, STRUCTURES)),
        ("factors", |device| hold(device, FACTORS)),
        ("spectra", |device| hold(device, SPECTRA)),
    ];
    for (group, test) in groups {
        suite.add(module_path!(), &format!("rows_work_as_the_table_says::{group}"), true, test);
    }
    let faults: [crate::harness::Test; 4] = [
        |_| faults::survive(BLAS),
        |_| faults::survive(STRUCTURES),
        |_| faults::survive(FACTORS),
        |_| faults::survive(SPECTRA),
    ];
    for ((group, _), test) in groups.into_iter().zip(faults) {
        let name = format!("rows_survive_a_fault_at_each_step::{group}");
        suite.add_on("native", module_path!(), &name, true, test);
    }
}

/// The cells of the header and of each row, without their backticks.
fn table() -> (Vec<String>, Vec<Vec<String>>) {
    let cells = |line: &str| line.split('|').map(|cell| cell.trim().replace('`', "")).collect();
    let mut lines = PAGE.lines().filter_map(|line| line.strip_prefix('|')?.strip_suffix('|'));
    (lines.next().map(cells).expect("the page has a table"), lines.skip(1).map(cells).collect())
}

fn cell(row: &str, column: &str) -> String {
    let (header, rows) = table();
    let column = header.iter().position(|name| name == column).expect(column);
    rows.iter().find(|cells| cells[0] == row).expect(row)[column].clone()
}

fn each_row_has_one_case_and_each_case_one_row(_: &AnyDevice) -> Result<()> {
    let (header, rows) = table();
    let cases: Vec<&Case> = [BLAS, STRUCTURES, FACTORS, SPECTRA].into_iter().flatten().collect();
    for row in &rows {
        assert_eq!(row.len(), header.len(), "the cells of {}", row[0]);
        let found = cases.iter().filter(|case| case.name == row[0]).count();
        assert_eq!(found, 1, "the cases for {}", row[0]);
    }
    for Case { name, batch, .. } in cases {
        assert_eq!(rows.iter().filter(|row| row[0] == *name).count(), 1, "the rows for {name}");
        assert_eq!(cell(name, "Batch"), if batch.is_some() { "yes" } else { "no" }, "{name}");
    }
    Ok(())
}

fn needs_fallback(device: &AnyDevice, row: &str) -> bool {
    let info = device.info();
    let column = match info.name.as_str() {
        "native" => "Native",
        "mkl" => "MKL",
        _ => "GPU",
    };
    match (column, cell(row, column).as_str()) {
        (_, "yes") => false,
        ("GPU", "fallback") => true,
        ("GPU", "from 12.6.2") => {
            let version = info.version.split(", ").find_map(|part| part.strip_prefix("cuSOLVER "));
            let numbers = version.expect("a GPU names its cuSOLVER").split('.');
            numbers.map(|number| number.parse::<u32>().expect(number)).lt(FIRST_WITH_EIG)
        }
        (_, other) => panic!("{row}: {other:?} means nothing under {column}"),
    }
}

fn hold(device: &AnyDevice, cases: &[Case]) -> Result<()> {
    let reference = inputs::single(&Cpu::native().into())?;
    for case in cases {
        // Shown if the test fails, since an error does not name its row.
        println!("{}", case.name);
        let (wanted, mut device) = ((case.single)(&reference)?, device.clone());
        if needs_fallback(&device, case.name) {
            assert_fails((case.single)(&inputs::single(&device)?), "Unsupported", "cuda");
            if let Some(run) = case.batch {
                assert_fails(run(&inputs::batch(&device)?), "Unsupported", "cuda");
            }
            device = Gpu::builder(0).host_fallback(true).build()?.into();
        }
        assert_repeats(case.name, &(case.single)(&inputs::single(&device)?)?, &wanted, 1);
        if let Some(run) = case.batch {
            assert_repeats(case.name, &run(&inputs::batch(&device)?)?, &wanted, ITEMS);
        }
    }
    Ok(())
}

/// Asserts that each output holds the wanted one so many times.
fn assert_repeats(row: &str, outputs: &[Mat], wanted: &[Mat], times: usize) {
    for (place, (got, want)) in outputs.iter().zip(wanted).enumerate() {
        let (what, size) = (format!("{row}, output {place} of {times} items"), want.norm_max());
        assert!(size > 0.0 && size.is_finite(), "{what}: the largest entry is {size}");
        assert_eq!(got.entries.len(), times * want.entries.len(), "{what}");
        for (got, want) in got.entries.iter().zip(want.entries.iter().cycle()) {
            assert!((got - want).norm() <= TOLERANCE * size, "{what}: {got} is not {want}");
        }
    }
}
