//! Numbers as text.

use std::io::{self, Write};

use orthant_core::{Real, Scalar, c64};

use super::fault::{Fault, Parsed};
use super::lines::decode;

/// How a table writes its numbers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Marks {
    /// A decimal point, and no comma at all.
    Plain,
    /// A decimal point; commas may group thousands.
    Point,
    /// A decimal comma; points may group thousands.
    Comma,
}

#[derive(Clone, Copy)]
pub(super) enum Number {
    Real(f64),
    Complex(c64),
}

/// The finite number in the usual spelling that `text` starts with, and its length.
#[inline]
pub(super) fn leading(text: &[u8]) -> Option<(f64, usize)> {
    fast_float2::parse_partial::<f64, _>(text).ok().filter(|(value, _)| value.is_finite())
}

/// A real number in any spelling. One beyond the range of `f64` is none.
pub(super) fn real(text: &[u8], marks: Marks) -> Option<f64> {
    match parse(text, marks)? {
        Number::Real(value) => Some(value),
        Number::Complex(_) => None,
    }
}

/// A real or complex number in any spelling.
pub(super) fn parse(cell: &[u8], marks: Marks) -> Option<Number> {
    if marks != Marks::Comma
        && let Some((value, len)) = leading(cell)
        && len == cell.len()
    {
        return Some(Number::Real(value));
    }
    let text = ascii(cell)?;
    let text = text.trim();
    let bare = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(text);
    let Some(parts) = ["im", "j", "i"].iter().find_map(|unit| bare.trim().strip_suffix(unit))
    else {
        // Brackets round a real number mean minus to an accountant, so they are not dropped.
        return part(text, marks).map(Number::Real);
    };
    let bytes = parts.as_bytes();
    let between = |&i: &usize| b"+-".contains(&bytes[i]) && !b"ed+-".contains(&bytes[i - 1]);
    let Some(at) = (1..bytes.len()).find(between) else {
        return Some(Number::Complex(c64::new(0.0, part(parts, marks)?)));
    };
    let (re, im) = (part(parts[..at].trim(), marks)?, part(parts[at + 1..].trim(), marks)?);
    Some(Number::Complex(c64::new(re, if bytes[at] == b'-' { -im } else { im })))
}

/// In lower case, with typographers' signs, spaces and full-width forms made plain.
fn ascii(cell: &[u8]) -> Option<String> {
    let plain = |c: char| match c {
        '\u{2212}' | '\u{2010}'..='\u{2013}' => Some('-'),
        '\u{ff01}'..='\u{ff5e}' => {
            char::from_u32(c as u32 - 0xfee0).map(|c| c.to_ascii_lowercase())
        }
        '\u{2019}' => Some('\''),
        _ if c.is_whitespace() => Some(' '),
        _ => c.is_ascii().then(|| c.to_ascii_lowercase()),
    };
    decode(cell).chars().map(plain).collect()
}

fn part(text: &str, marks: Marks) -> Option<f64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if matches!(unsigned, "nan" | "inf" | "infinity") {
        return text.parse().ok();
    }
    let (mantissa, exponent) = unsigned.split_once(['e', 'd']).unwrap_or((unsigned, "0"));
    let (point, groupers): (char, &[char]) = match marks {
        Marks::Plain => ('.', &[' ', '\'']),
        Marks::Point => ('.', &[' ', '\'', ',']),
        Marks::Comma => (',', &[' ', '\'', '.']),
    };
    let (whole, fraction) = mantissa.split_once(point).unwrap_or((mantissa, "0"));
    let grouper = whole.chars().find(|c| groupers.contains(c));
    let grouped = grouper.map_or(is_digits(whole), |mark| is_grouped(whole, mark));
    if !grouped || !is_digits(fraction) || mantissa.is_empty() || mantissa.ends_with(',') {
        return None;
    }
    let (sign, whole) = (&text[..text.len() - unsigned.len()], whole.replace(groupers, ""));
    let value: f64 = format!("{sign}{whole}.{fraction}e{exponent}").parse().ok()?;
    value.is_finite().then_some(value)
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_grouped(whole: &str, mark: char) -> bool {
    let mut groups = whole.split(mark);
    let first = groups.next().unwrap_or_default();
    let leads = (1..=3).contains(&first.len()) && is_digits(first) && !first.starts_with('0');
    leads && groups.all(|group| group.len() == 3 && is_digits(group))
}

/// The nearest `T`, unless that is infinite and the number is not.
#[inline]
pub(super) fn narrowed<T: Scalar>(re: f64, im: f64) -> Parsed<T> {
    let value = T::from_parts(re, im);
    let lost = |part: T::Real, wide: f64| wide.is_finite() && !part.is_finite();
    if size_of::<T::Real>() < 8 && (lost(value.re(), re) || lost(value.im(), im)) {
        let large = if lost(value.re(), re) { re } else { im };
        return Err(Fault::new(format!("{large:e} is beyond the range of {}", T::DTYPE)));
    }
    Ok(value)
}

/// The fewest digits that read back as `value`, also by way of an `f64`.
pub(super) fn write_real<R: Real>(to: &mut Vec<u8>, value: R) -> io::Result<()> {
    let start = to.len();
    write!(to, "{value:?}")?;
    // Rounding twice takes the shortest spelling of a very few `f32` to their neighbours.
    if size_of::<R>() < 8 && leading(&to[start..]).is_some_and(|(x, _)| R::from_f64(x) != value) {
        to.truncate(start);
        write!(to, "{:?}", value.to_f64())?;
    }
    Ok(())
}

/// A complex number is written as Python reads it: `1.0-2.0j`.
pub(super) fn write<T: Scalar>(to: &mut Vec<u8>, value: T) -> io::Result<()> {
    write_real(to, value.re())?;
    if T::IS_COMPLEX {
        to.push(if value.im().to_f64().is_sign_negative() { b'-' } else { b'+' });
        write_real(to, value.im().abs())?;
        to.push(b'j');
    }
    Ok(())
}
