//! An engine that spoils one entry of one call, and a program for each call.

use std::sync::{Arc, Mutex};

use orthant::engine::call::{Access, Op, Unary};
use orthant::engine::{Buffer, Call, Dtype, Engine, Fill, Host, Memory, Native, Threads, fail};
use orthant::prelude::*;
use orthant::{Checks, EngineInfo, Rotation};

static HOST: Host = Host::new(&Native, Threads::One);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Harm {
    /// Adds a millionth of a number or of one, or one to an index.
    Wrong,
    /// Leaves what was there before the call.
    Skipped,
    Nan,
    Refused,
}

/// Harms the first entry of the operand `output` in each call of this name.
pub struct Saboteur {
    call: &'static str,
    output: &'static str,
    harm: Harm,
    /// What the harmed calls did to that operand.
    pub seen: Mutex<Vec<Access>>,
}

impl Saboteur {
    pub fn new(call: &'static str, output: &'static str, harm: Harm) -> Arc<Self> {
        Arc::new(Self { call, output, harm, seen: Mutex::default() })
    }

    pub fn device(self: &Arc<Self>, checks: Checks) -> Result<AnyDevice> {
        AnyDevice::from_engine(self.clone(), false).with_checks(checks)
    }

    /// The checks fill and search with maps too, so only those with an `exp` are harmed.
    fn is_target(&self, call: &Call<'_>) -> bool {
        let is_spared = matches!(call, Call::Map(map)
            if !map.steps.iter().any(|step| matches!(step.op, Op::Unary(Unary::Exp, _))));
        call.name() == self.call && !is_spared
    }
}

// SAFETY: each method hands its contract to the host engine, and only an output is written besides.
unsafe impl Engine for Saboteur {
    fn describe(&self) -> EngineInfo {
        EngineInfo::new("saboteur".into(), "1".into(), Vec::new())
    }

    /// Only the host is given parts of a spectrum, tridiagonal calls and packed updates.
    fn memory(&self) -> Memory {
        match self.call {
            "heevr" | "gttrf" | "gtsv" | "spr" => Memory::Host,
            _ => Memory::Device { ordinal: 99, stream: 0 },
        }
    }

    fn allocate(&self, bytes: usize, _: Fill) -> Result<Buffer> {
        HOST.allocate(bytes, Fill::Zeros)
    }

    unsafe fn free(&self, buffer: Buffer) {
        // SAFETY: the contract is the same.
        unsafe { HOST.free(buffer) }
    }

    unsafe fn upload(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { HOST.upload(from, to, bytes) }
    }

    unsafe fn download(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { HOST.download(from, to, bytes) }
    }

    fn supports(&self, call: &Call<'_>) -> bool {
        HOST.supports(call)
    }

