//! The reduction to a matrix with one diagonal below the main one.

use orthant_core::Result;
use orthant_host::simd::Mat;

use crate::gemm::{assign, subtract};
use crate::level1::scale;
use crate::reflector::reflect;
use crate::scratch::{Scratch, view};
use crate::{Field, qr};

/// Permutes rows and columns alike, so that eigenvalues which the zeros of `a` give away stand in
/// triangular corners and stay exact. Place `i` gets what was at `order[i]`.
pub(super) fn isolate<T: Field>(a: Mat<'_, T>) -> Vec<usize> {
    let n = a.rows();
    let mut rest: Vec<usize> = (0..n).collect();
    let front = peel(a, &mut rest);
    rest.reverse();
    let back = peel(a.t(), &mut rest);
    let order: Vec<usize> = front.into_iter().chain(rest.into_iter().rev()).collect();
    let order: Vec<usize> = order.into_iter().chain(back.into_iter().rev()).collect();
    if !order.is_sorted() {
        permute_rows(a, &order);
        permute_rows(a.t(), &order);
    }
    order
}

/// Takes from `rest`, one by one, the columns that are zero in all its other rows.
fn peel<T: Field>(a: Mat<'_, T>, rest: &mut Vec<usize>) -> Vec<usize> {
    // For each column, how far down `rest` it is known to be zero in the rows that remain.
    let (mut known, mut gone) = (vec![0; a.cols()], vec![false; a.cols()]);
    let mut taken = Vec::new();
    loop {
        let is_free = |&j: &usize| {
            let blocks = |&i: &usize| i != j && !gone[i] && !a.get(i, j).is_zero();
            known[j] += rest[known[j]..].iter().take_while(|i| !blocks(i)).count();
            !gone[j] && known[j] == rest.len()
        };
        let Some(j) = rest.iter().copied().find(is_free) else { break };
        gone[j] = true;
        taken.push(j);
    }
    rest.retain(|&j| !gone[j]);
    taken
}

fn permute_rows<T: Field>(a: Mat<'_, T>, order: &[usize]) {
    let mut column = Vec::with_capacity(order.len());
    for j in 0..a.cols() {
        column.extend(order.iter().map(|&i| a.get(i, j)));
        column.drain(..).enumerate().for_each(|(i, x)| a.set(i, j, x));
    }
}

/// Takes the rows of a transformation back to their places before [`isolate`].
pub(super) fn restore_rows<T: Field>(z: Mat<'_, T>, order: &[usize]) {
    if z.rows() > 0 && !order.is_sorted() {
        let mut inverse = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &i)| inverse[i] = place);
        permute_rows(z, &inverse);
    }
}

/// The reflections whose updates are gathered into products. More make those products faster and
/// each step slower.
fn panel_width(n: usize) -> usize {
    match n {
        0..=127 => 8,
        128..=1023 => 24,
        _ => 48,
    }
}

/// Replaces `a` by `Qᴴ·a·Q`, and writes `Q`, whose first row and column are the identity's.
pub(super) fn reduce<T: Field>(a: Mat<'_, T>, q: Mat<'_, T>, threads: usize) -> Result<()> {
    let (n, width) = (a.rows(), panel_width(a.rows()));
    let (mut tau, mut factor) = (Scratch::new(n - 1, 1)?, Scratch::new(width, width)?);
    let (mut work, mut sums) = (Scratch::new(n, 2 * width)?, Scratch::new(n, 2 * width)?);
    let tau = tau.mat();
    for k in (0..n - 1).step_by(width) {
        let (m, len) = (n - k - 1, width.min(n - k - 1));
        let (v, y) = view(&mut work, m, 2 * len).split_cols(len);
        let t = view(&mut factor, len, len);
        let (top, below) = a.tail(0, k).split_rows(k + 1);
        panel(below, [v, t, y], view(&mut sums, len, 2), threads);
        (0..len).for_each(|i| tau.set(k + i, 0, t.get(i, i)));

        let (top, (av, avt)) = (top.tail(0, 1), view(&mut sums, k + 1, 2 * len).split_cols(len));
        assign(top, v, av, threads);
        assign(av, t, avt, threads);
        subtract(avt, v.adjoint(), top, threads);

        let rest = below.tail(0, len);
        let (va, tva) = view(&mut sums, len, 2 * rest.cols()).split_cols(rest.cols());
        subtract(y, v.tail(len - 1, 0).adjoint(), rest, threads);
        assign(v.adjoint(), rest, va, threads);
        assign(t.adjoint(), va, tva, threads);
        subtract(v, tva, rest, threads);
    }
    if q.rows() > 0 {
        q.set_identity();
        q.tail(1, 1).copy_from(a.block(1, 0, n - 1, n - 1));
        qr::form(q.tail(1, 1), tau, threads)?;
    }
    (2..n).for_each(|i| a.down(i, i - 2).clear());
    Ok(())
}

/// Reduces the first columns of `a`, which starts one row below the diagonal. Their reflections are
/// `I − V·T·Vᴴ`, and `Y` is `V·T` multiplied by the columns of `a` after the first.
fn panel<T: Field>(a: Mat<'_, T>, [v, t, y]: [Mat<'_, T>; 3], sums: Mat<'_, T>, threads: usize) {
    v.clear();
    t.clear();
    for i in 0..v.cols() {
        let (old_v, old_t, old_y) = (v.columns(0, i), t.block(0, 0, i, i), y.columns(0, i));
        let (column, w, tw) = (a.columns(i, 1), sums.block(0, 0, i, 1), sums.block(0, 1, i, 1));
        if i > 0 {
            subtract(old_y, v.block(i - 1, 0, 1, i).adjoint(), column, 1);
            assign(old_v.adjoint(), column, w, 1);
            assign(old_t.adjoint(), w, tw, 1);
            subtract(old_v, tw, column, 1);
        }
        let (tau, new_v, new_y) = (reflect(a.down(i, i)), v.down(i, i), y.columns(i, 1));
        new_v.copy_from(a.down(i, i));
        new_v.set(0, 0, T::one());
        assign(a.tail(0, i + 1), new_v, new_y, threads);
        if i > 0 {
            assign(old_v.tail(i, 0).adjoint(), new_v, w, 1);
            subtract(old_y, w, new_y, 1);
            assign(old_t, w, t.block(0, i, i, 1), 1);
            scale(t.block(0, i, i, 1), -tau);
        }
        scale(new_y, tau);
        t.set(i, i, tau);
    }
}
