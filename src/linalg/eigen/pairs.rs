//! One run of an engine's QR or QZ iteration, with its results in the documented order and scale.

use orthant_core::call::{self, Binary, Reduce, Unary};
use orthant_core::{Dtype, Error, Result, fail};

use super::iteration::Iteration;
use super::order;
use super::scaled::{Scaled, unbalance_columns};
use crate::fusion::Tree;
use crate::gate::{Dest, Raw, Tensor};
use crate::linalg::{Faults, phase};

/// What rounding can do to the diagonal of a Schur form, in units of ε times the Frobenius norm.
const ROUNDING: f64 = 16.0;

pub(super) struct Pairs {
    pub(super) values: Tensor,
    /// How far rounding may have moved each finite value.
    pub(super) margins: Tensor,
    /// Those of the left and the right vectors that were wanted.
    pub(super) vectors: [Option<Tensor>; 2],
}

impl Pairs {
    /// Room for the results of `a`.
    pub(super) fn unfilled(a: Raw<'_>, wanted: [bool; 2]) -> Result<Self> {
        let (complex, column) = (a.dtype.complex(), [a.items, a.rows, 1]);
        Ok(Self {
            values: Tensor::unfilled(a.cx, complex, column)?,
            margins: Tensor::temp(a.cx, a.dtype.real(), column)?,
            vectors: sides(wanted, || Tensor::unfilled(a.cx, complex, a.dims()))?,
        })
    }

    /// `shifts` undo a balancing in the rows of the left and of the right vectors.
    pub(super) fn new(
        faults: &mut Faults,
        a: &Scaled,
        b: Option<&Scaled>,
        shifts: [Option<Tree<'_>>; 2],
        wanted: [bool; 2],
    ) -> Result<Self> {
        let mut pairs = Self::unfilled(a.a.read(), wanted)?;
        let (a_error, b_error) = (rounding(a)?, b.map(rounding).transpose()?);
        let mut packed = sides(wanted, || Tensor::temp(a.a.cx(), a.a.dtype, a.a.dims()))?;
        let [alpha, beta] = on_engine(faults, a, b, &mut packed)?;

        let (found, margins) = match &b_error {
            Some(b_error) => ratios(faults, [&alpha, &beta], [&a_error, b_error])?,
            None => {
                let margins = a_error.read().broadcast(alpha.dims());
                (Tensor::temp_copy_of(alpha.read())?, Tensor::temp_copy_of(margins)?)
            }
        };
        let order = order::by_parts(found.read(), margins.read())?;
        let exponent = b.iter().fold(a.exponent.lazy(), |exponent, b| exponent - &b.exponent);
        for (from, to) in [(&found, &mut pairs.values), (&margins, &mut pairs.margins)] {
            from.lazy().take_rows(&order).ldexp(exponent.clone().broadcast()).store(to.write())?;
        }
        let finite = found.lazy().take_rows(&order).is_finite();
        faults.require_finite(finite.select(&pairs.values, 0.0))?;

        for ((packed, v), shifts) in packed.iter().zip(&mut pairs.vectors).zip(shifts) {
            let (Some(packed), Some(v)) = (packed, v) else { continue };
            unpack(packed.read(), alpha.read(), order.read(), v.write())?;
            normalize(v.write(), shifts)?;
            // A vector of zeros has become NaN.
            let broken = (!v.lazy().is_finite()).cast(Dtype::Index).largest();
            faults.flag(broken, |op, _| fail::no_convergence(op))?;
        }
        Ok(pairs)
    }

    /// All the arrays, each with a column for each value.
    pub(super) fn columns(&mut self) -> impl Iterator<Item = Dest<'_>> {
        let rows = [self.values.write().t(), self.margins.write().t()];
        rows.into_iter().chain(self.vectors.iter_mut().flatten().map(Tensor::write))
    }

    pub(super) fn reorder(&mut self, order: &Tensor) -> Result<()> {
        self.columns().try_for_each(|x| x.lazy().take_cols(order).store(x))
    }
}

fn sides(wanted: [bool; 2], make: impl Fn() -> Result<Tensor>) -> Result<[Option<Tensor>; 2]> {
    let [left, right] = wanted.map(|side| side.then(&make).transpose());
    Ok([left?, right?])
}

