//! Substitution with a real bidiagonal matrix, a block of rows at a time.
//!
//! Each unknown is `own + ratio·previous`. Vector loops divide the rows, and put each unknown in
//! terms of the one two rows before, so that two chains of dependent steps run side by side.

use std::slice;

use crate::kernels::lane::Float;
use crate::kernels::vectorized;

/// The most rows in a block.
const ROWS: usize = 128;

/// The backward error that a row may have, in units of ε.
const TOLERANCE: f64 = 16.0;

/// Goes on with a substitution whose last unknown lies just before `x`, or just after it if not
/// `forwards`. Gives how many of the `len` rows it has solved, which may be none.
///
/// # Safety
/// The rows follow each other by one entry from `x` on, and by two from `diagonal` on.
pub(super) unsafe fn advance<F: Float>(
    diagonal: *const F,
    x: *mut F,
    len: usize,
    forwards: bool,
) -> usize {
    let mut done = 0;
    loop {
        let n = ROWS.min(len - done) & !1;
        // SAFETY: the caller vouches for the rows, and for the unknown before them.
        let solved = n > 0
            && unsafe {
                if forwards {
                    let rows = slice::from_raw_parts(diagonal.add(2 * done).sub(1).cast(), n);
                    block::<F, false>(
                        rows,
                        slice::from_raw_parts_mut(x.add(done), n),
                        *x.add(done).sub(1),
                    )
                } else {
                    let (rows, x) = (diagonal.sub(2 * (done + n - 1)), x.sub(done + n - 1));
                    block::<F, true>(
                        slice::from_raw_parts(rows.cast(), n),
                        slice::from_raw_parts_mut(x, n),
                        *x.add(n),
                    )
                }
            };
        if !solved {
            return done;
        }
        done += n;
    }
}

/// Solves the rows in order, or with `BACK` from the last. Each holds its two entries as they lie in
/// the matrix, and `previous` is the unknown before them.
///
/// A cancellation or an overflow can part the two chains. So it declines, and writes nothing, unless
/// each row's equation holds to rounding.
#[inline(never)]
fn block<F: Float, const BACK: bool>(rows: &[[F; 2]], x: &mut [F], previous: F) -> bool {
    let (n, mut own, mut ratio) = (x.len(), [previous; ROWS + 1], [F::zero(); ROWS + 1]);
    assert!(rows.len() == n && n <= ROWS && n.is_multiple_of(2));
    // The entry to spare stands for the row before the block.
    let (here, before) = if BACK { (0, 1) } else { (1, 0) };
    vectorized(
        #[inline(always)]
        |isa| {
            let mut least = F::infinity().magnitude_bits();
            for k in 0..n {
                let factor = F::one() / rows[k][usize::from(!BACK)];
                own[k + here] = x[k] * factor;
                ratio[k + here] = -rows[k][usize::from(BACK)] * factor;
                least = least.min(ratio[k + here].magnitude_bits());
            }
            let (mut values, mut far) = ([previous; ROWS + 1], [F::zero(); ROWS]);
            for k in 0..n {
                values[k + here] = isa.mul_add(ratio[k + here], own[k + before], own[k + here]);
                far[k] = ratio[k + here] * ratio[k + before];
            }
            let mut known = if BACK { [previous, F::zero()] } else { [F::zero(), previous] };
            let (pairs, far) = (values[here..][..n].as_chunks_mut().0, far[..n].as_chunks().0);
            for k in (0..n / 2).map(|k| if BACK { n / 2 - 1 - k } else { k }) {
                let ([p, q], [a, b]) = (far[k], pairs[k]);
                known = [isa.mul_add(p, known[0], a), isa.mul_add(q, known[1], b)];
                pairs[k] = known;
            }
            let mut sound = least >= F::min_positive_value().magnitude_bits();
            for k in 0..n {
                let (own, carried) = (own[k + here], ratio[k + here] * values[k + before]);
                let allowed = (own.abs() + carried.abs()) * (F::epsilon() * F::of(TOLERANCE));
                sound &= (own + carried - values[k + here]).abs() <= allowed;
                sound &= allowed <= F::max_value();
            }
            if sound {
                x.copy_from_slice(&values[here..][..n]);
            }
            sound
        },
    )
}
