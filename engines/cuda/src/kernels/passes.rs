//! Calls that are one walk over their entries with a fixed program.

use orthant_core::call::{Distribution, Random, Residual, Scan, ScanMode};
use orthant_core::{Dtype, Result};

use super::template::Template;
use super::walk::{Line, REDUCE, STORE, TOTALS, Total, WALK, Walk};
use crate::launch::Queue;

pub(super) const SIZES: &str = "typedef Sizes<T> Total;\n";
pub(super) const DOUBLED: &str = "typedef Doubled<T> Total;\n";

/// Loads that a thread keeps in flight.
const UNROLL: usize = 4;

pub(super) fn with_scan<R>(
    dtype: Dtype,
    mode: ScanMode,
    body: impl FnOnce(Template<'_>) -> R,
) -> R {
    let triangle = usize::from(mode != ScanMode::General);
    let mirrored = usize::from(mode == ScanMode::Hermitian);
    let constants = &[
        ("AXES", 3),
        ("LINES", 3 + mirrored + triangle),
        ("UNROLL", UNROLL),
        ("TRIANGLE", triangle),
        ("MIRRORED", mirrored),
    ];
    let files = &[WALK, TOTALS, SIZES, include_str!("scan.cu"), REDUCE];
    body(Template { name: "scan", dtype, constants, files })
}

/// # Safety
/// As for [`super::run`].
pub(super) unsafe fn scan(queue: &dyn Queue, call: &Scan) -> Result<()> {
    let Scan { from, to, mode, report } = *call;
    let to_line = to.as_ref().map_or(Line::index([0; 3]), Line::of);
    let mut lines = vec![Line::of(&report.block(0..1, 0..1)), Line::of(&from), to_line];
    lines.extend((mode == ScanMode::Hermitian).then(|| Line::of(&from.t())));
    lines.extend((mode != ScanMode::General).then(|| Line::index([0, 1, -1])));
    let walk = Walk::new(&from.dims(), lines, UNROLL);
    let extra = [from.conj.into(), to.is_some().into()];
    let total = Total { typedef: SIZES, dtype: from.dtype };
    with_scan(from.dtype, mode, |template| {
        // SAFETY: the lines are those of scan.cu, over the call's operands.
        template.with_program(|program| unsafe { walk.reduce(queue, program, &extra, total) })
    })
}

pub(super) fn residual_template(dtype: Dtype) -> Template<'static> {
    Template {
        name: "residual",
        dtype,
        constants: &[("AXES", 4), ("LINES", 6), ("UNROLL", UNROLL)],
        files: &[WALK, TOTALS, DOUBLED, include_str!("residual.cu"), REDUCE],
    }
}

/// # Safety
/// As for [`super::run`].
pub(super) unsafe fn residual(queue: &dyn Queue, call: &Residual) -> Result<()> {
    let Residual { a, x, b, r, out } = *call;
    let term = |x: Option<_>| x.as_ref().map_or(Line::index([0; 3]), Line::of);
    let lines = vec![
        Line::of(&out),
        Line::of(&a).permuted([0, 1, 3, 2]),
        Line::of(&x).permuted([0, 3, 2, 1]),
        term(b),
        term(r),
        Line { base: 0, strides: [0, 0, 0, 1], memory: false },
    ];
    let walk = Walk::new(&[out.items, out.rows, out.cols, a.cols], lines, UNROLL);
    let (mut conjugated, mut present) = (0, 0);
    for (line, operand) in [None, Some(a), Some(x), b, r].into_iter().enumerate() {
        conjugated |= i64::from(operand.is_some_and(|x| x.conj)) << line;
        present |= i64::from(operand.is_some()) << line;
    }
    let total = Total { typedef: DOUBLED, dtype: out.dtype };
    residual_template(out.dtype).with_program(|program| {
        // SAFETY: the lines are those of residual.cu, over the call's operands.
        unsafe { walk.reduce(queue, program, &[conjugated, present], total) }
    })
}

pub(super) fn random_template(dtype: Dtype, distribution: Distribution) -> Template<'static> {
    let constants = match distribution {
        Distribution::Uniform => &[("AXES", 3), ("LINES", 2), ("UNROLL", UNROLL), ("NORMAL", 0)],
        Distribution::Normal => &[("AXES", 3), ("LINES", 2), ("UNROLL", UNROLL), ("NORMAL", 1)],
    };
    Template { name: "random", dtype, constants, files: &[WALK, include_str!("random.cu"), STORE] }
}

/// # Safety
/// As for [`super::run`].
pub(super) unsafe fn random(queue: &dyn Queue, call: &Random) -> Result<()> {
    let to = &call.to;
    let position = Line::index([(to.rows * to.cols) as i64, 1, to.rows as i64]);
    let walk = Walk::new(&to.dims(), vec![Line::of(to), position], UNROLL);
    random_template(to.dtype, call.distribution).with_program(|program| {
        // SAFETY: the lines are those of random.cu, over the call's operand.
        unsafe { walk.store(queue, program, &[call.seed as i64]) }
    })
}
