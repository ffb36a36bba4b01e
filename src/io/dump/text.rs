//! The lines of a dump's description, and the values that take one each.

use std::fmt::Write as _;
use std::ptr;
use std::str::{FromStr, Split};

use orthant_core::call::{Binary, Distribution, Op, Over, Part, Reduce, ScanMode, Step};
use orthant_core::call::{TriangularOp, Unary};
use orthant_core::{Diag, Dtype, Layout, Operand, Region, Rest, Side, Trans, Uplo, c64};

use crate::check::case::Form;
use crate::gate::checked_bytes;
use crate::io::fault::{Fault, Parsed, quoted};

/// Adds the line `key: value`.
pub(super) fn put(to: &mut String, key: &str, value: impl std::fmt::Display) {
    let _ = writeln!(to, "{key}: {}", value.to_string().replace(char::is_control, " "));
}

/// The lines that are left. They must come in the order in which they are asked for.
pub(super) struct Lines<'a> {
    rest: &'a str,
    /// The number of the line that was taken last.
    line: usize,
}

impl<'a> Lines<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { rest: text, line: 0 }
    }

    pub(super) fn fault(&self, detail: impl Into<String>) -> Fault {
        Fault::Line { line: self.line, detail: detail.into() }
    }

    fn peek(&self, key: &str) -> Option<&'a str> {
        self.rest.lines().next()?.strip_prefix(key)?.strip_prefix(": ")
    }

    pub(super) fn take(&mut self, key: &str) -> Parsed<&'a str> {
        let (value, (line, rest)) =
            (self.peek(key), self.rest.split_once('\n').unwrap_or_default());
        (self.rest, self.line) = (rest, self.line + 1);
        let value = value.filter(|value| !value.contains(char::is_control));
        value.ok_or_else(|| {
            self.fault(format!("expected `{key}`, found {}", quoted(line.as_bytes())))
        })
    }

    /// Takes the next line if it is `key: value`.
    pub(super) fn skip(&mut self, key: &str, value: &str) -> bool {
        self.peek(key) == Some(value) && self.take(key).is_ok()
    }
}

pub(super) type Words<'a> = Split<'a, char>;

