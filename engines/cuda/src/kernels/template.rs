//! Programs made of `.cu` files and a few constants, and the arguments that they share.

use std::borrow::Cow;
use std::fmt::Write;

use orthant_core::{Dtype, Operand, Result, fail};

use crate::launch::{Grid, Program, Queue};

pub(super) const COMMON: &str = include_str!("common.cu");

/// Threads in a block, unless a kernel says otherwise. The `.cu` files assume it.
pub(super) const THREADS: usize = 256;

/// A program for one element type, which its files know as `T`.
#[derive(Clone, Copy)]
pub(crate) struct Template<'a> {
    /// Equal only for equal `files` and names of `constants`.
    pub(crate) name: &'static str,
    pub(crate) dtype: Dtype,
    pub(crate) constants: &'a [(&'static str, usize)],
    pub(crate) files: &'a [&'static str],
}

impl Template<'_> {
    pub(crate) fn source(&self) -> String {
        let mut source = format!("{COMMON}typedef {} T;\n", type_name(self.dtype));
        define(&mut source, self.constants);
        source.extend(self.files.iter().copied());
        source
    }

    /// Shows `body` the program, whose source is made only if it is asked for.
    pub(crate) fn with_program<R>(&self, body: impl FnOnce(&Program<'_>) -> R) -> R {
        let mut key = Vec::with_capacity(64);
        key.extend(self.name.bytes().chain([0, self.dtype as u8]));
        key.extend(self.constants.iter().flat_map(|&(_, value)| (value as u32).to_ne_bytes()));
        body(&Program { key: Cow::Owned(key), source: &|| self.source() })
    }

    /// # Safety
    /// As for [`Queue::launch`].
    pub(crate) unsafe fn launch(
        &self,
        queue: &dyn Queue,
        entry: &'static str,
        grid: Grid,
        arguments: &[&[u8]],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        self.with_program(|program| unsafe { queue.launch(program, entry, grid, arguments) })
    }
}

pub(super) fn define(source: &mut String, constants: &[(&str, usize)]) {
    for (name, value) in constants {
        let _ = writeln!(source, "constexpr int {name} = {value};");
    }
}

pub(super) fn type_name(dtype: Dtype) -> &'static str {
    match dtype {
        Dtype::F32 => "f32",
        Dtype::F64 => "f64",
        Dtype::C32 => "c32",
        Dtype::C64 => "c64",
        Dtype::Index => "i64",
        Dtype::Bool => "bool",
    }
}

/// A row of `blocks` blocks.
pub(crate) fn grid(blocks: usize, threads: usize) -> Result<Grid> {
    let blocks = i32::try_from(blocks)
        .map_err(|_| fail::too_large("kernel launch", "it needs 2^31 or more blocks of threads"))?;
    Ok(Grid { blocks: [blocks as u32, 1, 1], threads: [threads as u32, 1, 1], shared_bytes: 0 })
}

/// A grid of at least `threads` threads.
pub(super) fn spread(threads: usize) -> Result<Grid> {
    grid(threads.div_ceil(THREADS), THREADS)
}

/// The bytes of a parameter that is made of 64-bit fields.
pub(crate) fn bytes(words: &[i64]) -> &[u8] {
    // SAFETY: integers have no padding, and bytes need no alignment.
    unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), size_of_val(words)) }
}

pub(crate) fn address<T>(pointer: *mut T) -> i64 {
    pointer.expose_provenance() as i64
}

/// The fields of a `View` in common.cu.
pub(crate) fn view(x: &Operand) -> [i64; 5] {
    let [item, row, col] = strides(x);
    [address(x.ptr), item, row, col, x.conj.into()]
}

/// The strides of items, rows and columns, in entries; zero where the length is one.
pub(super) fn strides(x: &Operand) -> [i64; 3] {
    let (dims, strides) = (x.dims(), [x.item_stride, x.row_stride, x.col_stride]);
    std::array::from_fn(|axis| if dims[axis] > 1 { strides[axis] as i64 } else { 0 })
}

/// Whether neighbours in a row lie closer than neighbours in a column.
pub(super) fn is_row_major(x: &Operand) -> bool {
    x.cols > 1 && x.col_stride.unsigned_abs() < x.row_stride.unsigned_abs()
}

/// A packed array that lasts until the call ends.
pub(crate) fn scratch(queue: &dyn Queue, dtype: Dtype, dims: [usize; 3]) -> Result<Operand> {
    let pointer = queue.scratch(dims.into_iter().fold(dtype.size(), usize::saturating_mul))?;
    Ok(Operand::packed(pointer, dtype, dims[0], dims[1], dims[2]))
}
