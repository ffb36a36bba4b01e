//! A batch that shares its matrix, as one call on the columns of all items.

use orthant_core::call::{Gemm, Triangular};
use orthant_core::{Call, Operand, Side};

/// The same work as a call on one item, where the layouts allow that.
pub(super) fn fold(call: &Call<'_>) -> Option<Call<'static>> {
    let folded: Call<'static> = match *call {
        Call::Gemm(gemm) => {
            let Gemm { a, b, c, .. } = gemm;
            // A shared right side is a shared left side of the transposed product.
            let (a, b, c) = if a.item_stride == 0 { (a, b, c) } else { (b.t(), a.t(), c.t()) };
            Gemm { a: shared(a)?, b: side_by_side(b)?, c: side_by_side(c)?, ..gemm }.into()
        }
        Call::Triangular(call) if call.side == Side::Left => {
            Triangular { a: shared(call.a)?, b: side_by_side(call.b)?, ..call }.into()
        }
        _ => return None,
    };
    let fits = |x: &Operand| x.blas().is_some();
    let valid = match &folded {
        Call::Gemm(gemm) => fits(&gemm.a) && fits(&gemm.b) && gemm.c.ld().is_some(),
        Call::Triangular(call) => call.b.ld().is_some(),
        _ => false,
    };
    valid.then_some(folded)
}

fn shared(x: Operand) -> Option<Operand> {
    (x.item_stride == 0).then(|| x.item(0))
}

/// The columns of all items as one matrix, if they are evenly spaced and BLAS can count them.
fn side_by_side(x: Operand) -> Option<Operand> {
    let col_stride = if x.cols == 1 { x.item_stride } else { x.col_stride };
    let cols = x.cols.checked_mul(x.items).filter(|&cols| i32::try_from(cols).is_ok())?;
    let even = col_stride.checked_mul(x.cols as isize) == Some(x.item_stride);
    (even && i32::try_from(col_stride).is_ok()).then_some(Operand {
        items: 1,
        cols,
        col_stride,
        ..x
    })
}
