//! Internal to Orthant: finds vendor libraries and recognises WSL.
