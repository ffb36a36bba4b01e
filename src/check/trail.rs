//! Follows values that are not finite through the calls of one expression, to see which are discarded.

use std::borrow::Cow;
use std::collections::BTreeMap;

use orthant_core::call::{Map, Step};
use orthant_core::{Call, Operand, Region, Result, c64};

use super::case::{Arrays, Case, Form, Part, is_input, is_output};
use super::finding::Finding;
use super::origin::{self, Search, TOP};
use crate::gate::{Tensor, transfer};

#[derive(Default)]
pub(super) struct Trail {
    /// By address, the [`origin`] of each entry that the calls have written, unless it is zero.
    origins: BTreeMap<usize, f64>,
    suspects: Vec<Suspect>,
    /// The number of the next call's first step.
    next: usize,
}

/// A call that may be to blame, with what it has borrowed.
struct Suspect {
    first: usize,
    case: Case<'static>,
    steps: Vec<Step>,
    constants: Vec<c64>,
    got: Arrays,
}

/// The place in column-major order and the address of each entry in `region`. One that repeats
/// comes once.
fn entries(x: Operand, region: Region) -> impl Iterator<Item = (usize, usize)> {
    let [items, rows, cols] = Form::of(&x).stored;
    (0..items * cols).flat_map(move |n| {
        let (item, col) = (n / cols, n % cols);
        region.rows_in(col, rows).map(move |row| (n * rows + row, x.address(item, row, col).addr()))
    })
}

impl Trail {
    /// Whether a call may read the position of a value that is not finite.
    pub(super) fn leads_a_position_to(&self, operands: &[Part]) -> bool {
        let mut inputs = operands.iter().filter(|part| is_input(part.0));
        inputs.any(|(_, x)| self.origins.range(x.span()).any(|(_, &origin)| origin > TOP))
    }

    fn may_reach(&self, x: &Operand) -> bool {
        self.origins.range(x.span()).next().is_some()
    }

    fn origins_of(&self, x: Operand) -> impl Iterator<Item = f64> {
        entries(x, Region::All).map(|(_, address)| self.origins.get(&address).map_or(0.0, |&x| x))
    }

    /// Forgets what a call has overwritten.
    pub(super) fn erase(&mut self, operands: &[Part]) {
        for &(role, x) in operands.iter().filter(|part| is_output(part.0)) {
            if self.may_reach(&x) {
                entries(x, role.region).for_each(|(_, address)| _ = self.origins.remove(&address));
            }
        }
    }

    /// Takes in a call that has just given `got`.
    pub(super) fn follow(&mut self, case: Case<'_>, got: Arrays, operands: &[Part]) -> Result<()> {
        let given = |&(_, x): &Part| match self.may_reach(&x) {
            true => Ok(Tensor::from_vec(self.origins_of(x).collect(), Form::of(&x).stored)),
            false => origin::blameless(),
        };
        let inputs = operands.iter().filter(|part| is_input(part.0));
        let search = Search { case: &case, got: &got, first: self.next };
        let found = search.origins(&inputs.map(given).collect::<Result<Vec<_>>>()?)?;
        self.erase(operands);
        if !found.lazy().ne(0.0).any()? {
            return Ok(());
        }
        let found: Vec<f64> = transfer::read_all(found.read())?;
        for &(role, x) in operands.iter().filter(|part| is_output(part.0)) {
            let all = entries(x, role.region).map(|(place, address)| (address, found[place]));
            self.origins.extend(all.filter(|&(_, origin)| origin != 0.0));
        }
        self.next = search.end();
        let first = search.first;
        self.suspects.extend(Suspect::new(first, case, got));
        Ok(())
    }

    /// Shows `report` the first step that has spoilt an entry of `result`, with its call, if any has.
    pub(super) fn conclude(
        mut self,
        result: Operand,
        report: impl FnOnce(Finding, Case<'_>, Arrays) -> Result<()>,
    ) -> Result<()> {
        let worst = self.may_reach(&result).then(|| self.origins_of(result).fold(0.0, f64::max));
        let Some(number) = worst.and_then(origin::number) else { return Ok(()) };
        self.suspects.retain(|suspect| suspect.first <= number);
        let Suspect { first, case, steps, constants, got } =
            self.suspects.pop().expect("each origin lies in a call that was kept");
        let mut case: Case<'_> = case;
        if let Call::Map(map) = &mut case.call {
            (map.steps, map.constants) = (&steps, &constants);
        }
        report(Search { case: &case, got: &got, first }.finding(number)?, case, got)
    }
}

impl Suspect {
    fn new(first: usize, Case { call, inputs }: Case<'_>, got: Arrays) -> Option<Self> {
        let (call, steps, constants): (Call<'static>, &[_], &[_]) = match call {
            Call::Map(Map { dims, region, inputs, constants, steps, reduce, out }) => {
                let inputs = Cow::Owned(inputs.into_owned());
                let bare = Map { dims, region, inputs, constants: &[], steps: &[], reduce, out };
                (bare.into(), steps, constants)
            }
            Call::Gemm(call) => (call.into(), &[], &[]),
            Call::Herk(call) => (call.into(), &[], &[]),
            _ => return None,
        };
        let (steps, constants) = (steps.to_vec(), constants.to_vec());
        Some(Self { first, case: Case { call, inputs }, steps, constants, got })
    }
}
