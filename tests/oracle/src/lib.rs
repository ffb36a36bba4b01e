//! Plain loops in double precision that make test matrices and judge results.
//!
//! It shares no code with Orthant, and is a crate of its own so that it is optimised in test builds.

mod eliminate;
mod mat;
mod random;

pub use mat::{C, Mat};
pub use random::Random;
