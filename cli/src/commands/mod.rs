//! The commands. Each is a struct of its arguments that implements [`Task`](crate::job::Task), with
//! a line in `args::Command` and one in `dispatch`.

mod convert;
mod det;
mod eig;
mod eigh;
mod info;
mod inverse;
mod lstsq;
mod matmul;
mod solve;
mod spectrum;
mod svd;

pub use convert::Convert;
pub use det::Det;
pub use eig::{Eig, Expm};
pub use eigh::Eigh;
pub use info::Info;
pub use inverse::{Inv, Pinv};
pub use lstsq::Lstsq;
pub use matmul::Matmul;
pub use solve::Solve;
pub use svd::Svd;

const RCOND_1: &str = "1 / (‖A‖₁·‖A⁻¹‖₁)";
