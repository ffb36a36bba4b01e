//! The batched kernels, and the sizes for which they are compiled.

use orthant_core::{Dtype, Operand, Result, c64};

use crate::kernels::template::{Template, bytes, grid, view};
use crate::launch::Queue;

/// A kernel is compiled for the first of these that holds its matrices, and takes the true sides as
/// arguments: compiling one takes far longer than running it on a large batch.
pub(super) const CAPACITIES: [usize; 6] = [4, 8, 12, 16, 24, 32];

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
}

/// A kernel with what goes into its `Arguments`.
pub(super) struct Job<'a> {
    pub(super) kernel: Kernel,
    /// At most five. The first gives the type.
    pub(super) operands: &'a [Operand],
    pub(super) flags: [i64; 2],
    /// `alpha` and `beta`.
    pub(super) factors: [c64; 2],
}

impl Kernel {
    /// The program's name, the entry point, the value of `OPTION`, and the files.
    fn parts(self) -> (&'static str, &'static str, usize, &'static [&'static str]) {
        const TRIANGULAR: &[&str] = &[TEAM, include_str!("triangular.cu")];
        const QR: &[&str] = &[TEAM, HOUSEHOLDER, include_str!("qr.cu")];
        const SVD: &[&str] = &[TEAM, HOUSEHOLDER, JACOBI, include_str!("svd.cu")];
        match self {
            Self::Product => ("product", "product", 0, &[TEAM, include_str!("product.cu")]),
            Self::SolveFew => ("triangular", "triangular", 0, TRIANGULAR),
            Self::SolveMany => ("triangular", "triangular", 1, TRIANGULAR),
            Self::Multiply => ("triangular", "triangular", 2, TRIANGULAR),
            Self::Lu => ("lu", "getrf", 0, &[TEAM, include_str!("lu.cu")]),
            Self::Cholesky => ("cholesky", "potrf", 0, &[TEAM, include_str!("cholesky.cu")]),
            Self::Qr => ("qr", "geqrf", 0, QR),
            Self::ApplyQ => ("qr", "ormqr", 0, QR),
            Self::Eigh => ("eigh", "heevd", 0, &[TEAM, JACOBI, include_str!("eigh.cu")]),
            Self::SingularValues => ("svd", "gesvd", 0, SVD),
            Self::Svd => ("svd", "gesvd", 1, SVD),
        }
    }

    pub(super) fn with_template<R>(
        self,
        dtype: Dtype,
        capacity: usize,
        body: impl FnOnce(Template<'_>) -> R,
    ) -> R {
        let (name, _, option, files) = self.parts();
        let constants = &[
            ("N", capacity),
            ("WIDTH", capacity.next_power_of_two()),
            ("THREADS", threads(capacity)),
            ("OPTION", option),
        ];
        body(Template { name, dtype, constants, files })
    }
}

/// Few enough that the tiles of a block fit in 48 KiB for any type.
fn threads(capacity: usize) -> usize {
    if capacity <= 16 { 128 } else { 64 }
}

impl<'a> Job<'a> {
    pub(super) fn new(kernel: Kernel, operands: &'a [Operand], flags: [bool; 2]) -> Self {
        Self { kernel, operands, flags: flags.map(i64::from), factors: [c64::ZERO; 2] }
    }

    /// The capacity that holds all operands, if any does.
    pub(super) fn capacity(&self) -> Option<usize> {
        let side = self.operands.iter().map(|x| x.rows.max(x.cols)).max()?;
        CAPACITIES.into_iter().find(|&capacity| capacity >= side)
    }

    /// # Safety
    /// The operands are valid, are those that the kernel expects, and fit in `capacity`.
    pub(super) unsafe fn launch(&self, queue: &dyn Queue, capacity: usize) -> Result<()> {
        let Operand { items, dtype, .. } = self.operands[0];
        let [alpha, beta] = self.factors;
        let mut words = [0; 7 + 5 * 7];
        words[..3].copy_from_slice(&[items as i64, self.flags[0], self.flags[1]]);
        words[3..7]
            .copy_from_slice(&[alpha.re, alpha.im, beta.re, beta.im].map(|x| x.to_bits() as i64));
        for (fields, x) in words[7..].chunks_mut(7).zip(self.operands) {
            fields[..5].copy_from_slice(&view(x));
            fields[5..].copy_from_slice(&[x.rows as i64, x.cols as i64]);
        }
        let teams = threads(capacity) / capacity.next_power_of_two();
        let grid = grid(items.div_ceil(teams), threads(capacity))?;
        self.kernel.with_template(dtype, capacity, |template| {
            // SAFETY: the words are the `Arguments` of team.cu, and the rest is the caller's promise.
            unsafe { template.launch(queue, self.kernel.parts().1, grid, &[bytes(&words)]) }
        })
    }
}
