//! Orthant's dense linear algebra across the ranks of an MPI job, on ScaLAPACK.
//!
//! ```no_run
//! use orthant::Result;
//! use orthant_cluster::{DistMatrix, Grid};
//!
//! fn main() -> Result<()> {
//!     let grid = Grid::new()?;
//!     let a = DistMatrix::from_fn(&grid, 2000, 2000, |i, j| 1.0 / (1 + i.abs_diff(j)) as f64)?;
//!     let b = DistMatrix::from_fn(&grid, 2000, 1, |_, _| 1.0)?;
//!     if let Some(x) = a.solve(&b)?.gather(0)? {
//!         println!("{}", x[(0, 0)]);
//!     }
//!     Ok(())
//! }
//! ```
//!
//! Start such a program with `mpirun -n 4`. MPI and ScaLAPACK are found at run time, and compute on
//! the host.
//!
//! # Errors
//!
//! Every function that returns a `Result` is *collective*: all ranks call it, in the same order, and
//! all get the same error. Beside the errors that it lists, each can give
//!
//! - [`RankMismatch`](orthant::Error::RankMismatch) if the ranks differ in the call, a shape, a type
//!   or the grid, or one of them has ended;
//! - [`DeviceMismatch`](orthant::Error::DeviceMismatch) for matrices on different grids;
//! - [`OutOfMemory`](orthant::Error::OutOfMemory), and [`TooLarge`](orthant::Error::TooLarge) if a
//!   rank's part is beyond ScaLAPACK's 32-bit integers.
//!
//! Once a [`Grid`] exists, a panic on any rank ends the job.

mod block;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod command;
mod factors;
mod grid;
mod library;
mod linalg;
mod matrix;
mod mpi;
mod scalapack;
mod spectra;

pub use factors::{Cholesky, Lstsq, Lu, Qr};
pub use grid::{Grid, GridBuilder};
pub use matrix::DistMatrix;
pub use spectra::{Eigh, Svd};
