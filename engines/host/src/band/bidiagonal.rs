//! Substitution with a real bidiagonal matrix, a block of rows at a time.
//!
//! Each unknown is `own + ratio·previous`. Vector loops divide the rows, and put each unknown in
//! terms of the one two rows before, so that two chains of dependent steps run side by side.

use std::slice;

use crate::kernels::lane::Float;
use crate::kernels::vectorized;

/// The most rows in a block.
const ROWS: usize = 128;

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
/// the matrix, and `previous` is the unknown before them. It declines, and writes nothing, unless all
/// stays in range and no ratio exceeds one, which keeps the double steps stable.
#[inline(never)]
fn block<F: Float, const BACK: bool>(rows: &[[F; 2]], x: &mut [F], previous: F) -> bool {
    let (n, mut own, mut ratio) = (x.len(), [previous; ROWS + 1], [F::zero(); ROWS + 1]);
    assert!(rows.len() == n && n <= ROWS && n.is_multiple_of(2));
    // The entry to spare stands for the row before the block.
    let (here, before) = if BACK { (0..n, 1..n + 1) } else { (1..n + 1, 0..n) };
    let [least, one, most] =
        [F::min_positive_value().sqrt(), F::one(), F::max_value() * F::of(0.25)]
            .map(F::magnitude_bits);
    vectorized(
        #[inline(always)]
        |isa| {
            let (mut low, mut high, mut largest) = (one, least, least);
            let terms = own[here.clone()].iter_mut().zip(&mut ratio[here.clone()]);
            for ((own, ratio), (row, &b)) in terms.zip(rows.iter().zip(&*x)) {
                let factor = F::one() / row[usize::from(!BACK)];
                (*own, *ratio) = (b * factor, -row[usize::from(BACK)] * factor);
                (low, high) = (low.min(ratio.magnitude_bits()), high.max(ratio.magnitude_bits()));
                largest = largest.max(own.magnitude_bits());
            }
            if low < least || high > one || largest > most {
                return false;
            }
            let mut far = [F::zero(); ROWS];
            let now = own[here.clone()].iter().zip(&ratio[here]);
            let terms = now.zip(own[before.clone()].iter().zip(&ratio[before]));
            for ((x, far), ((&own, &ratio), (&own_before, &ratio_before))) in
                x.iter_mut().zip(&mut far).zip(terms)
            {
                (*x, *far) = (isa.mul_add(ratio, own_before, own), ratio * ratio_before);
            }
            let mut known = [previous; 2];
            known[usize::from(BACK)] = F::zero();
            let (x, far) = (x.as_chunks_mut::<2>().0, far[..n].as_chunks::<2>().0);
            for k in (0..n / 2).map(|k| if BACK { n / 2 - 1 - k } else { k }) {
                let ([p, q], [a, b]) = (far[k], x[k]);
                known = [isa.mul_add(p, known[0], a), isa.mul_add(q, known[1], b)];
                x[k] = known;
            }
            true
        },
    )
}
