//! Printing. Nothing here moves an array.

use std::fmt::{self, Debug, Display, Formatter, LowerExp};

use orthant_core::Element;

use super::kind::Kind;
use super::{Array, Ref, View, ViewMut};
use crate::gate::shortest;
use crate::{Cpu, Device};

/// A longer dimension shows only its ends, unless the format has `#`.
const MOST_SHOWN: usize = 12;
const ENDS: usize = 4;

/// The indices to show, with `None` for the gap.
fn shown(len: usize, all: bool) -> Vec<Option<usize>> {
    if all || len <= MOST_SHOWN {
        return (0..len).map(Some).collect();
    }
    (0..ENDS).map(Some).chain([None]).chain((len - ENDS..len).map(Some)).collect()
}

/// Writes nested brackets with aligned columns. A vector is one row.
pub(crate) fn table(
    f: &mut Formatter<'_>,
    rank: usize,
    [items, rows, cols]: [usize; 3],
    entry: &dyn Fn([usize; 3]) -> String,
) -> fmt::Result {
    if items == 0 || rows == 0 || cols == 0 {
        return f.write_str("[]");
    }
    let (all, least) = (f.alternate(), f.width().unwrap_or(0));
    let line = |cells: &[String], widths: &[usize]| {
        let padded = cells.iter().zip(widths).map(|(cell, &width)| format!("{cell:>width$}"));
        format!("[{}]", padded.collect::<Vec<_>>().join(", "))
    };
    if rank == 1 {
        let cell = |i: Option<usize>| i.map_or("...".into(), |i| entry([0, i, 0]));
        let cells: Vec<_> = shown(rows, all).into_iter().map(cell).collect();
        return f.write_str(&line(&cells, &vec![least; cells.len()]));
    }
    let (rows, cols) = (shown(rows, all), shown(cols, all));
    let matrix = |item: usize| {
        let cell =
            |i: Option<usize>, j| i.zip(j).map_or("...".into(), |(i, j)| entry([item, i, j]));
        let cells: Vec<Vec<_>> =
            rows.iter().map(|&i| cols.iter().map(|&j| cell(i, j)).collect()).collect();
        let width = |j: usize| cells.iter().map(|row| row[j].len()).fold(least, usize::max);
        let widths: Vec<_> = (0..cols.len()).map(width).collect();
        let lines: Vec<_> = cells.iter().map(|row| line(row, &widths)).collect();
        format!("[{}]", lines.join(if rank == 2 { ",\n " } else { ",\n  " }))
    };
    if rank == 2 {
        return f.write_str(&matrix(0));
    }
    let items: Vec<_> =
        shown(items, all).into_iter().map(|k| k.map_or("...".into(), matrix)).collect();
    write!(f, "[{}]", items.join(",\n\n "))
}

/// Takes a width and a precision for the entries. With `#`, a large array is shown in full.
///
/// ```
/// # use orthant::prelude::*;
/// let a = matrix![[1.0, -2.5], [30.0, 4.0]];
/// assert_eq!(format!("{a:.1}"), "[[ 1.0, -2.5],\n [30.0,  4.0]]");
/// ```
impl<T: Element, K: Kind> Display for Ref<T, Cpu, K> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let digits = f.precision().filter(|_| T::DTYPE.is_scalar());
        table(f, K::RANK, self.raw().dims(), &|index| match (self.value(index), digits) {
            (value, Some(digits)) => format!("{value:.digits$}"),
            (value, None) => shortest(value),
        })
    }
}

impl<T: Element + LowerExp, K: Kind> LowerExp for Ref<T, Cpu, K> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let digits = f.precision();
        table(f, K::RANK, self.raw().dims(), &|index| match (self.value(index), digits) {
            (value, Some(digits)) => format!("{value:.digits$e}"),
            (value, None) => format!("{value:e}"),
        })
    }
}

/// The type and shape, then the entries if they are on the host, or else the device.
impl<T: Element, D: Device, K: Kind> Debug for Ref<T, D, K> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let raw = self.raw();
        let sides: Vec<_> = raw.dims().map(|n| n.to_string()).into();
        let sides = [&sides[1..2], &sides[1..], &sides[..]][K::RANK - 1].join("×");
        write!(f, "{}<{}> {sides}", ["Vector", "Matrix", "Batch"][K::RANK - 1], T::DTYPE)?;
        if !raw.cx.is_host() {
            return write!(f, " on {}", raw.cx.name());
        }
        f.write_str(if K::RANK == 1 { " " } else { "\n" })?;
        Display::fmt(Ref::<T, Cpu, K>::wrap(&raw), f)
    }
}

macro_rules! like_ref {
    ($Format:ident for $($Holder:ty),*) => {$(
        impl<T, D, K> $Format for $Holder
        where
            Ref<T, D, K>: $Format,
        {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                $Format::fmt(&**self, f)
            }
        }
    )*};
}

like_ref!(Debug for Array<T, D, K>, View<'_, T, D, K>, ViewMut<'_, T, D, K>);
like_ref!(Display for Array<T, D, K>, View<'_, T, D, K>, ViewMut<'_, T, D, K>);
like_ref!(LowerExp for Array<T, D, K>, View<'_, T, D, K>, ViewMut<'_, T, D, K>);
