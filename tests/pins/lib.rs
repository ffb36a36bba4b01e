//! Nothing but dependencies. It turns on the features below faer that the tests turn on, so that all
//! lints share one check of faer. `cargo tree -e features -p faer` shows what they are.
