//! Random expressions over batches and shared matrices, against plain loops.

use orthant::kind::Three;
use orthant::prelude::*;

use super::{get_items, put_items};
use crate::harness::Suite;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_types!(suite, [f32, c64]: random_expressions_match_plain_loops);
}

/// An expression whose value is a batch of square matrices.
#[derive(Debug)]
enum Node {
    /// The array that receives the value, a batch, or a view of that batch.
    Leaf(usize),
    Unary(usize, C, Box<Node>),
    Binary(usize, Box<Node>, Box<Node>),
}

fn grow(random: &mut Random, depth: usize) -> Node {
    if depth == 0 || random.below(8) == 0 {
        return Node::Leaf(random.below(5));
    }
    let first = grow(random, depth - 1).into();
    if random.below(2) == 0 {
        return Node::Unary(random.below(15), random.number(), first);
    }
    Node::Binary(random.below(6), first, grow(random, depth - 1).into())
}

/// One item's value, and a bound on the entries that no cancellation lowers.
fn by_loops(node: &Node, inputs @ [target, batch, shared]: [&Mat; 3]) -> (Mat, f64) {
    let n = target.rows;
    match node {
        Node::Leaf(0 | 1) => (target.clone(), 1.0),
        Node::Leaf(2) => (batch.clone(), 1.0),
        Node::Leaf(3) => (batch.adjoint(), 1.0),
        Node::Leaf(_) => (batch.map(|i, j, _| batch[(n - 1 - i, j)]), 1.0),
        &Node::Unary(f, by, ref x) => {
            let (x, size) = by_loops(x, inputs);
            let value = match f {
                0 => x.scaled(-1.0),
                1 => x.t(),
                2 => x.conj(),
                3 => x.map(|_, _, x| x * by),
                4 => x.map(|_, _, x| x + by),
                5 => x.scaled(0.25),
                6 => &x * shared,
                7 => shared * &x,
                8 => &x - shared,
                9 => &x + &(shared * &shared.t()),
                10 => x.map(|i, j, x| if i >= j { x } else { C::ZERO }),
                11 => x.map(|i, j, _| x[(n - 1 - i, j)]),
                12 => x.map(|i, j, _| (0..n).map(|k| x[(j, k)]).sum::<C>() + shared[(i, j)]),
                13 => x.map(|_, _, x| if x.re < 0.0 { x.re / 2.0 } else { x.re }.into()),
                _ => &x.adjoint() * &x,
            };
            let size = value.norm_max().max(if f == 14 { size * size } else { size });
            (value, size)
        }
        Node::Binary(f, x, y) => {
            let ((x, left), (y, right)) = (by_loops(x, inputs), by_loops(y, inputs));
            let (value, size) = match f {
                0 | 1 => (&x + &y, left + right),
                2 => (&x - &y, left + right),
                3 => (x.map(|i, j, x| x * y[(i, j)]), left * right),
                _ => (&x * &y, left * right),
            };
            let size = size.max(value.norm_max());
            (value, size)
        }
    }
}

struct Arrays<T, D> {
    batch: Batch<T, D>,
    shared: Matrix<T, D>,
    backwards: Indices<D>,
}

impl<T: Scalar, D: Device> Arrays<T, D> {
    fn lazy<'a>(&'a self, node: &Node, target: &Expr<'a, T, D, Three>) -> Expr<'a, T, D, Three> {
        let Self { batch, shared, backwards } = self;
        match node {
            Node::Leaf(0 | 1) => target.clone(),
            Node::Leaf(2) => batch.expr(),
            Node::Leaf(3) => batch.adjoint().expr(),
            Node::Leaf(_) => batch.reversed().expr(),
            &Node::Unary(f, by, ref x) => {
                let x = self.lazy(x, target);
                match f {
                    0 => -x,
                    1 => x.t(),
                    2 => x.conj(),
                    3 => x * narrow::<T>(by),
                    4 => x + narrow::<T>(by),
                    5 => x / T::from_f64(4.0),
                    6 => x * shared,
                    7 => shared * x,
                    8 => x - shared,
                    9 => x + shared * shared.t(),
                    10 => x.tril(0),
                    11 => x.take_rows(backwards),
                    12 => x.per_row().sum().broadcast_rows() + shared,
                    13 => x.re().leaky_relu(T::Real::from_f64(0.5)).cast(),
                    _ => x.clone().adjoint() * x,
                }
            }
            Node::Binary(f, x, y) => {
                let (x, y) = (self.lazy(x, target), self.lazy(y, target));
                match f {
                    0 | 1 => x + y,
                    2 => x - y,
                    3 => x.mul_elem(y),
                    _ => x * y,
                }
            }
        }
    }
}

fn random_expressions_match_plain_loops<T: Scalar, D: Device>(device: &D) -> Result<()> {
    // A GPU compiles a few kernels for each tree.
    let count = if device.info().name.starts_with("cuda") { 18 } else { 900 };
    for seed in 0..count {
        let mut random = random::<T>(seed);
        let (items, n) = ([1, 3][random.below(2)], [1, 2, 3, 5][random.below(4)]);
        let [old, batch] =
            [(); 2].map(|()| (0..items).map(|_| random.matrix(n, n)).collect::<Vec<_>>());
        let (shared, tree) = (random.matrix(n, n), grow(&mut random, 4));
        let arrays = Arrays::<T, D> {
            batch: put_items(device, &batch)?,
            shared: put(device, &shared)?,
            backwards: (0..n).rev().collect::<Indices>().to(device)?,
        };
        let mut target = put_items::<T, D>(device, &old)?;
        let got = match seed % 3 {
            0 => get_items(&arrays.lazy(&tree, &target.expr()).eval()?)?,
            1 => target
                .update(|x| arrays.lazy(&tree, &x.expr()))
                .and_then(|()| get_items(&target))?,
            _ => {
                let mut wide = device.zero_batch(items, n, 2 * n)?;
                wide.t_mut().step_by_mut(2).assign(arrays.lazy(&tree, &target.expr()))?;
                get_items(&wide.t().step_by(2))?
            }
        };
        for (k, got) in got.iter().enumerate() {
            let (want, size) = by_loops(&tree, [&old[k], &batch[k], &shared]);
            assert_small::<T>(&format!("seed {seed}: {tree:?}"), (got - &want).norm_max(), size, n);
        }
    }
    Ok(())
}
