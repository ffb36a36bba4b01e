//! Loops that stop allocating after their first round.

use orthant::prelude::*;

use super::put_items;
use crate::harness::Suite;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_engines!(suite, assign_and_update_allocate_nothing, refactor_allocates_nothing);
}

fn assert_steady(device: &AnyDevice, mut round: impl FnMut() -> Result<()>) -> Result<()> {
    round()?;
    let state = || (device.allocations(), device.transfers().uploads, device.transfers().downloads);
    let before = state();
    (0..3).try_for_each(|_| round())?;
    assert_eq!(state(), before);
    Ok(())
}

fn assign_and_update_allocate_nothing(device: &AnyDevice) -> Result<()> {
    let a = put::<f64, _>(device, &random::<f64>(1).matrix(40, 40).scaled(0.1))?;
    let (mut c, mut labels) = (a.try_clone()?, device.zero_vector::<usize>(40)?);
    let mut counts = device.zero_vector::<usize>(40)?;
    assert_steady(device, || {
        c.assign(&a * &a * &a + a.adjoint() * &a)?;
        c.update(|c| (c * c.t()).tanh() - c.per_col().mean().broadcast_rows())?;
        labels.assign(c.squared_distances(&a).per_row().argmin())?;
        counts.assign_counts(&labels)?;
        c.add_rows_at(&labels, &a)?;
        c.sub_assign(a.take_rows(&labels) / a.norm()?)
    })
}

fn refactor_allocates_nothing(device: &AnyDevice) -> Result<()> {
    let mut random = random::<f64>(2);
    let items: Vec<_> = (0..50).map(|_| random.positive_definite(6)).collect();
    let batch = put_items::<f64, _>(device, &items)?;
    let single = put::<f64, _>(device, &random.positive_definite(70))?;
    let mut many = (batch.lu()?, batch.cholesky()?, batch.qr()?, batch.try_clone()?);
    let mut one = (single.lu()?, single.cholesky()?, single.qr()?, single.try_clone()?);
    assert_steady(device, || {
        many.0.refactor(&batch).and_then(|()| many.0.solve_in_place(&mut many.3))?;
        many.1.refactor(&batch).and_then(|()| many.1.solve_in_place(&mut many.3))?;
        many.2.refactor(&batch).and_then(|()| many.2.solve_in_place(&mut many.3))?;
        one.0.refactor(&single).and_then(|()| one.0.solve_in_place(&mut one.3))?;
        one.1.refactor(&single).and_then(|()| one.1.solve_in_place(&mut one.3))?;
        one.2.refactor(&single).and_then(|()| one.2.solve_in_place(&mut one.3))
    })
}
