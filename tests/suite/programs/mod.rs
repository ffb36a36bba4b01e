//! What lies between the factorisations: expressions, array steps, batches and whole programs.

mod arithmetic;
mod batch_faults;
mod batches;
mod examples;
mod functions;
mod interop;
mod loops;
mod lowering;
mod random;
mod recorder;
mod reductions;
mod small_batches;
mod steps;
mod trees;

use orthant::prelude::*;
pub use recorder::Recorder;

use crate::harness::Suite;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    arithmetic::register(suite);
    batch_faults::register(suite);
    batches::register(suite);
    examples::register(suite);
    functions::register(suite);
    interop::register(suite);
    loops::register(suite);
    lowering::register(suite);
    random::register(suite);
    reductions::register(suite);
    small_batches::register(suite);
    steps::register(suite);
    trees::register(suite);
}

/// The batch of these matrices, which have one shape.
fn put_items<T: Scalar, D: Device>(device: &D, items: &[Mat]) -> Result<Batch<T, D>> {
    let entries = items.iter().flat_map(|a| &a.entries).map(|&x| narrow(x)).collect();
    Batch::from_vec(entries, items.len(), items[0].rows, items[0].cols)?.to(device)
}

fn get_items<T: Scalar, D: Device>(batch: &BatchRef<T, D>) -> Result<Vec<Mat>> {
    let (all, (items, rows, cols)) = (get(batch)?, batch.shape());
    Ok((0..items).map(|k| all.block(0..rows, k * cols..(k + 1) * cols)).collect())
}

/// Evaluates an expression and brings it to the host.
fn value<T: Element, D: Device, K: orthant::kind::Kind>(
    x: Expr<'_, T, D, K>,
) -> Result<orthant::Array<T, Cpu, K>> {
    x.eval()?.to_cpu()
}

/// Asserts that an expression is `want`, to the rounding of `n` terms.
#[track_caller]
fn assert_value<T: Scalar, D: Device, K: orthant::kind::Kind>(
    x: Expr<'_, T, D, K>,
    want: &Mat,
    n: usize,
) -> Result<()> {
    assert_near::<T>("the expression", &get(&x.eval()?)?, want, n);
    Ok(())
}
