//! Matrices as the tile kernel reads them: in bands of rows that fill one register.

use std::marker::PhantomData;

use orthant_core::Operand;
use orthant_host::simd::{MOST_LANES, Mat, Vector};
use pulp::{Arch, Simd, WithSimd};

/// A matrix where it lies, or a packed copy in which each band is one contiguous stream.
#[derive(Clone, Copy)]
pub(crate) struct Bands<'a, T> {
    ptr: *const T,
    pub(crate) rows: usize,
    pub(crate) cols: usize,
    /// The steps to the next row of a band and to the next column.
    pub(crate) strides: [isize; 2],
    /// The step to the next band, if that is not where the rows lead.
    packed: Option<isize>,
    pub(crate) conj: bool,
    life: PhantomData<&'a T>,
}

/// The numbers in a register of this CPU.
fn lanes<T: Vector>() -> usize {
    struct Lanes<T>(PhantomData<T>);
    impl<T: Vector> WithSimd for Lanes<T> {
        type Output = usize;
        #[inline(always)]
        fn with_simd<S: Simd>(self, _: S) -> usize {
            T::lanes::<S>()
        }
    }
    Arch::new().dispatch(Lanes::<T>(PhantomData))
}

impl<'a, T: Vector> From<Mat<'a, T>> for Bands<'a, T> {
    #[inline(always)]
    fn from(a: Mat<'a, T>) -> Self {
        let (ptr, rows, cols, strides) = (a.address(0, 0), a.rows(), a.cols(), a.strides());
        Self { ptr, rows, cols, strides, packed: None, conj: a.is_conj(), life: PhantomData }
    }
}

impl<'a, T: Vector> Bands<'a, T> {
    /// The entries that a packed copy needs. An odd length keeps its bands in different cache sets.
    pub(crate) fn room(rows: usize, cols: usize) -> usize {
        rows.next_multiple_of(MOST_LANES) * (cols | 1)
    }

    /// The matrix of this shape that [`pack`](Self::pack) has left in `room`.
    pub(crate) fn packed(room: &'a [T], rows: usize, cols: usize) -> Self {
        assert!(room.len() >= Self::room(rows, cols));
        let lanes = lanes::<T>();
        let (strides, packed) = ([1, lanes as isize], Some((lanes * (cols | 1)) as isize));
        Self { ptr: room.as_ptr(), rows, cols, strides, packed, conj: false, life: PhantomData }
    }

    /// Copies `from` to the same rows and the columns from `j` on of a packed matrix with `cols`
    /// columns.
    pub(crate) fn pack(room: &mut [T], cols: usize, j: usize, from: Mat<'_, T>) {
        assert!(j + from.cols() <= cols && room.len() >= Self::room(from.rows(), cols));
        Arch::new().dispatch(Pack { room, cols, j, from });
    }

    /// The rows from `i` on, which is a multiple of [`MOST_LANES`], and `rows` of them.
    pub(crate) fn rows_from(self, i: usize, rows: usize) -> Self {
        assert!(i.is_multiple_of(MOST_LANES) && i + rows <= self.rows);
        Self { ptr: self.row(i, lanes::<T>()), rows, ..self }
    }

    /// `cols` columns from `j` on.
    #[inline(always)]
    pub(crate) fn columns(self, j: usize, cols: usize) -> Self {
        assert!(j + cols <= self.cols);
        Self { ptr: self.ptr.wrapping_offset(j as isize * self.strides[1]), cols, ..self }
    }

    pub(crate) fn conjugate(self) -> Self {
        Self { conj: T::IS_COMPLEX && !self.conj, ..self }
    }

    /// The step from one band of `lanes` rows to the next.
    #[inline(always)]
    pub(crate) fn jump(&self, lanes: usize) -> isize {
        self.packed.unwrap_or(self.strides[0].wrapping_mul(lanes as isize))
    }

    /// The address of the first entry of row `i`, unchecked.
    #[inline(always)]
    pub(crate) fn row(&self, i: usize, lanes: usize) -> *const T {
        let band = ((i / lanes) as isize).wrapping_mul(self.jump(lanes));
        self.ptr.wrapping_offset(band.wrapping_add((i % lanes) as isize * self.strides[0]))
    }
}

struct Pack<'a, T> {
    room: &'a mut [T],
    cols: usize,
    j: usize,
    from: Mat<'a, T>,
}

impl<T: Vector> WithSimd for Pack<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, s: S) {
        /// The columns that are read side by side: as many streams as prefetchers follow.
        const STREAMS: usize = 8;
        let Self { room, cols, j, from } = self;
        let (m, n, lanes) = (from.rows(), from.cols(), T::lanes::<S>());
        let first = room.as_mut_ptr().wrapping_add(j * lanes);
        let band = |i: usize| first.wrapping_add(i.wrapping_mul(cols | 1));
        let whole = if from.is_columnar() { m / lanes } else { 0 };
        for left in (0..n).step_by(STREAMS) {
            for i in (0..whole).map(|band| band * lanes) {
                for k in left..n.min(left + STREAMS) {
                    let (from, to) = (from.address(0, k), band(i).wrapping_add(k * lanes));
                    // SAFETY: the band lies in the column, and `pack` has checked the room.
                    unsafe { T::store(s, to, T::load(s, from.wrapping_add(i))) };
                }
            }
        }
        for i in (whole * lanes..m).step_by(lanes) {
            // SAFETY: `pack` has checked the room, which is borrowed mutably.
            let to = unsafe { Mat::<T>::new(&Operand::matrix(band(i), lanes, n)) };
            let rows = lanes.min(m - i);
            to.block(0, 0, rows, n).copy_from(from.block(i, 0, rows, n));
        }
    }
}
