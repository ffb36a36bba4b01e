//! Internal to Orthant: the engine on cuBLAS, cuSOLVER and NVRTC.