    unsafe fn run(&self, call: &Call<'_>) -> Result<()> {
        let mut target = None;
        call.clone().operands(&mut |role, x| {
            if self.is_target(call) && role.name == self.output {
                self.seen.lock().unwrap().push(role.access);
                // The top of a band's first column is unused.
                let is_band = matches!((call.name(), role.name), ("gbtrf", "a") | (_, "factors"));
                let row = if is_band { x.rows - 1 } else { 0 };
                target = Some((x.address(0, row, 0), x.dtype));
            }
        });
        // SAFETY: the contract is the same. The entry is an output of the call, in zeroed memory,
        // and the programs' numbers are of double precision.
        unsafe {
            let Some((entry, dtype)) = target else { return HOST.run(call) };
            assert_eq!(dtype.real().size(), 8);
            let before = entry.cast::<u64>().read();
            HOST.run(call)?;
            match self.harm {
                Harm::Wrong if dtype == Dtype::Index => *entry.cast::<usize>() += 1,
                Harm::Wrong => {
                    *entry.cast::<f64>() += 1e-6 * entry.cast::<f64>().read().abs().max(1.0)
                }
                Harm::Skipped => *entry.cast() = before,
                Harm::Nan => *entry.cast() = f64::NAN,
                Harm::Refused => return Err(fail::vendor("saboteur", call.name(), "injected")),
            }
        }
        Ok(())
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}

type M = Matrix<f64, AnyDevice>;

/// A program on a general and a definite matrix of order 5.
pub type Program = fn(&mut M, &M) -> Result<()>;

pub fn run(program: Program, device: &AnyDevice) -> Result<()> {
    let wave = |i: usize, j: usize| ((7 * i + j * j + i * j) as f64).sin();
    let general = Matrix::from_fn(5, 5, |i, j| wave(i, j) + 3.0 * f64::from(i == j));
    let definite = Matrix::from_fn(5, 5, |i, j| 0.5_f64.powi(i.abs_diff(j) as i32) * 2.0);
    program(&mut general.to(device)?, &definite.to(device)?)
}

/// Each call with its outputs, and a program that makes it.
pub const CALLS: &[(&str, &[&str], Program)] = &[
    ("map", &["out"], |a, h| (a.t().exp() - h.col(0).broadcast_cols()).eval().map(drop)),
    ("map", &["out"], |a, _| a.exp().sum().map(drop)),
    ("map", &["out"], |a, _| a.exp().per_row().argmin().eval().map(drop)),
    ("scan", &["to", "report"], |a, _| a.lu().map(drop)),
    ("gemm", &["c"], |a, h| a.t().matmul(h).map(drop)),
    ("gemm", &["c"], |a, h| a.gemm(2.0, h, h, -1.0)),
    ("herk", &["c"], |a, _| (a.t() * &*a).eval().map(drop)),
    ("trsm", &["b"], |a, h| h.lower().solve_in_place(a)),
    ("trmm", &["b"], |a, h| h.upper().rmatmul_in_place(a)),
    ("residual", &["out"], |a, h| {
        a.solve_with(h, SolveOptions::new().extra_precision(true)).map(drop)
    }),
    ("rot", &["x", "y"], |a, h| Rotation::zeroing(3.0, 4.0).0.apply(a, &mut *h.try_clone()?)),
    ("swap", &["x", "y"], |a, _| a.swap_rows(0, 2)),
    ("gbmv", &["y"], |a, h| Banded::from_dense(a, 1, 2)?.matmul(h).map(drop)),
    ("gbtrf", &["a", "pivots", "info"], |a, _| Banded::from_dense(a, 1, 2)?.lu().map(drop)),
    ("tbsv", &["b"], |a, h| Banded::from_dense(a, 1, 2)?.lu()?.solve(h).map(drop)),
    ("gttrf", &["factors", "pivots", "info"], |a, _| Tridiagonal::from_dense(a)?.lu().map(drop)),
    ("gtsv", &["x"], |a, h| Tridiagonal::from_dense(a)?.solve(&h.col(0)).map(drop)),
    ("spr", &["a"], |a, h| {
        HermitianPacked::from_dense(&h.hermitian(Uplo::Lower))?.rank_update(1.0, a, 1.0)
    }),
    ("pbtrf", &["a", "info"], |_, h| {
        HermitianBanded::from_dense(&h.hermitian(Uplo::Lower), 2)?.cholesky().map(drop)
    }),
    ("getrf", &["a", "perm", "swaps", "info"], |a, _| a.lu().map(drop)),
    ("potrf", &["a", "info"], |_, h| h.cholesky().map(drop)),
    ("hetrf", &["a", "below", "perm"], |_, h| h.ldl().map(drop)),
    ("pstrf", &["a", "perm", "rank"], |_, h| h.cholesky_pivoted().map(drop)),
    ("chud", &["l", "info"], |a, h| h.cholesky()?.update(a)),
    ("geqp3", &["a", "tau", "perm"], |a, _| a.qr_pivoted().map(drop)),
    ("geqrf", &["a", "tau"], |a, _| a.qr().map(drop)),
    ("ormqr", &["b"], |a, h| a.qr()?.solve(h).map(drop)),
    ("orgqr", &["a"], |a, _| a.qr()?.q().map(drop)),
    ("heevd", &["a", "values"], |_, h| h.eigh().map(drop)),
    ("heevr", &["a", "values"], |_, h| h.eigh_range(1..3).map(drop)),
    ("gesvd", &["s", "u", "vh"], |a, _| a.svd().map(drop)),
    ("geev", &["values", "left", "right"], |a, _| a.eig_with_left().map(drop)),
    ("geev", &["values"], |a, _| a.eigvals().map(drop)),
    ("ggev", &["values", "beta", "right"], |a, h| a.eig_generalized(h).map(drop)),
    ("ggev", &["values", "beta"], |a, h| a.eigvals_generalized(h).map(drop)),
    ("gees", &["a", "z", "values"], |a, _| a.schur().map(drop)),
    ("trsyl", &["c"], |a, h| a.solve_sylvester(h, h).map(drop)),
    ("trsqrt", &["t"], |a, _| a.sqrtm().map(drop)),
    ("scatter", &["to"], |a, h| a.add_rows_at(&vector![0, 0, 2, 1, 0].to(h.device())?, h)),
    ("sort", &["order"], |a, _| a.col(0).argsort().map(drop)),
    ("cumsum", &["to"], |a, _| a.col(0).cumsum().map(drop)),
    ("random", &["to"], |a, _| a.fill_normal(1)),
];
