//! The pass in which a factorisation copies and checks its input.

use super::spec::{
    Access::{Read, Write},
    Checked, Spec, Visitor, input, matrix_output, packed_output, require, square,
};
use crate::{Dtype, Operand, Region};

/// Which entries a [`Scan`] reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScanMode {
    /// All; the copy is exact.
    General,
    /// All of a square matrix, comparing each with its mirror image. The copy is as for `Lower`.
    Hermitian,
    /// The lower triangle of a square matrix, less the imaginary part of the diagonal. The copy has
    /// that triangle, a real diagonal, and zeros above it.
    Lower,
}

/// Measures each item, and copies it in the same pass, at the speed of the copy alone.
///
/// An entry's *size* is `max(|re|, |im|)`.
#[derive(Clone, Copy, Debug)]
pub struct Scan {
    /// Scalars.
    pub from: Operand,
    /// The copy, column-major.
    pub to: Option<Operand>,
    /// What is read.
    pub mode: ScanMode,
    /// 3×1 packed `F64`:
    /// 0. the largest size, or +∞ if an entry is not finite, and then the rest means nothing;
    /// 1. the smallest size that is not zero, or +∞;
    /// 2. for `Hermitian`, the largest size of `a[i, j] − conj(a[j, i])`, otherwise zero.
    pub report: Operand,
}

impl Scan {
    /// Rows in the report.
    pub const REPORT_LEN: usize = 3;
}

impl Spec for Scan {
    fn name(&self) -> &'static str {
        "scan"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        let region = if self.mode == ScanMode::Lower { Region::Lower } else { Region::All };
        visit(Read.only("from", region), &mut self.from);
        self.to.iter_mut().for_each(|to| visit(Write.all("to"), to));
        visit(Write.all("report"), &mut self.report);
    }
    fn flops(&self) -> f64 {
        0.0
    }
    fn check(&self) -> Checked {
        let from = &self.from;
        require(from.dtype.is_scalar() && !from.is_empty(), "the input holds no scalars")?;
        if self.mode != ScanMode::General {
            square(from)?;
        }
        if let Some(to) = &self.to {
            matrix_output(to)?;
            input(to, from.dtype, from.dims())?;
        }
        packed_output(&self.report, Dtype::F64, [from.items, Self::REPORT_LEN, 1])
    }
}
