//! From `M·x = λ·L·Lᴴ·x` to a standard Hermitian eigenproblem, and back.

use orthant_core::call::{Potrf, Reduce, TriangularOp, Unary};
use orthant_core::{Dtype, Error, Region, Result, Side, Uplo, c64, fail};

use crate::gate::blas::{self, Triangle};
use crate::gate::{Dest, Raw, Tensor, maps, transfer};
use crate::linalg::intake::Reading;
use crate::linalg::{Faults, eigh};

/// Up to this order two full solves, with twice the flops, cost less than more and smaller calls: on
/// the host, and on a GPU.
const LEAVES: [usize; 2] = [128, 512];

/// An attempt at Cholesky's factorisation.
pub(super) struct Factor {
    l: Tensor,
    /// The smallest pivot as a share of its diagonal entry, and zero after a breakdown.
    pub(super) firmness: f64,
    /// Where that pivot is.
    pub(super) index: usize,
}

/// What rounding can do to a sum of `n` terms, as a share of their size.
pub(super) fn rounding(n: usize, dtype: Dtype) -> f64 {
    (8.0 + (n as f64).sqrt()) * dtype.epsilon()
}

impl Factor {
    /// Factors a lower triangle.
    pub(super) fn new(mut l: Tensor) -> Result<Self> {
        let diagonal = l.read().diagonal().lazy().re().temp()?;
        let mut info = Tensor::temp(diagonal.cx(), Dtype::Index, [1, 1, 1])?;
        diagonal.cx().run(Potrf { a: *l.write(), info: *info.write() })?;
        if let Some(index) = transfer::read_one::<usize>(info.read())?.checked_sub(1) {
            return Ok(Self { l, firmness: 0.0, index });
        }
        let pivots = l.read().diagonal().lazy().unary(Unary::Abs2);
        let shares = pivots.over_each(&diagonal).temp()?;
        let index = shares.lazy().per_item(Reduce::ArgMin).read()?;
        Ok(Self { l, firmness: shares.read().row(index).lazy().read_f64()?, index })
    }

    pub(super) fn is_definite(&self) -> bool {
        self.firmness > rounding(self.l.rows, self.l.dtype)
    }

    /// The eigenvalues of `L⁻¹·M·L⁻ᴴ` for the lower triangle `m`, which is destroyed; and its vectors,
    /// multiplied by `L⁻ᴴ`.
    pub(super) fn solve(
        &self,
        faults: &mut Faults,
        m: Dest<'_>,
        vectors: bool,
    ) -> Result<(Tensor, Tensor)> {
        reduce(self.l.read(), m)?;
        let reading = Reading::Triangle(Uplo::Lower);
        let (values, mut x) = match eigh::with_any_phase(faults, m.read(), reading, vectors) {
            // The input was finite.
            Err(Error::NonFinite { .. }) => Err(fail::overflow(faults.op)),
            other => other,
        }?;
        if vectors {
            Triangle::lower(self.l.read()).adjoint().solve(x.write())?;
        }
        Ok((values, x))
    }
}

/// The lower triangle of `m = L⁻¹·m·L⁻ᴴ`, in `n³` flops. The upper one is lost.
fn reduce(l: Raw<'_>, m: Dest<'_>) -> Result<()> {
    let (n, leaf) = (m.rows, LEAVES[usize::from(!m.cx.is_host())]);
    let from_right = |l, x| Triangle::lower(l).adjoint().apply(TriangularOp::Solve, Side::Right, x);
    if n <= leaf {
        maps::mirror(m, Uplo::Lower)?;
        Triangle::lower(l).solve(m)?;
        return from_right(l, m);
    }
    let half = (n / 2).next_multiple_of(leaf / 2);
    let [l11, l21, l22] = quarters(l, half);
    let [m11, m21, m22] = quarters(m, half);
    reduce(l11, m11)?;
    maps::mirror(m11, Uplo::Lower)?;
    from_right(l11, m21)?;
    // With half of `L₂₁·M₁₁` taken off, one product and its adjoint update all of the last block.
    let coupling = (l21.lazy() * m11).temp()?;
    let take_half = || (m21.lazy() - coupling.lazy().scale(0.5)).store(m21);
    take_half()?;
    let mut product = Tensor::temp(m.cx, m.dtype, m22.dims())?;
    blas::gemm(c64::ONE, m21.read(), l21.adjoint(), c64::ZERO, product.write())?;
    (m22.lazy() - (product.lazy() + product.read().adjoint())).store_region(m22, Region::Lower)?;
    take_half()?;
    drop((coupling, product));
    Triangle::lower(l22).solve(m21)?;
    reduce(l22, m22)
}

/// The three blocks of a lower triangle.
fn quarters<M: Copy>(x: Raw<'_, M>, half: usize) -> [Raw<'_, M>; 3] {
    let n = x.rows;
    [x.block(0..half, 0..half), x.block(half..n, 0..half), x.block(half..n, half..n)]
}
