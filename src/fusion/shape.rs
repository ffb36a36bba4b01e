//! Shapes in which some dimensions repeat to fit another operand.

use std::fmt::{self, Display};

/// A dimension of each item, as its place among the three of a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axis {
    Row = 1,
    Col = 2,
}

/// Items, rows and columns.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub(super) dims: [usize; 3],
    /// The dimensions, all of length 1, that take the length of the other operand.
    pub(super) stretch: [bool; 3],
}

impl Shape {
    pub(super) const SCALAR: Self = Self { dims: [1; 3], stretch: [true; 3] };

    /// A single item is shared by every item of a batch.
    pub(super) fn of(dims: [usize; 3]) -> Self {
        Self { dims, stretch: [dims[0] == 1, false, false] }
    }

    /// The items of `self`, each of this size.
    pub(super) fn with(self, rows: usize, cols: usize) -> Self {
        Self { dims: [self.dims[0], rows, cols], stretch: [self.stretch[0], false, false] }
    }

    /// The items of `self`, each one number that fits any size.
    pub(super) fn items_only(self) -> Self {
        Self { dims: [self.dims[0], 1, 1], stretch: [self.stretch[0], true, true] }
    }

    pub(super) fn swapped(mut self, a: Axis, b: Axis) -> Self {
        self.dims.swap(a as usize, b as usize);
        self.stretch.swap(a as usize, b as usize);
        self
    }

    /// The shape of an element-wise result.
    pub(super) fn join(mut self, other: Self) -> Option<Self> {
        for i in 0..3 {
            if self.stretch[i] {
                (self.dims[i], self.stretch[i]) = (other.dims[i], other.stretch[i]);
            } else if !other.stretch[i] && self.dims[i] != other.dims[i] {
                return None;
            }
        }
        Some(self)
    }

    /// Whether it is, or repeats to, exactly `dims`.
    pub(super) fn fills(self, dims: [usize; 3]) -> bool {
        (0..3).all(|i| self.stretch[i] || self.dims[i] == dims[i])
    }
}

impl Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let side = |i: usize| if self.stretch[i] { "any".into() } else { self.dims[i].to_string() };
        if !self.stretch[0] {
            write!(f, "{} items of ", self.dims[0])?;
        }
        write!(f, "{}×{}", side(1), side(2))
    }
}

/// `3×4`, or `10 items of 3×4`, for messages.
pub(crate) fn describe(dims: [usize; 3]) -> impl Display {
    Shape::of(dims)
}
