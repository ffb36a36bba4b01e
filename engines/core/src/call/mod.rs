//! Everything that an engine can be asked to do, as values.
//!
//! These rules hold for every call:
//! - No operand is empty, and all have the same number of items. An input that the items share has
//!   an item stride of zero.
//! - Outputs are neither conjugated nor broadcast, and overlap nothing, unless the call says so.
//! - *Column-major* means that [`Operand::ld`] is `Some`, *BLAS-ready* that [`Operand::blas`] is,
//!   and *packed* that [`Operand::is_packed`] holds. Other operands have any strides.
//! - Constants are [`c64`](crate::c64), and are rounded to the operands' type.
//! - A numerical failure is no `Err`. It goes to the call's `info`, a packed 1×1 `Index` for each
//!   item, which is always written and is 0 on success. So a GPU need not wait, and one bad item
//!   does not stop a batch.

mod band;
mod blas;
mod eigen;
mod factor;
mod function;
mod fused;
mod map;
mod pivoted;
mod rotate;
mod scan;
mod spec;
mod spectral;
mod steps;
mod tridiagonal;

pub use band::{Band, BandCholesky, BandLu, BandProduct, BandSolve, BandUpdate};
pub use blas::{Gemm, Herk, Residual, Triangular, TriangularOp};
pub use eigen::{Eig, EighPart, Part, Schur, SchurRoot, Sylvester};
pub use factor::{ApplyQ, FormQ, Geqrf, Getrf, Potrf};
pub use function::{Binary, Unary};
pub use fused::{Fused, SignedQ, Task};
pub use map::{Map, Op, Over, Reduce, Reg, Step};
pub use pivoted::{CholeskyUpdate, Geqp3, Hetrf, Pstrf};
pub use rotate::Rotate;
pub use scan::{Scan, ScanMode};
pub use spec::{Access, Role, Visitor};
pub use spectral::{Eigh, Svd};
pub use steps::{CumSum, Distribution, Random, Scatter, Sort};
pub use tridiagonal::{TridiagonalLu, TridiagonalSolve};

use crate::{Operand, Result, fail};
use spec::Spec;

macro_rules! calls {
    ($($name:ident $(<$life:lifetime>)?),* $(,)?) => {
        /// One operation, with its operands.
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub enum Call<'a> {
            $(
                #[doc = concat!("See [`", stringify!($name), "`].")]
                $name($name $(<$life>)?),
            )*
        }

        impl Call<'_> {
            /// A short name for messages and traces.
            pub fn name(&self) -> &'static str {
                match self { $(Self::$name(call) => call.name(),)* }
            }

            /// Shows each operand, with what the call does to it, and lets `visit` replace it.
            pub fn operands(&mut self, visit: &mut Visitor<'_>) {
                match self { $(Self::$name(call) => call.operands(visit),)* }
            }

            /// The textbook count of arithmetic operations on scalars, over all items.
            pub fn flops(&self) -> f64 {
                match self { $(Self::$name(call) => call.flops(),)* }
            }

            /// Checks the types, shapes and layouts that the call's documentation asks for.
            ///
            /// # Errors
            /// [`Error::InvalidArgument`](crate::Error::InvalidArgument) with the broken rule.
            #[inline]
            pub fn validate(&self) -> Result<()> {
                let checked = match self { $(Self::$name(call) => call.check(),)* };
                checked.map_err(|rule| fail::invalid_argument(self.name(), rule))
            }
        }

        $(impl<'a> From<$name $(<$life>)?> for Call<'a> {
            #[inline]
            fn from(call: $name $(<$life>)?) -> Self {
                Self::$name(call)
            }
        })*
    };
}

calls! {
    Map<'a>,
    Scan,
    Gemm,
    Herk,
    Triangular,
    Residual,
    Rotate,
    BandProduct,
    BandSolve,
    BandLu,
    BandCholesky,
    BandUpdate,
    TridiagonalLu,
    TridiagonalSolve,
    Getrf,
    Potrf,
    Hetrf,
    Pstrf,
    CholeskyUpdate,
    Geqp3,
    Geqrf,
    ApplyQ,
    FormQ,
    SignedQ,
    Fused,
    Eigh,
    EighPart,
    Svd,
    Eig,
    Schur,
    Sylvester,
    SchurRoot,
    Scatter,
    Sort,
    CumSum,
    Random,
}

impl Call<'_> {
    /// Whether it is only a shortcut, which an engine need not support.
    pub fn is_optional(&self) -> bool {
        matches!(self, Self::Fused(_) | Self::SignedQ(_))
    }

    /// The same call on one item of its batch. Not for [`Map`] or [`Random`], whose results depend
    /// on an item's place, nor for [`Fused`], whose items share a status.
    #[must_use]
    pub fn item(&self, item: usize) -> Self {
        let mut call = self.clone();
        call.operands(&mut |_, operand: &mut Operand| *operand = operand.item(item));
        call
    }
}
