//! What is reported of one call or transfer.

use std::fmt::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use orthant_core::call::{Access, Role};
use orthant_core::{Call, Operand, Region, Usage};

use crate::gate::site::{self, Site};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Call,
    /// A call that the host runs for a device that has no routine for it.
    Fallback,
    Upload,
    Download,
    /// A copy of scalars or statuses, either way.
    ReadBack,
}

pub(super) struct Entry {
    /// Counts through the process, in the order of the calls.
    pub(super) id: u64,
    pub(super) kind: Kind,
    pub(super) name: &'static str,
    pub(super) site: Option<Site>,
    /// Empty if nobody reads it.
    pub(super) shapes: String,
    /// Real operations, by the textbook's count.
    pub(super) flops: f64,
    /// The least that must be read and written.
    pub(super) bytes: usize,
    pub(super) usage: Usage,
    pub(super) error: Option<String>,
}

impl Entry {
    fn new(kind: Kind, name: &'static str) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let (id, site) = (NEXT.fetch_add(1, Relaxed), site::current());
        let (shapes, flops, bytes, usage, error) = Default::default();
        Self { id, kind, name, site, shapes, flops, bytes, usage, error }
    }

    pub(super) fn of_call(kind: Kind, call: &Call<'_>, with_shapes: bool) -> Self {
        let mut entry = Self::new(kind, call.name());
        // A gather or a scatter reaches no more entries of an array than it has indices.
        let reach = match call {
            Call::Map(map) => map.dims.iter().fold(1, |all: usize, &n| all.saturating_mul(n)),
            Call::Scatter(scatter) => scatter.from.len(),
            _ => usize::MAX,
        };
        let (mut read, mut is_complex) = (Vec::new(), false);
        call.clone().operands(&mut |role, x| {
            let bytes = distinct_entries(role, x).min(reach) * x.dtype.size();
            let place = (x.span(), bytes);
            if role.access != Access::Write && !read.contains(&place) {
                entry.bytes += bytes;
                read.push(place);
            }
            entry.bytes += if role.access == Access::Read { 0 } else { bytes };
            is_complex |= x.dtype.is_complex();
            if with_shapes {
                entry.add_shape(role.name, x);
            }
        });
        Self { flops: call.flops() * if is_complex { 4.0 } else { 1.0 }, ..entry }
    }

    pub(super) fn of_transfer(kind: Kind, x: &Operand, with_shapes: bool) -> Self {
        let name = match kind {
            Kind::Upload => "upload",
            Kind::Download => "download",
            _ => "read-back",
        };
        let mut entry = Self { bytes: x.len() * x.dtype.size(), ..Self::new(kind, name) };
        if with_shapes {
            entry.add_shape("x", x);
        }
        entry
    }

    /// As in `a: f64 3x4`. It is ASCII, which is all that NVTX takes.
    fn add_shape(&mut self, name: &str, x: &Operand) {
        let gap = if self.shapes.is_empty() { "" } else { ", " };
        let items = if x.items == 1 { String::new() } else { format!("{}x", x.items) };
        let _ = write!(self.shapes, "{gap}{name}: {} {items}{}x{}", x.dtype, x.rows, x.cols);
    }

    pub(super) fn is_transfer(&self) -> bool {
        !matches!(self.kind, Kind::Call | Kind::Fallback)
    }

    /// What did the work, once it has run.
    pub(super) fn algorithm(&self) -> String {
        if self.is_transfer() {
            return "copy".into();
        }
        let routines = self.usage.routines().collect::<Vec<_>>().join(" + ");
        if self.kind == Kind::Fallback { format!("{routines} on the host") } else { routines }
    }

    pub(super) fn label(&self, engine: &str) -> String {
        let Self { name, shapes, flops, bytes, .. } = self;
        format!("{name} ({shapes}) on {engine}, {flops:.0} flops, {bytes} bytes")
    }
}

/// The entries in the role's region, of which those that are broadcast count once.
fn distinct_entries(role: Role, x: &Operand) -> usize {
    let side = |len: usize, stride: isize| if stride == 0 { len.min(1) } else { len };
    let stored = side(x.rows, x.row_stride) * side(x.cols, x.col_stride);
    let inside = match role.region {
        Region::All => stored,
        region => (0..x.cols).map(|col| region.rows_in(col, x.rows).len()).sum(),
    };
    side(x.items, x.item_stride) * stored.min(inside)
}
