//! Running an engine's QR or QZ iteration, and a second method for when it fails.

use orthant_core::call::{Distribution, Eig, Reduce, Unary};
use orthant_core::{Call, Dtype, Result, fail};

use super::run;
use crate::check;
use crate::fusion::Tree;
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
        let first = || self.attempt(faults.op, &call, None);
        let mut failed = check::tentative(first, |failed| failed.lazy().any())?;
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
        // cuSOLVER's `geev` has been seen to give a wrong vector with a status of zero.
        let is_tested =
            matches!(call, Call::Eig(Eig { pencil: None, left: None, right: Some(_), .. }))
                && !self.info.cx.is_host();
        let probe = is_tested.then(|| Probe::new(self.inputs[0].1.read())).transpose()?;
        run(op, self.info.cx, call.clone())?;
        let mut failed = self.info.lazy().ne(0.0).temp()?;
        if let Some(probe) = probe {
            let sound = probe.passes(self.values.read(), self.vectors[0].read())?;
            failed = (failed.lazy() | !sound.lazy()).temp()?;
        }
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

/// A random vector `p`, with `Aᵀ·p` and the norm of `A`, from before the engine overwrites that.
struct Probe {
    p: Tensor,
    image: Tensor,
    norm: Tensor,
}

impl Probe {
    fn new(a: Raw<'_>) -> Result<Self> {
        let p = Tensor::random(
            a.cx,
            a.dtype,
            [1, a.rows, 1],
            Distribution::Normal,
            Tensor::PROBE_SEED,
        )?;
        let (image, norm) = ((a.t().lazy() * &p).temp()?, a.lazy().per_item(Reduce::Norm).temp()?);
        Ok(Self { p, image, norm })
    }

    /// For each item, whether `pᵀ·A·v` is near `λ·pᵀ·v` for each right vector. A real matrix has the
    /// two parts of a complex one in neighbouring columns.
    fn passes(&self, values: Raw<'_>, v: Raw<'_>) -> Result<Tensor> {
        let (got, shares) =
            ((v.t().lazy() * &self.image).temp()?, (v.t().lazy() * &self.p).temp()?);
        let lengths = v.lazy().per_col(Reduce::Norm).temp()?;
        let (wanted, length) = if v.dtype.is_real() {
            let (im, row) = (|| values.lazy().unary(Unary::Im), || Tree::rows(v.cols));
            let partner =
                || im().gt(0.0).select(row() + 1.0, im().lt(0.0).select(row() - 1.0, row()));
            let across = shares.lazy().gather(partner(), 0.0).times(im());
            (
                shares.lazy().times(values.lazy().re()) - across,
                lengths.lazy() + lengths.lazy().gather(partner(), 0.0),
            )
        } else {
            (shares.lazy().times(values), lengths.lazy())
        };
        let epsilon = v.dtype.epsilon();
        let share = epsilon.sqrt().max(16.0 * v.rows as f64 * epsilon);
        let allowed = length.clone().times(self.norm.lazy().broadcast()).times(share);
        ((got.lazy() - wanted).abs().le(allowed) & length.gt(0.0)).per_item(Reduce::Min).temp()
    }
}

/// `x = (I − 2·v·vᴴ)·x`.
fn reflect(v: Raw<'_>, x: Dest<'_>) -> Result<()> {
    let shares = (x.t().lazy() * v.conjugate()).temp()?;
    (x.lazy() - v.lazy().broadcast_cols().times(shares.lazy().broadcast_rows()).scale(2.0)).store(x)
}
