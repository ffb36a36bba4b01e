//! Arrays of any element type, bit for bit, where the reader knows the type and shape.

use std::io::{self, Read, Write};

use orthant_core::Dtype;

use super::{Header, descr, header_bytes};
use crate::gate::{Context, Raw, Tensor};
use crate::io::fault::{Fault, Parsed, quoted};

fn shape(dims: &[usize; 3]) -> &[usize] {
    &dims[usize::from(dims[0] == 1)..]
}

/// Writes a host tensor as a matrix if it has one item, and otherwise as a batch.
pub(in crate::io) fn write(to: &mut dyn Write, x: &Tensor) -> io::Result<()> {
    to.write_all(&header_bytes(x.dtype, shape(&x.dims()), x.items == 1))?;
    if x.items == 1 {
        return to.write_all(x.host_bytes());
    }
    to.write_all(Tensor::temp_copy_of(x.read().t()).map_err(io::Error::other)?.host_bytes())
}

/// Reads a file of `len` bytes to the host `cx`. It must have this type and these dimensions.
pub(in crate::io) fn read(
    from: &mut dyn Read,
    len: u64,
    cx: &Context,
    dtype: Dtype,
    dims: [usize; 3],
) -> Parsed<Tensor> {
    assert!(cx.is_host());
    let header = Header::read(from, len)?;
    if header.descr != descr(dtype) || header.shape != shape(&dims) {
        return Err(Fault::new(format!(
            "it holds {} of shape {:?}, but the call needs {:?} of shape {:?}",
            quoted(header.descr.as_bytes()),
            header.shape,
            descr(dtype),
            shape(&dims)
        )));
    }
    let mut block = Tensor::zeros(cx, dtype, dims)?;
    let count = block.len() * dtype.size();
    // SAFETY: the tensor is packed, zeroed and borrowed exclusively. Any bytes are numbers, and a
    // mask's are checked before they are used.
    let bytes = unsafe { std::slice::from_raw_parts_mut(block.write().ptr, count) };
    from.read_exact(bytes)?;
    if dtype == Dtype::Bool && bytes.iter().any(|&byte| byte > 1) {
        return Err(Fault::new("a boolean is neither 0 nor 1"));
    }
    // SAFETY: the operand names exactly the entries of `block`.
    Ok(Tensor::copy_of(unsafe { Raw::new(header.operand(block.ptr, dtype, dims), cx) })?)
}
