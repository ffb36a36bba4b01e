//! What MKL would get wrong if left to itself.

use std::ptr::dangling_mut;

use libtest_mimic::Trial;
use orthant_core::call::{ApplyQ, Band, BandCholesky, BandLu, Eigh, FormQ, Gemm, Getrf, Herk, Svd};
use orthant_core::{Call, Dtype, Error, Fill, Operand, Scheme, Uplo, c64};
use orthant_host::{Routines, Threads, memory};
use orthant_mkl::Mkl;

use crate::common::test;
use crate::routines::matrices::{Dense, Stored, run};

/// More entries than MKL's integers count.
const FAR: usize = (1 << 31) + 5;

pub fn trials() -> Vec<Trial> {
    vec![
        on_vast_memory("products_work_with_columns_over_two_billion_entries_apart", far_columns),
        on_vast_memory("bands_of_over_two_billion_entries_are_factored", vast_bands),
        test("sizes_and_workspaces_beyond_32_bits_are_refused_before_any_access", too_large),
        test("apply_q_works_on_reflectors_in_read_only_memory", read_only_reflectors),
        test("the_description_names_the_release_and_the_files_loaded", description),
    ]
}

/// A test on `FAR + 2` entries, of which it touches only a few pages.
fn on_vast_memory(name: &str, body: fn(*mut f32)) -> Trial {
    let vast = memory::allocate(4 * (FAR + 2), Fill::Any).ok();
    let refused = vast.is_none();
    let run = move || {
        let vast = vast.unwrap();
        body(vast.ptr.cast());
        // SAFETY: the buffer came from `allocate`.
        unsafe { memory::free(vast) }
    };
    test(name, run).with_ignored_flag(refused)
}

fn refusal(call: Call<'_>) -> Error {
    // SAFETY: each caller's call is refused before any entry is touched.
    unsafe { Mkl::load().unwrap().run(&call, &Threads::One) }.unwrap_err()
}

pub fn bad_arguments() {
    let named = |error: Error| match error {
        Error::VendorArgument { routine, position, argument, .. } => {
            format!("{routine} {position} {argument}")
        }
        other => panic!("{other}"),
    };
    let square = Dense::identity(3).packed(Dtype::F64);
    let overlapping = Operand { col_stride: 2, ..square.operand };
    let [perm, index] = [3, 1].map(|rows| Stored::output(Dtype::Index, rows, 1));
    let lu =
        Getrf { a: overlapping, perm: perm.operand, swaps: index.operand, info: index.operand };
    assert_eq!(named(refusal(lu.into())), "dgetrf 4 lda");

    let complex = Dense::identity(3).packed(Dtype::C32);
    let (a, tau) = (complex.operand.block(0..3, 0..2), complex.operand.block(0..3, 2..3));
    assert_eq!(named(refusal(FormQ { a, tau }.into())), "cungqr 3 k");

    let (a, c) = (square.operand, Stored::output(Dtype::F64, 3, 3));
    let product = Gemm { alpha: c64::ONE, a, b: overlapping, beta: c64::ZERO, c: c.operand };
    assert_eq!(named(refusal(product.into())), "cblas_dgemm 11 ldb");

    run(Gemm { b: a, ..product });
    assert_eq!(c.read(), Dense::identity(3));
}

fn too_large() {
    let real = |rows, cols| Operand::matrix(dangling_mut::<f64>(), rows, cols);
    let index = |rows| Operand::matrix(dangling_mut::<usize>(), rows, 1);
    let (n, info) = (32_767, index(1));
    let (a, values) = (real(n, n), real(n, 1));
    for call in [
        Call::from(Eigh { a, values, vectors: true, info }),
        Svd { a, s: values, vectors: Some((a, a)), info }.into(),
        Getrf { a: real(FAR, 1), perm: index(FAR), swaps: info, info }.into(),
    ] {
        assert!(matches!(refusal(call), Error::TooLarge { .. }));
    }
}

