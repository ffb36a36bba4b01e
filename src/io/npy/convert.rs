//! NumPy's types as scalars.

use bytemuck::{Pod, pod_read_unaligned};
use orthant_core::Scalar;

use super::Header;
use crate::io::fault::{Fault, Parsed};
use crate::io::number::narrowed;

/// Fills `to` from the file's `bytes`, which it may reorder.
pub(super) fn convert<T: Scalar>(header: &Header, bytes: &mut [u8], to: &mut [T]) -> Parsed<()> {
    if header.swapped {
        let part = if header.class == b'c' { header.size / 2 } else { header.size };
        bytes.chunks_exact_mut(part).for_each(<[u8]>::reverse);
    }
    if let Some(byte) = bytes.iter().find(|&&byte| header.class == b'b' && byte > 1) {
        return Err(Fault::new(format!("a boolean holds {byte}, and not 0 or 1")));
    }
    match (header.class, header.size) {
        (b'b' | b'u', 1) => each(bytes, to, |x: u8| [x.into(), 0.0]),
        (b'u', 2) => each(bytes, to, |x: u16| [x.into(), 0.0]),
        (b'u', 4) => each(bytes, to, |x: u32| [x.into(), 0.0]),
        (b'u', _) => each(bytes, to, |x: u64| [x as f64, 0.0]),
        (b'i', 1) => each(bytes, to, |x: i8| [x.into(), 0.0]),
        (b'i', 2) => each(bytes, to, |x: i16| [x.into(), 0.0]),
        (b'i', 4) => each(bytes, to, |x: i32| [x.into(), 0.0]),
        (b'i', _) => each(bytes, to, |x: i64| [x as f64, 0.0]),
        (b'f', 2) => each(bytes, to, |x: u16| [half(x), 0.0]),
        (b'f', 4) => each(bytes, to, |x: f32| [x.into(), 0.0]),
        (b'f', _) => each(bytes, to, |x: f64| [x, 0.0]),
        (_, 8) => each(bytes, to, |x: [f32; 2]| x.map(f64::from)),
        _ => each(bytes, to, |x: [f64; 2]| x),
    }
}

fn each<S: Pod, T: Scalar>(
    bytes: &[u8],
    to: &mut [T],
    parts: impl Fn(S) -> [f64; 2],
) -> Parsed<()> {
    for (entry, stored) in to.iter_mut().zip(bytes.chunks_exact(size_of::<S>())) {
        let [re, im] = parts(pod_read_unaligned(stored));
        *entry = narrowed(re, im)?;
    }
    Ok(())
}

/// The value of an IEEE 754 binary16.
fn half(bits: u16) -> f64 {
    let (exponent, fraction) = (bits >> 10 & 31, f64::from(bits & 1023));
    let units = match exponent {
        0 => fraction,
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * f64::from(1 << (exponent - 1)),
    };
    units / f64::from(if bits >> 15 == 0 { 1 << 24 } else { -(1 << 24) })
}
