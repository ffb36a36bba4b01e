//! The factorisations that pivot on columns, or on rows and columns alike.
//!
//! Each function here has the contract of [`Engine::run`](orthant_core::Engine::run), with `T` the
//! call's scalar type.

use std::slice;

use orthant_core::call::{Geqp3, Geqrf, Hetrf, Pstrf};
use orthant_core::{Operand, Result, Scalar};
use orthant_host::{Threads, share};

use crate::ffi::{Int, Number, Real, flag, matrix, put_index};
use crate::qr::reflect_last_row;
use crate::table::Table;
use crate::workspace::{Scratch, with_work};

/// One column of an output, which nothing else uses meanwhile.
unsafe fn column<'a, T>(a: &Operand, col: usize) -> &'a mut [T] {
    // SAFETY: the caller vouches that the column is contiguous, initialised and holds `T`.
    unsafe { slice::from_raw_parts_mut(a.address(0, 0, col).cast(), a.rows) }
}

/// Writes LAPACK's one-based `order` to a packed output of that length.
unsafe fn put_order(to: &Operand, order: &[Int]) {
    for (i, &index) in order.iter().enumerate() {
        // SAFETY: the caller vouches for the output.
        unsafe { to.ptr.cast::<usize>().add(i).write(index as usize - 1) };
    }
}

/// Runs `sytrf` or `hetrf`, and gives its pivots. The upper triangle is left dirty.
///
/// At a zero pivot the blocked routine leaves that column as it was before its panel, so a singular
/// matrix is factored again without blocks. For that, a copy waits above the diagonal, where column
/// `n − 1 − j` has just the room for what lies below it in column `j`.
unsafe fn eliminate<T: Number>(mkl: &Table, x: &Operand, threads: &Threads) -> Result<Vec<Int>> {
    let ((n, _, a, lda), len) = (matrix::<T>("hetrf", x)?, x.rows);
    let at = |row, col| x.address(0, row, col).cast::<T>();
    let mut pivots: Vec<Int> = vec![0; len];
    let ipiv = pivots.as_mut_ptr();
    // SAFETY: the arguments describe the matrix, a pivot for each row, and the workspace. Each copy
    // is between the two triangles.
    unsafe {
        let routine = |work, lwork| mkl.hetrf(flag(b'L'), n, a, lda, ipiv, work, lwork);
        let diagonal: Vec<T> = (0..len).map(|j| *at(j, j)).collect();
        share(threads, len, x.len(), &|cols| {
            cols.for_each(|j| at(0, len - 1 - j).copy_from(at(j + 1, j), len - 1 - j));
        });
        if with_work("hetrf", 1, &routine)? != 0 {
            for (j, &entry) in diagonal.iter().enumerate() {
                *at(j, j) = entry;
                at(j + 1, j).copy_from(at(0, len - 1 - j), len - 1 - j);
            }
            routine(&mut T::zero(), 1)?;
        }
    }
    Ok(pivots)
}

pub(crate) unsafe fn hetrf<T: Number>(mkl: &Table, call: &Hetrf, threads: &Threads) -> Result<()> {
    // SAFETY: the matrix is the call's.
    let pivots = unsafe { eliminate::<T>(mkl, &call.a, threads) }?;

    // LAPACK marks both rows of a block of order 2 as negative, and swaps only the second.
    let (mut blocks, mut swaps, mut start) = (Vec::new(), Vec::new(), 0);
    while start < pivots.len() {
        let end = start + if pivots[start] < 0 { 2 } else { 1 };
        let other = pivots[start].unsigned_abs() as usize - 1;
        swaps.extend((other != end - 1).then_some((end - 1, other)));
        blocks.push((start..end, swaps.len()));
        start = end;
    }
    let mut order: Vec<Int> = (1..).take(pivots.len()).collect();
    swaps.iter().for_each(|&(row, other)| order.swap(row, other));
    // SAFETY: the outputs are the call's, and each task has its own columns and their entries of `below`.
    unsafe {
        put_order(&call.perm, &order);
        share(threads, blocks.len(), call.a.len(), &|some| {
            for (block, done) in &blocks[some] {
                for j in block.clone() {
                    // LAPACK leaves each column of `L` without the swaps of later steps.
                    let l = column::<T>(&call.a, j);
                    swaps[*done..].iter().for_each(|&(row, other)| l.swap(row, other));
                    l[..j].fill(T::zero());
                    l[j] = T::from_real(l[j].re());
                    let below = (j + 1 < block.end).then(|| std::mem::take(&mut l[j + 1]));
                    call.below.ptr.cast::<T>().add(j).write(below.unwrap_or_default());
                }
            }
        });
    }
    Ok(())
}

pub(crate) unsafe fn pstrf<T: Number>(mkl: &Table, call: &Pstrf) -> Result<()> {
    let ((n, _, a, lda), len) = (matrix::<T>("pstrf", &call.a)?, call.a.rows);
    let (mut order, mut rank): (Vec<Int>, Int) = ((1..=n).collect(), 0);
    let work = Scratch::<Real<T>>::new(2 * len)?;
    // SAFETY: the arguments describe the call's operands and the workspace that the manual asks for.
    unsafe {
        let largest = (0..len).map(|j| column::<T>(&call.a, j)[j].widen().re).fold(0.0, f64::max);
        // LAPACK takes the first pivot whatever the tolerance.
        if largest > call.cutoff * largest {
            let (piv, tol) = (order.as_mut_ptr(), Real::<T>::from_f64(call.cutoff * largest));
            mkl.pstrf(flag(b'L'), n, a, lda, piv, &mut rank, tol, work.ptr())?;
        }
        (rank as usize..len).for_each(|j| column::<T>(&call.a, j)[j..].fill(T::zero()));
        put_order(&call.perm, &order);
        put_index(&call.rank, rank as usize);
    }
    Ok(())
}

pub(crate) unsafe fn geqp3<T: Number>(mkl: &Table, call: &Geqp3) -> Result<()> {
    let ((m, n, a, lda), tau) = (matrix::<T>("geqp3", &call.a)?, call.tau.ptr.cast());
    // A column whose entry is not zero would be moved to the front.
    let mut order: Vec<Int> = vec![0; call.a.cols];
    let (jpvt, rwork) = (order.as_mut_ptr(), Scratch::<Real<T>>::new(2 * call.a.cols)?);
    // SAFETY: the arguments describe the call's operands and the workspaces.
    unsafe {
        with_work("geqp3", 3 * call.a.cols + 1, &|work, lwork| {
            if T::IS_COMPLEX {
                mkl.geqp3_complex::<T>(m, n, a, lda, jpvt, tau, work, lwork, rwork.ptr())
            } else {
                mkl.geqp3_real::<T>(m, n, a, lda, jpvt, tau, work, lwork)
            }
        })?;
        if T::IS_COMPLEX && m <= n {
            reflect_last_row::<T>(&Geqrf { a: call.a, tau: call.tau });
        }
        put_order(&call.perm, &order);
    }
    Ok(())
}