fn far_columns(start: *mut f32) {
    let a = Operand { col_stride: FAR as isize, ..Operand::matrix(start, 2, 2) };
    for (at, value) in [(0, 1.0), (1, 3.0), (FAR, 2.0), (FAR + 1, 4.0)] {
        // SAFETY: the memory has `FAR + 2` entries.
        unsafe { start.add(at).write(value) };
    }
    let c = Stored::output(Dtype::F32, 2, 2);
    run(Gemm { alpha: c64::ONE, a: a.t(), b: a, beta: c64::ZERO, c: c.operand });
    assert_eq!(c.read(), Dense::real([[10.0, 14.0], [14.0, 20.0]]));
    run(Herk { alpha: 1.0, a, beta: 0.0, c: c.operand, uplo: Uplo::Lower });
    assert_eq!(c.read(), Dense::real([[5.0, 14.0], [11.0, 25.0]]));
}

/// The leading blocks of `[4, 2; 2, 10]`. At order 2 each size fits MKL's integers, but not the place
/// of the last entry.
fn vast_bands(start: *mut f32) {
    for (n, height) in [(1, FAR), (2, FAR / 2)] {
        let entries = Operand::matrix(start, height, n);
        let [info, pivots] = [1, n].map(|rows| Stored::output(Dtype::Index, rows, 1));
        let factored = |scheme: Scheme, call: &dyn Fn(Band), wanted: [f32; 4]| {
            let places = (0..n * n).filter_map(|k| Some((k, scheme.place(k % 2, k / 2)?)));
            let places = places.map(|(k, (i, j))| (k, entries.address(0, i, j).cast::<f32>()));
            // SAFETY: the band has no more entries than the memory.
            unsafe {
                places.clone().for_each(|(k, at)| at.write([4.0, 2.0, 2.0, 10.0][k]));
                call(Band { entries, scheme });
                places.for_each(|(k, at)| assert_eq!(at.read(), wanted[k]));
            }
            assert_eq!(info.indices(), [0]);
        };
        let cholesky = |a| run(BandCholesky { a, info: info.operand });
        factored(Scheme::band(n, height - 1, 0), &cholesky, [2.0, 1.0, 0.0, 3.0]);
        let lu = |a| run(BandLu { a, pivots: pivots.operand, info: info.operand });
        factored(Scheme::band(n, 1, height - 2), &lu, [4.0, 0.5, 2.0, 9.0]);
        assert_eq!(pivots.indices(), [0, 1][..n]);
    }
}

/// A write, however brief, ends the process. There are more reflectors than fit one panel.
fn read_only_reflectors() {
    const M: usize = 300;
    const K: usize = 270;
    static V: [f64; M * K] = [0.125; M * K];
    let tau = Dense::new(K, 1, |j, _| (2.0 / (1.0 + (M - j - 1) as f64 / 64.0)).into());
    let (reflectors, stored) =
        (Operand::matrix(V.as_ptr().cast_mut(), M, K), tau.packed(Dtype::F64));
    for (cols, adjoint) in [(1, false), (1, true), (12, false), (12, true)] {
        let mut expected = Dense::random(Dtype::F64, M, cols, 1);
        let b = expected.padded(Dtype::F64);
        run(ApplyQ { reflectors, tau: stored.operand, adjoint, b: b.operand });
        for j in (0..K).map(|step| if adjoint { step } else { K - 1 - step }) {
            let v = Dense::new(M, 1, |i, _| if i > j { 0.125 } else { f64::from(i == j) }.into());
            let dots = v.adjoint().times(&expected);
            expected = expected.map(|i, col, x| x - tau.at(j, 0) * v.at(i, 0) * dots.at(0, col));
        }
        b.read().assert_near(&expected, Dtype::F64);
    }
}

fn description() {
    let mkl = Mkl::load().unwrap();
    let info = mkl.describe();
    assert!(info.name == "mkl" && info.version.starts_with("MKL 20"), "{info}");
    assert!(info.libraries.iter().any(|path| path.to_string_lossy().contains("mkl_rt")));
    assert!(mkl.symbol("cblas_dgemm").is_some() && mkl.symbol("cblas_qgemm").is_none());
}
