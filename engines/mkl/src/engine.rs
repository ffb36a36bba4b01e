//! The process's one MKL.

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;
use std::sync::OnceLock;

use libloading::Library;
use orthant_core::call::Unary;
use orthant_core::{Call, Dtype, EngineInfo, Result, Used, fail, with_scalar};
use orthant_host::{Routines, Runtime, Team, Threads, VectorFunction};
use orthant_locate::{MklSet, System, Threading, find_mkl, loaded_libraries};

use crate::ffi::Symbol;
use crate::table::Table;
use crate::threads::{self, Limit};
use crate::{band, blas, eigen, factor, load, pivoted, qr, spectral, vml};

static MKL: OnceLock<Result<Mkl>> = OnceLock::new();

enum Source {
    Loaded(&'static Library, MklSet),
    Linked(fn(&str) -> Option<Symbol>),
}

/// Intel MKL's routines.
///
/// With [`Threads::Ambient`] a call takes as many threads as both rayon and MKL's own variables
/// allow, but only one if it comes from inside a rayon pool. Any other choice is passed on as it is.
pub struct Mkl {
    pub(crate) table: Table,
    source: Source,
    openmp: Option<Runtime>,
}

impl Mkl {
    /// Finds and loads MKL. The outcome of the first call holds for the whole process.
    ///
    /// # Errors
    /// [`Error::Unavailable`](orthant_core::Error::Unavailable), with the cure.
    pub fn load() -> Result<&'static Self> {
        let open = || {
            let set = find_mkl(&System::current()).map_err(|missing| missing.to_string())?;
            let doctor = |reason| format!("{reason}; `orthant doctor` shows more");
            let (library, openmp) = load::dispatcher(&set).map_err(doctor)?;
            // SAFETY: the dispatcher is set to LP64, and is never closed.
            let table = unsafe { Table::new(&|name| load::symbol(library, name)) }
                .map_err(|function| doctor(load::lacks(&set.runtime, function)))?;
            Ok(Self { table, source: Source::Loaded(library, set), openmp })
        };
        let mkl = MKL.get_or_init(|| open().map_err(|why: String| fail::unavailable("mkl", why)));
        mkl.as_ref().map_err(Clone::clone)
    }

    /// The [team](Routines::team) of any thread, for work that takes the place of a call of MKL.
    pub fn lead(&self, threads: &Threads) -> Option<Team> {
        if !threads::has_threads() {
            drop(threads::Limit::new(&self.table, threads));
        }
        self.team(threads.own())
    }

    /// Makes [`load`](Self::load) give the MKL that is linked into the program.
    ///
    /// # Errors
    /// If `load` has already looked for another.
    ///
    /// # Safety
    /// `resolve` gives functions of an LP64 MKL, with the signatures of the list.
    #[doc(hidden)]
    pub unsafe fn link(resolve: fn(&str) -> Option<Symbol>) -> Result<&'static Self> {
        let mut first = false;
        let mkl = MKL.get_or_init(|| {
            first = true;
            // SAFETY: the caller vouches for the functions.
            let table = unsafe { Table::new(&resolve) }
                .map_err(|name| fail::unavailable("mkl", format!("{name} is not linked")))?;
            Ok(Self { table, source: Source::Linked(resolve), openmp: None })
        });
        if first || matches!(mkl, Ok(Self { source: Source::Linked(_), .. })) {
            return mkl.as_ref().map_err(Clone::clone);
        }
        let reason = "MKL has already been looked for; install the linked one before any other use";
        Err(fail::unavailable("mkl", reason))
    }

    pub(crate) fn loaded() -> Option<&'static Self> {
        MKL.get()?.as_ref().ok()
    }

    /// The address of a function such as `cblas_dgemm`, for benchmarks that call MKL directly.
    /// A linked MKL has only those that the engine uses.
    #[doc(hidden)]
    pub fn symbol(&self, name: &str) -> Option<NonNull<c_void>> {
        match &self.source {
            Source::Loaded(library, _) => load::symbol(library, name),
            Source::Linked(resolve) => resolve(name),
        }
    }
}

/// The files of an installation that are in the process. Kernels join on their first use.
fn libraries(set: &MklSet) -> Vec<PathBuf> {
    let threads = match &set.threading {
        Threading::Intel(path) | Threading::Gnu(path) | Threading::Tbb(path) => {
            path.canonicalize().ok()
        }
        Threading::Sequential => None,
    };
    let of_mkl = |path: &Path| {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"libmkl_"))
    };
    let mut libraries = loaded_libraries();
    libraries.retain(|path| of_mkl(path) || Some(path) == threads.as_ref());
    if libraries.is_empty() { vec![set.runtime.clone()] } else { libraries }
}

