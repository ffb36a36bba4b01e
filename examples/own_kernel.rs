//! Runs a kernel of your own on Orthant's matrix, and Orthant on cudarc's buffer and on a raw pointer.
//!
//! `cargo run --example own_kernel --features cudarc`

use orthant::cudarc::driver::{DevicePtr, LaunchConfig, PushKernelArg};
use orthant::cudarc::nvrtc::compile_ptx;
use orthant::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = Gpu::new(0)?;
    let stream = gpu.cudarc_stream()?;
    let module = stream.context().load_module(compile_ptx(include_str!("own_kernel.cu"))?)?;
    let clip = module.load_function("clip")?;

    // The kernel is queued on Orthant's stream, so it runs between the product and the sum.
    let a = matrix![[1.0_f64, -2.0], [3.0, 4.0]].to(&gpu)?;
    let mut square = a.matmul(&a)?;
    let (address, len) = (square.as_mut_ptr() as u64, square.len() as u64);
    let mut launch = stream.launch_builder(&clip);
    launch.arg(&address).arg(&len).arg(&0.0_f64).arg(&12.0_f64);
    // SAFETY: the arguments are the kernel's, and an owned matrix is packed.
    unsafe { launch.launch(LaunchConfig::for_num_elems(len as u32)) }?;
    assert_eq!(square.sum()?, 22.0);

    // cudarc's buffer, as a matrix by columns.
    let buffer = stream.clone_htod(&[4.0_f64, 2.0, 1.0, 3.0])?;
    assert_eq!(gpu.view_cudarc(&buffer, (2, 2))?.lu()?.det()?, 10.0);

    // Any crate that gives a device address will do, as cust's `as_device_ptr().as_raw()` does.
    let (address, _in_use) = buffer.device_ptr(stream);
    // SAFETY: the four entries lie on this card and are written, and the buffer outlives the view.
    let view = unsafe { MatrixView::from_raw_parts(&gpu, address as *const f64, (2, 2), (1, 2)) };
    println!("clipped:\n{}\ntrace: {}", square.to_cpu()?, view.diag().sum()?);
    Ok(())
}
