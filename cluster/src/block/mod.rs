//! A distributed matrix whose scalar type is a value. All logic works on this, and compiles once.

mod axis;
mod checks;
mod file;
mod moves;
mod norms;
mod scaling;

use std::ffi::c_int;
use std::fmt::{self, Display};
use std::marker::PhantomData;

pub(crate) use axis::Axis;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
pub(crate) use checks::Range;
pub(crate) use norms::{Line, largest};
use orthant::{Cpu, Create, Vector};
use orthant_core::{Dtype, Result, Scalar, Typed, c64, fail, with_scalar};
pub(crate) use scaling::{is_moderate, negated};

use crate::Grid;
use crate::scalapack::{Arg, Part, narrow};

/// PBLAS copies panels of at least this width, and counts their bytes in an `int`.
const LEAST_PANEL: usize = 32;

/// This rank's part of a matrix, by columns.
pub(crate) struct Block {
    pub(crate) grid: Grid,
    pub(crate) dtype: Dtype,
    pub(crate) rows: Axis,
    pub(crate) cols: Axis,
    words: Vector<f64>,
}

/// Where an entry is: in the whole matrix, and in this rank's part.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) row: usize,
    pub(crate) col: usize,
    pub(crate) local: (usize, usize),
}

impl Block {
    pub(crate) fn zeros(
        op: &'static str,
        grid: &Grid,
        dtype: Dtype,
        (rows, cols): (usize, usize),
    ) -> Result<Self> {
        let block = grid.block();
        // ScaLAPACK adds a round of blocks to some dimensions.
        let reach = rows.max(cols) as u128 + (block * grid.size()) as u128;
        narrow(op, "a dimension with its padding", reach)?;
        let rows = Axis { len: rows, block, among: grid.col };
        let cols = Axis { len: cols, block, among: grid.row };
        let (height, width) = (rows.most() as u128, cols.most() as u128);
        narrow(op, "with so few ranks, the entries on one", height * width)?;
        let panel = height.max(width) * rows.len.min(cols.len).min(block.max(LEAST_PANEL)) as u128;
        narrow(op, "with so few ranks, the bytes of a panel", panel * dtype.size() as u128)?;
        // An empty part still needs an address.
        let bytes = (rows.local_len() * cols.local_len()).max(1) * dtype.size();
        let words = grid.all.agree(op, Cpu::default().zero_vector(bytes.div_ceil(8)))?;
        Ok(Self { grid: grid.clone(), dtype, rows, cols, words })
    }

    /// Zeros of the same type on the same grid.
    pub(crate) fn alike(&self, op: &'static str, shape: (usize, usize)) -> Result<Self> {
        Self::zeros(op, &self.grid, self.dtype, shape)
    }

    /// A copy that is cut off, or filled up with zeros. No entry changes its rank.
    pub(crate) fn resized(&self, op: &'static str, shape: (usize, usize)) -> Result<Self> {
        let mut copy = self.alike(op, shape)?;
        let [from, to] = [self, &copy].map(|x| x.rows.local_len() * x.dtype.size());
        let columns = self.entries::<u8>().chunks(from.max(1));
        for (new, old) in copy.entries_mut::<u8>().chunks_mut(to.max(1)).zip(columns) {
            new[..from.min(to)].copy_from_slice(&old[..from.min(to)]);
        }
        Ok(copy)
    }

    pub(crate) fn copy(&self, op: &'static str) -> Result<Self> {
        self.resized(op, self.shape())
    }

    /// Starts a collective operation on this matrix alone.
    pub(crate) fn begin(&self, op: &'static str) -> Result<()> {
        self.grid.begin(op, format_args!("{self}"))
    }

    /// Starts a collective operation on two matrices.
    pub(crate) fn begin_with(&self, op: &'static str, other: &Self) -> Result<()> {
        if self.grid == other.grid {
            return self.grid.begin(op, format_args!("{self} and {other}"));
        }
        self.grid.begin(op, format_args!("{other} on {} and {self}", other.grid))?;
        Err(fail::device_mismatch(op, &self.grid.to_string(), &other.grid.to_string()))
    }

    pub(crate) fn shape(&self) -> (usize, usize) {
        (self.rows.len, self.cols.len)
    }

