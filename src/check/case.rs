//! A call with copies of its inputs on the host, which can run again on any engine.

use orthant_core::call::{Access, Op, Role};
use orthant_core::{Call, Error, Operand, Region, Result};
use smallvec::SmallVec;

use super::engines::bench;
use super::{contract, poison};
use crate::fusion::Tree;
use crate::gate::{Context, Raw, Tensor, maps, transfer};

/// An operand, with its part in the call.
pub(crate) type Part = (Role, Operand);

/// The call's operands, each with the entries that must be copied to run it again.
pub(crate) fn operands(call: &Call<'_>) -> SmallVec<[Part; 6]> {
    let mut all = SmallVec::<[Part; 6]>::new();
    call.clone().operands(&mut |role, x| all.push((role, *x)));
    if let Call::Map(map) = call {
        for step in map.steps {
            if let Op::Gather { input, .. } = step.op {
                all[usize::from(input)].0.region = Region::All;
            }
        }
    }
    // A repeated row or column is copied once, and so has no triangle.
    for (role, _) in all.iter_mut().filter(|(_, x)| Form::of(x).stored[1..] != x.dims()[1..]) {
        role.region = Region::All;
    }
    all
}

pub(crate) fn is_input(role: Role) -> bool {
    role.access != Access::Write
}

pub(crate) fn is_output(role: Role) -> bool {
    matches!(role.access, Access::Write | Access::Update)
}

/// What a copy keeps of an operand's layout, so that an engine takes the same path for it.
#[derive(Clone, Copy)]
pub(crate) struct Form {
    /// The dimensions, with 1 for each that repeats one entry.
    pub(crate) stored: [usize; 3],
    pub(crate) by_rows: bool,
}

impl Form {
    pub(crate) fn of(x: &Operand) -> Self {
        let strides = [x.item_stride, x.row_stride, x.col_stride];
        let stored = [0, 1, 2].map(|i| if strides[i] == 0 { 1 } else { x.dims()[i] });
        let by_rows = stored[1] > 1 && stored[2] > 1 && x.col_stride == 1 && x.row_stride != 1;
        Self { stored, by_rows }
    }

    /// An operand with the type, shape and conjugation of `like`, whose entries are packed at `ptr`.
    pub(crate) fn at(self, ptr: *mut u8, like: &Operand) -> Operand {
        let [items, rows, cols] = self.stored;
        let packed = match self.by_rows {
            true => Operand::packed(ptr, like.dtype, items, cols, rows).t(),
            false => Operand::packed(ptr, like.dtype, items, rows, cols),
        };
        Operand { conj: like.conj, ..packed }.broadcast(like.dims())
    }
}

/// The entries of an operand of a running call, each once.
///
/// `x` lies in the memory of `cx`, and the view is dropped before that call ends.
pub(super) fn view<'a>(cx: &'a Context, x: &Operand) -> Raw<'a> {
    let [items, rows, cols] = Form::of(x).stored;
    // SAFETY: a call's operands come from a live `Raw`, and these are some of their entries.
    unsafe { Raw::new(Operand { items, rows, cols, ..*x }, cx) }
}

/// A packed copy of `region` in the memory of `home`, with zeros around it.
fn copy(from: Raw<'_>, region: Region, home: &Context) -> Result<Tensor> {
    let mut to = Tensor::temp(home, from.dtype, from.dims())?;
    if region == Region::All {
        transfer::copy(from, to.write())?;
    } else if from.cx.memory() == home.memory() {
        maps::fill(to.write(), 0.0.into())?;
        maps::copy_region(from, to.write(), region)?;
    } else {
        transfer::copy(copy(from, region, from.cx)?.read(), to.write())?;
    }
    Ok(to)
}

/// For each operand, a copy if it is an input that the call may overwrite.
pub(super) struct Kept(SmallVec<[Option<Tensor>; 4]>);

impl Kept {
    pub(super) fn new(cx: &Context, operands: &[Part], home: &Context) -> Result<Self> {
        let keep = |&(role, x): &Part| {
            let harms = |(other, y): &Part| other.access != Access::Read && x.may_overlap(y);
            let needed = is_input(role) && operands.iter().any(harms);
            needed.then(|| copy(view(cx, &x), role.region, home)).transpose()
        };
        operands.iter().map(keep).collect::<Result<_>>().map(Self)
    }
}

/// The values of one operand, packed on the host. Those outside its region are zero.
pub(crate) struct Copied {
    pub(crate) role: Role,
    /// Those of the operand. The values have length 1 where it repeats.
    pub(crate) dims: [usize; 3],
    pub(crate) values: Tensor,
}

