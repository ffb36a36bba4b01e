//! The array steps that cannot be fused: scatters, sorts, stacks and random fills.

mod distances;
mod random;
mod scatter;
mod sort;
mod stack;

pub use stack::{hstack, stack, vstack};
