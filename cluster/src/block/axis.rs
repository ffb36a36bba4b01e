//! How the rows, or the columns, of a matrix are dealt out.

use std::ops::Range;

use crate::mpi::Group;

/// `len` indices, of which each rank of a group gets `block` in turn.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    pub(crate) len: usize,
    pub(crate) block: usize,
    /// The ranks among which the indices are divided.
    pub(crate) among: Group,
}

impl Axis {
    fn round(self) -> usize {
        self.block * self.among.size
    }

    fn len_on(self, rank: usize) -> usize {
        let last = (self.len % self.round()).saturating_sub(rank * self.block).min(self.block);
        self.len / self.round() * self.block + last
    }

    /// How many this rank has.
    pub(crate) fn local_len(self) -> usize {
        self.len_on(self.among.rank)
    }

    /// The most that any rank has.
    pub(crate) fn most(self) -> usize {
        self.len_on(0)
    }

    pub(crate) fn global(self, local: usize) -> usize {
        local / self.block * self.round() + self.among.rank * self.block + local % self.block
    }

    /// Where this rank keeps `global`, if it does.
    pub(crate) fn local(self, global: usize) -> Option<usize> {
        let is_here = global / self.block % self.among.size == self.among.rank;
        is_here.then(|| global / self.round() * self.block + global % self.block)
    }

    /// The indices of this rank.
    pub(crate) fn indices(self) -> Vec<usize> {
        (0..self.local_len()).map(|local| self.global(local)).collect()
    }

    /// The stretches of local indices that are also neighbours in the whole.
    pub(crate) fn runs(self) -> impl Iterator<Item = Range<usize>> {
        let len = self.local_len();
        let step = if self.among.size == 1 { len.max(1) } else { self.block };
        (0..len).step_by(step).map(move |start| start..len.min(start + step))
    }

    /// A value for every index, from each rank's `values` for its own.
    pub(crate) fn replicate<V: bytemuck::Pod>(self, values: &[V]) -> Vec<V> {
        let mut all = vec![V::zeroed(); self.len];
        values.iter().enumerate().for_each(|(local, &value)| all[self.global(local)] = value);
        self.among.merge(&mut all);
        all
    }
}