/// A value that is written as some words of one line.
pub(super) trait Word: Sized {
    fn show(&self) -> String;
    fn parse(words: &mut Words<'_>) -> Option<Self>;
}

/// These print with the digits that read back exactly.
trait Plain: FromStr + std::fmt::Debug {}
impl Plain for bool {}
impl Plain for u8 {}
impl Plain for u64 {}
impl Plain for usize {}
impl Plain for f64 {}

impl<T: Plain> Word for T {
    fn show(&self) -> String {
        format!("{self:?}")
    }
    fn parse(words: &mut Words<'_>) -> Option<Self> {
        words.next()?.parse().ok()
    }
}

impl Word for c64 {
    fn show(&self) -> String {
        format!("{:?} {:?}", self.re, self.im)
    }
    fn parse(words: &mut Words<'_>) -> Option<Self> {
        Some(Self::new(Word::parse(words)?, Word::parse(words)?))
    }
}

impl Word for Step {
    fn show(&self) -> String {
        format!("{} {}", self.dtype.show(), self.op.show())
    }
    fn parse(words: &mut Words<'_>) -> Option<Self> {
        Some(Self { dtype: Word::parse(words)?, op: Word::parse(words)? })
    }
}

impl Word for [usize; 3] {
    fn show(&self) -> String {
        self.map(|n| n.to_string()).join("x")
    }
    fn parse(words: &mut Words<'_>) -> Option<Self> {
        let sides = words.next()?.split('x').map(|n| n.parse().ok().filter(|&n| n > 0));
        let dims = sides.collect::<Option<Vec<usize>>>()?.try_into().ok()?;
        checked_bytes(Dtype::C64, dims).ok().map(|_| dims)
    }
}

/// The text has no addresses and no strides, so it cannot name an entry outside an array.
impl Word for Operand {
    fn show(&self) -> String {
        let Form { stored, by_rows } = Form::of(self);
        let order = if by_rows { "by-rows" } else { "by-columns" };
        let conj = if self.conj { " conjugated" } else { "" };
        format!("{} {} {} {order}{conj}", self.dtype.show(), self.dims().show(), stored.show())
    }
    fn parse(words: &mut Words<'_>) -> Option<Self> {
        let dtype: Dtype = Word::parse(words)?;
        let (dims @ [items, rows, cols], stored): ([usize; 3], [usize; 3]) =
            (Word::parse(words)?, Word::parse(words)?);
        let by_rows = match words.next()? {
            "by-rows" if stored[1] > 1 && stored[2] > 1 => true,
            "by-columns" => false,
            _ => return None,
        };
        let conj = match words.next() {
            Some("conjugated") if dtype.is_complex() => true,
            None => false,
            _ => return None,
        };
        let like = Self { conj, ..Self::packed(ptr::null_mut(), dtype, items, rows, cols) };
        let x = Form { stored, by_rows }.at(ptr::null_mut(), &like);
        (x.dims() == dims).then_some(x)
    }
}

/// An enum as the name of its variant, followed by the variant's fields.
macro_rules! words {
    ($($Enum:ident: $($Variant:ident $(($($x:ident),+))? $({$($y:ident),+})?),+;)+) => {
        #[cfg(test)]
        pub(super) const ENUMS: &[&str] = &[$(concat!(stringify!($Enum), ":" $(, " ", stringify!($Variant))+)),+];

        $(impl Word for $Enum {
            fn show(&self) -> String {
                match self {$(
                    Self::$Variant $(($($x),+))? $({$($y),+})? => {
                        [stringify!($Variant).into() $($(, $x.show())+)? $($(, $y.show())+)?]
                            .map(|word: String| word)
                            .join(" ")
                    }
                )+}
            }
            fn parse(words: &mut Words<'_>) -> Option<Self> {
                match words.next()? {
                    $(stringify!($Variant) => {
                        $($(let $x = Word::parse(words)?;)+)? $($(let $y = Word::parse(words)?;)+)?
                        Some(Self::$Variant $(($($x),+))? $({$($y),+})?)
                    })+
                    _ => None,
                }
            }
        })+
    };
}

// A new variant goes at the end of its line.
words! {
    Dtype: F32, F64, C32, C64, Index, Bool;
    Uplo: Lower, Upper;
    Diag: Stored, Unit;
    Side: Left, Right;
    Trans: No, Transpose, Adjoint;
    Region: All, Lower, Upper, StrictLower, StrictUpper;
    Layout: Full, Band, Packed;
    Rest: Zeros, UnitDiagonal, Hermitian, Symmetric;
    TriangularOp: Solve, Multiply;
    ScanMode: General, Hermitian, Lower;
    Distribution: Uniform, Normal;
    Part: Places(start, end), Values(low, high);
    Reduce: Sum, Product, Norm, Min, Max, ArgMin, ArgMax;
    Over: Item, EachRow, EachCol;
    Op: Load(input), Gather { input, row, col }, Constant(number), Row, Col, Item, Cast(x),
        Unary(f, x), Binary(f, x, y), Select(mask, x, y);
    Unary: Neg, Square, Recip, Conj, Sign, Sqrt, InvSqrt, Exp, Exp2, Exp10, Expm1, Ln, Log2, Log10,
        Ln1p, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Abs, Abs2, Re,
        Im, Arg, Exponent, IsFinite, IsNan, Cbrt, InvCbrt, Pow2o3, Pow3o2, Erf, Erfc, ErfInv,
        ErfcInv, NormCdf, NormCdfInv, Gamma, LnGamma, Floor, Ceil, Trunc, Round, Fract, Sigmoid, Not;
    Binary: Add, Sub, Mul, Div, Pow, Scale, Unscale, Ldexp, Rem, Min, Max, Remainder, FMin, FMax,
        Atan2, Hypot, CopySign, Complex, Lt, Le, Eq, Ne, And, Or;
}
