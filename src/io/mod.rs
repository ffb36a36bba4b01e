//! Arrays in files: Matrix Market, NumPy's `.npy` and `.npz`, CSV and text.
//!
//! ```
//! use orthant::io;
//! # use orthant::prelude::*;
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("a.mtx.gz");
//! io::write(&path, &matrix![[4.0, 1.0], [2.0, 3.0]])?;
//! let a: Matrix<f64> = io::read(&path)?;
//! assert_eq!(a[(1, 0)], 2.0);
//! # Ok::<(), Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | read or write one array | [`read`], [`write()`] |
//! | ask for the shape, type or column names first; set a dialect or a limit | [`Reader`], [`ReadOptions`] |
//! | write column names, or choose the format | [`write_with`], [`WriteOptions`] |
//! | keep several arrays in an `.npz` | [`Archive`], [`array_names`], [`ReadOptions::array`] |
//! | use a large `.npy` where it lies | [`Mapped`] |
//!
//! The path `-` is standard input or output. A name may end in `.gz`.

pub(crate) mod dump;
mod fault;
mod format;
mod lines;
mod mapped;
mod market;
mod npy;
mod npz;
mod number;
mod options;
#[cfg(feature = "unstable-cluster")]
#[doc(hidden)]
pub mod parts;
mod reader;
mod replace;
mod shape;
mod source;
mod table;
mod text;
mod writer;

pub use format::Format;
pub use mapped::Mapped;
pub use npz::{Archive, array_names};
pub use options::{ReadOptions, WriteOptions};
pub use reader::{Reader, read};
pub use writer::{write, write_with};
