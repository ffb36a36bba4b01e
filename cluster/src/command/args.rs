//! The command's arguments.

use std::path::{Path, PathBuf};

use clap::{Parser, Subcommand, ValueEnum};

/// Solve, fit and factor matrices in .npy files across the ranks of an MPI job
#[derive(Parser)]
#[command(
    name = "orthant-cluster",
    version,
    after_help = "Example:
  mpirun -n 4 orthant-cluster solve A.npy B.npy --output X.npy"
)]
pub(super) struct Args {
    #[command(subcommand)]
    pub(super) task: Task,
    /// The type to compute in [default: that of the files]
    #[arg(long, global = true, ignore_case = true)]
    pub(super) dtype: Option<Type>,
    /// The rows and columns of ranks [default: the squarest]
    #[arg(long, global = true, value_name = "ROWSxCOLS", value_parser = shape)]
    pub(super) grid: Option<(usize, usize)>,
    /// The rows and columns in a block [default: 128]
    #[arg(long, global = true)]
    pub(super) block: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Type {
    #[value(alias = "float32")]
    F32,
    #[value(alias = "float64")]
    F64,
    #[value(alias = "complex64")]
    C32,
    #[value(alias = "complex128")]
    C64,
}

#[derive(Subcommand)]
pub(super) enum Task {
    /// Solve A·x = b
    Solve(Pair),
    /// Minimise ‖A·x − b‖, for a matrix of full rank
    Lstsq(Pair),
    /// Multiply A by B
    Matmul(Pair),
    /// The eigenvalues of a symmetric or Hermitian matrix, ascending
    Eigh {
        #[command(flatten)]
        spectrum: Spectrum,
        /// Write the eigenvectors here, as columns
        #[arg(long, value_name = "FILE")]
        vectors: Option<PathBuf>,
    },
    /// The singular values, descending
    Svd {
        #[command(flatten)]
        spectrum: Spectrum,
        /// Write the left singular vectors here, as columns
        #[arg(long, value_name = "FILE")]
        u: Option<PathBuf>,
        /// Write the adjoints of the right singular vectors here, as rows
        #[arg(long, value_name = "FILE")]
        vh: Option<PathBuf>,
    },
}

#[derive(clap::Args)]
pub(super) struct Pair {
    /// A matrix
    pub(super) a: PathBuf,
    /// A matrix or a vector
    pub(super) b: PathBuf,
    /// Write the result here
    #[arg(long, short, value_name = "FILE")]
    pub(super) output: PathBuf,
}

#[derive(clap::Args)]
pub(super) struct Spectrum {
    /// A matrix
    pub(super) a: PathBuf,
    /// Write the values here, and not to standard output
    #[arg(long, short, value_name = "FILE")]
    pub(super) output: Option<PathBuf>,
}

impl Task {
    /// The inputs and the outputs.
    pub(super) fn files(&self) -> (Vec<&Path>, Vec<&Path>) {
        let (Spectrum { a, output }, first, second) = match self {
            Self::Solve(pair) | Self::Lstsq(pair) | Self::Matmul(pair) => {
                return (vec![&pair.a, &pair.b], vec![&pair.output]);
            }
            Self::Eigh { spectrum, vectors } => (spectrum, vectors, &None),
            Self::Svd { spectrum, u, vh } => (spectrum, u, vh),
        };
        (vec![a], [output, first, second].into_iter().filter_map(Option::as_deref).collect())
    }
}

fn shape(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = |(rows, cols): (&str, &str)| Some((rows.parse().ok()?, cols.parse().ok()?));
    text.split_once(['x', '×']).and_then(numbers).ok_or("give two numbers, as in 2x4")
}
