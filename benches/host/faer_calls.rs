//! Direct calls to faer's in-place routines for one matrix, on all threads.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt;
use faer::linalg::lu::partial_pivoting as lu;
use faer::linalg::matmul::matmul;
use faer::linalg::qr::no_pivoting as qr;
use faer::linalg::{evd, svd};
use faer::{Accum, Mat, Par};
use orthant::Cpu;

use crate::shared::Work;
use crate::shared::ours::Routine;

pub fn direct(routine: Routine, n: usize) -> Work {
    let input = routine.input(&Cpu::default(), n);
    let a = Mat::from_fn(n, n, |i, j| input[(i, j)]);
    let (mut out, par) = (a.clone(), Par::rayon(0));
    match routine {
        Routine::Gemm => Box::new(move || matmul(&mut out, Accum::Replace, &a, &a, 1.0, par)),
        Routine::Lu => {
            let mut memory = MemBuffer::new(lu::factor::lu_in_place_scratch::<usize, f64>(
                n,
                n,
                par,
                Default::default(),
            ));
            let (mut forward, mut back) = (vec![0_usize; n], vec![0; n]);
            Box::new(move || {
                out.copy_from(&a);
                let stack = MemStack::new(&mut memory);
                lu::factor::lu_in_place(
                    out.as_mut(),
                    &mut forward,
                    &mut back,
                    par,
                    stack,
                    Default::default(),
                );
            })
        }
        Routine::Cholesky => {
            let mut memory = MemBuffer::new(llt::factor::cholesky_in_place_scratch::<f64>(
                n,
                par,
                Default::default(),
            ));
            Box::new(move || {
                out.copy_from(&a);
                let stack = MemStack::new(&mut memory);
                llt::factor::cholesky_in_place(
                    out.as_mut(),
                    Default::default(),
                    par,
                    stack,
                    Default::default(),
                )
                .unwrap();
            })
        }
        Routine::Qr => {
            let block = qr::factor::recommended_block_size::<f64>(n, n);
            let mut memory = MemBuffer::new(qr::factor::qr_in_place_scratch::<f64>(
                n,
                n,
                block,
                par,
                Default::default(),
            ));
            let mut blocks = Mat::zeros(block, n);
            Box::new(move || {
                out.copy_from(&a);
                let stack = MemStack::new(&mut memory);
                qr::factor::qr_in_place(
                    out.as_mut(),
                    blocks.as_mut(),
                    par,
                    stack,
                    Default::default(),
                );
            })
        }
        Routine::Svd => {
            let thin = svd::ComputeSvdVectors::Thin;
            let mut memory =
                MemBuffer::new(svd::svd_scratch::<f64>(n, n, thin, thin, par, Default::default()));
            let (mut values, mut v) = (Diag::zeros(n), a.clone());
            Box::new(move || {
                let (u, v, stack) =
                    (Some(out.as_mut()), Some(v.as_mut()), MemStack::new(&mut memory));
                svd::svd(a.as_ref(), values.as_mut(), u, v, par, stack, Default::default())
                    .unwrap();
            })
        }
        Routine::Eigh => {
            let wanted = evd::ComputeEigenvectors::Yes;
            let mut memory = MemBuffer::new(evd::self_adjoint_evd_scratch::<f64>(
                n,
                wanted,
                par,
                Default::default(),
            ));
            let mut values = Diag::zeros(n);
            Box::new(move || {
                let (stack, vectors) = (MemStack::new(&mut memory), Some(out.as_mut()));
                evd::self_adjoint_evd(
                    a.as_ref(),
                    values.as_mut(),
                    vectors,
                    par,
                    stack,
                    Default::default(),
                )
                .unwrap();
            })
        }
    }
}
