//! The QR iteration for large matrices, after Braman, Byers and Mathias: chains of small bulges, and
//! aggressive early deflation. Both work in a small window on the diagonal, and the rest of the
//! matrix catches up by matrix products.

use std::ops::Range;

use orthant_core::{Result, c64};
use orthant_host::simd::Mat;

use super::francis::{self, Bulge, HOPELESS, active_start, exceptional_shifts};
use super::{Padded, deflation, size};
use crate::Field;
use crate::gemm::assign;
use crate::scratch::{Scratch, view};

/// Up to this order the plain iteration is faster.
const SMALL: usize = 100;

/// If one in so many places of the window has deflated, another look pays more than a sweep.
const FRUITFUL: usize = 7;

/// After so many rounds that found nothing, one gets shifts that break a cycle.
const STALL: usize = 6;

/// The bulges in a sweep and the order of the deflation window, for a block of order `n`.
fn plan(n: usize) -> (usize, usize) {
    match n {
        0..=SMALL => (0, n),
        101..=199 => (8, 24),
        200..=599 => (16, 44),
        600..=2999 => (32, 96),
        3000..=5999 => (64, 192),
        _ => (128, 384),
    }
}

/// Turns a Hessenberg matrix into its Schur form, and says whether that succeeded. Without `z`,
/// only the blocks on the diagonal are kept right.
pub(super) fn iterate<T: Field>(h: Mat<'_, T>, z: Mat<'_, T>, threads: usize) -> Result<bool> {
    let n = h.rows();
    if n <= SMALL {
        return Ok(francis::iterate(h, z));
    }
    let (most, order) = plan(n);
    let widest = (6 * most + 4).max(order).max(SMALL);
    let (mut window, mut change) = (Padded::new(widest)?, Padded::new(widest)?);
    let mut whole = Whole { h, z, room: Scratch::new(n, widest)?, threads };
    let (mut end, mut idle) = (n, 0);
    while end > 0 && idle < HOPELESS {
        let start = active_start(h, end, idle);
        if end - start == 1 {
            (end, idle) = (start, 0);
            continue;
        }
        let (bulges, order) = plan(end - start);
        let (k, t, u) = (end - order, window.square(order), change.square(order));
        t.copy_from(h.block(k, k, order, order));
        let link = if k > start { h.get(k, k - 1) } else { T::zero() };
        let Some((link, values)) = deflation::deflate(t, u, link)? else { return Ok(false) };
        let found = order - values.len();
        if found > 0 {
            whole.update(start..end, k, t, u);
            if k > start {
                h.set(k, k - 1, link);
            }
        }
        (end, idle) = (end - found, if found > 0 { 0 } else { idle + 1 });
        if found * FRUITFUL > order || end - start <= SMALL {
            continue;
        }
        let shifts = match idle {
            _ if idle == 0 || idle % STALL != 0 => pair_up::<T>(values, bulges),
            _ => (0..bulges).map(|i| exceptional_shifts(h, end - 1 - 2 * i)).collect(),
        };
        whole.sweep(start..end, &shifts, &mut window, &mut change);
    }
    Ok(end == 0)
}

/// Up to `count` pairs of the smallest values. For a real type each is conjugate or real.
fn pair_up<T: Field>(mut values: Vec<c64>, count: usize) -> Vec<[c64; 2]> {
    values.sort_by(|x, y| size(*x).total_cmp(&size(*y)));
    let (mut pairs, mut single) = (Vec::new(), None);
    for value in values {
        if T::IS_COMPLEX || value.im == 0.0 {
            match single.take() {
                Some(other) => pairs.push([other, value]),
                None => single = Some(value),
            }
        } else if value.im > 0.0 {
            pairs.push([value, value.conj()]);
        }
    }
    pairs.truncate(count);
    pairs
}

/// The matrices around a window.
struct Whole<'a, T> {
    h: Mat<'a, T>,
    z: Mat<'a, T>,
    room: Scratch<T>,
    threads: usize,
}

impl<T: Field> Whole<'_, T> {
    /// Puts `window` back at (`k`, `k`), and applies the transformation `u` that made it to the rest.
    fn update(&mut self, active: Range<usize>, k: usize, window: Mat<'_, T>, u: Mat<'_, T>) {
        let (h, order) = (self.h, u.rows());
        let kept = if self.z.rows() > 0 { 0..h.rows() } else { active };
        h.block(k, k, order, order).copy_from(window);
        let right = h.block(k, k + order, order, kept.end - k - order);
        let product = view(&mut self.room, order, right.cols());
        assign(u.adjoint(), right, product, self.threads);
        right.copy_from(product);
        for columns in [h.block(kept.start, k, k - kept.start, order), self.z.columns(k, order)] {
            let product = view(&mut self.room, columns.rows(), order);
            assign(columns, u, product, self.threads);
            columns.copy_from(product);
        }
    }

    /// Chases a bulge for each pair of shifts through the active block, three places apart.
    fn sweep(
        &mut self,
        active: Range<usize>,
        shifts: &[[c64; 2]],
        window: &mut Padded<T>,
        change: &mut Padded<T>,
    ) {
        let (chain, steps) = (3 * shifts.len(), active.len() - 1);
        for time in (0..steps + chain - 3).step_by(chain) {
            // The places at which a bulge acts while the first moves on by the chain's length.
            let places = |bulge: usize| {
                let place = |time: usize| active.start + time.saturating_sub(3 * bulge).min(steps);
                place(time)..place(time + chain)
            };
            let k = places(shifts.len() - 1).start.saturating_sub(1).max(active.start);
            let order = active.end.min(places(0).end + 3) - k;
            let (h, u) = (window.square(order), change.square(order));
            h.copy_from(self.h.block(k, k, order, order));
            u.set_identity();
            for (i, &shifts) in shifts.iter().enumerate() {
                // A window that starts inside the block has no step at its first place.
                let bulge = Bulge { h, active: 0..active.end - k, shifts };
                let top = places(i).start - k;
                for place in places(i).map(|place| place - k) {
                    // `u` is zero above this bulge's first place, and below the first bulge's reach.
                    bulge.step(place, u.block(top, 0, order.min(place + 2 * i + 3) - top, order));
                }
            }
            self.update(active.clone(), k, h, u);
        }
    }
}
