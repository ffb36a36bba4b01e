//! Plain loops in double precision that make test matrices and judge results.
//!
//! It shares no code with Orthant, and is a crate of its own so that it is optimised in test builds.

mod eliminate;
mod mat;
mod random;

pub use mat::{C, Mat};
pub use random::Random;

/// Whether `ORTHANT_REQUIRE` names this library, so that its tests must fail if it is absent.
pub fn is_required(name: &str) -> bool {
    let required = std::env::var("ORTHANT_REQUIRE").unwrap_or_default();
    required.split(',').any(|each| each.trim() == name)
}
