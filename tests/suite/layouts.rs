//! One matrix in each of the ways that it can lie in memory, with NaN all around it.

use orthant::prelude::*;

use crate::support::*;

pub const NAN: C = C::new(f64::NAN, f64::NAN);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Packed,
    Padded,
    Transposed,
    Reversed,
    Stepped,
    Conjugated,
    Adjoint,
}

use Layout::*;

impl Layout {
    pub const ALL: [Self; 7] = [Packed, Padded, Transposed, Reversed, Stepped, Conjugated, Adjoint];
    pub const WRITABLE: [Self; 5] = [Packed, Padded, Transposed, Reversed, Stepped];

    /// Goes through all layouts as `n` counts up.
    pub fn nth(n: usize) -> Self {
        Self::ALL[n % Self::ALL.len()]
    }

    fn margin(self) -> usize {
        usize::from(self != Packed)
    }

    /// The memory in which `a` lies.
    fn memory(self, a: &Mat) -> Mat {
        let inner = match self {
            Packed | Padded => a.clone(),
            Transposed => a.t(),
            Reversed => a.map(|i, j, _| a[(a.rows - 1 - i, j)]),
            Stepped => {
                Mat::from_fn(
                    2 * a.rows,
                    a.cols,
                    |i, j| if i % 2 == 0 { a[(i / 2, j)] } else { NAN },
                )
            }
            Conjugated => a.conj(),
            Adjoint => a.adjoint(),
        };
        let m = self.margin();
        Mat::from_fn(inner.rows + 2 * m, inner.cols + 2 * m, |i, j| {
            let (i, j) = (i.wrapping_sub(m), j.wrapping_sub(m));
            if i < inner.rows && j < inner.cols { inner[(i, j)] } else { NAN }
        })
    }
}

/// Whether the two are equal, with NaN in the same places.
pub fn identical(a: &Mat, b: &Mat) -> bool {
    let same = |(x, y): (&C, &C)| x == y || (x.is_nan() && y.is_nan());
    (a.rows, a.cols) == (b.rows, b.cols) && a.entries.iter().zip(&b.entries).all(same)
}

/// One triangle of `a`, with `rest` in the other.
pub fn triangle(a: &Mat, uplo: Uplo, rest: C) -> Mat {
    a.map(|i, j, x| if i == j || (i > j) == (uplo == Uplo::Lower) { x } else { rest })
}

pub struct Placed<T, D> {
    memory: Matrix<T, D>,
    layout: Layout,
}

impl<T: Scalar, D: Device> Placed<T, D> {
    pub fn new(device: &D, a: &Mat, layout: Layout) -> Result<Self> {
        Ok(Self { memory: put(device, &layout.memory(a))?, layout })
    }

    pub fn view(&self) -> MatrixView<'_, T, D> {
        let (m, (rows, cols)) = (self.layout.margin(), self.memory.shape());
        let inner = self.memory.slice(m..rows - m, m..cols - m);
        match self.layout {
            Packed | Padded => inner,
            Transposed => inner.t(),
            Reversed => inner.reversed(),
            Stepped => inner.step_by(2),
            Conjugated => inner.conj(),
            Adjoint => inner.adjoint(),
        }
    }

    /// Lets `change` write the matrix, checks that it wrote nothing else, and gives the result.
    pub fn update(&mut self, change: &dyn Fn(&mut MatrixRef<T, D>) -> Result<()>) -> Result<Mat> {
        let (m, (rows, cols)) = (self.layout.margin(), self.memory.shape());
        let mut inner = self.memory.slice_mut(m..rows - m, m..cols - m);
        match self.layout {
            Packed | Padded => change(&mut inner),
            Transposed => change(&mut inner.t_mut()),
            Reversed => change(&mut inner.reversed_mut()),
            Stepped => change(&mut inner.step_by_mut(2)),
            Conjugated | Adjoint => panic!("a conjugated view cannot be written"),
        }?;
        let result = get(&self.view())?;
        let kept = identical(&get(&self.memory)?, &self.layout.memory(&result));
        assert!(kept, "the padding of a {:?} matrix was written", self.layout);
        Ok(result)
    }
}
