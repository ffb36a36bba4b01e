use orthant_core::call::{Scan, ScanMode};
use orthant_core::{Dtype, c64};

use crate::array::{Array, Layout::*, READABLE, entries};
use crate::{SCALARS, SHAPES, run};

fn size(z: c64) -> f64 {
    z.re.abs().max(z.im.abs())
}

fn report(from: &Array, to: Option<&Array>, mode: ScanMode) -> Vec<f64> {
    let report = Array::zeros(Dtype::F64, [from.operand.items, 3, 1], Packed);
    run(Scan { from: from.operand, to: to.map(|to| to.operand), mode, report: report.operand });
    report.reals()
}

fn check(from: &Array, mode: ScanMode) {
    let (dtype, dims) = (from.operand.dtype, from.operand.dims());
    let copied = |at @ [_, i, j]: [usize; 3]| match mode {
        ScanMode::Lower | ScanMode::Hermitian if i < j => c64::ZERO,
        ScanMode::Lower | ScanMode::Hermitian if i == j => from.at(at).re.into(),
        _ => from.at(at),
    };
    let mut expected = [0.0, f64::INFINITY, 0.0].repeat(dims[0]);
    for at @ [k, i, j] in entries(dims) {
        let report = &mut expected[3 * k..];
        let seen = size(if mode == ScanMode::Lower { copied(at) } else { from.at(at) });
        report[0] = report[0].max(seen);
        report[1] = if seen > 0.0 { report[1].min(seen) } else { report[1] };
        if mode == ScanMode::Hermitian {
            let gap = size(from.at(at) - from.at([k, j, i]).conj());
            report[2] =
                report[2].max(if dtype.real() == Dtype::F32 { (gap as f32).into() } else { gap });
        }
    }
    assert_eq!(report(from, None, mode), expected, "{mode:?} of {:?}", from.operand);
    for layout in [Packed, Padded] {
        let to = Array::whole(dtype, dims, layout, 9);
        assert_eq!(report(from, Some(&to), mode), expected, "{mode:?} of {:?}", from.operand);
        to.assert_is(copied, &(mode, from.operand));
    }
}

#[test]
fn a_general_scan_copies_and_measures() {
    for (i, dims) in SHAPES.into_iter().enumerate() {
        for (j, layout) in READABLE.into_iter().enumerate() {
            check(&Array::random(SCALARS[(i + j) % 4], dims, layout, 1), ScanMode::General);
        }
    }
    check(&Array::random(Dtype::C32, [1, 40_000, 2], RowMajor, 1), ScanMode::General);
}

#[test]
fn a_triangular_scan_copies_and_measures() {
    for mode in [ScanMode::Lower, ScanMode::Hermitian] {
        for (i, [items, n]) in
            [[1, 1], [9, 4], [2, 9], [1, 16], [2, 65], [1, 131]].into_iter().enumerate()
        {
            for (j, layout) in READABLE.into_iter().enumerate() {
                check(&Array::random(SCALARS[(i + j) % 4], [items, n, n], layout, 1), mode);
            }
        }
        check(&Array::random(Dtype::C64, [1, 290, 290], Adjoint, 1), mode);
    }
}

#[test]
fn entries_that_are_not_finite_count_only_where_they_are_read() {
    for n in [3, 70] {
        for bad in [c64::new(f64::NAN, 0.0), c64::new(0.0, f64::NEG_INFINITY)] {
            let mut x = Array::zeros(Dtype::C32, [2, n, n], Packed);
            x.set([1, 1, n - 1], bad);
            let zeros = [0.0, f64::INFINITY, 0.0];
            assert_eq!(report(&x, None, ScanMode::Lower), zeros.repeat(2));
            for mode in [ScanMode::General, ScanMode::Hermitian] {
                assert_eq!(report(&x, None, mode)[..4], [0.0, f64::INFINITY, 0.0, f64::INFINITY]);
            }
        }
    }
}

#[test]
fn one_asymmetric_entry_is_seen_wherever_it_is() {
    let n = 37;
    for dtype in [Dtype::F32, Dtype::F64] {
        let mut x = Array::zeros(dtype, [1, n, n], Padded);
        for at @ [_, i, j] in entries([1, n, n]) {
            x.set(at, c64::new(-2.0, 0.0));
            assert_eq!(report(&x, None, ScanMode::Hermitian), [2.0, 2.0, 2.0 * f64::from(i != j)]);
            x.set(at, c64::ZERO);
        }
    }
}
