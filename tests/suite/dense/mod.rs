//! Products, factorisations and solvers of one dense matrix.

mod agreement;
mod cholesky;
mod eigh;
mod known;
mod large_panels;
mod large_svd;
mod lstsq;
mod lu;
mod products;
mod properties;
mod qr;
mod refusals;
mod solve;
mod split;
mod svd;
mod tall;

pub use refusals::outcomes;

pub use lu::check_solves;
pub use qr::rebuilds as rebuilds_qr;

pub fn register(suite: &mut crate::harness::Suite) {
    agreement::register(suite);
    cholesky::register(suite);
    eigh::register(suite);
    known::register(suite);
    large_panels::register(suite);
    large_svd::register(suite);
    lstsq::register(suite);
    lu::register(suite);
    products::register(suite);
    properties::register(suite);
    qr::register(suite);
    refusals::register(suite);
    solve::register(suite);
    split::register(suite);
    svd::register(suite);
    tall::register(suite);
}
