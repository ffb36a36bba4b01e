//! Matrix Market.

mod header;
mod scan;

use std::io::{self, Write};
use std::ops::Range;

use header::Symmetry;
pub(super) use header::{Header, has_banner};
use orthant_core::{Scalar, with_scalar};
use scan::scan;

use super::fault::{Fault, Parsed};
use super::number::{narrowed, write_real};
use super::{ReadOptions, lines};
use crate::MatrixRef;
use crate::gate::Tensor;

/// Fills `to`, which holds zeros.
pub(super) fn read(
    header: &Header,
    text: &[u8],
    to: &mut Tensor,
    options: &ReadOptions,
) -> Parsed<()> {
    with_scalar!(to.dtype, T => read_as::<T>(header, text, to.host_entries_mut(), options), unreachable!())
}

/// The entries of some lines. The array format has no places.
struct Piece<T> {
    places: Vec<[usize; 2]>,
    values: Vec<T>,
}

fn parse<T: Scalar>(header: &Header, text: &[u8], piece: Range<usize>) -> Parsed<Piece<T>> {
    let likely = piece.len() / 16;
    let mut places = Vec::with_capacity(if header.indices > 0 { likely } else { 0 });
    let mut values = Vec::with_capacity(likely);
    scan(header, text, piece, |at, (place, [re, im])| {
        if header.indices > 0 {
            places.push(place);
        }
        values.push(narrowed(re, im).map_err(|fault| fault.placed(at))?);
        Ok(())
    })?;
    Ok(Piece { places, values })
}

/// The fault of the `n`th entry of a piece.
#[cold]
fn blame(header: &Header, text: &[u8], piece: Range<usize>, n: usize, detail: String) -> Fault {
    let mut starts = Vec::new();
    let scanned = scan(header, text, piece, |at, _| {
        starts.push(at);
        Ok(())
    });
    scanned.err().unwrap_or_else(|| Fault::at(starts[n], detail))
}

fn read_as<T: Scalar>(
    header: &Header,
    text: &[u8],
    to: &mut [T],
    options: &ReadOptions,
) -> Parsed<()> {
    let (&Header { count, symmetry, dims: [rows, _], .. }, mut seen) = (header, 0);
    let first_row = |col: usize| col + usize::from(symmetry == Symmetry::Skew);
    let mut next = [first_row(0), 0];
    let mut triangles = Triangles::default();
    let gather = |piece: Range<usize>, Piece { places, values }: Piece<T>| {
        if values.len() > count - seen {
            let detail = format!("there are more entries than the {count} announced");
            return Err(blame(header, text, piece, count - seen, detail));
        }
        if symmetry == Symmetry::General && header.indices == 0 {
            to[seen..][..values.len()].copy_from_slice(&values);
        } else if symmetry == Symmetry::General {
            places.iter().zip(&values).for_each(|([i, j], &x)| add(&mut to[i + j * rows], x));
        } else {
            for (n, &value) in values.iter().enumerate() {
                let place @ [i, j] = places.get(n).copied().unwrap_or(next);
                next = if i + 1 < rows { [i + 1, j] } else { [first_row(j + 1), j + 1] };
                if let Err(detail) = triangles.put(symmetry, to, rows, place, value) {
                    return Err(blame(header, text, piece, n, detail));
                }
            }
        }
        seen += values.len();
        Ok(())
    };
    lines::in_pieces(
        text,
        header.body,
        false,
        options,
        |piece| parse(header, text, piece),
        gather,
    )?;
    if seen < count {
        let detail = format!("{count} entries are announced, but the file ends after {seen}");
        return Err(Fault::at(header.size_at, detail));
    }
    Ok(())
}

/// Entries at one place add up, as in SciPy. The first is assigned, which keeps a negative zero.
#[inline]
fn add<T: Scalar>(entry: &mut T, value: T) {
    *entry = if entry.is_zero() { value } else { *entry + value };
}

/// Which sides of the diagonal a file with a symmetry has listed entries on.
#[derive(Default)]
struct Triangles {
    lower: bool,
    upper: bool,
}

impl Triangles {
    /// Stores an entry and its mirror image.
    fn put<T: Scalar>(
        &mut self,
        symmetry: Symmetry,
        to: &mut [T],
        n: usize,
        [i, j]: [usize; 2],
        value: T,
    ) -> Result<(), String> {
        (self.lower, self.upper) = (self.lower || i > j, self.upper || i < j);
        let place = || format!("the entry ({}, {})", i + 1, j + 1);
        if i == j && symmetry == Symmetry::Skew && !value.is_zero() {
            return Err(format!("{} is not zero, but the matrix is skew-symmetric", place()));
        }
        if i != j && self.lower && self.upper && !to[i + j * n].is_zero() {
            return Err(format!(
                "{} is given twice, in a file that lists both triangles; its symmetry should be \
                 \"general\"",
                place()
            ));
        }
        add(&mut to[i + j * n], value);
        if i != j {
            let mirrored = match symmetry {
                Symmetry::Skew => -value,
                Symmetry::Hermitian => value.conj(),
                _ => value,
            };
            add(&mut to[j + i * n], mirrored);
        }
        Ok(())
    }
}

/// Writes the array format, with no symmetry.
pub(super) fn write<T: Scalar>(to: &mut dyn Write, a: &MatrixRef<T>) -> io::Result<()> {
    let field = if T::IS_COMPLEX { "complex" } else { "real" };
    writeln!(to, "%%MatrixMarket matrix array {field} general\n{} {}", a.nrows(), a.ncols())?;
    let mut line = Vec::new();
    for value in a.iter() {
        line.clear();
        write_real(&mut line, value.re())?;
        if T::IS_COMPLEX {
            line.push(b' ');
            write_real(&mut line, value.im())?;
        }
        line.push(b'\n');
        to.write_all(&line)?;
    }
    Ok(())
}
