#![doc = include_str!("tutorial.md")]

mod check;
mod dense;
mod device;
pub mod doctor;
pub mod expr;
mod fusion;
mod gate;
mod interop;
#[cfg(feature = "io")]
pub mod io;
mod linalg;
mod steps;
mod structure;

pub use check::Checks;
pub use dense::{
    Array, Batch, BatchRef, BatchView, BatchViewMut, Create, Indices, Matrix, MatrixRef,
    MatrixView, MatrixViewMut, Ref, Vector, VectorRef, VectorView, VectorViewMut, View, ViewMut,
    kind,
};
pub use device::{AnyDevice, Cpu, CpuBuilder, Device, Gpu, GpuBuilder};
#[doc(no_inline)]
pub use expr::{Expr, IntoExpr};
pub use gate::Transfers;
pub use gate::trace::{OperationProfile, Profile, RoundTrip};
#[cfg(feature = "cudarc")]
pub use interop::cudarc::CudarcView;
#[cfg(feature = "io")]
pub use io::dump::{Replay, replay};
pub use linalg::{
    Cholesky, Each, Eig, Eigh, GeneralizedLstsq, ImplicitQ, Inertia, Ldl, Lstsq, LstsqOptions, Lu,
    ModifiedRotation, PivotedCholesky, PivotedQr, Polar, Qr, QrVariant, RandomizedSvdOptions,
    Rotation, Schur, Solution, Solve, SolveOptions, Svd,
};
pub use orthant_core::{
    Element, EngineInfo, Error, Incident, Real, Result, Scalar, Uplo, c32, c64,
};
#[cfg(feature = "cudarc")]
pub use orthant_cuda::cudarc;
pub use steps::{hstack, stack, vstack};
pub use structure::{
    Banded, BandedCholesky, BandedLu, Compact, Diagonal, Hermitian, HermitianBanded,
    HermitianPacked, RankUpdate, Structure, StructureMut, Symmetric, TriangleMut, Triangular,
    TriangularBanded, TriangularPacked, Tridiagonal, form,
};

/// The interface between Orthant and its engines. It changes without notice.
#[cfg(feature = "unstable-engine")]
pub mod engine {
    pub use orthant_core::{
        Buffer, Call, Diag, Dtype, Engine, Fill, Layout, Mark, Memory, Operand, Region, Rest,
        Scheme, Side, Trans, call, fail,
    };
    pub use orthant_host::{Host, Routines, Threads};
    pub use orthant_native::Native;
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

/// What nearly every program needs: `use orthant::prelude::*`.
pub mod prelude {
    #[doc(no_inline)]
    pub use crate::expr::{
        Arrange as _, ArrangeMatrices as _, Compare as _, Functions as _, IntoExpr as _,
        Masks as _, RealFunctions as _, Reduce as _,
    };
    #[doc(no_inline)]
    pub use crate::{
        AnyDevice, Batch, BatchRef, BatchView, BatchViewMut, Cpu, Create as _, Device, Element,
        Error, Expr, Gpu, Indices, LstsqOptions, Matrix, MatrixRef, MatrixView, MatrixViewMut,
        RandomizedSvdOptions, Real, Result, Scalar, Solve as _, SolveOptions, Uplo, Vector,
        VectorRef, VectorView, VectorViewMut, c32, c64, hstack, matrix, stack, vector, vstack,
    };
    #[doc(no_inline)]
    pub use crate::{
        Banded, Diagonal, HermitianBanded, HermitianPacked, RankUpdate as _, Structure as _,
        StructureMut as _, TriangularBanded, TriangularPacked, Tridiagonal,
    };
}
