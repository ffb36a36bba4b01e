//! The checks on a factorisation's input, made in the pass that copies it.

use orthant_core::call::{Reduce, Scan, ScanMode, Unary};
use orthant_core::{Diag, Dtype, Region, Result, Uplo, c64, fail};

use super::Faults;
use crate::fusion::{Tree, describe};
use crate::gate::blas::Triangle;
use crate::gate::{Context, Dest, Raw, Tensor, maps, transfer};

/// How a matrix is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    General,
    /// As its adjoint.
    Adjoint,
    /// It must be Hermitian; the copy holds the lower triangle.
    Hermitian,
    /// As the Hermitian matrix of this triangle; the copy holds the lower one.
    Triangle(Uplo),
}

impl Reading {
    /// The view that an engine reads, and how.
    pub(crate) fn of(self, a: Raw<'_>) -> (Raw<'_>, ScanMode) {
        match self {
            Self::General => (a, ScanMode::General),
            Self::Adjoint => (a.adjoint(), ScanMode::General),
            Self::Hermitian => (a, ScanMode::Hermitian),
            Self::Triangle(Uplo::Lower) => (a, ScanMode::Lower),
            Self::Triangle(Uplo::Upper) => (a.adjoint(), ScanMode::Lower),
        }
    }
}

/// What the scan of a batch found.
pub(crate) struct Intake {
    /// For each item, the report of a [`Scan`], or only its first row.
    report: Tensor,
    /// Whether all entries that are not zero lie so near to one that products of a few stay in range.
    pub(crate) ordinary: bool,
    /// The largest entry of any item, and the smallest that is not zero.
    range: [f64; 2],
}

pub(crate) fn require_square(op: &'static str, a: Raw<'_>) -> Result<()> {
    if a.rows == a.cols {
        return Ok(());
    }
    Err(fail::shape(op, format!("`a` is {}, but must be square", describe(a.dims()))))
}

impl Intake {
    /// Checks `a` and copies it to `copy`, where each item that fails becomes the identity. If the
    /// two coincide, nothing is written before the checks have passed.
    pub(crate) fn new(
        faults: &mut Faults,
        name: &'static str,
        a: Raw<'_>,
        reading: Reading,
        copy: Option<Dest<'_>>,
    ) -> Result<Self> {
        let (from, mode) = reading.of(a);
        if mode != ScanMode::General {
            require_square(faults.op, a)?;
        }
        let mut report = Tensor::temp(a.cx, Dtype::F64, [a.items, Scan::REPORT_LEN, 1])?;
        if a.is_empty() {
            maps::fill(report.write(), c64::ZERO)?;
            return Ok(Self::measured(report, a.dtype, 1.0, 1.0));
        }
        let in_place = copy.filter(|copy| copy.coincides(&from));
        let to = copy.filter(|_| in_place.is_none()).map(|to| *to);
        a.cx.run(Scan { from: *from, to, mode, report: *report.write() })?;

        let [largest, smallest, asymmetry] = envelope(report.read())?;
        if !largest.is_finite() {
            non_finite(faults, name, a, reading)?;
        }
        if reading == Reading::Hermitian && (asymmetry > tolerance(a) || !largest.is_finite()) {
            not_hermitian(faults, name, a, report.read())?;
        }
        if let Some(a) = in_place.filter(|_| mode != ScanMode::General) {
            maps::fill_region(a, c64::ZERO, Region::StrictUpper)?;
            a.diagonal().lazy().re().cast(a.dtype).store(a.diagonal())?;
        }
        if let Some(copy) = copy.filter(|_| !faults.is_empty()) {
            faults.replace(copy, Tree::identity(a.dtype, copy.rows, copy.cols))?;
            faults.replace(report.write(), 1.0.into())?;
        }
        Ok(Self::measured(report, a.dtype, largest, smallest))
    }

    fn measured(report: Tensor, dtype: Dtype, largest: f64, smallest: f64) -> Self {
        let limit = dtype.ordinary_limit();
        let ordinary = largest <= limit && smallest >= 1.0 / limit;
        Self { report, ordinary, range: [largest, smallest] }
    }

    /// For a batch that a fused call has checked, of which only each item's `largest` size is known.
    pub(crate) fn of_largest(largest: Tensor) -> Self {
        Self { report: largest, ordinary: false, range: [f64::INFINITY, 0.0] }
    }

    /// Checks the entries of a structured matrix, which a scan cannot read, with no copy.
    pub(crate) fn of_tree(
        faults: &mut Faults,
        name: &'static str,
        x: Tree<'_>,
        cx: &Context,
    ) -> Result<Self> {
        let mut report = Tensor::temp(cx, Dtype::F64, [x.dims()[0], Scan::REPORT_LEN, 1])?;
        maps::fill(report.write(), c64::ZERO)?;
        if x.dims().contains(&0) {
            return Ok(Self::measured(report, x.dtype(), 1.0, 1.0));
        }
        let size = x.clone().re().abs().max(x.clone().unary(Unary::Im).abs()).cast(Dtype::F64);
        let positive = size.clone().eq(0.0).select(f64::INFINITY, size.clone());
        size.per_item(Reduce::Max).store(report.write().row_range(0..1))?;
        positive.per_item(Reduce::Min).store(report.write().row_range(1..2))?;
        let [largest, smallest, _] = envelope(report.read())?;
        if !largest.is_finite() {
            report_non_finite(faults, name, x.clone())?;
        }
        Ok(Self::measured(report, x.dtype(), largest, smallest))
    }

