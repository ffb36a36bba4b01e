//! Launches a [`Map`]. Only its steps and its kind of reduction choose the kernel.

use std::borrow::Cow;

use orthant_core::call::{Map, Op, Over, Reduce};
use orthant_core::{Region, Result, c64};

use super::codegen;
use super::template::strides;
use super::walk::{Line, Total, Walk};
use crate::launch::{Program, Queue};

/// # Safety
/// As for [`super::run`].
pub(super) unsafe fn run(queue: &dyn Queue, map: &Map<'_>) -> Result<()> {
    let form = codegen::Form {
        steps: map.steps,
        reduce: map.reduce.map(|(reduce, _)| reduce),
        triangle: map.region != Region::All,
    };
    let program = Program { key: Cow::Owned(form.key()), source: &|| form.source() };
    let walk = Walk::new(&map.dims, lines(map), form.unroll());
    let extra = extra(map);
    // SAFETY: `lines` and `extra` follow the order of the generated source, and name only the
    // call's operands.
    unsafe {
        match form.reduce {
            None => walk.store(queue, &program, &extra),
            Some(reduce) => {
                let total = Total { typedef: codegen::typedef(reduce), dtype: form.dtype() };
                walk.reduce(queue, &program, &extra, total)
            }
        }
    }
}

/// The output, a line for each step that has one, and then the position or the triangle's.
fn lines(map: &Map<'_>) -> Vec<Line> {
    let mut lines = Vec::with_capacity(map.steps.len() + 2);
    lines.push(match map.reduce {
        Some((_, Over::EachCol)) => Line::of(&map.out.t()),
        _ => Line::of(&map.out),
    });
    let input = |i: u8| map.inputs[usize::from(i)];
    lines.extend(map.steps.iter().filter_map(|step| match step.op {
        Op::Load(i) => Some(Line::of(&input(i))),
        Op::Gather { input: i, .. } => Some(Line::of(&input(i).block(0..1, 0..1))),
        Op::Item => Some(Line::index([1, 0, 0])),
        Op::Row => Some(Line::index([0, 1, 0])),
        Op::Col => Some(Line::index([0, 0, 1])),
        _ => None,
    }));
    if let Some((Reduce::ArgMin | Reduce::ArgMax, over)) = map.reduce {
        lines.push(Line::index(match over {
            Over::Item => [0, 1, map.dims[1] as i64],
            Over::EachRow => [0, 0, 1],
            Over::EachCol => [0, 1, 0],
        }));
    }
    lines.extend((map.region != Region::All).then(|| Line::index([0, 1, -1])));
    lines
}

/// The fields of `Extra` in map.cu. Each of its arrays ends with a spare element.
fn extra(map: &Map<'_>) -> Vec<i64> {
    let mut words = Vec::with_capacity(9 + 4 * map.steps.len());
    words.push(map.inputs.iter().rev().fold(0, |bits, x| bits << 1 | i64::from(x.conj)));
    words.extend(match map.region {
        Region::All => [i64::MIN, i64::MAX],
        Region::Lower => [0, i64::MAX],
        Region::StrictLower => [1, i64::MAX],
        Region::Upper => [i64::MIN, 0],
        Region::StrictUpper => [i64::MIN, -1],
    });
    for step in map.steps {
        if let Op::Constant(i) = step.op {
            let c64 { re, im } = map.constants[usize::from(i)];
            words.extend([re, im].map(|part| part.to_bits() as i64));
        }
    }
    words.extend([0; 2]);
    for step in map.steps {
        if let Op::Gather { input, .. } = step.op {
            let x = &map.inputs[usize::from(input)];
            let [_, row, col] = strides(x).map(|stride| stride * x.dtype.size() as i64);
            words.extend([x.rows as i64, x.cols as i64, row, col]);
        }
    }
    words.extend([0; 4]);
    words
}
