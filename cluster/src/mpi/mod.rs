//! Groups of ranks, and the reductions from which all of our own communication is made.

mod agree;
mod job;
mod table;

use std::ffi::c_int;

use bytemuck::{Pod, cast_slice_mut};
pub(crate) use job::{join, require_running};
use table::{Handle, Table};

/// The words in one message, which bounds MPI's buffers and keeps the count within an `int`.
const CHUNK: usize = 1 << 18;

/// A communicator of our own. All of its ranks make each call, with slices of one length.
#[derive(Clone, Copy)]
pub(crate) struct Group {
    mpi: &'static Table,
    handle: Handle,
    pub(crate) rank: usize,
    pub(crate) size: usize,
}

impl Group {
    fn of(mpi: &'static Table, handle: Handle) -> Self {
        let (mut rank, mut size) = (0, 0);
        // SAFETY: MPI is running, and `handle` is a communicator.
        unsafe {
            (mpi.rank)(handle, &mut rank);
            (mpi.size)(handle, &mut size);
        }
        Self { mpi, handle, rank: rank as usize, size: size as usize }
    }

    /// The ranks that give the same `colour`, in their present order.
    pub(crate) fn split(self, colour: usize) -> Self {
        let mut handle = 0;
        // SAFETY: `self.handle` is a communicator, and the call makes `handle` one.
        unsafe {
            (self.mpi.split)(self.handle, colour as c_int, 0, &mut handle);
            (self.mpi.set_errhandler)(handle, self.mpi.errors_are_fatal);
        }
        Self::of(self.mpi, handle)
    }

    fn reduce(self, words: &mut [u64], kind: Handle, op: Handle) {
        for part in words.chunks_mut(CHUNK).filter(|_| self.size > 1) {
            let (own, len) = (part.to_vec(), part.len() as c_int);
            // SAFETY: both buffers hold `len` words, and both kinds in use are one word wide.
            unsafe {
                (self.mpi.allreduce)(own.as_ptr(), part.as_mut_ptr(), len, kind, op, self.handle)
            };
        }
    }

    pub(crate) fn max(self, values: &mut [i64]) {
        self.reduce(cast_slice_mut(values), self.mpi.long_long, self.mpi.max);
    }

    /// The largest of each magnitude, or NaN. As integers they sort so, while MPI may drop a NaN.
    pub(crate) fn largest(self, values: &mut [f64]) {
        values.iter_mut().for_each(|value| *value = value.abs());
        self.max(cast_slice_mut(values));
    }

    pub(crate) fn sum(self, values: &mut [f64]) {
        self.reduce(cast_slice_mut(values), self.mpi.double, self.mpi.sum);
    }

    /// Gives all ranks the exact values, each of which is zero on all ranks but one.
    pub(crate) fn merge<V: Pod>(self, values: &mut [V]) {
        self.reduce(cast_slice_mut(values), self.mpi.long_long, self.mpi.bit_or);
    }

    /// The least of the values that the ranks have.
    pub(crate) fn least(self, value: Option<usize>) -> Option<usize> {
        let mut negated = [value.map_or(i64::MIN, |value| -(value as i64))];
        self.max(&mut negated);
        negated[0].checked_neg().map(|value| value as usize)
    }

    /// The `bytes` of the rank `from`.
    pub(crate) fn share(self, from: usize, bytes: &[u8]) -> Vec<u8> {
        let bytes = if self.rank == from { bytes } else { &[] };
        let mut len = [bytes.len() as u64];
        self.merge(&mut len);
        let mut words = vec![0_u64; len[0].div_ceil(8) as usize];
        cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        self.merge(&mut words);
        cast_slice_mut(&mut words)[..len[0] as usize].to_vec()
    }

    pub(crate) fn share_text(self, from: usize, text: &str) -> String {
        String::from_utf8_lossy(&self.share(from, text.as_bytes())).into()
    }
}
