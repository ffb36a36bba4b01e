//! QR in panels whose reflections are packed once for all their updates.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use orthant_core::Result;
use orthant_host::simd::Mat;

use crate::bands::Bands;
use crate::reflector::{triangular_factor, unit_top};
use crate::scratch::{Scratch, view};
use crate::split::worth;
use crate::sweep::{Room, Steps, Sweep};
use crate::{Field, tiles};

/// The widest panel, which is packed twice and costs more to factor than that of an LU.
const WIDEST: usize = 48;

/// The rows that are summed at a time, so that their part of `Vᴴ` stays in the L2 cache.
const DEPTH: usize = 384;

/// The columns that are updated at a time, which are read twice.
const COLUMNS: usize = 48;

/// As [`factor`](super::factor), for a matrix that is not wide.
pub(super) fn factor<T: Field>(a: Mat<'_, T>, tau: Mat<'_, T>, threads: usize) -> Result<()> {
    let (m, n) = (a.rows(), a.cols());
    let sweep = Sweep::new(n, WIDEST, worth(threads, m * n * n * 2 / 3));
    let bytes = parts::<T>(m, sweep.width).iter().sum::<usize>() * size_of::<T>();
    sweep.run(&Panels { a, tau }, bytes)
}

/// The lengths of `V`, `Vᴴ` and `Tᴴ` in the room of `k` reflections of `m` rows.
fn parts<T: Field>(m: usize, k: usize) -> [usize; 3] {
    [Bands::<T>::room(m, k), Bands::<T>::room(k, m), Bands::<T>::room(k, k)]
}

struct Panels<'a, T> {
    a: Mat<'a, T>,
    tau: Mat<'a, T>,
}

impl<T: Field> Steps for Panels<'_, T> {
    fn factor(&self, panel: Range<usize>, room: &mut Room) -> Result<bool> {
        let (j, k) = (panel.start, panel.len());
        let (v, tau) = (self.a.tail(j, j).columns(0, k), self.tau.block(j, 0, k, 1));
        super::factor(v, tau, 1)?;
        if panel.end < self.a.cols() {
            pack(v, tau, cast_slice_mut(room))?;
        }
        Ok(true)
    }

    fn update(&self, panel: Range<usize>, room: &Room, cols: Range<usize>) -> Result<()> {
        let b = self.a.tail(panel.start, cols.start).columns(0, cols.len());
        apply(cast_slice(room), panel.len(), b)
    }
}

fn pack<T: Field>(v: Mat<'_, T>, tau: Mat<'_, T>, room: &mut [T]) -> Result<()> {
    let (m, k) = (v.rows(), v.cols());
    let [first, second, _] = parts::<T>(m, k);
    let (plain, room) = room.split_at_mut(first);
    let (adjoint, triangle) = room.split_at_mut(second);
    let (mut top, mut gram) = (Scratch::new(k, k)?, Scratch::new(k, k)?);
    let (top, gram) = (top.mat(), gram.mat());
    unit_top(v, top);
    Bands::pack(plain, k, 0, v);
    Bands::pack(plain, k, 0, top);
    Bands::pack(adjoint, m, 0, top.adjoint());
    Bands::pack(adjoint, m, k, v.tail(k, 0).adjoint());
    let adjoint = Bands::packed(adjoint, k, m);
    for (i, len) in pieces(m) {
        let part = adjoint.columns(i, len);
        tiles::product(T::one(), part, part.conjugate(), T::one(), gram);
    }
    triangular_factor(gram, tau, top);
    Bands::pack(triangle, k, 0, top.adjoint());
    Ok(())
}

fn pieces(m: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..m).step_by(DEPTH).map(move |i| (i, DEPTH.min(m - i)))
}

/// `b −= V·Tᴴ·Vᴴ·b`, for `k` packed reflections.
fn apply<T: Field>(room: &[T], k: usize, b: Mat<'_, T>) -> Result<()> {
    let (m, one, zero) = (b.rows(), T::one(), T::zero());
    let [first, second, _] = parts::<T>(m, k);
    let (v, vh) = (Bands::packed(room, m, k), Bands::packed(&room[first..], k, m));
    let t = Bands::packed(&room[first + second..], k, k);
    let (mut w, mut tw) = (Scratch::new(k, COLUMNS)?, Scratch::new(k, COLUMNS)?);
    for j in (0..b.cols()).step_by(COLUMNS) {
        let b = b.columns(j, COLUMNS.min(b.cols() - j));
        let (w, tw) = (view(&mut w, k, b.cols()), view(&mut tw, k, b.cols()));
        for (i, len) in pieces(m) {
            let part = b.block(i, 0, len, b.cols()).t().into();
            tiles::product(one, vh.columns(i, len), part, if i == 0 { zero } else { one }, w);
        }
        tiles::product(one, t, w.t().into(), zero, tw);
        tiles::product(-one, v, tw.t().into(), one, b);
    }
    Ok(())
}
