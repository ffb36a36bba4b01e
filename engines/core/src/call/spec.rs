//! What each call says about itself, and the rules that calls share.

use crate::{Dtype, Operand, Region};

/// What a call does to an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Reads it.
    Read,
    /// Writes it without reading it.
    Write,
    /// Reads and writes it.
    Update,
    /// Reads it and leaves nothing of use in it.
    Destroy,
}

/// An operand's part in a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Role {
    /// The field's name.
    pub name: &'static str,
    /// What happens to the entries in `region`.
    pub access: Access,
    /// The entries that matter.
    pub region: Region,
}

impl Access {
    pub(super) fn all(self, name: &'static str) -> Role {
        self.only(name, Region::All)
    }

    pub(super) fn only(self, name: &'static str, region: Region) -> Role {
        Role { name, access: self, region }
    }
}

/// A function that is shown each operand of a call.
pub type Visitor<'a> = dyn FnMut(Role, &mut Operand) + 'a;

/// `Err` holds the rule that is broken.
pub(super) type Checked = Result<(), &'static str>;

pub(super) trait Spec {
    fn name(&self) -> &'static str;
    fn operands(&mut self, visit: &mut Visitor<'_>);
    fn flops(&self) -> f64;
    fn check(&self) -> Checked;
}

#[inline]
pub(super) fn require(holds: bool, rule: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(rule) }
}

/// `x` has this type and these dimensions, none of them zero.
#[inline]
pub(super) fn input(x: &Operand, dtype: Dtype, [items, rows, cols]: [usize; 3]) -> Checked {
    require(x.dtype == dtype, "an operand has the wrong type")?;
    require(
        x.items == items && x.rows == rows && x.cols == cols,
        "an operand has the wrong shape",
    )?;
    require(!x.is_empty(), "an operand is empty")
}

#[inline]
pub(super) fn output(x: &Operand, dtype: Dtype, dims: [usize; 3]) -> Checked {
    input(x, dtype, dims)?;
    require(x.is_writable(), "an output is conjugated or broadcast")
}

#[inline]
pub(super) fn packed_output(x: &Operand, dtype: Dtype, dims: [usize; 3]) -> Checked {
    output(x, dtype, dims)?;
    require(x.is_packed(), "an output is not packed")
}

#[inline]
pub(super) fn blas_input(x: &Operand, dtype: Dtype, dims: [usize; 3]) -> Checked {
    input(x, dtype, dims)?;
    require(x.blas().is_some(), "an input is neither column-major nor row-major")
}

/// `x` holds scalars, is column-major and may be written.
#[inline]
pub(super) fn matrix_output(x: &Operand) -> Checked {
    require(x.dtype.is_scalar(), "an operand holds indices or a mask")?;
    output(x, x.dtype, x.dims())?;
    require(x.ld().is_some(), "an output is not column-major")
}

pub(super) fn square(x: &Operand) -> Checked {
    require(x.rows == x.cols, "an operand is not square")
}

/// `info` is one packed index for each item of `a`.
pub(super) fn info_for(info: &Operand, a: &Operand) -> Checked {
    packed_output(info, Dtype::Index, [a.items, 1, 1])
}

/// Items, the longer side and the shorter side, for counting flops.
pub(super) fn sides(a: &Operand) -> [f64; 3] {
    [a.items, a.rows.max(a.cols), a.rows.min(a.cols)].map(|n| n as f64)
}