    pub(crate) fn local_shape(&self) -> (usize, usize) {
        (self.rows.local_len(), self.cols.local_len())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rows.len == 0 || self.cols.len == 0
    }

    fn bytes(&self) -> usize {
        self.rows.local_len() * self.cols.local_len() * self.dtype.size()
    }

    pub(crate) fn entries<T: Pod>(&self) -> &[T] {
        let bytes: &[u8] = cast_slice(self.words.as_slice().unwrap_or_default());
        cast_slice(&bytes[..self.bytes()])
    }

    pub(crate) fn entries_mut<T: Pod>(&mut self) -> &mut [T] {
        let len = self.bytes();
        let bytes: &mut [u8] = cast_slice_mut(self.words.as_mut_slice().unwrap_or_default());
        cast_slice_mut(&mut bytes[..len])
    }

    /// The entry at a place in this rank's part.
    pub(crate) fn at(&self, (i, j): (usize, usize)) -> c64 {
        let index = j * self.rows.local_len() + i;
        with_scalar!(self.dtype, T => self.entries::<T>()[index].widen(), c64::ZERO)
    }

    /// The entries at `len` places in the whole matrix, for all ranks.
    pub(crate) fn pick(&self, len: usize, place: &dyn Fn(usize) -> (usize, usize)) -> Vec<c64> {
        let own = |(row, col)| Some(self.at((self.rows.local(row)?, self.cols.local(col)?)));
        let mut values: Vec<_> = (0..len).map(|k| own(place(k)).unwrap_or_default()).collect();
        self.grid.all.merge(&mut values);
        values
    }

    pub(crate) fn diagonal(&self) -> Vec<c64> {
        self.pick(self.rows.len.min(self.cols.len), &|k| (k, k))
    }

    /// This rank's rows, unless they are empty: there may be billions of those.
    pub(crate) fn rows_with_entries(&self) -> Vec<usize> {
        if self.cols.local_len() == 0 { Vec::new() } else { self.rows.indices() }
    }

    /// Shows `see` this rank's entries, going down the columns.
    pub(crate) fn visit(&self, mut see: impl FnMut(Place, c64)) {
        let rows = self.rows_with_entries();
        with_scalar!(self.dtype, T => {
            for (j, column) in self.entries::<T>().chunks(rows.len().max(1)).enumerate() {
                let col = self.cols.global(j);
                for (i, (entry, &row)) in column.iter().zip(&rows).enumerate() {
                    see(Place { row, col, local: (i, j) }, entry.widen());
                }
            }
        }, ());
    }

    /// Replaces each of this rank's entries.
    pub(crate) fn update(&mut self, mut new: impl FnMut(Place, c64) -> c64) {
        let (rows, cols) = (self.rows_with_entries(), self.cols);
        with_scalar!(self.dtype, T => {
            for (j, column) in self.entries_mut::<T>().chunks_mut(rows.len().max(1)).enumerate() {
                let col = cols.global(j);
                for (i, (entry, &row)) in column.iter_mut().zip(&rows).enumerate() {
                    let value = new(Place { row, col, local: (i, j) }, entry.widen());
                    *entry = T::from_parts(value.re, value.im);
                }
            }
        }, ());
    }

    fn part<'a>(&self, entries: *mut f64) -> Part<'a> {
        let ((rows, cols), block) = (self.shape(), self.grid.block());
        // `zeros` has checked that these fit.
        let mut descriptor = [1, 0, rows, cols, block, block, 0, 0, self.rows.local_len().max(1)]
            .map(|n| n as c_int);
        descriptor[1] = self.grid.context;
        Part { entries: entries.cast(), corner: (0, 0), descriptor, borrow: PhantomData }
    }

    fn part_to_read(&self) -> Part<'_> {
        self.part(self.words.as_ptr().cast_mut())
    }

    fn part_to_write(&mut self) -> Part<'_> {
        let entries = self.words.as_mut_ptr();
        self.part(entries)
    }

    /// The matrix as an argument that a routine reads.
    pub(crate) fn input(&self) -> Arg<'_> {
        Arg::Matrix(self.part_to_read())
    }

    /// The matrix as an argument that a routine writes.
    pub(crate) fn output(&mut self) -> Arg<'_> {
        Arg::Matrix(self.part_to_write())
    }
}

impl Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}×{} {}", self.rows.len, self.cols.len, self.dtype)
    }
}
