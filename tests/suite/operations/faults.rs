//! Each row of the table on a fake device, with each of its allocations, calls and copies failing in
//! turn. `tests/faults` does the same for the rare paths of the drivers.

#[allow(dead_code)]
#[path = "../../faults/engine.rs"]
mod engine;

use engine::Fake;
use orthant::kind::Kind;
use orthant::prelude::*;

use super::inputs::{self, Case, Inputs, Run};

pub fn survive(cases: &[Case]) -> Result<()> {
    cases.iter().try_for_each(|case| {
        fail_each_event(case.name, inputs::single, case.single)?;
        case.batch.map_or(Ok(()), |run| fail_each_event(case.name, inputs::batch, run))
    })
}

fn fail_each_event<K: Kind>(
    name: &str,
    make: fn(&AnyDevice) -> Result<Inputs<K>>,
    run: Run<K>,
) -> Result<()> {
    let want = run(&make(&Fake::new().device(false))?)?;
    for event in 0.. {
        let fake = Fake::new();
        let inputs = make(&fake.device(false))?;
        let now = fake.state().events;
        fake.state().fail_at = Some(now + event);
        let (result, injected) = (run(&inputs), fake.state().injected.clone());
        match (result, injected) {
            (_, None) => break,
            // Freeing its spare memory has let the device try again.
            (Ok(got), Some(Error::OutOfMemory { .. })) => assert_eq!(got, want, "{name}, {event}"),
            (result, injected) => {
                assert_eq!(result.err(), injected, "{name}, event {event}");
                // Each rerun costs as much as two faults.
                if event % 16 == 0 {
                    assert_eq!(run(&inputs)?, want, "{name}, after event {event}");
                }
            }
        }
        drop(inputs);
        assert!(fake.state().live.is_empty(), "{name}, event {event}: memory has leaked");
    }
    Ok(())
}
