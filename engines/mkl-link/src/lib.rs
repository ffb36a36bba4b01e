//! Links Intel MKL statically, for a program that must run where none is installed.
//!
//! Call [`install`] first thing in `main`. From then on `Cpu::mkl()` and the default `Cpu` use the
//! linked MKL, and nothing is searched for or loaded.
//!
//! ```no_run
//! orthant_mkl_link::install()?;
//! # Ok::<(), orthant::Error>(())
//! ```
//!
//! # Building
//!
//! ```sh
//! python3 -m venv ~/mkl && ~/mkl/bin/pip install mkl-static mkl-include intel-openmp
//! MKLROOT=~/mkl cargo build --release
//! ```
//!
//! | Features | What is linked |
//! |---|---|
//! | `openmp`, the default | MKL and Intel's OpenMP |
//! | `sequential`, with `default-features = false` | MKL for one thread |
//! | none | nothing; `cargo check` then holds Orthant's signatures against `cblas-sys` and `lapacke-sys` |
//!
//! With no MKL installed the build fails and says so. By then intel-mkl-src may have begun to
//! download one; to rule that out, patch `ocipkg` with the repository's
//! `engines/mkl-link/no-download`, as this crate's own manifest does.

mod symbols;

#[cfg(any(feature = "openmp", feature = "sequential"))]
use intel_mkl_src as _;
use orthant::Result;
use orthant_mkl::Mkl;

/// Makes Orthant use the linked MKL for the rest of the process. A second call does nothing.
///
/// # Errors
/// [`Error::Unavailable`](orthant::Error::Unavailable) if Orthant has already looked for an
/// MKL to load.
pub fn install() -> Result<()> {
    // SAFETY: the features link an LP64 MKL, and the compiler has checked the signatures.
    unsafe { Mkl::link(symbols::resolve) }.map(drop)
}
