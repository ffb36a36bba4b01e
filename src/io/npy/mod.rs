//! NumPy's `.npy`.

mod convert;
pub(super) mod exact;
mod header;
mod tiles;

use std::io::{self, Read, SeekFrom, Write};

use bytemuck::{cast_slice, cast_slice_mut};
pub(super) use header::Header;
use orthant_core::{Dtype, Scalar, with_scalar};
pub(super) use tiles::Input;

use super::ReadOptions;
use super::fault::Parsed;
use super::source::Seekable;
use super::writer::Entries;
use crate::gate::Tensor;

/// The bytes that are read and then rearranged while they are still in the cache.
const BLOCK: usize = 1 << 20;

pub(super) fn open(from: &mut Box<dyn Seekable>) -> Parsed<Header> {
    let len = from.seek(SeekFrom::End(0))?;
    from.rewind()?;
    Header::read(from, len)
}

pub(super) fn read(
    header: &Header,
    from: Input<'_>,
    to: &mut Tensor,
    options: &ReadOptions,
) -> Parsed<()> {
    if to.is_empty() {
        return Ok(());
    }
    let dims = to.dims();
    with_scalar!(to.dtype, T => {
        tiles::read::<T>(header, from, dims, to.host_entries_mut(), options)
    }, unreachable!("not a scalar"))
}

/// Reads the next entries in the file's order, by way of `bytes` if they need converting.
pub(super) fn read_entries<T: Scalar>(
    header: &Header,
    from: &mut dyn Read,
    bytes: &mut Vec<u8>,
    to: &mut [T],
) -> Parsed<()> {
    if header.stores(T::DTYPE) {
        return Ok(from.read_exact(cast_slice_mut(to))?);
    }
    for part in to.chunks_mut(BLOCK / header.size) {
        bytes.resize(part.len() * header.size, 0);
        from.read_exact(bytes)?;
        convert::convert(header, bytes, part)?;
    }
    Ok(())
}

/// A matrix is written by columns, as it lies. A batch is written by rows, since in NumPy's other
/// order its items would interleave.
pub(super) fn write(to: &mut dyn Write, x: Entries<'_>) -> io::Result<()> {
    let ([items, rows, cols], dtype) = (x.raw.dims(), x.raw.dtype);
    let by_columns = x.rank == 2 && !x.raw.t().is_packed();
    let shape = if x.rank == 1 { &[rows] } else { &[items, rows, cols][3 - x.rank..] };
    to.write_all(&header_bytes(dtype, shape, by_columns))?;

    let x = if by_columns || x.rank == 1 { x } else { Entries { raw: x.raw.t(), ..x } };
    with_scalar!(dtype, T => write_data::<T>(to, x), unreachable!("entries are scalars"))
}

/// NumPy's name for a type as it lies in memory.
fn descr(dtype: Dtype) -> String {
    let order = if cfg!(target_endian = "big") { '>' } else { '<' };
    match dtype {
        Dtype::Bool => "|b1".into(),
        Dtype::Index => format!("{order}i{}", dtype.size()),
        _ => format!("{order}{}{}", if dtype.is_complex() { 'c' } else { 'f' }, dtype.size()),
    }
}

/// All that precedes the entries of an array.
pub fn header_bytes(dtype: Dtype, shape: &[usize], by_columns: bool) -> Vec<u8> {
    let comma = if shape.len() == 1 { "," } else { "" };
    let shape = shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ") + comma;
    let (descr, fortran) = (descr(dtype), if by_columns { "True" } else { "False" });
    let text = format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': ({shape}), }}");
    // The data starts on a multiple of 64 bytes, after ten bytes, the text and a line break.
    let width = (text.len() + 11).next_multiple_of(64) - 11;
    let text = format!("{text:width$}\n");
    [b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes()].concat()
}

fn write_data<T: Scalar>(to: &mut dyn Write, x: Entries<'_>) -> io::Result<()> {
    let x = x.typed::<T>();
    if let Some(entries) = x.as_slice() {
        return to.write_all(cast_slice(entries));
    }
    let (mut entries, mut block) = (x.iter().peekable(), Vec::new());
    while entries.peek().is_some() {
        block.clear();
        block.extend(entries.by_ref().take(BLOCK / size_of::<T>()));
        to.write_all(cast_slice(&block))?;
    }
    Ok(())
}
