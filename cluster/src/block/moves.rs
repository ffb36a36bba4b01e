//! Copies between ranks. They go in pieces, since PBLAS buffers all that it moves.

use std::ffi::c_int;
use std::marker::PhantomData;
use std::ops::Range;

use orthant_core::{Result, c64, fail};

use super::Block;
use crate::Grid;
use crate::scalapack::Arg::{Flag, Matrix, Number, Size};
use crate::scalapack::Part;

/// The most entries that go to or from one rank at a time.
const TILE: usize = 1 << 20;

/// Reads or fills the entries of these rows and columns, which lie by columns in the slice.
type Exchange<'a> = &'a mut dyn FnMut(Range<usize>, Range<usize>, &mut [c64]) -> Result<()>;

impl Grid {
    /// # Safety
    /// `to` can be written, and both hold `shape` entries of this type from their corners on.
    unsafe fn copy_part(
        &self,
        op: &'static str,
        dtype: orthant_core::Dtype,
        (trans, from): (u8, Part<'_>),
        to: Part<'_>,
        (rows, cols): (usize, usize),
    ) -> Result<()> {
        let (from, to) = (Matrix(from), Matrix(to));
        let args = [Flag(trans), Size(rows), Size(cols), Number(1.0), from, Number(0.0), to];
        // SAFETY: the caller vouches for the matrices.
        unsafe { self.call(op, dtype, "geadd", &args) }.map(drop)
    }

    pub(crate) fn require_rank(&self, op: &'static str, root: usize) -> Result<()> {
        if root < self.size() { Ok(()) } else { Err(fail::out_of_range(op, root, self.size())) }
    }
}

impl Block {
    pub(crate) fn adjoint(&self, op: &'static str) -> Result<Self> {
        let (cols, rows) = self.shape();
        let mut adjoint = self.alike(op, (rows, cols))?;
        let width = self.grid.block() * self.grid.shape().1;
        for first in (0..cols).step_by(width).filter(|_| rows > 0) {
            let from = (b'C', self.part_to_read().at(first, 0));
            let (to, shape) =
                (adjoint.part_to_write().at(0, first), (rows, width.min(cols - first)));
            // SAFETY: the strips lie within the matrices.
            unsafe { self.grid.copy_part(op, self.dtype, from, to, shape) }?;
        }
        Ok(adjoint)
    }

    /// Fills the matrix from the rank `root`, on which `fill` is called for each tile.
    pub(crate) fn scatter(&mut self, root: usize, fill: Exchange<'_>) -> Result<()> {
        let (op, grid, dtype) = ("scatter", self.grid.clone(), self.dtype);
        let mut tile = Tile::new(self, root);
        for (rows, cols) in tiles(self.shape()) {
            let (corner, shape) = ((rows.start, cols.start), (rows.len(), cols.len()));
            grid.all.agree(op, tile.exchange(rows, cols, fill))?;
            let to = self.part_to_write().at(corner.0, corner.1);
            // SAFETY: the tile lies within the matrix, and its buffer has room for it.
            unsafe { grid.copy_part(op, dtype, (b'N', tile.part(shape)), to, shape) }?;
        }
        Ok(())
    }

    /// Brings the matrix to the rank `root`, on which `take` is called for each tile.
    pub(crate) fn gather(&self, root: usize, take: Exchange<'_>) -> Result<()> {
        let (op, mut tile) = ("gather", Tile::new(self, root));
        for (rows, cols) in tiles(self.shape()) {
            let from = (b'N', self.part_to_read().at(rows.start, cols.start));
            let shape = (rows.len(), cols.len());
            // SAFETY: the tile lies within the matrix, and its buffer has room for it.
            unsafe { self.grid.copy_part(op, self.dtype, from, tile.part(shape), shape) }?;
            self.grid.all.agree(op, tile.exchange(rows, cols, take))?;
        }
        Ok(())
    }
}

fn tiles((rows, cols): (usize, usize)) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let height = rows.clamp(1, TILE);
    let cut = |len: usize, step| (0..len).step_by(step).map(move |at| at..len.min(at + step));
    cut(cols, TILE / height).flat_map(move |cols| cut(rows, height).map(move |r| (r, cols.clone())))
}

/// A matrix of one block, which lies on one rank.
struct Tile {
    /// Of the widest type, for its alignment.
    buffer: Vec<c64>,
    context: c_int,
    owner: (usize, usize),
    is_here: bool,
}

impl Tile {
    fn new(of: &Block, root: usize) -> Self {
        let (is_here, width) = (of.grid.rank() == root, of.grid.shape().1);
        let bytes = if is_here { TILE.min(of.rows.len * of.cols.len) * of.dtype.size() } else { 0 };
        let buffer = vec![c64::ZERO; bytes / size_of::<c64>() + 1];
        Self { buffer, context: of.grid.context, owner: (root / width, root % width), is_here }
    }

    fn exchange(
        &mut self,
        rows: Range<usize>,
        cols: Range<usize>,
        with: Exchange<'_>,
    ) -> Result<()> {
        if self.is_here { with(rows, cols, &mut self.buffer) } else { Ok(()) }
    }

    fn part(&mut self, (rows, cols): (usize, usize)) -> Part<'_> {
        let mut descriptor =
            [1, 0, rows, cols, rows, cols, self.owner.0, self.owner.1, rows].map(|n| n as c_int);
        descriptor[1] = self.context;
        let entries = self.buffer.as_mut_ptr().cast();
        Part { entries, corner: (0, 0), descriptor, borrow: PhantomData }
    }
}
