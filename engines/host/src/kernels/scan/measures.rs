//! What a scan measures.

use std::mem::MaybeUninit;
use std::slice;

use num_traits::{Bounded, One, WrappingSub, Zero};
use orthant_core::call::{Scan, ScanMode};

use crate::kernels::lane::Float;

/// A real or complex number, as its `P` parts.
pub(super) type Entry<F, const P: usize> = [F; P];

/// The report so far, as the bits of magnitudes, whose maxima and minima vectorise.
#[derive(Clone, Copy)]
pub(super) struct Measures<F: Float> {
    largest: F::Bits,
    /// One less than the bits, which makes zero the largest.
    smallest: F::Bits,
    gap: F::Bits,
}

#[inline(always)]
fn size<F: Float, const P: usize>(x: Entry<F, P>) -> F::Bits {
    x[0].magnitude_bits().max(x[P - 1].magnitude_bits())
}

#[inline(always)]
pub(super) fn conj<F: Float, const P: usize>(mut x: Entry<F, P>) -> Entry<F, P> {
    if P == 2 {
        x[P - 1] = -x[P - 1];
    }
    x
}

#[inline(always)]
pub(super) fn real<F: Float, const P: usize>(x: Entry<F, P>) -> Entry<F, P> {
    let mut real = [F::zero(); P];
    real[0] = x[0];
    real
}

impl<F: Float> Measures<F> {
    #[inline(always)]
    pub fn new() -> Self {
        let (zero, most) = (F::Bits::zero(), F::Bits::max_value());
        Self { largest: zero, smallest: most, gap: zero }
    }

    #[inline(always)]
    pub fn see<const P: usize>(&mut self, x: Entry<F, P>) {
        let size = size(x);
        self.largest = self.largest.max(size);
        self.smallest =
            self.smallest.min(size.wrapping_sub(&F::Bits::one()) & F::Bits::max_value());
    }

    /// Sees `mirror`, and how far it is from the conjugate of `x`.
    #[inline(always)]
    pub fn compare<const P: usize>(&mut self, x: Entry<F, P>, mirror: Entry<F, P>) {
        self.see(mirror);
        let mut gap = conj(mirror);
        (0..P).for_each(|part| gap[part] = x[part] - gap[part]);
        self.gap = self.gap.max(size(gap));
    }

    /// Sees a diagonal entry, and gives its copy.
    #[inline(always)]
    pub fn diagonal<const P: usize>(&mut self, x: Entry<F, P>, mode: ScanMode) -> Entry<F, P> {
        if mode == ScanMode::Hermitian {
            self.compare(x, x)
        } else {
            self.see(real(x))
        }
        real(x)
    }

    pub fn see_gap(&mut self, gap: F) {
        self.gap = self.gap.max(gap.magnitude_bits());
    }

    pub fn merge(&mut self, other: Self) {
        self.largest = self.largest.max(other.largest);
        self.smallest = self.smallest.min(other.smallest);
        self.gap = self.gap.max(other.gap);
    }

    #[inline(always)]
    fn report(self) -> [f64; Scan::REPORT_LEN] {
        let infinity = F::infinity().magnitude_bits();
        let smallest = self.smallest.min(infinity - F::Bits::one()) + F::Bits::one();
        [self.largest.min(infinity), smallest, self.gap.min(infinity)]
            .map(|b| F::with_bits(b).wide())
    }
}

#[inline(always)]
pub(super) unsafe fn write_report<F: Float>(scan: &Scan, item: usize, measures: Measures<F>) {
    // SAFETY: the report is packed, with three `f64` for each item.
    unsafe { scan.report.ptr.cast::<[f64; Scan::REPORT_LEN]>().add(item).write(measures.report()) }
}

/// Measures `from`, and copies it to `to`, which then has room for it.
#[inline(always)]
pub(super) unsafe fn see_run<F: Float, const P: usize>(
    measures: &mut Measures<F>,
    from: &[Entry<F, P>],
    to: Option<*mut Entry<F, P>>,
) {
    let Some(to) = to else {
        for &x in from {
            measures.see(x);
        }
        return;
    };
    // SAFETY: the caller vouches for the room.
    let to = unsafe { slice::from_raw_parts_mut(to.cast::<MaybeUninit<_>>(), from.len()) };
    for (to, &x) in to.iter_mut().zip(from) {
        measures.see(x);
        to.write(x);
    }
}
