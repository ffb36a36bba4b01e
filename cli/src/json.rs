//! JSON as the commands print it.

use std::io::{self, Write};

use orthant::c64;
use serde_json::Value;

use crate::values::Values;

/// JSON has no NaN or infinity, so those are strings.
pub fn real(value: f64) -> Value {
    if value.is_finite() { value.into() } else { value.to_string().into() }
}

/// A complex number is a pair.
pub fn number(value: c64, complex: bool) -> Value {
    if complex { vec![real(value.re), real(value.im)].into() } else { real(value.re) }
}

/// Prints one object on one line. The result is streamed, since it may be large.
pub fn write(
    to: &mut dyn Write,
    facts: &[(&str, Value)],
    result: Option<&dyn Values>,
) -> io::Result<()> {
    let fields: Vec<_> = facts.iter().map(|(key, value)| format!("\"{key}\":{value}")).collect();
    // These occur only in strings, where the escapes keep a name inert even inside a web page.
    let inert =
        fields.join(",").replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
    write!(to, "{{{inert}")?;
    if let Some(values) = result {
        to.write_all(b",\"result\":")?;
        write_nested(to, values, &values.dims(), &mut Vec::new())?;
    }
    to.write_all(b"}\n")?;
    to.flush()
}

/// The entries whose indices start with `index`, as lists of lists.
fn write_nested(
    to: &mut dyn Write,
    values: &dyn Values,
    dims: &[usize],
    index: &mut Vec<usize>,
) -> io::Result<()> {
    let Some(&len) = dims.get(index.len()) else {
        return write!(to, "{}", number(values.entry(index), values.is_complex()));
    };
    to.write_all(b"[")?;
    for i in 0..len {
        to.write_all(if i > 0 { b"," } else { b"" })?;
        index.push(i);
        write_nested(to, values, dims, index)?;
        index.pop();
    }
    to.write_all(b"]")
}
