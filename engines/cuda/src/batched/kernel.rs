//! The batched kernels, and the sizes for which they are compiled.

use std::ptr::null_mut;

use orthant_core::{Dtype, Operand, Result, c64};

use crate::kernels::template::{Template, address, bytes, grid, view};
use crate::launch::Queue;

/// Most kernels are compiled for the first of these that holds their matrices, and take the true
/// sides as arguments: compiling one takes far longer than running it on a large batch.
pub(super) const CAPACITIES: [usize; 6] = [4, 8, 12, 16, 24, 32];

const NUMBERS: &str = include_str!("numbers.cu");
const TEAM: &str = include_str!("team.cu");
const HOUSEHOLDER: &str = include_str!("householder.cu");
const JACOBI: &str = include_str!("jacobi.cu");

#[derive(Clone, Copy, Debug)]
pub(super) enum Kernel {
    Product,
    SolveFew,
    SolveMany,
    Multiply,
    Lu,
    Cholesky,
    Qr,
    ApplyQ,
    Eigh,
    SingularValues,
    Svd,
    Screen,
    /// `carried` right-hand sides are eliminated with the matrix. Zero stands for any number.
    FusedSolve {
        order: usize,
        carried: usize,
    },
    /// `whole` says whether both triangles are read and compared.
    FusedCholesky {
        order: usize,
        whole: bool,
    },
}

/// A kernel with what goes into its `Arguments`.
pub(super) struct Job {
    pub(super) kernel: Kernel,
    /// The first gives the type.
    pub(super) operands: [Operand; 5],
    pub(super) flags: [i64; 2],
    /// `alpha` and `beta`.
    pub(super) factors: [c64; 2],
    /// That of a fused call, or null.
    pub(super) status: *mut u8,
}

/// Stands for an operand that a kernel is not given. It has no entries, so none is touched.
pub(super) fn absent() -> Operand {
    Operand::packed(null_mut(), Dtype::Index, 0, 0, 0)
}

impl Kernel {
    /// The program's name, the entry point, the value of `OPTION`, and the files.
    fn parts(self) -> (&'static str, &'static str, usize, &'static [&'static str]) {
        const PRODUCT: &[&str] = &[NUMBERS, TEAM, include_str!("product.cu")];
        const TRIANGULAR: &[&str] = &[NUMBERS, TEAM, include_str!("triangular.cu")];
        const CHOLESKY: &[&str] = &[NUMBERS, TEAM, include_str!("cholesky.cu")];
        const QR: &[&str] = &[NUMBERS, TEAM, HOUSEHOLDER, include_str!("qr.cu")];
        const EIGH: &[&str] = &[NUMBERS, TEAM, JACOBI, include_str!("eigh.cu")];
        const SVD: &[&str] = &[NUMBERS, TEAM, HOUSEHOLDER, JACOBI, include_str!("svd.cu")];
        match self {
            Self::Product => ("product", "product", 0, PRODUCT),
            Self::SolveFew => ("triangular", "triangular", 0, TRIANGULAR),
            Self::SolveMany => ("triangular", "triangular", 1, TRIANGULAR),
            Self::Multiply => ("triangular", "triangular", 2, TRIANGULAR),
            Self::Lu => ("lu", "getrf", 0, &[NUMBERS, TEAM, include_str!("lu.cu")]),
            Self::Cholesky => ("cholesky", "potrf", 0, CHOLESKY),
            Self::Qr => ("qr", "geqrf", 0, QR),
            Self::ApplyQ => ("qr", "ormqr", 0, QR),
            Self::Eigh => ("eigh", "heevd", 0, EIGH),
            Self::SingularValues => ("svd", "gesvd", 0, SVD),
            Self::Svd => ("svd", "gesvd", 1, SVD),
            Self::Screen => ("screen", "screen", 0, &[NUMBERS, TEAM, include_str!("screen.cu")]),
            Self::FusedSolve { carried, .. } => {
                ("gesv", "gesv", carried, &[NUMBERS, TEAM, include_str!("solve.cu")])
            }
            Self::FusedCholesky { whole, .. } => {
                ("cholesky", "potrf", 1 + usize::from(whole), CHOLESKY)
            }
        }
    }

    /// The one order for which it is compiled. These kernels are short enough for that to pay.
    fn order(self) -> Option<usize> {
        match self {
            Self::FusedSolve { order, .. } | Self::FusedCholesky { order, .. } => Some(order),
            _ => None,
        }
    }

    /// The lanes of a team, and the threads of a block. Those are few enough that their tiles fit in
    /// 48 KiB for any type.
    fn lanes(self, capacity: usize) -> (usize, usize) {
        (capacity.next_power_of_two(), if capacity <= 16 { 128 } else { 64 })
    }

    pub(super) fn with_template<R>(
        self,
        dtype: Dtype,
        capacity: usize,
        body: impl FnOnce(Template<'_>) -> R,
    ) -> R {
        let ((name, _, option, files), (width, threads)) = (self.parts(), self.lanes(capacity));
        let constants = &[
            ("N", capacity),
            ("ORDER", self.order().unwrap_or(0)),
            ("WIDTH", width),
            ("THREADS", threads),
            ("OPTION", option),
        ];
        body(Template { name, dtype, constants, files })
    }
}

impl Job {
    pub(super) fn new(kernel: Kernel, given: &[Operand], flags: [i64; 2]) -> Self {
        let operands = std::array::from_fn(|i| given.get(i).copied().unwrap_or_else(absent));
        Self { kernel, operands, flags, factors: [c64::ZERO; 2], status: null_mut() }
    }

    /// The capacity that holds all operands, if any does.
    pub(super) fn capacity(&self) -> Option<usize> {
        let side = self.operands.iter().map(|x| x.rows.max(x.cols)).max()?;
        let capacity = CAPACITIES.into_iter().find(|&capacity| capacity >= side)?;
        Some(self.kernel.order().filter(|&order| order == side).unwrap_or(capacity))
    }

    /// # Safety
    /// The operands are valid, are those that the kernel expects, and fit in `capacity`.
    pub(super) unsafe fn launch(&self, queue: &dyn Queue, capacity: usize) -> Result<()> {
        let Operand { items, dtype, .. } = self.operands[0];
        let ([alpha, beta], [first, second]) = (self.factors, self.flags);
        let mut words = [0; 8 + 5 * 7];
        words[..4].copy_from_slice(&[items as i64, first, second, address(self.status)]);
        words[4..8]
            .copy_from_slice(&[alpha.re, alpha.im, beta.re, beta.im].map(|x| x.to_bits() as i64));
        for (fields, x) in words[8..].chunks_mut(7).zip(&self.operands) {
            fields[..5].copy_from_slice(&view(x));
            fields[5..].copy_from_slice(&[x.rows as i64, x.cols as i64]);
        }
        let (width, threads) = self.kernel.lanes(capacity);
        let grid = grid(items.div_ceil(threads / width), threads)?;
        self.kernel.with_template(dtype, capacity, |template| {
            // SAFETY: the words are the `Arguments` of team.cu, and the rest is the caller's promise.
            unsafe { template.launch(queue, self.kernel.parts().1, grid, &[bytes(&words)]) }
        })
    }
}
