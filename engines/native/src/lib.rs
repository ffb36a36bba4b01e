//! Internal to Orthant: the embedded engine, on faer.
