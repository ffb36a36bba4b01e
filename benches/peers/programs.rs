//! Whole loops, element-wise work and transfers. `scripts/peers/programs.py` has their twins.

use orthant::prelude::*;

use crate::{Case, Outcome, kalman, kmeans};

pub fn find(work: &str) -> Option<fn(&Case) -> Outcome> {
    Some(match work {
        "elementwise" => elementwise,
        "kmeans" => kmeans_loop,
        "kalman" => kalman_loop,
        "upload" => upload,
        "download" => download,
        _ => return None,
    })
}

fn elementwise(case: &Case) -> Outcome {
    let input = |seed| case.noise(case.size("length"), seed)?.eval();
    let (x, y, z) = (input(0.25)?, input(0.5)?, input(0.75)?);
    case.time(|| ((-x.mul_elem(&y)).exp() + 2.0 * &z - 1.0).eval(), |result| result.mean())
}

fn kmeans_loop(case: &Case) -> Outcome {
    let [count, dims, k, rounds] = ["count", "dims", "k", "rounds"].map(|name| case.size(name));
    let points = case.noise(count * dims, 0.0)?.cast::<f32>().reshape((count, dims)).eval()?;
    let run = || kmeans::kmeans(&points, &points.slice(..k, ..), rounds);
    case.time(run, |found| Ok(found.inertia.into()))
}

fn kalman_loop(case: &Case) -> Outcome {
    let (filters, steps) = (case.size("filters"), case.size("steps"));
    let z = case.noise(filters * 2 * steps, 0.0)?.reshape((filters, 2, steps)).eval()?;
    let model = kalman::tracking(&case.device)?;
    let run = || {
        let [mut x, mut p] = kalman::ignorance(&case.device, filters)?;
        kalman::kalman(&model, &z, &mut x, &mut p).map(|()| x)
    };
    case.time(run, |x| x.norm())
}

fn upload(case: &Case) -> Outcome {
    let here = case.noise(case.size("length"), 0.0)?.eval()?.to_cpu()?;
    case.time(|| here.to(&case.device), |there| there.mean())
}

fn download(case: &Case) -> Outcome {
    let there = case.noise(case.size("length"), 0.0)?.eval()?;
    case.time(|| there.to_cpu(), |here| here.mean())
}
