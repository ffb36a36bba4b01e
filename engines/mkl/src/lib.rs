//! Internal to Orthant: the engine on Intel MKL, loaded at run time.
