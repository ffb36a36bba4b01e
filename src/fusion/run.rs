//! The ways to run a tree.

use orthant_core::call::{Binary, Reduce, Unary};
use orthant_core::{Dtype, Element, Operand, Region, Result, fail};

use super::lower::{lower, stray_target};
use super::product::view;
use super::tree::{Node, Step};
use super::value::Aliasing;
use super::{Tree, describe};
use crate::gate::{Context, Dest, Raw, Tensor, transfer};

type Allocate = fn(&Context, Dtype, [usize; 3]) -> Result<Tensor>;

impl Tree<'_> {
    /// The first mistake in the tree, if there is one.
    pub(crate) fn check(&self) -> Result<()> {
        self.error.as_deref().cloned().map_or(Ok(()), Err)
    }

    /// The device of the leftmost array, unless there is a mistake in the tree.
    pub(crate) fn device(&self) -> Result<&Context> {
        self.check()?;
        self.cx.as_deref().ok_or_else(stray_target)
    }

    /// The value, for the user to keep.
    pub(crate) fn eval(self) -> Result<Tensor> {
        self.eval_with(Tensor::unfilled)
    }

    /// The value, as a temporary.
    pub(crate) fn temp(self) -> Result<Tensor> {
        self.eval_with(Tensor::temp)
    }

    /// Shows `look` the value, which is computed only if it is not an array already.
    pub(crate) fn with_value<R>(self, look: impl FnOnce(Raw<'_>) -> Result<R>) -> Result<R> {
        let cx = self.device()?;
        let mut value = lower(cx, &self.nodes, None)?;
        look(view(cx, value.compute(cx)?))
    }

    fn eval_with(self, allocate: Allocate) -> Result<Tensor> {
        let cx = self.device()?;
        let calls = || {
            let mut value = lower(cx, &self.nodes, None)?;
            let mut out = allocate(cx, self.dtype(), self.dims())?;
            value.store(out.write(), Region::All, Aliasing::Excluded)?;
            Ok(out)
        };
        self.as_a_whole(cx, calls, |out| **out)
    }

    /// Runs the tree's `calls`, and tells the finite check if one may discard what another made
    /// before it reaches their `result`.
    #[inline]
    pub(super) fn as_a_whole<R>(
        &self,
        cx: &Context,
        calls: impl FnOnce() -> Result<R>,
        result: impl FnOnce(&R) -> Operand,
    ) -> Result<R> {
        let discards = |node: &Node| {
            matches!(
                node.step,
                Step::Select
                    | Step::Gather
                    | Step::Unary(Unary::IsFinite | Unary::IsNan)
                    | Step::Binary(Binary::FMin | Binary::FMax)
            )
        };
        if let Some(checker) = cx.checker()
            && self.nodes.iter().any(discards)
        {
            return checker.discarding(cx, calls, result);
        }
        calls()
    }

    /// The tree's single number.
    pub(crate) fn read<T: Element>(self) -> Result<T> {
        transfer::read_one(self.temp()?.read())
    }

    /// The tree's single real number, whatever its precision.
    pub(crate) fn read_f64(self) -> Result<f64> {
        match self.dtype() {
            Dtype::F32 => self.read::<f32>().map(f64::from),
            _ => self.read(),
        }
    }

    /// A few numbers, or a status for each item.
    pub(crate) fn read_all<T: Element>(self) -> Result<Vec<T>> {
        transfer::read_all(self.temp()?.read())
    }

    /// Whether a mask is true anywhere.
    pub(crate) fn any(self) -> Result<bool> {
        self.check()?;
        if self.dims().contains(&0) { Ok(false) } else { self.total(Reduce::Max).read() }
    }

    /// Writes the value to `out`, which the tree may read.
    pub(crate) fn store(self, out: Dest<'_>) -> Result<()> {
        self.store_region(out, Region::All)
    }

    pub(crate) fn store_region(self, out: Dest<'_>, region: Region) -> Result<()> {
        self.write("assign", out, region, None, Aliasing::Possible)
    }

    /// Writes the value to `out`, none of whose entries the tree reads.
    pub(crate) fn assign(self, op: &'static str, out: Dest<'_>) -> Result<()> {
        self.write(op, out, Region::All, None, Aliasing::Excluded)
    }

    /// Writes the value to `out`, which the tree reads as its [`target`](Self::target).
    pub(crate) fn update(self, op: &'static str, out: Dest<'_>) -> Result<()> {
        self.write(op, out, Region::All, Some(&out), Aliasing::Possible)
    }

    fn write(
        self,
        op: &'static str,
        out: Dest<'_>,
        region: Region,
        target: Option<&Operand>,
        aliasing: Aliasing,
    ) -> Result<()> {
        self.check()?;
        self.cx.iter().try_for_each(|cx| out.cx.admit(op, cx))?;
        if !self.shape.fills(out.dims()) {
            let (shape, wanted) = (self.shape, describe(out.dims()));
            return Err(fail::shape(
                op,
                format!("the value is {shape}, but the array is {wanted}"),
            ));
        }
        let calls = || lower(out.cx, &self.nodes, target)?.store(out, region, aliasing);
        self.as_a_whole(out.cx, calls, |()| *out)
    }
}
