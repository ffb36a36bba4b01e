//! Shortcuts for batches of small matrices. An engine need not support them, and then the work is
//! composed from other calls.

use super::spec::{
    Access::{Read, Write},
    Checked, Spec, Visitor, input, packed_output, require, sides, square,
};
use super::{ScanMode, factor::tau_for};
use crate::{Dtype, Operand, Region};

/// A whole public operation on a batch with nothing wrong in it: the checks, the arithmetic and the
/// conventions.
///
/// The engine *declines* the batch if an input is not finite, if an item fails as its [`Task`] says,
/// or for any reason of its own, such as an extreme scale. The caller then composes the work, and
/// so finds the errors. Declining must cost little beside that.
#[derive(Clone, Copy, Debug)]
pub struct Fused {
    /// Scalars as the user gave them: of any scale, and perhaps not finite.
    pub a: Operand,
    /// What is computed, and where it goes.
    pub task: Task,
    /// One `Index` for the whole batch, which is always written: a sum of the flags
    /// [`DECLINED`](Self::DECLINED) and [`ZERO_PIVOT`](Self::ZERO_PIVOT).
    pub status: Operand,
}

impl Fused {
    /// The other outputs mean nothing, and need not have been written.
    pub const DECLINED: usize = 1;
    /// The `R` of some item has a zero on its diagonal.
    pub const ZERO_PIVOT: usize = 2;
}

/// The work of a [`Fused`] call. All outputs are packed.
///
/// `largest` is 1×1 `F64`: the size of each item's largest entry, as in a [`Scan`](super::Scan).
/// A `mode` is `Hermitian` or `Lower`. With the first, an item fails if the size of some
/// `a[i, j] − conj(a[j, i])` exceeds `sqrt(ε)` times the largest. A vector has its *phase fixed* if
/// its first entry with at least 0.998 of the largest squared magnitude is real and positive.
#[derive(Clone, Copy, Debug)]
pub enum Task {
    /// `x = a⁻¹·b`, by partial pivoting after each row is scaled by the power of two that brings its
    /// largest size into [1, 2). An item fails if a pivot is at most `n·ε`, or `x` is not finite.
    Solve {
        /// n×k, or `None` for the identity.
        b: Option<Operand>,
        /// n×k.
        x: Operand,
    },
    /// What [`Getrf`](super::Getrf) makes of a copy of a square matrix. An item fails if a pivot is
    /// zero, or if a size that is not zero lies beyond 2 to the ± quarter of the largest exponent.
    Lu {
        /// n×n.
        packed: Operand,
        /// n×1 `Index`.
        perm: Operand,
        /// 1×1 `Index`.
        swaps: Operand,
        /// See above.
        largest: Operand,
    },
    /// `a = l·lᴴ`. An item fails if a pivot is not positive.
    Cholesky {
        /// What is read.
        mode: ScanMode,
        /// n×n, with a real, positive diagonal and zeros above it.
        l: Operand,
        /// See above. It lies on the diagonal.
        largest: Operand,
    },
    /// What [`Geqrf`](super::Geqrf) makes of a copy.
    Qr {
        /// m×n.
        packed: Operand,
        /// min(m, n)×1.
        tau: Operand,
        /// See above.
        largest: Operand,
    },
    /// `a = vectors·diag(values)·vectorsᴴ`. An item fails if it does not converge.
    Eigh {
        /// What is read.
        mode: ScanMode,
        /// n×1, real, finite and ascending.
        values: Operand,
        /// n×n, with orthonormal columns whose phases are fixed.
        vectors: Option<Operand>,
    },
    /// `a = u·diag(s)·vh` for m ≥ n. An item fails if it does not converge.
    Svd {
        /// n×1, real, finite, descending and not negative.
        s: Operand,
        /// As for [`Svd`](super::Svd), with the phases of the columns of `u` fixed.
        vectors: Option<(Operand, Operand)>,
    },
}

