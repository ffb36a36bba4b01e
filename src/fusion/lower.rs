//! The loop that turns a tree's nodes into one pending value, running only what cannot be fused.

use orthant_core::call::{Binary, Op, Over, Reduce, Unary};
use orthant_core::{Dtype, Operand, Result, c64, fail};
use smallvec::{SmallVec, smallvec};

use super::Axis;
use super::indices::check_indices;
use super::product::{MOST_FACTORS, Product, merged, view};
use super::program::Program;
use super::tree::{Node, Step};
use super::value::Value;
use crate::gate::Context;

/// The most products in one pending sum. Each may later take two steps of a program's reserve.
const MOST_PRODUCTS: usize = 2;

/// `target` is the array that is being updated, if any.
pub(super) fn lower(cx: &Context, nodes: &[Node], target: Option<&Operand>) -> Result<Value> {
    let mut stack: SmallVec<[Value; 4]> = SmallVec::new();
    let mut kept = None;
    for (place, node) in nodes.iter().enumerate() {
        let arity = match node.step {
            Step::Input(_)
            | Step::Target(_)
            | Step::Constant(_)
            | Step::Position(_)
            | Step::Kept => {
                let program = leaf(node, place, target, kept.as_ref())?;
                stack.push(Value::new(program, node.dtype, node.dims));
                continue;
            }
            Step::Keep => {
                kept = stack.pop();
                kept.iter_mut().try_for_each(|x| x.fuse(cx))?;
                continue;
            }
            Step::Release => {
                if let (Some(x), Some(kept)) = (stack.last_mut(), kept.take()) {
                    x.keep.extend(kept.keep);
                }
                continue;
            }
            Step::Binary(_) | Step::Product => 2,
            Step::Select | Step::Gather => 3,
            _ => 1,
        };
        let base = stack.len() - arity;
        let operands = &mut stack[base..];
        if node.first != 0 {
            operands.swap(0, node.first.into());
        }
        apply(cx, node, operands)?;
        let (result, others) = operands.split_at_mut(1);
        let result = &mut result[0];
        (result.dtype, result.dims) = (node.dtype, node.dims);
        others.iter_mut().for_each(|other| result.keep.append(&mut other.keep));
        stack.truncate(base + 1);
    }
    Ok(stack.swap_remove(0))
}

fn leaf(
    node: &Node,
    place: usize,
    target: Option<&Operand>,
    kept: Option<&Value>,
) -> Result<Program> {
    match node.step {
        Step::Kept if let Some(x) = kept => Ok(x.rest.clone()),
        Step::Input(x) => Ok(Program::load(x)),
        Step::Target(x) if target == Some(&x) => Ok(Program::load(x)),
        Step::Constant(value) => Ok(Program::constant(value, node.dtype, Some(place))),
        Step::Position(axis) => {
            let mut program = Program::default();
            program.push(if axis == Axis::Row { Op::Row } else { Op::Col }, node.dtype);
            Ok(program)
        }
        _ => Err(stray_target()),
    }
}

pub(super) fn stray_target() -> orthant_core::Error {
    let detail = "the closure's argument can only be used in the expression that it returns";
    fail::invalid_argument("update", detail)
}

/// Leaves the node's value in the first operand.
fn apply(cx: &Context, node: &Node, operands: &mut [Value]) -> Result<()> {
    if linear(node, operands) {
        return Ok(());
    }
    match (node.step, &mut *operands) {
        (Step::Product, [left, right]) => multiply(cx, left, right),
        (Step::Transpose, [x]) => {
            if x.reduce.is_some() {
                x.fuse(cx)?;
            }
            x.products.iter_mut().for_each(Product::transpose);
            x.rest = x.rest.transposed();
            Ok(())
        }
        (Step::ItemsAsRows, [x]) => {
            x.rest = Program::load(*view(cx, x.compute(cx)?).items_as_rows());
            Ok(())
        }
        (Step::Reshape, [x]) => {
            let [items, rows, cols] = node.dims;
            let packed = if x.compute(cx)?.is_packed() { x.compute(cx)? } else { x.copy(cx)? };
            x.rest = Program::load(Operand::packed(packed.ptr, x.dtype, items, rows, cols));
            Ok(())
        }
        (Step::Reduce(reduce, over), [x]) => {
            x.fuse(cx)?;
            x.reduce = Some((reduce, over, x.dims));
            Ok(())
        }
        (Step::Total(reduce), [x]) => total(cx, x, reduce, node.dtype),
        (Step::Bounded { op, len }, [x]) => check_indices(op, view(cx, x.compute(cx)?), len),
        (Step::Gather, [source, at @ ..]) => gather(cx, source, at),
        _ => elementwise(cx, node, operands),
    }
}

