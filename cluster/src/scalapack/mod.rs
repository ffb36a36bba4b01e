//! Loads ScaLAPACK and BLACS.

mod call;

use std::env;
use std::ffi::{c_char, c_int};
use std::path::Path;

pub(crate) use call::{Arg, Part, narrow};
use orthant_core::{Dtype, EngineInfo, Result, fail};
use orthant_locate::{MpiSet, System, find_scalapack};

use crate::library::{Library, Scope};

/// The routines in use, each with its name for real and for complex matrices.
const ROUTINES: [[&str; 2]; 15] = [
    ["geadd"; 2],
    ["gemm"; 2],
    ["symm", "hemm"],
    ["trsm"; 2],
    ["trsv"; 2],
    ["getrf"; 2],
    ["getrs"; 2],
    ["potrf"; 2],
    ["potrs"; 2],
    ["geqrf"; 2],
    ["orgqr", "ungqr"],
    ["ormqr", "unmqr"],
    ["syev", "heev"],
    ["syevd", "heevd"],
    ["gesvd"; 2],
];

type SetThreads = unsafe extern "C" fn(c_int) -> c_int;

pub(crate) struct Scalapack {
    pub(crate) info: EngineInfo,
    library: Library,
    get: unsafe extern "C" fn(c_int, c_int, *mut c_int),
    gridinit: unsafe extern "C" fn(*mut c_int, *const c_char, c_int, c_int),
    freebuff: unsafe extern "C" fn(c_int, c_int),
    /// Sets MKL's threads for the calling thread and returns the old count, if we are to set them.
    set_threads: Option<SetThreads>,
}

fn symbol(dtype: Dtype, routine: &str) -> String {
    let names = ROUTINES.iter().find(|names| names[0] == routine);
    let routine = names.map_or(routine, |names| names[usize::from(dtype.is_complex())]);
    let letter = match dtype {
        Dtype::F32 => 's',
        Dtype::F64 => 'd',
        Dtype::C32 => 'c',
        _ => 'z',
    };
    format!("p{letter}{routine}_")
}

/// Ranks already fill the cores, so each gets one thread unless a variable asks for more.
fn threads_are_ours(variable: &str) -> bool {
    [variable, "OMP_NUM_THREADS"].iter().all(|name| env::var_os(name).is_none())
}

impl Scalapack {
    pub(crate) fn load(mpi: &MpiSet) -> Result<Self> {
        Self::open(mpi).map_err(|reason| fail::unavailable("scalapack", reason))
    }

    fn open(mpi: &MpiSet) -> Result<Self, String> {
        if env::var_os("ORTHANT_SCALAPACK_PATH").is_none() {
            // This passes on the build script's hints, so that we find the MKL that `Cpu` does.
            let _ = orthant::Cpu::mkl();
        }
        let set = find_scalapack(&System::current(), mpi).map_err(|missing| missing.to_string())?;
        let (process, is_mkl) = (Library::process(), !set.mkl_parts.is_empty());
        let (library, blacs) = if is_mkl {
            // MKL calls libm without naming it, and a Rust program need not have it.
            Library::open(Path::new("libm.so.6"), Scope::Global)?;
            set.mkl_parts
                .iter()
                .try_for_each(|part| Library::open(part, Scope::Global).map(drop))?;
            (Library::open(&set.library, Scope::Global)?, process)
        } else {
            // MKL's BLAS must not stand in for the system's: it returns complex numbers another way.
            let has_mkl = process.address("mkl_serv_malloc").is_some();
            let scope = if has_mkl { Scope::Isolated } else { Scope::Local };
            Library::open(&set.library, scope).map(|library| (library, library))?
        };
        let lacks = |name: &str| format!("{} has no {name}; reinstall it", set.library.display());
        for dtype in [Dtype::F32, Dtype::F64, Dtype::C32, Dtype::C64] {
            for name in ROUTINES.map(|names| symbol(dtype, names[0])) {
                library.address(&name).ok_or_else(|| lacks(&name))?;
            }
        }
        let version =
            format!("{} on {}", if is_mkl { "MKL's ScaLAPACK" } else { "ScaLAPACK" }, mpi.family);
        let files = vec![set.library.clone(), mpi.library.clone()];
        // SAFETY: the signatures are those of the manuals of BLACS, MKL and OpenBLAS.
        unsafe {
            let openblas =
                library.function::<unsafe extern "C" fn(c_int)>("openblas_set_num_threads");
            if let Some(set) = openblas.filter(|_| threads_are_ours("OPENBLAS_NUM_THREADS")) {
                set(1);
            }
            Ok(Self {
                info: EngineInfo::new("scalapack".into(), version, files),
                library,
                get: blacs.function("Cblacs_get").ok_or_else(|| lacks("BLACS"))?,
                gridinit: blacs.function("Cblacs_gridinit").ok_or_else(|| lacks("BLACS"))?,
                freebuff: blacs.function("Cblacs_freebuff").ok_or_else(|| lacks("BLACS"))?,
                set_threads: (process.function("MKL_Set_Num_Threads_Local"))
                    .filter(|_| is_mkl && threads_are_ours("MKL_NUM_THREADS")),
            })
        }
    }

    /// A context of BLACS in which the ranks fill one row after another.
    ///
    /// # Safety
    /// MPI is running, and all of its `rows·cols` ranks make this call.
    pub(crate) unsafe fn context(&self, rows: usize, cols: usize) -> c_int {
        let mut context = 0;
        // SAFETY: the caller vouches for the shape.
        unsafe {
            (self.get)(-1, 0, &mut context);
            (self.gridinit)(&mut context, c"Row".as_ptr(), rows as c_int, cols as c_int);
        }
        context
    }
}