    /// Checks an argument that is not copied.
    pub(crate) fn check(faults: &mut Faults, name: &'static str, a: Raw<'_>) -> Result<Self> {
        Self::new(faults, name, a, Reading::General, None)
    }

    /// The size of the largest entry of any item.
    pub(crate) fn largest(&self) -> f64 {
        self.range[0]
    }

    /// Whether each item's largest entry is near enough to one for the spectral routines.
    pub(crate) fn moderate(&self, dtype: Dtype) -> Result<bool> {
        let bound = f64::from(dtype.max_exponent() / 8 - 1);
        let within = |size: f64| size.log2().abs() <= bound;
        match self.range {
            [largest, _] if self.report.items == 1 => Ok(largest == 0.0 || within(largest)),
            [largest, smallest] if within(largest) && within(smallest) => Ok(true),
            _ => Ok(!self.exponent(dtype).abs().gt(bound).any()?),
        }
    }

    /// The binary exponent of each item's largest entry, as a real of the type `dtype`.
    pub(crate) fn exponent(&self, dtype: Dtype) -> Tree<'_> {
        self.report.read().row_range(0..1).lazy().unary(Unary::Exponent).cast(dtype.real())
    }
}

/// The largest entry of one matrix that has entries, which is infinite if any is not finite, and the
/// smallest that is not zero.
pub(crate) fn extremes(x: Raw<'_>) -> Result<[f64; 2]> {
    let mut report = Tensor::temp(x.cx, Dtype::F64, [1, Scan::REPORT_LEN, 1])?;
    x.cx.run(Scan { from: *x, to: None, mode: ScanMode::General, report: *report.write() })?;
    envelope(report.read()).map(|[largest, smallest, _]| [largest, smallest])
}

/// Whether all entries are finite. On the host, a scan takes a fraction of the time of a map.
pub(crate) fn is_finite(x: Raw<'_>) -> Result<bool> {
    if x.cx.is_host() && x.items == 1 && !x.is_empty() {
        return Ok(extremes(x)?[0].is_finite());
    }
    Ok(!(!x.lazy().is_finite()).any()?)
}

/// How far an entry may be from the conjugate of its mirror image, relative to the largest entry.
fn tolerance(a: Raw<'_>) -> f64 {
    a.dtype.epsilon().sqrt()
}

fn relative_asymmetry(report: Raw<'_>) -> Tree<'_> {
    report.row_range(2..3).lazy().over_each(report.row_range(0..1).lazy().max(f64::from_bits(1)))
}

/// The worst of all reports, with the asymmetry relative to the item's largest entry.
fn envelope(report: Raw<'_>) -> Result<[f64; 3]> {
    let mut worst = [0.0; 3];
    if report.items == 1 {
        transfer::read_back(report, &mut worst)?;
        return Ok([worst[0], worst[1], worst[2] / worst[0]]);
    }
    let all = report.reshaped([1, 3, report.items]).unwrap_or(report);
    let (row, largest) = (Tree::rows(3), all.row(0).lazy().max(f64::from_bits(1)).broadcast_rows());
    let others = row.clone().eq(1.0).select(-all.lazy(), all.lazy().over_each(largest));
    let signed = row.eq(0.0).select(all, others).per_row(Reduce::Max).temp()?;
    transfer::read_back(signed.read(), &mut worst)?;
    Ok([worst[0], -worst[1], worst[2]])
}

fn non_finite(faults: &mut Faults, name: &'static str, a: Raw<'_>, reading: Reading) -> Result<()> {
    let read = match reading {
        Reading::Triangle(uplo) => {
            let diagonal = Tree::rows(a.rows).eq(Tree::cols(a.cols));
            let stored = Triangle { a, uplo, diag: Diag::Stored }.lazy();
            diagonal.select(a.lazy().re().cast(a.dtype), stored)
        }
        _ => a.lazy(),
    };
    report_non_finite(faults, name, read)
}

/// Records the first entry of each item that is not finite.
pub(crate) fn report_non_finite(
    faults: &mut Faults,
    name: &'static str,
    x: Tree<'_>,
) -> Result<()> {
    let [_, rows, cols] = x.dims();
    if x.dims().contains(&0) {
        return Ok(());
    }
    let places = (!x.clone().is_finite()).per_item(Reduce::ArgMax).temp()?;
    let place = Tree::cols(cols).times(rows) + Tree::rows(rows);
    let found = place.eq(places.lazy().broadcast()).select(x.cast(Dtype::C64), 0.0);
    let values: Vec<c64> = found.per_item(Reduce::Sum).read_all()?;
    let places: Vec<usize> = transfer::read_all(places.read())?;
    for (item, (place, value)) in places.into_iter().zip(values).enumerate() {
        if !value.is_finite() {
            faults.record(
                item,
                fail::non_finite(faults.op, name, place % rows, place / rows, value),
            )?;
        }
    }
    Ok(())
}

fn not_hermitian(
    faults: &mut Faults,
    name: &'static str,
    a: Raw<'_>,
    report: Raw<'_>,
) -> Result<()> {
    // Halving first keeps the difference in range.
    let difference = (a.lazy().scale(0.5) - a.adjoint().lazy().scale(0.5)).abs();
    let worst = difference.per_item(Reduce::ArgMax) + 1.0;
    let codes = relative_asymmetry(report).gt(tolerance(a)).select(worst, 0.0);
    faults.flag(codes, |op, code| {
        fail::not_hermitian(op, name, (code - 1) % a.rows, (code - 1) / a.rows)
    })
}
