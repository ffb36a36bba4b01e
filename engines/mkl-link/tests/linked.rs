//! The linked engine. The routines' own tests run on it from `routines.rs`.
#![cfg(any(feature = "openmp", feature = "sequential"))]

use orthant_core::Operand;
use orthant_core::call::Eigh;
use orthant_host::{Routines, Threads};
use orthant_mkl::Mkl;

fn mkl() -> &'static Mkl {
    orthant_mkl_link::install().unwrap();
    Mkl::load().unwrap()
}

#[test]
fn load_gives_the_linked_mkl_however_often_it_is_installed() {
    assert!(std::ptr::eq(mkl(), mkl()));
    assert!(mkl().describe().version.ends_with(", linked"));
}

#[test]
fn the_engine_gives_the_bits_of_lapacke_with_no_shared_mkl_in_the_process() {
    let start = [2.0_f64, 1.0, 0.0, 2.0];
    let (mut a, mut values, mut info) = (start, [0.0_f64; 2], 9_usize);
    let call = Eigh {
        a: Operand::matrix(a.as_mut_ptr(), 2, 2),
        values: Operand::matrix(values.as_mut_ptr(), 2, 1),
        vectors: true,
        info: Operand::matrix(&raw mut info, 1, 1),
    };
    // SAFETY: the call is valid, and its operands are ours alone.
    unsafe { mkl().run(&call.into(), &Threads::Ambient) }.unwrap();
    assert!(info == 0 && (values[0] - 1.0).abs() < 1e-15 && (values[1] - 3.0).abs() < 1e-15);

    let (mut b, mut expected, layout) = (start, [0.0; 2], lapacke::Layout::ColumnMajor);
    // SAFETY: the slices have the sizes that the arguments say.
    let info = unsafe { lapacke::dsyevd(layout, b'V', b'L', 2, &mut b, 2, &mut expected) };
    assert_eq!((info, a, values), (0, b, expected));

    let mut shared = orthant_locate::loaded_libraries();
    shared
        .retain(|path| ["libmkl_", "libiomp5"].iter().any(|s| path.to_string_lossy().contains(s)));
    assert!(shared.is_empty(), "{shared:?}");
}
