//! A number as text, for printed arrays and for messages.

use orthant_core::{Dtype, Element};

/// The shortest text that reads back as the same value, with an exponent at the ends of the range.
pub(crate) fn shortest<T: Element>(value: T) -> String {
    let real = |x: f64| match T::DTYPE.real() {
        Dtype::F32 => format!("{:?}", x as f32),
        _ => format!("{x:?}"),
    };
    let z = value.widen();
    match T::DTYPE {
        Dtype::Index | Dtype::Bool => value.to_string(),
        Dtype::F32 | Dtype::F64 => real(z.re),
        Dtype::C32 | Dtype::C64 => {
            format!("{}{}{}i", real(z.re), if z.im < 0.0 { '-' } else { '+' }, real(z.im.abs()))
        }
    }
}
