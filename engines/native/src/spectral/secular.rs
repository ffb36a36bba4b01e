//! The roots `λ` of `1/rho + Σ zⱼ²/(pⱼ − λ)`, and orthogonal vectors for them.
//!
//! The poles `p` are the old eigenvalues, or the squares of the old singular values. Each root is
//! held as an offset from its nearer pole, so that its distance to every pole has full precision.
//! The vectors belong to the `z` for which the computed roots are exact (Gu and Eisenstat).

use orthant_core::Result;
use orthant_host::simd::{Mat, Vector};
use pulp::{Arch, Simd, WithSimd};

use crate::gemm::dot;
use crate::level1::scale;
use crate::scratch::{Scratch, view};
use crate::split::{pieces, worth};

/// After so many steps of interpolation, every other step halves the bracket.
const TRUSTED_STEPS: usize = 10;

/// Enough steps to halve a bracket through all 64 bits.
const MOST_STEPS: usize = TRUSTED_STEPS + 2 * 66;

/// The work for each pair of a root and a pole, in the multiply-adds of a large product.
const PAIR_WORK: usize = 64;

#[derive(Clone, Copy)]
struct Poles<'a> {
    /// Ascending and apart.
    d: &'a [f64],
    squared: bool,
}

impl Poles<'_> {
    /// The pole of `x` less the pole of `origin`.
    #[inline(always)]
    fn gap(self, x: f64, origin: f64) -> f64 {
        (x - origin) * if self.squared { x + origin } else { 1.0 }
    }
}

pub(super) struct Secular {
    /// The columns are `d`, `z`, and for each root its origin's `d` and its offset.
    table: Scratch<f64>,
    squared: bool,
}

impl Secular {
    pub(super) fn solve(
        terms: impl ExactSizeIterator<Item = (f64, f64)>,
        rho: f64,
        squared: bool,
        threads: usize,
    ) -> Result<Self> {
        let k = terms.len();
        let (mut table, mut weights) = (Scratch::new(k, 4)?, Scratch::new(k, 1)?);
        for (j, (d, z)) in terms.enumerate() {
            (table[j], table[k + j], weights[j]) = (d, z, z * z);
        }
        let (d, rest) = table.split_at_mut(k);
        let (z, roots) = rest.split_at_mut(k);
        let (poles, roots, weights) = (Poles { d, squared }, view(roots, k, 2), &*weights);
        let threads = worth(threads, PAIR_WORK * k * k);
        let mut products = Scratch::new(k, threads)?;
        products.fill(1.0);
        let products = products.mat();
        pieces(k, threads, &|piece, start, len| {
            for i in start..start + len {
                let (origin, offset) = root(poles, weights, rho, i);
                roots.set(i, 0, origin);
                roots.set(i, 1, offset);
                let out = products.down(0, piece);
                Arch::new().dispatch(Factors { poles, i, origin, offset, out });
            }
        });
        for (j, z) in z.iter_mut().enumerate() {
            let square: f64 = (0..threads).map(|piece| products.get(j, piece)).product();
            *z = (square / rho).abs().sqrt().copysign(*z);
        }
        Ok(Self { table, squared })
    }

    fn column(&self, index: usize) -> &[f64] {
        let k = self.table.len() / 4;
        &self.table[index * k..][..k]
    }

    /// The new value number `i`.
    pub(super) fn value(&self, i: usize) -> f64 {
        let (origin, offset) = (self.column(2)[i], self.column(3)[i]);
        if self.squared { (origin * origin + offset).sqrt() } else { origin + offset }
    }