// SAFETY: each routine gets exactly the operands of its call, and MKL is done when it returns.
unsafe impl Routines for Mkl {
    fn describe(&self) -> EngineInfo {
        let (note, libraries) = match &self.source {
            Source::Loaded(_, set) if set.threading == Threading::Sequential => {
                (", sequential", libraries(set))
            }
            Source::Loaded(_, set) => ("", libraries(set)),
            Source::Linked(_) => (", linked", Vec::new()),
        };
        EngineInfo::new("mkl".into(), format!("{}{note}", self.table.name), libraries)
    }

    unsafe fn run(&self, call: &Call<'_>, threads: &Threads) -> Result<()> {
        Used::Mkl.note();
        let mkl = &self.table;
        let _limit = Limit::new(mkl, threads);
        let unsupported = || Err(fail::unsupported(call.name(), "mkl"));
        macro_rules! typed {
            ($module:ident::$routine:ident, $call:ident$(.$operand:ident)+ $(, $threads:ident)?) => {
                with_scalar!(
                    $call$(.$operand)+.dtype,
                    // SAFETY: the contract is that of this method, and `T` is the call's type.
                    T => unsafe { $module::$routine::<T>(mkl, $call $(, $threads)?) },
                    unsupported()
                )
            };
        }
        match call {
            Call::Gemm(call) => typed!(blas::gemm, call.c),
            Call::Herk(call) => typed!(blas::herk, call.c),
            Call::Triangular(call) => typed!(blas::triangular, call.b),
            Call::BandProduct(call) if band::has_product(call) => typed!(band::product, call.y),
            Call::BandSolve(call) if band::has_solve(call) => typed!(band::solve, call.b),
            Call::BandLu(call) if band::fits(&call.a) => typed!(band::lu, call.a.entries),
            Call::BandCholesky(call) if band::fits(&call.a) => {
                typed!(band::cholesky, call.a.entries)
            }
            Call::BandProduct(_) | Call::BandSolve(_) | Call::BandLu(_) | Call::BandCholesky(_) => {
                // SAFETY: the contracts are the same.
                unsafe { orthant_host::band::run(call, threads) }
            }
            Call::Getrf(call) => typed!(factor::getrf, call.a),
            Call::Potrf(call) => typed!(factor::potrf, call.a),
            Call::Hetrf(call) => typed!(pivoted::hetrf, call.a, threads),
            Call::Pstrf(call) => typed!(pivoted::pstrf, call.a),
            Call::Geqp3(call) => typed!(pivoted::geqp3, call.a),
            Call::Geqrf(call) => typed!(qr::geqrf, call.a),
            Call::ApplyQ(call) => typed!(qr::apply_q, call.b, threads),
            Call::FormQ(call) => typed!(qr::form_q, call.a),
            Call::Eigh(call) => typed!(spectral::eigh, call.a, threads),
            Call::EighPart(call) => with_scalar!(
                call.whole.a.dtype,
                // SAFETY: as in `typed`.
                T => unsafe { eigen::eigh_part::<T>(mkl, call, threads) },
                unsupported()
            ),
            Call::Eig(call) => typed!(eigen::eig, call.a),
            Call::Schur(call) => typed!(eigen::schur, call.a),
            Call::Svd(call) => typed!(spectral::svd, call.a, threads),
            _ => unsupported(),
        }
    }

    fn vector_function(&self, function: Unary, dtype: Dtype) -> Option<VectorFunction> {
        vml::function(&self.table, function, dtype).inspect(|_| Used::Mkl.note())
    }

    fn team(&self, threads: &Threads) -> Option<Team> {
        // SAFETY: the runtime is that of MKL's threading layer.
        unsafe { threads::team(&self.table, self.openmp?, threads) }
    }
}

/// Whether the CPU is Intel's, on which MKL uses its best kernels. It loads nothing.
pub fn cpu_is_intel() -> bool {
    // A hypervisor takes microseconds over `cpuid`.
    static INTEL: OnceLock<bool> = OnceLock::new();
    *INTEL.get_or_init(|| {
        #[cfg(target_arch = "x86_64")]
        {
            let id = std::arch::x86_64::__cpuid(0);
            [id.ebx, id.edx, id.ecx].map(u32::to_le_bytes).as_flattened() == b"GenuineIntel"
        }
        #[cfg(not(target_arch = "x86_64"))]
        false
    })
}
