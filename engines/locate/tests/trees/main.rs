//! The searches and diagnoses, on made-up directory trees.
#![cfg(unix)]

mod build;
mod cuda;
mod driver;
mod mkl;
mod mpi;
mod tree;