    /// Writes the new eigenvectors or singular vectors, with entry `j` of each in row `rows[j]`.
    pub(super) fn vectors(
        &self,
        left: bool,
        rows: &[usize],
        out: Mat<'_, f64>,
        threads: usize,
    ) -> Result<()> {
        let k = rows.len();
        let mut placed = Scratch::new(k, 2)?;
        let (d, z) = placed.split_at_mut(k);
        for ((&row, &pole), &weight) in rows.iter().zip(self.column(0)).zip(self.column(1)) {
            (d[row], z[row]) = (pole, if left { pole * weight } else { weight });
        }
        let (poles, z) = (Poles { d, squared: self.squared }, &*z);
        pieces(k, worth(threads, PAIR_WORK / 4 * k * k), &|_, start, len| {
            for i in start..start + len {
                let (origin, offset, out) = (self.column(2)[i], self.column(3)[i], out.down(0, i));
                Arch::new().dispatch(Quotients { poles, z, origin, offset, out });
                if left {
                    out.set(rows[0], 0, -1.0);
                }
                scale(out, 1.0 / dot(out, out).sqrt());
            }
        });
        Ok(())
    }
}

/// Root `i`, as the `d` of its origin and its offset.
fn root(poles: Poles<'_>, weights: &[f64], rho: f64, i: usize) -> (f64, f64) {
    let (d, last) = (poles.d, i + 1 == weights.len());
    if d.len() == 1 {
        return (d[0], rho * weights[0]);
    }
    // The function is modelled by a constant and two poles, `near` and the one after it.
    let near = if last { i - 1 } else { i };
    let sums = |origin, offset| Arch::new().dispatch(Sums { poles, weights, near, origin, offset });
    let width =
        if last { 2.0 * rho * weights.iter().sum::<f64>() } else { poles.gap(d[i + 1], d[i]) };
    let (mut origin, mut x, mut low, mut high) = (d[i], width / 2.0, 0.0, width);
    let mut parts = sums(origin, x);
    if !last && 1.0 / rho + parts[0].0 + parts[1].0 < 0.0 {
        (origin, x, low, high) = (d[i + 1], -x, -width, 0.0);
    }
    let (g0, g1) = (poles.gap(d[near], origin), poles.gap(d[near + 1], origin));
    for step in 0..MOST_STEPS {
        let [(below, slope0), (above, slope1)] = parts;
        let f = 1.0 / rho + below + above;
        if f.abs() <= 2.0 * f64::EPSILON * (1.0 / rho + below.abs() + above.abs()) {
            break;
        }
        *(if f < 0.0 { &mut low } else { &mut high }) = x;
        let (e0, e1) = (g0 - x, g1 - x);
        // The true weights give a good start even for a root very near its pole; weights that
        // match the slopes then converge quadratically.
        let (w0, w1) = if step == 0 {
            (weights[near], weights[near + 1])
        } else {
            (e0 * e0 * slope0, e1 * e1 * slope1)
        };
        let c = f - w0 / e0 - w1 / e1;
        let (a, b) = (c * (g0 + g1) + w0 + w1, w0 * g1 + w1 * g0);
        let radical = (a * a - 4.0 * b * c).abs().sqrt() * if last { 1.0 } else { -1.0 };
        let mut next =
            if a * radical >= 0.0 { (a + radical) / (2.0 * c) } else { 2.0 * b / (a - radical) };
        if step > 0 && (next - x).abs() <= 2.0 * f64::EPSILON * x.abs() {
            break;
        }
        let overdue = step >= TRUSTED_STEPS && step % 2 == 0;
        if overdue || !(low < next && next < high) {
            next = if overdue { middle_by_bits(low, high) } else { (low + high) / 2.0 };
            if next <= low || next >= high {
                break;
            }
        }
        x = next;
        parts = sums(origin, x);
    }
    (origin, x)
}

/// The number halfway through the floating-point numbers between two of the same sign.
fn middle_by_bits(a: f64, b: f64) -> f64 {
    // After deflation no root is nearer to a pole than this, and its square is still in range.
    let bits = |x: f64| x.abs().max(1e-100).to_bits();
    f64::from_bits(bits(a).midpoint(bits(b))).copysign(a + b)
}

/// Reads the register at `i` of a slice, with zeros after its end.
#[inline(always)]
fn load<S: Simd>(s: S, x: &[f64], i: usize) -> (S::f64s, (S::m64s, usize)) {
    let x = &x[i..];
    let mask = f64::first(s, x.len().min(S::F64_LANES));
    // SAFETY: the mask ends with the slice.
    (unsafe { f64::load_some(s, mask, x.as_ptr()) }, mask)
}

