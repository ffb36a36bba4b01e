//! Writes the source of a map's kernel: an `Entry` that loads its inputs and computes its value.

use std::fmt::Write;

use orthant_core::Dtype;
use orthant_core::call::{Binary, Op, Reduce, Step, Unary};

use super::template::{COMMON, define, type_name};
use super::walk::{REDUCE, STORE, TOTALS, WALK};

/// All that a map's source depends on.
pub(super) struct Form<'a> {
    pub(super) steps: &'a [Step],
    pub(super) reduce: Option<Reduce>,
    pub(super) triangle: bool,
}

impl Form<'_> {
    pub(super) fn dtype(&self) -> Dtype {
        self.steps.last().map_or(Dtype::Bool, |step| step.dtype)
    }

    pub(super) fn key(&self) -> Vec<u8> {
        let mut key = Vec::with_capacity(3 + 5 * self.steps.len());
        key.extend([0, self.reduce.map_or(u8::MAX, |reduce| reduce as u8), self.triangle.into()]);
        for step in self.steps {
            key.push(step.dtype as u8);
            key.extend(match step.op {
                Op::Load(input) => [0, input, 0, 0],
                Op::Gather { input, row, col } => [1, input, row, col],
                Op::Constant(_) => [2, 0, 0, 0],
                Op::Row | Op::Col | Op::Item => [3, 0, 0, 0],
                Op::Cast(x) => [4, x, 0, 0],
                Op::Unary(f, x) => [5, f as u8, x, 0],
                Op::Binary(f, x, y) => [6, f as u8, x, y],
                Op::Select(mask, x, y) => [7, mask, x, y],
            });
        }
        key
    }

    /// Entries that a thread works on at once: enough for 32 bytes of loads in flight, as far as
    /// registers and compile time allow.
    pub(super) fn unroll(&self) -> usize {
        let loads = self.steps.iter().filter(|step| matches!(step.op, Op::Load(_)));
        match (loads.map(|step| step.dtype.size()).sum::<usize>(), self.steps.len()) {
            (..=4, ..=8) => 8,
            (..=32, ..=24) => 4,
            (..=64, ..=48) => 2,
            _ => 1,
        }
    }

    pub(super) fn source(&self) -> String {
        let mut entry = Entry { lines: 1, ..Entry::default() };
        for (i, step) in self.steps.iter().enumerate() {
            let value = entry.expression(i, *step, self.steps);
            let _ = writeln!(entry.body, "        const {} v{i} = {value};", type_name(step.dtype));
        }
        let placed = matches!(self.reduce, Some(Reduce::ArgMin | Reduce::ArgMax));
        let position = if placed { entry.keep(self.steps.len(), None) } else { "0".into() };
        let covers = if self.triangle { "extra.covers(at[LINES - 1])" } else { "true" };

        let mut source =
            format!("{COMMON}typedef {} T;\ntypedef T Value;\n", type_name(self.dtype()));
        let constants = [
            ("AXES", 3),
            ("LINES", entry.lines + usize::from(self.triangle)),
            ("UNROLL", self.unroll()),
            ("CONSTANTS", entry.constants + 1),
            ("GATHERS", entry.gathers + 1),
        ];
        define(&mut source, &constants);
        source.extend([WALK, include_str!("map.cu"), include_str!("functions.cu")]);
        source.extend(entry.elementary.then_some(include_str!("complex.cu")));
        source.extend(self.reduce.into_iter().flat_map(|reduce| [TOTALS, typedef(reduce)]));
        let Entry { fields, loads, body, .. } = entry;
        let last = self.steps.len() - 1;
        let _ = write!(
            source,
            "struct Entry {{\n{fields}\
             static INLINE bool covers(const i64* at, const Extra& extra) {{ return {covers}; }}\n\
             INLINE void load(bool inside, const i64* at, const Extra&) {{\n{loads}}}\n\
             INLINE T value(bool inside, const Extra& extra) const {{\n{body}return v{last};\n}}\n"
        );
        if self.reduce.is_some() {
            let _ = writeln!(
                source,
                "INLINE Total total(bool inside, const Extra& extra) const {{\n\
                 return Total::of(value(inside, extra), {position});\n}}"
            );
        }
        source.extend(["};\n", if self.reduce.is_some() { REDUCE } else { STORE }]);
        source
    }
}

/// The parts of the generated struct, and what they have used so far.
#[derive(Default)]
struct Entry {
    fields: String,
    loads: String,
    body: String,
    lines: usize,
    constants: usize,
    gathers: usize,
    /// Whether complex.cu is needed.
    elementary: bool,
}

impl Entry {
    /// Adds a field for the next line's value, or for the `loaded` type at that address.
    fn keep(&mut self, step: usize, loaded: Option<&str>) -> String {
        let line = format!("at[{}]", next(&mut self.lines));
        let value = loaded.map_or(line.clone(), |name| format!("read<{name}>(inside, {line})"));
        let _ = writeln!(self.fields, "    {} x{step};", loaded.unwrap_or("i64"));
        let _ = writeln!(self.loads, "        x{step} = {value};");
        format!("x{step}")
    }

    fn expression(&mut self, i: usize, step: Step, steps: &[Step]) -> String {
        let name = type_name(step.dtype);
        let complex = |x: u8| steps[usize::from(x)].dtype.is_complex();
        match step.op {
            Op::Load(input) => format!("extra.value_of({input}, {})", self.keep(i, Some(name))),
            Op::Gather { input, row, col } => {
                let (item, slot) = (self.keep(i, None), next(&mut self.gathers));
                let stored =
                    format!("extra.gathered[{slot}].get<{name}>(inside, {item}, v{row}, v{col})");
                format!("extra.value_of({input}, {stored})")
            }
            Op::Constant(_) => format!("extra.constant<{name}>({})", next(&mut self.constants)),
            Op::Row | Op::Col | Op::Item => self.keep(i, None),
            Op::Cast(x) => format!("cast<{name}>(v{x})"),
            Op::Unary(f, x) if complex(x) && is_elementary(f) => {
                self.elementary = true;
                format!("cast<{name}>(fn::{f:?}(cast<c64>(v{x})))")
            }
            Op::Binary(Binary::Pow, x, y) if complex(x) => {
                self.elementary = true;
                format!("cast<{name}>(fn::Pow(cast<c64>(v{x}), cast<c64>(v{y})))")
            }
            Op::Unary(f, x) => format!("fn::{f:?}(v{x})"),
            Op::Binary(f, x, y) => format!("fn::{f:?}(v{x}, v{y})"),
            Op::Select(mask, x, y) => format!("v{mask} ? v{x} : v{y}"),
        }
    }
}

fn next(count: &mut usize) -> usize {
    std::mem::replace(count, *count + 1)
}

/// Whether the complex form of `f` is in complex.cu.
fn is_elementary(f: Unary) -> bool {
    let arithmetic = matches!(f, Unary::Neg | Unary::Square | Unary::Recip | Unary::Conj);
    !arithmetic && f.result(Dtype::C64) == Some(Dtype::C64)
}

pub(super) fn typedef(reduce: Reduce) -> &'static str {
    match reduce {
        Reduce::Sum => "typedef Sum<T> Total;\n",
        Reduce::Product => "typedef Product<T> Total;\n",
        Reduce::Norm => "typedef Norm<T> Total;\n",
        Reduce::Min => "typedef Min<T> Total;\n",
        Reduce::Max => "typedef Max<T> Total;\n",
        Reduce::ArgMin => "typedef ArgMin<T> Total;\n",
        Reduce::ArgMax => "typedef ArgMax<T> Total;\n",
    }
}
