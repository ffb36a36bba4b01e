//! Running an engine's QR or QZ iteration, and a second method for when it fails.

use orthant_core::call::{Distribution, Reduce};
use orthant_core::{Call, Dtype, Result, fail};

use super::run;
use crate::gate::{Dest, Raw, Tensor, maps, trace};
use crate::linalg::Faults;

/// The operands of a call that can fail to converge.
pub(super) struct Iteration<'a> {
    /// Each matrix, and the operand that must hold a copy of it.
    pub(super) inputs: &'a [(Raw<'a>, Dest<'a>)],
    pub(super) values: Dest<'a>,
    pub(super) vectors: &'a [Dest<'a>],
    pub(super) info: Dest<'a>,
}

impl Iteration<'_> {
    /// Items that fail are tried again in another basis. What defeats an iteration is exact structure,
    /// such as the checkerboard of zeros and ones on which MKL gives up at order 104, and a random
    /// reflection hides that.
    pub(super) fn run(&self, faults: &mut Faults, call: Call<'_>) -> Result<()> {
        let mut failed = self.attempt(faults.op, &call, None)?;
        if failed.lazy().any()? {
            trace::choose("second attempt in another basis");
            let normal = self.normal(&failed)?;
            failed = self.attempt(faults.op, &call, Some(normal.read()))?;
            self.vectors.iter().try_for_each(|&v| reflect(normal.read(), v))?;
            faults.flag(failed.lazy().cast(Dtype::Index), |op, _| fail::no_convergence(op))?;
        }
        Ok(())
    }

    /// For each item, whether it has no result, whatever its status says.
    fn attempt(
        &self,
        op: &'static str,
        call: &Call<'_>,
        normal: Option<Raw<'_>>,
    ) -> Result<Tensor> {
        for &(from, to) in self.inputs {
            maps::copy(from, to)?;
            if let Some(normal) = normal {
                reflect(normal, to)?;
                reflect(normal.conjugate(), to.t())?;
            }
        }
        run(op, self.info.cx, call.clone())?;
        let mut failed = self.info.lazy().ne(0.0).temp()?;
        for x in self.vectors.iter().chain([&self.values]) {
            failed = (failed.lazy() | (!x.lazy().is_finite()).per_item(Reduce::Max)).temp()?;
        }
        Ok(failed)
    }

    /// A unit vector for each item that has `failed`, and zero for the others.
    fn normal(&self, failed: &Tensor) -> Result<Tensor> {
        let a = self.inputs[0].0;
        let v = Tensor::random(a.cx, a.dtype, [1, a.rows, 1], Distribution::Normal, 1)?;
        let unit = v.lazy().unscale(v.lazy().per_item(Reduce::Norm).broadcast());
        failed.lazy().broadcast().select(unit, 0.0).temp()
    }
}

/// `x = (I − 2·v·vᴴ)·x`.
fn reflect(v: Raw<'_>, x: Dest<'_>) -> Result<()> {
    let shares = (x.t().lazy() * v.conjugate()).temp()?;
    (x.lazy() - v.lazy().broadcast_cols().times(shares.lazy().broadcast_rows()).scale(2.0)).store(x)
}
