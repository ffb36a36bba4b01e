//! Streams and memory that are shared with cudarc.

use std::env;
use std::process::{self, Command};

use orthant::cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use orthant::cudarc::nvrtc::Ptx;
use orthant::prelude::*;

use crate::harness::Suite;

/// Set in a process that only prints what `from_cudarc` gives. Under a misspelt check no test could
/// start, since each gets a device first.
const OPEN_ONLY: &str = "ORTHANT_TEST_OPEN_CUDARC";

pub fn register(suite: &mut Suite) {
    if env::var_os(OPEN_ONLY).is_some() {
        let stream = CudaContext::new(0).unwrap().new_stream().unwrap();
        println!("{:?}", Gpu::from_cudarc(&stream));
        process::exit(0);
    }
    on_engine!(
        suite,
        "cuda",
        cudarc_slices_are_worked_on_in_place,
        other_cudarc_streams_wait_for_a_view,
        foreign_and_misfit_slices_are_refused,
        a_shared_stream_lives_while_either_side_holds_it,
        a_users_kernel_runs_between_ours,
        a_misspelt_check_is_refused_on_a_shared_stream,
    );
}

fn a_misspelt_check_is_refused_on_a_shared_stream(_: &AnyDevice) -> Result<()> {
    let mut command = Command::new(env::current_exe().unwrap());
    let output = command.env(OPEN_ONLY, "1").env("ORTHANT_CHECK", "shadwo").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("Err(InvalidArgument") && printed.contains("shadwo"), "{output:?}");
    Ok(())
}

fn cudarc_slices_are_worked_on_in_place(_: &AnyDevice) -> Result<()> {
    let context = CudaContext::new(0).unwrap();
    for stream in [context.default_stream(), context.new_stream().unwrap()] {
        let gpu = Gpu::from_cudarc(&stream)?;
        let rows = stream.clone_htod(&[2.0, 1.0, 4.0, 3.0]).unwrap();
        let mut x = stream.clone_htod(&[-1.0, 3.0, 7.0]).unwrap();
        let lu = gpu.view_cudarc(&rows, (2, 2))?.t().lu()?;
        lu.solve_in_place(&mut gpu.view_cudarc_mut(&mut x.slice_mut(1..), 2)?)?;
        assert_eq!(stream.clone_dtoh(&x).unwrap(), [-1.0, 1.0, 1.0]);
        assert_eq!(gpu.view_cudarc(&rows, (2, 1, 2))?.per_item().sum().eval()?.get(1)?, 7.0);
        assert_eq!((gpu.transfers().uploads, gpu.transfers().downloads), (0, 0));
    }
    Ok(())
}

fn other_cudarc_streams_wait_for_a_view(_: &AnyDevice) -> Result<()> {
    let context = CudaContext::new(0).unwrap();
    let [ours, other] = [(); 2].map(|()| context.new_stream().unwrap());
    let (gpu, len) = (Gpu::from_cudarc(&ours)?, 1 << 22);
    let mut x = ours.alloc_zeros::<f32>(len).unwrap();
    for _ in 0..2 {
        other.memset_zeros(&mut x).unwrap();
        let mut view = gpu.view_cudarc_mut(&mut x, len)?;
        (0..30).try_for_each(|_| view.add_assign(1.0))?;
        drop(view);
        assert_eq!(other.clone_dtoh(&x.slice(len - 2..)).unwrap(), [30.0; 2]);
    }
    Ok(())
}

fn foreign_and_misfit_slices_are_refused(_: &AnyDevice) -> Result<()> {
    let gpu = Gpu::new(0)?;
    let stream = gpu.cudarc_stream()?;
    let ours = stream.alloc_zeros::<f32>(6).unwrap();
    let theirs = stream.context().new_stream().unwrap().alloc_zeros::<f32>(6).unwrap();
    assert_eq!(gpu.view_cudarc(&ours, (2, 3))?.sum()?, 0.0);
    assert!(matches!(gpu.view_cudarc(&ours, (2, 4)), Err(Error::Shape { .. })));
    assert!(matches!(gpu.view_cudarc(&theirs, (2, 3)), Err(Error::DeviceMismatch { .. })));
    let odd = ours.slice(1..);
    // SAFETY: five `f32` hold two `c32`.
    let complex = unsafe { odd.transmute::<c32>(2) }.unwrap();
    assert!(matches!(gpu.view_cudarc(&complex, 2), Err(Error::InvalidArgument { .. })));
    let per_thread = Gpu::from_cudarc(&stream.context().per_thread_stream());
    assert!(matches!(per_thread, Err(Error::InvalidArgument { .. })));
    Ok(())
}

fn a_shared_stream_lives_while_either_side_holds_it(_: &AnyDevice) -> Result<()> {
    let gpu = Gpu::from_cudarc(&CudaContext::new(0).unwrap().new_stream().unwrap())?;
    let x = vector![3.0, 4.0].to(&gpu)?;
    drop(gpu);
    assert_eq!(x.sum()?, 7.0);

    let stream = Gpu::new(0)?.new_stream()?.cudarc_stream()?.clone();
    assert_eq!(stream.clone_dtoh(&stream.clone_htod(&[5_u8]).unwrap()).unwrap(), [5]);
    Ok(())
}

/// Adds one to the `f32` at the address that it is given.
const INCREMENT: &str = "
.version 7.0
.target sm_52
.address_size 64
.visible .entry increment(.param .u64 address) {
    .reg .u64 %at;
    .reg .f32 %x;
    ld.param.u64 %at, [address];
    ld.f32 %x, [%at];
    add.f32 %x, %x, 0f3F800000;
    st.f32 [%at], %x;
    ret;
}";

fn a_users_kernel_runs_between_ours(_: &AnyDevice) -> Result<()> {
    let gpu = Gpu::new(0)?;
    let stream = gpu.cudarc_stream()?;
    let module = stream.context().load_module(Ptx::from_src(INCREMENT)).unwrap();
    let kernel = module.load_function("increment").unwrap();
    let mut x = gpu.zero_vector::<f32>(2)?;
    x.assign(2.0)?;
    let address = x.slice_mut(1..).as_mut_ptr() as u64;
    let one = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (1, 1, 1), shared_mem_bytes: 0 };
    // SAFETY: the kernel takes one address, here that of an entry which nothing else borrows.
    unsafe { stream.launch_builder(&kernel).arg(&address).launch(one) }.unwrap();
    x.update(|x| x * 10.0)?;
    assert_eq!(x.to_cpu()?, vector![20.0, 30.0]);
    Ok(())
}
