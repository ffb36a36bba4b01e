//! CSV and other tables of text.

mod body;
mod cells;
mod dialect;
mod layout;
mod records;
mod write;

use body::Rows;
use layout::{Layout, Role};
use memchr::memchr;
use orthant_core::{Dtype, Scalar, with_scalar};
pub(super) use write::write;

use super::fault::{Fault, Parsed, listed, quoted};
use super::number::narrowed;
use super::{Format, ReadOptions, lines};
use crate::gate::Tensor;

/// Text holds no zero byte, and other files nearly always do within this many.
const BINARY_PROBE: usize = 1024;

/// The labels of a last row that sums up the others.
const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "average", "mean"];

pub(super) struct Table {
    pub(super) format: Format,
    pub(super) shape: [usize; 2],
    pub(super) names: Vec<String>,
    pub(super) labels: Vec<String>,
    pieces: Vec<Rows>,
}

impl Table {
    pub(super) fn parse(text: &[u8], options: &ReadOptions) -> Parsed<Self> {
        if memchr(0, &text[..text.len().min(BINARY_PROBE)]).is_some() {
            return Err(Fault::new("this is neither text nor a .npy, .npz or .gz file"));
        }
        let text = (0..options.skip_footer.unwrap_or(0).min(text.len()))
            .fold(text, |text, _| &text[..last_line(text)]);
        let layout = Layout::find(text, options)?;
        let marks = dialect::marks(text, &layout, options)?;
        let (mut pieces, mut labels, mut len) = (Vec::new(), Vec::new(), 0);
        let parse = |piece| body::parse(&layout, marks, text, piece);
        lines::in_pieces(text, layout.body, true, options, parse, |_, mut rows: Rows| {
            len += rows.re.len();
            labels.extend(std::mem::take(&mut rows.labels));
            pieces.push(rows);
            options.admit("the table", (len * size_of::<f64>()) as u128)
        })?;
        let is_total =
            |label: &&String| TOTALS.contains(&label.trim_end_matches(':').to_lowercase().as_str());
        if let Some(label) = labels
            .last()
            .filter(is_total)
            .filter(|_| labels.len() > 2 && options.skip_footer.is_none())
        {
            let detail = format!(
                "the row {label:?} looks like a summary; set `skip_footer` to 1 to leave it out, or to 0 to keep it"
            );
            return Err(Fault::at(last_line(text), detail));
        }
        let cols = layout.roles.iter().filter(|&&role| role == Role::Number).count();
        let named = layout.names.into_iter().zip(layout.roles);
        let names = named.filter(|(_, role)| *role == Role::Number).map(|(name, _)| name).collect();
        let format = match layout.delimiter {
            records::SPACES => Format::Text,
            b'\t' => Format::Tsv,
            _ => Format::Csv,
        };
        Ok(Self { format, shape: [len / cols, cols], names, labels, pieces })
    }

    pub(super) fn dtype(&self) -> Dtype {
        if self.pieces.iter().all(|rows| rows.im.is_empty()) { Dtype::F64 } else { Dtype::C64 }
    }

    pub(super) fn read(&self, to: &mut Tensor) -> Parsed<()> {
        with_scalar!(to.dtype, T => self.read_as::<T>(to.host_entries_mut()), unreachable!("not a scalar"))
    }

    /// A piece fits the cache, so it can be walked column by column.
    fn read_as<T: Scalar>(&self, to: &mut [T]) -> Parsed<()> {
        let ([rows, cols], mut first) = (self.shape, 0);
        for Rows { re, im, .. } in self.pieces.iter().filter(|rows| !rows.re.is_empty()) {
            let height = re.len() / cols;
            for (j, column) in to.chunks_exact_mut(rows.max(1)).enumerate() {
                for (i, entry) in column[first..first + height].iter_mut().enumerate() {
                    let at = i * cols + j;
                    *entry = narrowed(re[at], im.get(at).copied().unwrap_or(0.0))?;
                }
            }
            first += height;
        }
        Ok(())
    }
}

/// Where the last line that is not blank starts.
fn last_line(text: &[u8]) -> usize {
    let filled = text.iter().rposition(|byte| !b" \t\r\n,;".contains(byte)).unwrap_or(0);
    text[..filled].iter().rposition(|&byte| lines::is_break(byte)).map_or(0, |at| at + 1)
}

/// Which of `cols` columns `wanted` means: by its name, by its name in any case, or by its index.
pub(super) fn find_column(names: &[String], cols: usize, wanted: &str) -> Result<usize, String> {
    let loose = |name: &str| {
        name.to_lowercase().replace('_', " ").split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let shown = quoted(wanted.as_bytes());
    for spelling in [&|name: &str| name.to_owned(), &loose as &dyn Fn(&str) -> String] {
        let wanted = spelling(wanted);
        let mut found = (0..names.len()).filter(|&col| spelling(&names[col]) == wanted);
        match (found.next(), found.next()) {
            (Some(col), None) => return Ok(col),
            (Some(a), Some(b)) => {
                return Err(format!(
                    "the columns {a} and {b} are both named {shown}; give the index"
                ));
            }
            _ => {}
        }
    }
    let index = wanted.trim().parse::<isize>().ok();
    let index =
        index.and_then(|i| if i < 0 { cols.checked_add_signed(i) } else { Some(i as usize) });
    index.filter(|&col| col < cols).ok_or_else(|| match names {
        [] => format!(
            "there is no column {shown}; the {cols} columns have no names, and count from 0"
        ),
        _ => format!("there is no column {shown}; there are {}", listed(names)),
    })
}
