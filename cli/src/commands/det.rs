//! `orthant det`.

use std::path::{Path, PathBuf};

use orthant::Lu;
use orthant::prelude::*;

use crate::failure::Outcome;
use crate::job::{Job, Task};
use crate::report::Report;
use crate::values::widen;
use crate::{json, measure, values};

/// The determinant, with its sign and logarithm, which do not overflow
#[derive(clap::Args)]
#[command(after_help = "Example:\n  orthant det samples/bridge.mtx")]
pub struct Det {
    /// A square matrix
    a: PathBuf,
}

impl Task for Det {
    fn inputs(&self) -> Vec<&Path> {
        vec![&self.a]
    }

    fn run<T: Scalar>(&self, job: &mut Job) -> Outcome<Report> {
        let a = job.matrix::<T>(0)?;
        // One factorisation gives all the figures. If it fails, `det` says why or does better.
        let factored =
            job.timed("factoring", || Ok(a.lu().and_then(|lu| Ok((lu.rcond()?, lu))).ok()))?;
        let rcond = factored.as_ref().map(|(rcond, _)| rcond.to_f64());
        // Only rows of wildly different sizes make multipliers underflow; `det` scales those.
        let lu =
            factored.filter(|(rcond, _)| *rcond > T::Real::MIN_POSITIVE.sqrt()).map(|(_, lu)| lu);
        let (det, (sign, log)) = job.timed("factoring", || match &lu {
            Some(lu) => Ok((lu.det()?, lu.slogdet()?)),
            None => Ok((a.det()?, a.slogdet()?)),
        })?;

        let mut report = job.report(a.shape());
        if let Some(residual) = lu.and_then(|lu| residual(&a, &lu).ok()) {
            report = report.measure(
                "residual",
                residual,
                "the backward error of a solve with the factors",
            );
        }
        if let Some(rcond) = rcond {
            report = report.measure("rcond", rcond, super::RCOND_1);
        }
        let log = log.to_f64();
        let lost = log.is_finite() && !(det.is_finite() && det.abs() >= T::Real::MIN_POSITIVE);
        let note = if lost {
            format!("; |det| is {}, beyond {}", power_of_ten(log), job.dtype().name())
        } else {
            String::new()
        };
        Ok(report
            .fact("sign", json::number(widen(sign), T::IS_COMPLEX), sign.to_string())
            .fact("logabsdet", json::real(log), format!("{log}{note}"))
            .result(values::number(det)))
    }
}

fn residual<T: Scalar>(a: &MatrixRef<T, AnyDevice>, lu: &Lu<T, AnyDevice>) -> Result<f64> {
    let b = a.matmul(&measure::probes(a.device(), a.ncols())?)?;
    measure::solve(a, &lu.solve(&b)?, &b)
}

/// The number whose natural logarithm is `log`, to a few digits.
fn power_of_ten(log: f64) -> String {
    let decades = log / std::f64::consts::LN_10;
    let exponent = (decades + 1e-6).floor();
    format!("{:.4}e{exponent}", 10_f64.powf(decades - exponent))
}