/// One reduction if the items can be seen as the columns of one matrix, otherwise two.
fn total(cx: &Context, x: &mut Value, reduce: Reduce, dtype: Dtype) -> Result<()> {
    x.fuse(cx)?;
    let mut dims @ [items, rows, cols] = x.dims;
    if items != 1 {
        if let Some(flat) = x.rest.items_as_cols(dims) {
            (x.rest, dims) = (flat, [1, rows * cols, items]);
        } else {
            (x.reduce, x.dtype, x.dims) = (Some((reduce, Over::Item, dims)), dtype, [items, 1, 1]);
            x.rest = Program::load(*view(cx, x.compute(cx)?).items_as_rows());
            dims = [1, items, 1];
        }
    }
    x.reduce = Some((reduce, Over::Item, dims));
    Ok(())
}

/// Makes the operands element-wise programs that fit into one.
fn make_room(cx: &Context, operands: &mut [Value]) -> Result<()> {
    operands.iter_mut().try_for_each(|x| x.fuse(cx))?;
    while !Program::fit(operands.iter().map(|x| &x.rest)) {
        if let Some(longest) = operands.iter_mut().max_by_key(|x| x.rest.len()) {
            longest.compute(cx)?;
        }
    }
    Ok(())
}

fn elementwise(cx: &Context, node: &Node, operands: &mut [Value]) -> Result<()> {
    make_room(cx, operands)?;
    // Absorbing searches for each step, so the longest program takes in the others.
    let longest = (0..operands.len()).rev().max_by_key(|&i| operands[i].rest.len()).unwrap_or(0);
    let (first, others) = operands.split_at_mut(1);
    let program = &mut first[0].rest;
    if longest > 0 {
        std::mem::swap(program, &mut others[longest - 1].rest);
    }
    let mut regs = [program.value(); 3];
    for i in (0..=others.len()).filter(|&i| i != longest) {
        regs[i] = program.absorb(&others[if i == 0 { longest } else { i } - 1].rest);
    }
    let op = match node.step {
        Step::Unary(f) => Op::Unary(f, regs[0]),
        Step::Binary(f) => Op::Binary(f, regs[0], regs[1]),
        Step::Select => Op::Select(regs[0], regs[1], regs[2]),
        _ => Op::Cast(regs[0]),
    };
    program.push(op, node.dtype);
    Ok(())
}

fn gather(cx: &Context, source: &mut Value, at: &mut [Value]) -> Result<()> {
    let x = source.compute(cx)?;
    if x.is_empty() {
        source.rest = Program::constant(c64::ZERO, x.dtype, None);
        return Ok(());
    }
    make_room(cx, at)?;
    let mut program = Program::default();
    let (row, col) = (program.absorb(&at[0].rest), program.absorb(&at[1].rest));
    let input = program.input(x);
    program.push(Op::Gather { input, row, col }, x.dtype);
    source.rest = program;
    Ok(())
}

/// Applies a node that keeps a sum of products one, and says whether it was such a node.
fn linear(node: &Node, operands: &mut [Value]) -> bool {
    if operands.iter().any(|x| x.reduce.is_some()) {
        return false;
    }
    match (node.step, operands) {
        (Step::Unary(Unary::Conj), [x]) => conjugate(x),
        (Step::Unary(Unary::Neg), [x]) => scale(x, -c64::ONE),
        (Step::Binary(f @ (Binary::Add | Binary::Sub)), [x, y]) => add(f, x, y, node.dims),
        (Step::Binary(f), [x, y]) if y.is_fused() && x.dims == node.dims => {
            match (f, y.rest.as_constant()) {
                (Binary::Mul | Binary::Scale, Some(by)) => scale(x, by),
                (Binary::Div | Binary::Unscale, Some(by)) if by.is_finite() && by.im == 0.0 => {
                    scale(x, by.re.recip().into())
                }
                _ => false,
            }
        }
        _ => false,
    }
}

