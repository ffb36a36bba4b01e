//! The shadow stops at the call that is wrong, and at no other.

use orthant::Checks;
use orthant::prelude::*;

use super::disputed;
use super::saboteur::{CALLS, Harm, Saboteur, run};

fn shadow() -> Checks {
    Checks::off().shadow(true)
}

#[test]
fn one_wrong_entry_is_caught_at_its_call_and_the_dump_shows_it() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    for &(call, outputs, program) in CALLS {
        run(program, &Saboteur::new(call, "", Harm::Wrong).device(shadow().finite(true))?)?;
        for output in outputs {
            println!("{call} {output}");
            let device =
                Saboteur::new(call, output, Harm::Wrong).device(shadow().dump(folder.path()))?;
            let incident = disputed(run(program, &device));
            assert_eq!((incident.call, &*incident.engine), (call, "saboteur"), "{incident}");
            assert!(incident.location.is_some_and(|at| at.file().ends_with("saboteur.rs")));

            let dump = incident.dump.expect("it is saved");
            let (again, sound) =
                (orthant::replay(&dump, &device)?, orthant::replay(&dump, &Cpu::native())?);
            assert!(matches!(again.failure, Some(Error::Disagreement { .. })), "{again}");
            assert!(sound.failure.is_none() && sound.difference.is_some(), "{sound}");
        }
    }
    Ok(())
}

#[test]
fn the_message_gives_both_values_and_the_bound() -> Result<()> {
    let device = Saboteur::new("gemm", "c", Harm::Wrong).device(shadow())?;
    let a = matrix![[1.0, 2.0], [3.0, 4.0]].to(&device)?;
    let (incident, line) = (disputed(a.matmul(&a)), line!());
    assert_eq!((incident.op, incident.location.map(|at| at.line())), ("matmul", Some(line)));
    let detail = "`c` holds 7.000007 at (0, 0), but 7.0 on cpu; rounding explains 6.2e-14";
    assert_eq!(incident.detail, detail);
    Ok(())
}

#[test]
fn a_fault_that_the_driver_rejects_is_still_caught_when_it_has_no_other_method() -> Result<()> {
    let saboteur = Saboteur::new("heevd", "values", Harm::Wrong);
    let a = matrix![[2.0, 1.0], [1.0, 2.0]].to(&saboteur.device(shadow())?)?;
    assert_eq!(disputed(a.eigvalsh()).call, "heevd");
    assert_eq!(saboteur.seen.lock().unwrap().len(), 2);
    Ok(())
}

#[test]
fn the_checks_own_copies_are_neither_counted_nor_forbidden() -> Result<()> {
    let counts = |checks| {
        let device = Saboteur::new("", "", Harm::Wrong).device(checks)?;
        let a = matrix![[4.0, 1.0], [2.0, 3.0]].to(&device)?;
        device.forbid_transfers(|| (a.inv()?.exp() * &a).sum())?;
        Result::Ok((device.transfers(), device.allocations()))
    };
    assert_eq!(counts(shadow().finite(true))?, counts(Checks::off())?);
    Ok(())
}

#[test]
fn a_wrong_eigenvector_on_a_device_is_refused_with_the_checks_off() -> Result<()> {
    let saboteur = Saboteur::new("geev", "right", Harm::Wrong);
    let a = matrix![[1.0, 2.0, 0.0], [-2.0, 1.0, 1.0], [0.0, 1.0, 5.0]];
    let outcome = a.to(&saboteur.device(Checks::off())?)?.eig();
    assert!(matches!(outcome, Err(Error::NoConvergence { .. })), "{outcome:?}");
    assert_eq!(saboteur.seen.lock().unwrap().len(), 2);
    Ok(())
}
