//! Untyped lazy expressions, and their lowering to engine calls.
//!
//! A [`Tree`] is a flat list in postfix order, which one loop lowers with a stack of pending
//! values. Nothing recurses, so no depth overflows the stack.

mod build;
mod counts;
mod indices;
mod lower;
mod product;
mod program;
mod run;
mod shape;
mod tree;
mod value;

pub(crate) use counts::{count, counts};
use shape::Axis;
pub(crate) use shape::describe;
pub(crate) use tree::Tree;
