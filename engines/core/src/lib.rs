//! Scalars, errors, calls and the engine trait of Orthant.
//!
//! This crate is internal: its interface changes without notice. Depend on `orthant`.

pub mod call;
mod engine;
mod error;
pub mod fail;
mod incident;
mod operand;
pub mod philox;
mod pool;
mod scalar;
mod scheme;
mod usage;

pub use call::Call;
pub use engine::{Buffer, Engine, EngineInfo, Fill, Mark, Memory};
pub use error::{Error, Result};
pub use incident::Incident;
pub use operand::{Diag, Operand, Region, Side, Trans, Uplo};
pub use pool::Pool;
pub use scalar::{Dtype, Element, Real, Scalar, Typed, c32, c64};
pub use scheme::{Layout, Rest, Scheme};
pub use usage::{Usage, Used};
