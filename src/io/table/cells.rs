//! The texts of a row's cells.

use std::ops::Index;

/// They share one buffer, since a row may have millions.
#[derive(Clone, Default)]
pub(super) struct Cells {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Cells {
    pub(super) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The text of a cell. Those past the end are empty.
    pub(super) fn or_empty(&self, col: usize) -> &[u8] {
        if col < self.len() { &self[col] } else { &[] }
    }

    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = &[u8]> + ExactSizeIterator {
        (0..self.len()).map(|col| &self[col])
    }

    pub(super) fn push(&mut self, cell: &[u8]) {
        self.bytes.extend_from_slice(cell);
        self.ends.push(self.bytes.len());
    }

    pub(super) fn truncate(&mut self, len: usize) {
        self.ends.truncate(len);
        self.bytes.truncate(self.ends.last().copied().unwrap_or(0));
    }
}

impl Index<usize> for Cells {
    type Output = [u8];

    fn index(&self, col: usize) -> &[u8] {
        &self.bytes[col.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[col]]
    }
}

impl<C: AsRef<[u8]>> FromIterator<C> for Cells {
    fn from_iter<I: IntoIterator<Item = C>>(all: I) -> Self {
        let mut cells = Self::default();
        all.into_iter().for_each(|cell| cells.push(cell.as_ref()));
        cells
    }
}
