//! Functions of single numbers. `docs/accuracy.md` gives their errors.

pub mod complex;
pub mod exact;
pub mod inverse;
pub mod real;
pub mod special;