/// Writes the left and right vectors, and gives the numerators and, with `b`, the denominators.
fn on_engine(
    faults: &mut Faults,
    a: &Scaled,
    b: Option<&Scaled>,
    sides: &mut [Option<Tensor>; 2],
) -> Result<[Tensor; 2]> {
    let (a, b) = (a.a.read(), b.map(|b| b.a.read()));
    let mut alpha = Tensor::temp(a.cx, a.dtype.complex(), [a.items, a.rows, 1])?;
    let mut beta = Tensor::temp(a.cx, a.dtype, alpha.dims())?;
    let mut status = Tensor::temp(a.cx, Dtype::Index, [a.items, 1, 1])?;
    let matrices = || [a].into_iter().chain(b);
    let mut copies =
        matrices().map(|x| Tensor::temp(a.cx, x.dtype, x.dims())).collect::<Result<Vec<_>>>()?;
    let inputs: Vec<_> = matrices().zip(copies.iter_mut().map(Tensor::write)).collect();
    let sides = sides.each_mut().map(|side| side.as_mut().map(Tensor::write));
    let vectors: Vec<_> = sides.into_iter().flatten().collect();
    let (values, info, [left, right]) =
        (alpha.write(), status.write(), sides.map(|v| v.map(|v| *v)));
    let pencil = inputs.get(1).map(|(_, b)| (**b, *beta.write()));
    let call = call::Eig { a: *inputs[0].1, pencil, values: *values, left, right, info: *info };
    Iteration { inputs: &inputs, values, vectors: &vectors, info }.run(faults, call.into())?;
    Ok([alpha, beta])
}

pub(super) fn singular_pencil(op: &'static str) -> Error {
    fail::no_solution(op, "A − λ·B is singular for every λ, so it has no eigenvalues")
}

fn rounding(x: &Scaled) -> Result<Tensor> {
    x.norm()?.lazy().times(ROUNDING * x.a.dtype.epsilon()).temp()
}

/// The eigenvalues of a pencil, and how far rounding may have moved each.
fn ratios(
    faults: &mut Faults,
    [alpha, beta]: [&Tensor; 2],
    errors: [&Tensor; 2],
) -> Result<(Tensor, Tensor)> {
    let [a_error, b_error] = errors.map(|error| error.lazy().broadcast());
    let infinite = beta.lazy().abs().le(b_error.clone()).temp()?;
    let undefined = infinite.lazy() & alpha.lazy().abs().le(a_error.clone());
    faults.flag(undefined.cast(Dtype::Index).largest(), |op, _| singular_pencil(op))?;
    let quotients = alpha.lazy().over_each(beta.lazy().cast(alpha.dtype));
    let mut values = infinite.lazy().select(f64::INFINITY, quotients).temp()?;
    if beta.dtype.is_real() {
        // The two of a pair may have different denominators, and so differ by rounding.
        let partners = values.lazy().take_rows(Tree::rows(alpha.rows) - 1.0).conj();
        values = alpha.lazy().unary(Unary::Im).lt(0.0).select(partners, &values).temp()?;
    }
    let margins = (values.lazy().abs().times(b_error) + a_error).over_each(beta.lazy().abs());
    let margins = values.lazy().is_finite().select(margins, 0.0).temp()?;
    Ok((values, margins))
}

/// Writes an engine's vectors as complex ones, in the given order.
fn unpack(packed: Raw<'_>, values: Raw<'_>, order: Raw<'_>, to: Dest<'_>) -> Result<()> {
    if packed.dtype.is_complex() {
        return packed.lazy().take_cols(order).store(to);
    }
    let signs = values.lazy().take_rows(order).unary(Unary::Im).unary(Unary::Sign).temp()?;
    let first = (order.lazy() - signs.lazy().lt(0.0).cast(Dtype::Index)).temp()?;
    let imaginary =
        packed.lazy().take_cols(first.lazy() + 1.0).times(signs.lazy().broadcast_rows());
    // Adding zero clears the sign of a zero.
    packed.lazy().take_cols(&first).binary(Binary::Complex, imaginary + 0.0).store(to)
}

/// Multiplies each row by its power of two, and gives each column unit length and its phase.
fn normalize(v: Dest<'_>, rows: Option<Tree<'_>>) -> Result<()> {
    rows.map(|rows| unbalance_columns(v, rows)).transpose()?;
    let lengths = v.lazy().per_col(Reduce::Norm).temp()?;
    v.lazy().unscale(lengths.lazy().broadcast_rows()).store(v)?;
    phase::fix_columns(v).map(drop)
}
