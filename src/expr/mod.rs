//! Lazy expressions, and the steps between factorisations.
//!
//! Operators and the methods of these traits build an [`Expr`]. Nothing runs until
//! [`eval`](Expr::eval), [`assign`](crate::Ref::assign), [`update`](crate::Ref::update) or a
//! reduction to one number, which also return any error in the expression.
//!
//! - `*` between arrays is the matrix product; [`mul_elem`](Functions::mul_elem) goes entry by entry.
//! - `alpha·A·B + beta·C` is one gemm, `Aᴴ·A` is exactly Hermitian, and a chain of products is
//!   multiplied in the cheapest order. As in BLAS, a zero `alpha` or `beta` drops its term.
//! - Element-wise steps and a final reduction run as one pass, with no temporaries.
//! - Numbers go on the right, so `1 − x` is `-&x + 1.0`. Only an `f64` factor may stand on the left.
//! - Where all numbers are bare literals, give one a type, as in `3.0_f64`. Without that, Rust cannot
//!   tell the type of a norm or a variance in time to compare it.
//! - A [`Batch`](crate::Batch) shares any matrix or vector that stands beside it.
//!
//! ```
//! # use orthant::prelude::*;
//! let x = matrix![[1.0, 2.0], [3.0, 6.0]];
//! let mean = x.per_col().mean().eval()?;
//! let spread = (&x - mean.broadcast_rows()).square().sum()?;
//! assert_eq!(spread, 10.0);
//! # Ok::<(), Error>(())
//! ```

mod arrange;
mod assign;
mod compare;
mod functions;
mod lazy;
mod operators;
mod real_functions;
mod reduce;

pub use arrange::{Arrange, ArrangeMatrices};
pub use assign::Current;
pub use compare::{Compare, Masks};
pub use functions::Functions;
pub use lazy::{Argument, Expr, IntoExpr};
pub use real_functions::RealFunctions;
pub use reduce::{Along, Reduce};

use crate::kind::{Join, Times};

/// The kind of an element-wise result.
pub(crate) type Joined<K, R> = <K as Join<R>>::Output;
/// The kind of a product.
pub(crate) type Product<K, R> = <K as Times<R>>::Output;
