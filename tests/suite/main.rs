//! The one suite for all engines and scalar types.
//!
//! A test is listed as `engine::module::fact::type`. Those of an absent engine are ignored, or fail
//! if `ORTHANT_REQUIRE` names it. Those on real data are ignored without `ORTHANT_TEST_DATA`.

#[macro_use]
mod harness;
mod judge;
mod layouts;
mod samples;
mod support;

mod arrays;
mod checks;
mod dense;
mod devices;
mod eigen;
mod factors;
mod operations;
mod pairs;
mod programs;
mod ranks;
#[cfg(feature = "io")]
mod real_data;
mod structures;
mod tour;
mod watching;

fn main() -> std::process::ExitCode {
    let mut suite = harness::Suite::new();
    arrays::register(&mut suite);
    checks::register(&mut suite);
    dense::register(&mut suite);
    devices::register(&mut suite);
    eigen::register(&mut suite);
    factors::register(&mut suite);
    operations::register(&mut suite);
    programs::register(&mut suite);
    ranks::register(&mut suite);
    #[cfg(feature = "io")]
    real_data::register(&mut suite);
    pairs::register(&mut suite);
    structures::register(&mut suite);
    tour::register(&mut suite);
    watching::register(&mut suite);
    suite.run()
}
