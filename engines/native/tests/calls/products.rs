use std::cell::Cell;
use std::ffi::{c_int, c_uint, c_void};

use orthant_core::call::{Gemm, Herk, Triangular, TriangularOp};
use orthant_core::{Call, Diag, Dtype, Side, Uplo, c64};
use orthant_host::{Runtime, Team};
use orthant_native::{product_on, suits_team};

use crate::support::{Dense, NAN, Stored, TYPES, dense, random, real, run, run_on_host};

type Runner = fn(Call<'static>);

fn several(dtype: Dtype, [items, m, n]: [usize; 3], seed: usize) -> Vec<Dense> {
    (0..items).map(|item| random(dtype, m, n, 7 * item + seed)).collect()
}

/// `items` gives the items of `a` and of `b`; a single one is shared.
fn check_gemm(dtype: Dtype, items: [usize; 2], [m, n, k]: [usize; 3], runner: Runner) {
    let count = items[0].max(items[1]);
    let (a, b) = (several(dtype, [items[0], m, k], 1), several(dtype, [items[1], k, n], 2));
    let alpha = c64::new(0.5, if dtype.is_complex() { -2.0 } else { 0.0 });
    let products: Vec<_> = (0..count).map(|i| a[i % items[0]].times(&b[i % items[1]])).collect();
    let old = several(dtype, [count, m, n], 3);
    for layout in 0..9 {
        let beta = [c64::ZERO, c64::ONE, alpha][(layout + layout / 3) % 3];
        let (sa, sb) = (Stored::input(dtype, &a, layout % 3), Stored::input(dtype, &b, layout / 3));
        let c = if beta == c64::ZERO {
            Stored::blank(dtype, [count, m, n], 2)
        } else {
            Stored::batch(dtype, &old, 0)
        };
        let (a, b) = (sa.op.broadcast([count, m, k]), sb.op.broadcast([count, k, n]));
        runner(Gemm { alpha, a, b, beta, c: c.op }.into());
        c.read();
        for (item, product) in products.iter().enumerate() {
            // An entry may cancel, so the error is measured beside the size of the terms.
            let terms = (k as f64).sqrt() * 4.0;
            let expected = product.map(&|i, j, x| alpha * x + beta * old[item].at(i, j) + terms);
            let what = format!("layout {layout}, depth {k}");
            c.item(item).map(&|_, _, x| x + terms).assert_near(&expected, dtype, &what);
        }
    }
}

#[test]
fn gemm_is_right_for_every_shape_and_layout() {
    let sides = [1, 3, 4, 9, 17, 33, 70];
    for dtype in TYPES {
        for shape in 0..sides.len().pow(3) {
            check_gemm(dtype, [1, 1], [1, 7, 49].map(|step| sides[shape / step % 7]), run);
        }
        for shape in [
            [230, 210, 190],
            [520, 515, 530],
            [9, 7, 70_000],
            [900, 1, 700],
            [1, 800, 700],
            [800, 700, 1],
        ] {
            check_gemm(dtype, [1, 1], shape, run);
        }
    }
}

/// Runs a product that suits a team on one that grants five of the sixteen threads it is asked for.
fn run_on_team(call: Call<'static>) {
    thread_local!(static PLACE: Cell<c_int> = const { Cell::new(0) });
    type Member = unsafe extern "C" fn(*mut c_void);
    unsafe extern "C" fn fork(member: Member, job: *mut c_void, _: c_uint, _: c_uint) {
        for place in 0..size() {
            PLACE.set(place);
            // SAFETY: the job is the member's.
            unsafe { member(job) };
        }
    }
    extern "C" fn place() -> c_int {
        PLACE.get()
    }
    extern "C" fn size() -> c_int {
        5
    }
    match call {
        // SAFETY: the functions are one runtime's, and the operands are separate `Stored`s.
        Call::Gemm(gemm) if suits_team(&gemm) => unsafe {
            ON_TEAM.set(ON_TEAM.get() + 1);
            product_on(Team::new(Runtime { fork, place, size }, 16).unwrap(), &gemm).unwrap();
        },
        _ => run(call),
    }
}

thread_local!(static ON_TEAM: Cell<usize> = const { Cell::new(0) });

#[test]
fn a_team_covers_each_entry_of_a_product_once() {
    for dtype in [Dtype::F32, Dtype::F64] {
        for shape in [[32, 32, 32], [64, 64, 64], [47, 255, 33], [241, 35, 256], [130, 97, 71]] {
            check_gemm(dtype, [1, 1], shape, run_on_team);
            assert!(ON_TEAM.replace(0) > 0, "{shape:?}");
        }
    }
}

#[test]
fn tiny_batched_and_folded_gemms_are_right() {
    for dtype in TYPES {
        for shape in [
            [1, 1, 1],
            [2, 3, 2],
            [2, 2, 2],
            [3, 3, 3],
            [4, 4, 4],
            [3, 1, 5],
            [1, 6, 3],
            [16, 9, 13],
            [40, 5, 30],
        ] {
            for items in [[1, 1], [37, 37], [1, 37], [37, 1]] {
                check_gemm(dtype, items, shape, run_on_host);
            }
        }
    }
}

fn check_herk(dtype: Dtype, [items, n, k]: [usize; 3], runner: Runner) {
    let a = several(dtype, [items, n, k], 1);
    let products: Vec<_> = a.iter().map(|a| a.times(&a.adjoint())).collect();
    for case in 0..8 {
        let (uplo, beta) = ([Uplo::Lower, Uplo::Upper][case % 2], [0.0, 0.5][case / 2 % 2]);
        let inside = |i: usize, j: usize| if uplo == Uplo::Lower { i >= j } else { i <= j };
        let old =
            dense(n, n, &|i, j| if inside(i, j) && beta != 0.0 { c64::new(2.0, 0.0) } else { NAN });
        let (a, c) =
            (Stored::input(dtype, &a, case / 4 * 2), Stored::batch(dtype, &vec![old; items], 1));
        runner(Herk { alpha: 2.0, a: a.op, beta, c: c.op, uplo }.into());
        c.read();
        for (item, product) in products.iter().enumerate() {
            let (got, expected) = (c.item(item), product.map(&|_, _, x| 2.0 * (x + beta)));
            got.only(&inside).assert_near(&expected.only(&inside), dtype, &format!("case {case}"));
            assert!((0..n).all(|i| got.at(i, i).im == 0.0));
            assert!((0..n * n).all(|e| inside(e % n, e / n) || got.at(e % n, e / n).re.is_nan()));
        }
    }
}

#[test]
fn herk_writes_one_triangle_with_a_real_diagonal() {
    for dtype in TYPES {
        for (n, k) in [(1, 1), (1, 9), (5, 1), (4, 3), (16, 16), (65, 31), (260, 250), (30, 20_000)]
        {
            check_herk(dtype, [1, n, k], run);
        }
        for dims in [[1, 3, 4], [37, 1, 2], [37, 4, 4], [21, 16, 9], [5, 30, 7]] {
            check_herk(dtype, dims, run_on_host);
        }
    }
}

fn check_triangular(dtype: Dtype, items: [usize; 2], n: usize, other: usize, runner: Runner) {
    for case in 0..48 {
        let op = [TriangularOp::Solve, TriangularOp::Multiply][case % 2];
        let side = [Side::Left, Side::Right][case / 2 % 2];
        let uplo = [Uplo::Lower, Uplo::Upper][case / 4 % 2];
        let diag = [Diag::Stored, Diag::Unit][case / 8 % 2];
        let with = |outside: c64, unit: c64| -> Vec<Dense> {
            let entry = |i: usize, j: usize, x: c64| match (i == j, diag) {
                (true, Diag::Unit) => unit,
                (true, Diag::Stored) => x + 3.0,
                _ if (i > j) == (uplo == Uplo::Lower) => x / n.next_power_of_two() as f64,
                _ => outside,
            };
            several(dtype, [items[0], n, n], 1).iter().map(|a| a.map(&entry)).collect()
        };
        let dims = if side == Side::Left { [items[1], n, other] } else { [items[1], other, n] };
        let (stored, old) =
            (Stored::input(dtype, &with(NAN, NAN), case / 16), several(dtype, dims, 2));
        let (a, b) = (stored.op.broadcast([items[1], n, n]), Stored::batch(dtype, &old, case % 3));
        runner(Triangular { op, side, a, uplo, diag, b: b.op }.into());
        b.read();
        let a = with(c64::ZERO, c64::ONE);
        for (item, old) in old.iter().enumerate() {
            let (new, a) = (b.item(item), &a[item % items[0]]);
            let (x, y) = if op == TriangularOp::Solve { (&new, old) } else { (old, &new) };
            let product = if side == Side::Left { a.times(x) } else { x.times(a) };
            product.assert_near(y, dtype, &format!("case {case}"));
        }
    }
}

#[test]
fn triangular_calls_read_only_their_triangle() {
    for dtype in TYPES {
        for (n, other) in [(1, 1), (1, 5), (7, 2), (16, 16), (32, 70), (33, 33), (100, 1), (97, 40)]
        {
            check_triangular(dtype, [1, 1], n, other, run);
        }
        for (n, other) in [(1, 1), (4, 1), (5, 7), (16, 2), (20, 3)] {
            for items in [[1, 1], [19, 19], [1, 19]] {
                check_triangular(dtype, items, n, other, run_on_host);
            }
        }
    }
    check_triangular(Dtype::F64, [1, 1], 240, 300, run);
}

#[test]
fn a_subnormal_pivot_divides() {
    for (items, cols, runner) in [(1, 9, run as Runner), (1, 1, run_on_host), (20, 1, run_on_host)]
    {
        for dtype in [Dtype::F64, Dtype::C64] {
            let filled = |cols, x| Stored::batch(dtype, &vec![real(1, cols, &|_, _| x); items], 0);
            let (a, b) = (filled(1, 1e-310), filled(cols, 4.0 * 1e-310));
            let (op, side, uplo, diag) =
                (TriangularOp::Solve, Side::Left, Uplo::Upper, Diag::Stored);
            runner(Triangular { op, side, a: a.op, uplo, diag, b: b.op }.into());
            assert_eq!(b.item(items - 1).at(0, cols - 1), 4.0.into());
        }
    }
}