/// [`Poles::gap`] in each lane.
#[inline(always)]
fn gaps<S: Simd>(s: S, squared: bool, x: S::f64s, origin: f64) -> S::f64s {
    let origin = s.splat_f64s(origin);
    if squared {
        s.mul_f64s(s.sub_f64s(x, origin), s.add_f64s(x, origin))
    } else {
        s.sub_f64s(x, origin)
    }
}

/// The sum and its slope over the poles up to `near`, and over the rest.
struct Sums<'a> {
    poles: Poles<'a>,
    weights: &'a [f64],
    near: usize,
    origin: f64,
    offset: f64,
}

impl WithSimd for Sums<'_> {
    type Output = [(f64, f64); 2];

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) -> Self::Output {
        let Self { poles, weights, near, origin, offset } = self;
        let (zero, one, offset) = (s.splat_f64s(0.0), s.splat_f64s(1.0), s.splat_f64s(offset));
        let mut parts = [(0.0, 0.0); 2];
        for (part, range) in parts.iter_mut().zip([0..near + 1, near + 1..weights.len()]) {
            let (d, weights) = (&poles.d[range.clone()], &weights[range]);
            let (mut sum, mut slope) = (zero, zero);
            for i in (0..d.len().div_ceil(S::F64_LANES)).map(|i| i * S::F64_LANES) {
                let (d, mask) = load(s, d, i);
                let distance = s.sub_f64s(gaps(s, poles.squared, d, origin), offset);
                let inverse = s.div_f64s(one, s.select_f64s(mask.0, distance, one));
                let term = s.mul_f64s(load(s, weights, i).0, inverse);
                (sum, slope) = (s.add_f64s(sum, term), s.mul_add_e_f64s(term, inverse, slope));
            }
            *part = (s.reduce_sum_f64s(sum), s.reduce_sum_f64s(slope));
        }
        parts
    }
}

/// Multiplies `out[j]` by `(pⱼ − λᵢ)/(pⱼ − pᵢ)`, and `out[i]` by the numerator alone.
struct Factors<'a> {
    poles: Poles<'a>,
    i: usize,
    origin: f64,
    offset: f64,
    out: Mat<'a, f64>,
}

impl WithSimd for Factors<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) {
        let Self { poles: Poles { d, squared }, i, origin, offset, out } = self;
        assert!(out.is_columnar() && out.rows() == d.len() && out.cols() == 1);
        let (zero, one, own) = (s.splat_f64s(0.0), s.splat_f64s(1.0), d[i]);
        for j in (0..d.len().div_ceil(S::F64_LANES)).map(|j| j * S::F64_LANES) {
            let ((d, mask), to) = (load(s, d, j), out.address(j, 0));
            let distance = s.sub_f64s(gaps(s, squared, d, origin), s.splat_f64s(offset));
            let gap = gaps(s, squared, d, own);
            let factor = s.div_f64s(distance, s.select_f64s(s.equal_f64s(gap, zero), one, gap));
            // SAFETY: `out` is as long as `d`, with which the mask ends.
            unsafe {
                f64::store_some(s, mask, to, s.mul_f64s(f64::load_some(s, mask, to), factor))
            };
        }
    }
}

/// `out[j] = z[j]/(pⱼ − λ)`.
struct Quotients<'a> {
    poles: Poles<'a>,
    z: &'a [f64],
    origin: f64,
    offset: f64,
    out: Mat<'a, f64>,
}

impl WithSimd for Quotients<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) {
        let Self { poles: Poles { d, squared }, z, origin, offset, out } = self;
        assert!(out.is_columnar() && out.rows() == d.len() && out.cols() == 1);
        for j in (0..d.len().div_ceil(S::F64_LANES)).map(|j| j * S::F64_LANES) {
            let (d, mask) = load(s, d, j);
            let distance = s.sub_f64s(gaps(s, squared, d, origin), s.splat_f64s(offset));
            // SAFETY: `out` is as long as `d`, with which the mask ends.
            unsafe {
                f64::store_some(s, mask, out.address(j, 0), s.div_f64s(load(s, z, j).0, distance))
            };
        }
    }
}