impl Copied {
    pub(crate) fn read(&self) -> Raw<'_> {
        self.values.read().broadcast(self.dims)
    }
}

/// The inputs or the outputs of a call, in the order of its operands.
pub(crate) struct Arrays(pub(crate) Vec<Copied>);

impl Arrays {
    /// What a call that has just run on `cx` has written.
    pub(super) fn outputs(cx: &Context, operands: &[Part]) -> Result<Self> {
        let fetch = |&(role, x): &Part| {
            Ok(Copied { role, dims: x.dims(), values: copy(view(cx, &x), role.region, bench())? })
        };
        operands.iter().filter(|part| is_output(part.0)).map(fetch).collect::<Result<_>>().map(Self)
    }

    pub(super) fn find(&self, name: &str) -> Option<Raw<'_>> {
        self.0.iter().find(|x| x.role.name == name).map(Copied::read)
    }

    /// The operand `name`, which the call is known to have.
    pub(super) fn get(&self, name: &str) -> Raw<'_> {
        self.find(name).expect("the call has this operand")
    }

    /// The same in double precision.
    pub(super) fn wide(&self, name: &str) -> Tree<'_> {
        let x = self.get(name);
        x.lazy().cast(x.dtype.double())
    }
}

/// A valid call, whose operands' addresses mean nothing, and its inputs.
pub(crate) struct Case<'a> {
    pub(crate) call: Call<'a>,
    pub(crate) inputs: Arrays,
}

impl<'a> Case<'a> {
    pub(super) fn new(call: &Call<'a>, cx: &Context, all: &[Part], kept: Kept) -> Result<Self> {
        let fetch = |(&(role, x), kept): (&Part, Option<Tensor>)| {
            let values = match kept {
                Some(kept) if kept.cx().is_host() => kept,
                Some(kept) => copy(kept.read(), Region::All, bench())?,
                None => copy(view(cx, &x), role.region, bench())?,
            };
            Ok(Copied { role, dims: x.dims(), values })
        };
        let inputs = all.iter().zip(kept.0).filter(|(part, _)| is_input(part.0)).map(fetch);
        Ok(Self { call: call.clone(), inputs: Arrays(inputs.collect::<Result<_>>()?) })
    }

    /// The outputs of the call on `cx`, which has no checks.
    pub(crate) fn run(&self, cx: &Context) -> Result<Arrays> {
        self.run_altered(cx, &self.call, &|_, _| None)
    }

    /// The outputs on `cx`, unless it cannot or must not be given this call.
    pub(crate) fn second_opinion(&self, cx: &Context) -> Result<Option<Arrays>> {
        if contract::broken_by_values(self)?.is_some() {
            return Ok(None);
        }
        match self.run(cx) {
            Err(Error::Unsupported { .. } | Error::TooLarge { .. }) => Ok(None),
            outputs => outputs.map(Some),
        }
    }

    /// Runs `call`, which has the operands of this one, with what `alter` makes of each input.
    pub(super) fn run_altered<'s>(
        &'s self,
        cx: &Context,
        call: &Call<'_>,
        alter: &dyn Fn(&str, Raw<'s>) -> Option<Tree<'s>>,
    ) -> Result<Arrays> {
        let (mut parts, mut inputs, mut memory) =
            (operands(call), self.inputs.0.iter(), Vec::new());
        for (role, x) in &mut parts {
            let form = Form::of(x);
            let [items, rows, cols] = form.stored;
            let dims = if form.by_rows { [items, cols, rows] } else { form.stored };
            let mut array = Tensor::temp(cx, x.dtype, dims)?;
            let to = if form.by_rows { array.write().t() } else { array.write() };
            if let Some(input) = is_input(*role).then(|| inputs.next()).flatten() {
                let altered = alter(role.name, input.values.read());
                let altered = altered.map(|tree| tree.cast(x.dtype).temp()).transpose()?;
                let from = altered.as_ref().unwrap_or(&input.values).read();
                transfer::copy(if x.conj { from.conjugate() } else { from }, to)?;
            } else if role.region != Region::All {
                maps::fill(to, 0.0.into())?;
            }
            *x = form.at(array.ptr, x);
            memory.push(array);
        }
        let (mut call, mut placed) = (call.clone(), parts.iter());
        call.operands(&mut |_, x| *x = placed.next().map_or(*x, |part| part.1));
        poison::fill(cx, &parts)?;
        cx.run(call)?;
        Arrays::outputs(cx, &parts)
    }
}