impl Spec for Fused {
    fn name(&self) -> &'static str {
        match self.task {
            Task::Solve { .. } => "fused_gesv",
            Task::Lu { .. } => "fused_getrf",
            Task::Cholesky { .. } => "fused_potrf",
            Task::Qr { .. } => "fused_geqrf",
            Task::Eigh { .. } => "fused_heevd",
            Task::Svd { .. } => "fused_gesvd",
        }
    }

    fn operands(&mut self, visit: &mut Visitor<'_>) {
        let region = match self.task {
            Task::Cholesky { mode: ScanMode::Lower, .. }
            | Task::Eigh { mode: ScanMode::Lower, .. } => Region::Lower,
            _ => Region::All,
        };
        visit(Read.only("a", region), &mut self.a);
        match &mut self.task {
            Task::Solve { b, x } => {
                b.iter_mut().for_each(|b| visit(Read.all("b"), b));
                visit(Write.all("x"), x);
            }
            Task::Lu { packed, perm, swaps, largest } => {
                visit(Write.all("packed"), packed);
                visit(Write.all("perm"), perm);
                visit(Write.all("swaps"), swaps);
                visit(Write.all("largest"), largest);
            }
            Task::Cholesky { l, largest, .. } => {
                visit(Write.all("l"), l);
                visit(Write.all("largest"), largest);
            }
            Task::Qr { packed, tau, largest } => {
                visit(Write.all("packed"), packed);
                visit(Write.all("tau"), tau);
                visit(Write.all("largest"), largest);
            }
            Task::Eigh { values, vectors, .. } => {
                visit(Write.all("values"), values);
                vectors.iter_mut().for_each(|vectors| visit(Write.all("vectors"), vectors));
            }
            Task::Svd { s, vectors } => {
                visit(Write.all("s"), s);
                if let Some((u, vh)) = vectors {
                    visit(Write.all("u"), u);
                    visit(Write.all("vh"), vh);
                }
            }
        }
        visit(Write.all("status"), &mut self.status);
    }

    fn flops(&self) -> f64 {
        let [items, m, n] = sides(&self.a);
        let per_entry = match self.task {
            Task::Solve { b: Some(b), .. } => 2.0 * (n / 3.0 + b.cols as f64),
            Task::Solve { b: None, .. } => 2.0 * n,
            Task::Lu { .. } => 2.0 * n / 3.0,
            Task::Cholesky { .. } => n / 3.0,
            Task::Qr { .. } => 2.0 * (m - n / 3.0),
            Task::Eigh { vectors: Some(_), .. } => 14.0 / 3.0 * n,
            Task::Svd { vectors: Some(_), .. } => 6.0 * m + 8.0 * n,
            Task::Eigh { vectors: None, .. } => 4.0 / 3.0 * n,
            Task::Svd { vectors: None, .. } => 4.0 * (m - n / 3.0),
        };
        items * n * n * per_entry
    }

    fn check(&self) -> Checked {
        let Operand { dtype, items, rows, cols, .. } = self.a;
        require(dtype.is_scalar() && !self.a.is_empty(), "the input holds no scalars")?;
        let output = |x, dtype, rows, cols| packed_output(x, dtype, [items, rows, cols]);
        let hermitian = |mode| {
            require(mode != ScanMode::General, "the matrix is not read as a Hermitian one")?;
            square(&self.a)
        };
        match &self.task {
            Task::Solve { b, x } => {
                square(&self.a)?;
                b.iter().try_for_each(|b| input(b, dtype, x.dims()))?;
                output(x, dtype, rows, b.map_or(rows, |b| b.cols))?;
            }
            Task::Lu { packed, perm, swaps, largest } => {
                square(&self.a)?;
                output(packed, dtype, rows, cols)?;
                output(perm, Dtype::Index, rows, 1)?;
                output(swaps, Dtype::Index, 1, 1)?;
                output(largest, Dtype::F64, 1, 1)?;
            }
            Task::Cholesky { mode, l, largest } => {
                hermitian(*mode)?;
                output(l, dtype, rows, cols)?;
                output(largest, Dtype::F64, 1, 1)?;
            }
            Task::Qr { packed, tau, largest } => {
                output(packed, dtype, rows, cols)?;
                output(tau, dtype, rows.min(cols), 1)?;
                output(largest, Dtype::F64, 1, 1)?;
            }
            Task::Eigh { mode, values, vectors } => {
                hermitian(*mode)?;
                output(values, dtype.real(), rows, 1)?;
                vectors.iter().try_for_each(|vectors| output(vectors, dtype, rows, cols))?;
            }
            Task::Svd { s, vectors } => {
                require(rows >= cols, "the matrix is wide")?;
                output(s, dtype.real(), cols, 1)?;
                if let Some((u, vh)) = vectors {
                    output(u, dtype, rows, if u.cols == rows { rows } else { cols })?;
                    output(vh, dtype, cols, cols)?;
                }
            }
        }
        packed_output(&self.status, Dtype::Index, [1, 1, 1])
    }
}

/// As [`FormQ`](super::FormQ), into other memory, and with each column negated whose entry on the
/// diagonal of `R` is negative.
#[derive(Clone, Copy, Debug)]
pub struct SignedQ {
    /// m×k: the first columns of the result of a [`Geqrf`](super::Geqrf).
    pub packed: Operand,
    /// k×1, column-major.
    pub tau: Operand,
    /// m×n with k ≤ n ≤ m, packed.
    pub q: Operand,
}

impl Spec for SignedQ {
    fn name(&self) -> &'static str {
        "signed_orgqr"
    }
    fn operands(&mut self, visit: &mut Visitor<'_>) {
        visit(Read.only("packed", Region::Lower), &mut self.packed);
        visit(Read.all("tau"), &mut self.tau);
        visit(Write.all("q"), &mut self.q);
    }
    fn flops(&self) -> f64 {
        super::FormQ { a: self.q, tau: self.tau }.flops()
    }
    fn check(&self) -> Checked {
        let Self { packed, tau, q } = self;
        require(q.dtype.is_scalar(), "an operand holds indices or a mask")?;
        packed_output(q, q.dtype, q.dims())?;
        input(packed, q.dtype, [q.items, q.rows, tau.rows])?;
        tau_for(tau, q, tau.rows)
    }
}
