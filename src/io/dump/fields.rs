//! Calls as lines of text: one for each field, in the order of the table below.

use std::borrow::Cow;

use orthant_core::call::*;
use orthant_core::{Layout, Rest, Scheme, c64};

use super::text::{Lines, Word, put};
use crate::io::fault::{Parsed, quoted};

pub(super) trait Field: Sized {
    fn put(&self, key: &str, to: &mut String);
    fn take(key: &str, from: &mut Lines<'_>) -> Parsed<Self>;
}

fn within(key: &str, field: impl std::fmt::Display) -> String {
    if key.is_empty() { field.to_string() } else { format!("{key}.{field}") }
}

impl<T: Word> Field for T {
    fn put(&self, key: &str, to: &mut String) {
        put(to, key, self.show());
    }
    fn take(key: &str, from: &mut Lines<'_>) -> Parsed<Self> {
        let text = from.take(key)?;
        let mut words = text.split(' ');
        let value = T::parse(&mut words).filter(|_| words.next().is_none());
        value.ok_or_else(|| from.fault(format!("`{key}` cannot be {}", quoted(text.as_bytes()))))
    }
}

impl<T: Field> Field for Option<T> {
    fn put(&self, key: &str, to: &mut String) {
        match self {
            Some(value) => value.put(key, to),
            None => put(to, key, "none"),
        }
    }
    fn take(key: &str, from: &mut Lines<'_>) -> Parsed<Self> {
        if from.skip(key, "none") { Ok(None) } else { T::take(key, from).map(Some) }
    }
}

impl<A: Field, B: Field> Field for (A, B) {
    fn put(&self, key: &str, to: &mut String) {
        self.0.put(&within(key, 0), to);
        self.1.put(&within(key, 1), to);
    }
    fn take(key: &str, from: &mut Lines<'_>) -> Parsed<Self> {
        Ok((A::take(&within(key, 0), from)?, B::take(&within(key, 1), from)?))
    }
}

/// The length, and then each entry. Each takes a line, so the text bounds the length.
impl<T: Field> Field for Vec<T> {
    fn put(&self, key: &str, to: &mut String) {
        self.len().put(key, to);
        self.iter().enumerate().for_each(|(i, entry)| entry.put(&within(key, i), to));
    }
    fn take(key: &str, from: &mut Lines<'_>) -> Parsed<Self> {
        (0..usize::take(key, from)?).map(|i| T::take(&within(key, i), from)).collect()
    }
}

impl Field for [c64; 4] {
    fn put(&self, key: &str, to: &mut String) {
        self.to_vec().put(key, to);
    }
    fn take(key: &str, from: &mut Lines<'_>) -> Parsed<Self> {
        Vec::take(key, from)?.try_into().map_err(|_| from.fault(format!("`{key}` needs 4 numbers")))
    }
}

/// Only the schemes that the structures make, for which no index can overflow or leave the array.
impl Field for Scheme {
    fn put(&self, key: &str, to: &mut String) {
        let Self { rows, cols, lower, upper, layout, rest } = *self;
        Unchecked { rows, cols, lower, upper, layout, rest }.put(key, to);
    }
    fn take(key: &str, from: &mut Lines<'_>) -> Parsed<Self> {
        let Unchecked { rows, cols, lower, upper, layout, rest } = Field::take(key, from)?;
        let scheme = Self { rows, cols, lower, upper, layout, rest };
        let is_whole = Self { layout, ..Self::triangle(rows, cols, scheme.uplo(), rest) } == scheme;
        let is_small = [rows, cols, lower, upper].iter().all(|&n| n <= i32::MAX as usize);
        if is_small && (layout == Layout::Band || is_whole) {
            return Ok(scheme);
        }
        Err(from.fault("the scheme is too large, or neither a band nor a whole triangle"))
    }
}

struct Unchecked {
    rows: usize,
    cols: usize,
    lower: usize,
    upper: usize,
    layout: Layout,
    rest: Rest,
}

/// For the test, the lines of a table under the name `$LIST`.
macro_rules! listed {
    ($LIST:ident: $($Name:ident { $($field:ident),+ })+) => {
        #[cfg(test)]
        const $LIST: &[&str] = &[$(concat!(stringify!($Name), " {" $(, " ", stringify!($field))+, " }")),+];
    };
}

macro_rules! records {
    ($LIST:ident: $($Record:ident { $($field:ident),+ })+) => {
        listed! { $LIST: $($Record { $($field),+ })+ }

        $(impl Field for $Record {
            fn put(&self, key: &str, to: &mut String) {
                $(self.$field.put(&within(key, stringify!($field)), to);)+
            }
            fn take(key: &str, from: &mut Lines<'_>) -> Parsed<Self> {
                Ok(Self { $($field: Field::take(&within(key, stringify!($field)), from)?),+ })
            }
        })+
    };
}

records! {
    PARTS:
    Unchecked { rows, cols, lower, upper, layout, rest }
    Band { entries, scheme }
}

macro_rules! tasks {
    ($($Task:ident { $($field:ident),+ })+) => {
        listed! { TASKS: $($Task { $($field),+ })+ }

        /// The name, and then the fields.
        impl Field for Task {
            fn put(&self, key: &str, to: &mut String) {
                match self {
                    $(Self::$Task { $($field),+ } => {
                        put(to, key, stringify!($Task));
                        $($field.put(&within(key, stringify!($field)), to);)+
                    })+
                }
            }
            fn take(key: &str, from: &mut Lines<'_>) -> Parsed<Self> {
                match from.take(key)? {
                    $(stringify!($Task) => Ok(Self::$Task {
                        $($field: Field::take(&within(key, stringify!($field)), from)?),+
                    }),)+
                    other => Err(from.fault(format!("`{key}` cannot be {}", quoted(other.as_bytes())))),
                }
            }
        }
    };
}

tasks! {
    Solve { b, x }
    Lu { packed, perm, swaps, largest }
    Cholesky { mode, l, largest }
    Qr { packed, tau, largest }
    Eigh { mode, values, vectors }
    Svd { s, vectors }
}

/// What a [`Map`] borrows.
#[derive(Default)]
pub(super) struct Program {
    constants: Vec<c64>,
    steps: Vec<Step>,
}

fn put_map(map: &Map<'_>, to: &mut String) {
    map.dims.put("dims", to);
    map.region.put("region", to);
    map.inputs.to_vec().put("inputs", to);
    map.constants.to_vec().put("constants", to);
    map.steps.to_vec().put("steps", to);
    map.reduce.put("reduce", to);
    map.out.put("out", to);
}

fn take_map<'a>(from: &mut Lines<'_>, program: &'a mut Program) -> Parsed<Map<'a>> {
    let (dims, region) = (Field::take("dims", from)?, Field::take("region", from)?);
    let inputs = Cow::Owned(Field::take("inputs", from)?);
    *program =
        Program { constants: Field::take("constants", from)?, steps: Field::take("steps", from)? };
    let (reduce, out) = (Field::take("reduce", from)?, Field::take("out", from)?);
    let Program { constants, steps } = program;
    Ok(Map { dims, region, inputs, constants, steps, reduce, out })
}

macro_rules! calls {
    ($($Call:ident $fields:tt)+) => {
        records! { CALLS: $($Call $fields)+ }

        /// A call that is not in the table keeps only its name and arrays, and cannot be replayed.
        pub(super) fn put_call(call: &Call<'_>, to: &mut String) {
            match call {
                Call::Map(map) => {
                    put(to, "call", "Map");
                    put_map(map, to);
                }
                $(Call::$Call(call) => {
                    put(to, "call", stringify!($Call));
                    call.put("", to);
                })+
                other => put(to, "call", other.name()),
            }
        }

        /// The call is not yet validated, and its operands have no memory.
        pub(super) fn take_call<'a>(from: &mut Lines<'_>, program: &'a mut Program) -> Parsed<Call<'a>> {
            match from.take("call")? {
                "Map" => take_map(from, program).map(Call::Map),
                $(stringify!($Call) => Field::take("", from).map(Call::$Call),)+
                other => Err(from.fault(format!("the call {} cannot be replayed", quoted(other.as_bytes())))),
            }
        }
    };
}

// A change to a line of this table needs a new `VERSION`. A new line does not.
calls! {
    Scan { from, to, mode, report }
    Gemm { alpha, a, b, beta, c }
    Herk { alpha, a, beta, c, uplo }
    Triangular { op, side, a, uplo, diag, b }
    Residual { a, x, b, r, out }
    Rotate { h, x, y }
    BandProduct { alpha, a, trans, x, beta, y }
    BandSolve { a, pivots, adjoint, b }
    BandLu { a, pivots, info }
    BandCholesky { a, info }
    BandUpdate { alpha, x, y, beta, a }
    TridiagonalLu { a, factors, pivots, info }
    TridiagonalSolve { a, b, u, x }
    Getrf { a, perm, swaps, info }
    Potrf { a, info }
    Hetrf { a, below, perm }
    Pstrf { a, cutoff, perm, rank }
    CholeskyUpdate { l, x, downdate, info }
    Geqp3 { a, tau, perm }
    Geqrf { a, tau }
    ApplyQ { reflectors, tau, adjoint, b }
    FormQ { a, tau }
    SignedQ { packed, tau, q }
    Fused { a, task, status }
    Eigh { a, values, vectors, info }
    EighPart { whole, part, count }
    Svd { a, s, vectors, info }
    Eig { a, pencil, values, left, right, info }
    Schur { a, z, values, info }
    Sylvester { a, b, c }
    SchurRoot { t }
    Scatter { from, indices, add, to }
    Sort { keys, descending, order }
    CumSum { from, to }
    Random { seed, distribution, to }
}

#[cfg(test)]
mod tests {
    use super::super::text::ENUMS;
    use super::{CALLS, PARTS, TASKS};

    /// A rename changes the writer and the reader alike, so no round trip would notice it.
    #[test]
    fn every_word_of_version_1_is_still_known() {
        let known = [ENUMS, PARTS, TASKS, CALLS].concat();
        for line in include_str!("../../../tests/data/dump-v1-words.txt").lines() {
            let start = format!("{line} ");
            let is_kept = known.iter().any(|now| format!("{now} ").starts_with(&start));
            assert!(is_kept, "old dumps need this line of the tables: {line}");
        }
    }
}