fn conjugate(x: &mut Value) -> bool {
    match x.rest.as_input() {
        Some(input) => x.rest = Program::load(input.conjugate()),
        None if x.rest.is_empty() => {}
        None => return false,
    }
    for product in &mut x.products {
        product.alpha = product.alpha.conj();
        product.factors.iter_mut().for_each(|factor| *factor = factor.conjugate());
    }
    true
}

fn scale(x: &mut Value, by: c64) -> bool {
    let in_range = |product: &Product| merged(product.alpha, by, x.dtype).is_some();
    if x.products.is_empty() || !x.rest.is_empty() || !x.products.iter().all(in_range) {
        return false;
    }
    x.products.iter_mut().for_each(|product| product.alpha *= by);
    true
}

fn add(f: Binary, x: &mut Value, y: &mut Value, dims: [usize; 3]) -> bool {
    let count = x.products.len() + y.products.len();
    let whole = |v: &Value| v.products.is_empty() || v.dims == dims;
    let fits = Program::fit([&x.rest, &y.rest].into_iter());
    if count == 0 || count > MOST_PRODUCTS || !whole(x) || !whole(y) || !fits {
        return false;
    }
    if f == Binary::Sub {
        y.products.iter_mut().for_each(|product| product.alpha = -product.alpha);
    }
    x.products.append(&mut y.products);
    for rest in [&mut x.rest, &mut y.rest] {
        // As in BLAS, a zero `beta` means that its operand is not read.
        if rest.as_scaled_input().is_some_and(|(beta, _)| beta == c64::ZERO) {
            *rest = Program::default();
        }
    }
    match (x.rest.is_empty(), y.rest.is_empty(), y.rest.as_scaled_input()) {
        (_, true, _) => {}
        (false, false, _) => x.rest.combine(f, &y.rest, x.dtype),
        (true, false, _) if f == Binary::Add => x.rest = std::mem::take(&mut y.rest),
        (true, false, Some((beta, c))) if beta != c64::ONE => {
            x.rest = Program::load(c);
            x.rest.combine(Binary::Mul, &Program::constant(-beta, x.dtype, None), x.dtype);
        }
        (true, false, _) => {
            x.rest = std::mem::take(&mut y.rest);
            x.rest.push(Op::Unary(Unary::Neg, x.rest.value()), x.dtype);
        }
    }
    true
}

/// The value as one product, perhaps of a single factor.
fn as_product(cx: &Context, x: &mut Value) -> Result<Product> {
    let short = |product: &mut Product| product.factors.len() <= MOST_FACTORS / 2;
    if x.rest.is_empty()
        && x.products.len() == 1
        && let Some(product) = x.products.pop_if(short)
    {
        return Ok(product);
    }
    let scaled = x.rest.as_scaled_input().filter(|(alpha, input)| {
        x.is_fused() && input.dims() == x.dims && merged(*alpha, *alpha, x.dtype).is_some()
    });
    let (alpha, factor) = scaled.map_or_else(|| x.compute(cx).map(|f| (c64::ONE, f)), Ok)?;
    Ok(Product { alpha, factors: smallvec![factor] })
}

fn multiply(cx: &Context, left: &mut Value, right: &mut Value) -> Result<()> {
    for side in [&mut *left, &mut *right] {
        // Two coefficients whose squares are in range have a product that is.
        if side.products.iter().any(|p| merged(p.alpha, p.alpha, side.dtype).is_none()) {
            side.compute(cx)?;
        }
    }
    let (mut product, other) = (as_product(cx, left)?, as_product(cx, right)?);
    product.alpha *= other.alpha;
    product.factors.extend(other.factors);
    left.rest = Program::default();
    left.products.push(product);
    Ok(())
}
