//! Fetches the next tile's memory while this tile is computed.

use orthant_core::Operand;
use orthant_core::call::Map;

use super::space::{Space, Tile, loads, out_strides};
use crate::kernels::simd::prefetch;
use crate::kernels::strided::Strided;

/// The most arrays that are followed. More would exceed the misses that a core can have in flight.
const ARRAYS: usize = 4;

/// The pieces in which a tile is fetched.
pub(super) const PIECES: usize = 16;

/// The addresses and the bytes of a tile in those arrays in which it is contiguous.
#[derive(Default)]
pub(super) struct Ahead {
    runs: [Option<(*const u8, usize)>; ARRAYS],
}

impl Ahead {
    /// The tile that follows `tile` along `axis`.
    pub fn new(map: &Map<'_>, space: &Space, mut tile: Tile, axis: usize) -> Self {
        tile.start[axis] += tile.len[axis];
        let run = |x: &Operand, strides| {
            let at = space.locate(x, strides, &tile);
            at.is_packed(tile.len).then(|| (at.ptr.cast_const(), tile.count() * x.dtype.size()))
        };
        let inputs = loads(map).filter_map(|x| run(x, Strided::of(x).strides));
        let out = map.reduce.is_none().then(|| run(&map.out, out_strides(map))).flatten();
        let mut ahead = Self::default();
        ahead.runs.iter_mut().zip(inputs.chain(out)).for_each(|(slot, run)| *slot = Some(run));
        ahead
    }

    #[inline(always)]
    pub fn fetch(&self, piece: usize) {
        for &(ptr, bytes) in self.runs.iter().flatten() {
            prefetch(ptr.wrapping_add(piece * (bytes / PIECES)), bytes / PIECES);
        }
    }
}
