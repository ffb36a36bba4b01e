//! Devices, their streams and threads, and the transfers between them.

use std::thread;

use orthant::prelude::*;

use crate::harness::Suite;
use crate::judge::*;
use crate::layouts::*;
use crate::samples::*;
use crate::support::*;

pub fn register(suite: &mut Suite) {
    for_scalars!(suite, a_copy_goes_between_any_two_layouts);
    for_engines!(
        suite,
        each_transfer_is_counted_once,
        a_copy_never_truncates,
        a_large_array_arrives_whole,
        drivers_move_no_array,
        threads_share_a_device_and_its_factors,
        debug_moves_nothing,
    );
    on_engine!(
        suite,
        "cuda",
        two_handles_to_a_card_work_together,
        streams_meet_only_through_copies,
        host_and_gpu_operands_do_not_mix,
        a_card_that_is_not_there_is_named,
    );
    on_engine!(suite, "native", names_choose_the_engine, the_default_cpu_mixes_with_any_other);
    on_engine!(suite, "native", any_number_of_threads_is_right);
    on_engine!(suite, "mkl", any_number_of_threads_is_right);
    // It fills 4 GiB, so it runs only with `--ignored`.
    let name = "a_workspace_beyond_32_bits_is_refused";
    suite.add_on("mkl", module_path!(), name, false, a_workspace_beyond_32_bits_is_refused);
}

fn a_copy_goes_between_any_two_layouts<T: Scalar, D: Device>(device: &D) -> Result<()> {
    let host = AnyDevice::from(Cpu::default());
    for k in 0..35 {
        let a = random::<T>(1).matrix([5, 70, 1, 0][k % 4], [3, 33, 1][k % 3]);
        let (from, to, zeros) = (Layout::nth(k), Layout::WRITABLE[k % 5], a.scaled(0.0));
        let (here, there) =
            (Placed::<T, _>::new(&host, &a, from)?, Placed::<T, D>::new(device, &a, from)?);
        assert_eq!(Placed::new(device, &zeros, to)?.update(&|x| x.copy_from(&here.view()))?, a);
        assert_eq!(Placed::new(device, &zeros, to)?.update(&|x| x.copy_from(&there.view()))?, a);
        assert_eq!(Placed::new(&host, &zeros, to)?.update(&|x| x.copy_from(&there.view()))?, a);
    }
    Ok(())
}

fn each_transfer_is_counted_once(device: &AnyDevice) -> Result<()> {
    let a = Matrix::<f32>::identity(10).slice(.., ..6).t().to(&device.clone())?;
    a.slice(1..3, ..).to_cpu()?;
    a.try_clone()?.get(0, 0)?;
    a.norm()?;
    let t = device.transfers();
    let want = if device.is_host() { [0; 5] } else { [1, 240, 1, 80, 2] };
    assert_eq!([t.uploads, t.upload_bytes, t.downloads, t.download_bytes, t.read_backs], want);
    Ok(())
}

fn a_copy_never_truncates(device: &AnyDevice) -> Result<()> {
    let (three, mut four) = (vector![1.0, 2.0, 3.0], vector![9.0; 4]);
    let mut there = three.to(device)?;
    assert_fails(there.copy_from(&four), "Shape", "copy_from: `from` is 4");
    assert_fails(four.copy_from(&there), "Shape", "copy_from: `from` is 3");
    assert_eq!((there.to_cpu()?, four), (three, vector![9.0; 4]));
    assert_fails(device.zeros::<f64>(2, 3)?.copy_from(&Matrix::zeros(3, 2)), "Shape", "3×2");
    Ok(())
}

/// Large enough for a GPU to stage it in pieces, the last of them short.
fn a_large_array_arrives_whole(device: &AnyDevice) -> Result<()> {
    let want = Cpu::default().arange(5_000_003)?;
    let mut source = want.clone();
    let there = source.to(device)?;
    source.as_mut_slice().expect("an array is packed").fill(0);
    assert!(there.to_cpu()?.as_slice() == want.as_slice());
    Ok(())
}

fn drivers_move_no_array(device: &AnyDevice) -> Result<()> {
    let a = put::<f64, _>(device, &random::<f64>(2).positive_definite(70))?;
    let before = device.transfers();
    for (_, result) in crate::dense::outcomes(&a, &a.col(0))? {
        result?;
    }
    let after = device.transfers();
    assert_eq!((after.uploads, after.downloads), (before.uploads, before.downloads));
    Ok(())
}

fn threads_share_a_device_and_its_factors(device: &AnyDevice) -> Result<()> {
    let a = regular(&mut random::<f64>(3), 70);
    let shared = put::<f64, _>(device, &a)?;
    let (lu, qr) = (shared.lu()?, shared.qr()?);
    let work = |seed: u64| -> Result<()> {
        let (mut random, judge) = (random::<f64>(seed), Judge::new::<f64>(70, &seed));
        for _ in 0..4 {
            let b = random.matrix(70, 6);
            let rhs = put(device, &b)?;
            for x in [lu.solve(&rhs)?, qr.solve(&rhs)?, shared.solve(&rhs)?] {
                judge.solves("solve", &a, &get(&x)?, &b);
            }
            judge.number("‖s‖", rhs.svdvals()?.norm()?, b.norm());
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads = [0, 1, 2, 3].map(|seed| scope.spawn(move || work(seed)));
        threads.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
    })
}

fn debug_moves_nothing(device: &AnyDevice) -> Result<()> {
    let a = device.identity::<f32>(2)?;
    let (lu, before, name) = (a.lu()?, device.transfers(), device.info().name);
    let rest = if device.is_host() {
        "\n[[1.0, 0.0],\n [0.0, 1.0]]".into()
    } else {
        format!(" on {name}")
    };
    assert_eq!(format!("{a:?}"), format!("Matrix<f32> 2×2{rest}"));
    assert_eq!(format!("{lu:?}"), format!("Lu<f32> of 2×2 on {name}"));
    assert_eq!(device.transfers(), before);
    Ok(())
}

fn two_handles_to_a_card_work_together(_: &AnyDevice) -> Result<()> {
    let (first, second) = (Gpu::new(0)?, Gpu::new(0)?);
    let (a, b) = (matrix![[2.0, 1.0], [4.0, 3.0]].to(&first)?, vector![3.0, 7.0].to(&second)?);
    let x = a.solve(&b)?;
    assert_eq!((first.transfers().uploads, second.transfers().uploads), (1, 1));
    drop((first, second, a, b));
    assert_eq!(x.to_cpu()?, vector![1.0, 1.0]);
    Ok(())
}

fn streams_meet_only_through_copies(_: &AnyDevice) -> Result<()> {
    let gpu = Gpu::new(0)?;
    let (stream, n) = (gpu.new_stream()?, 600);
    let ones = Matrix::from_fn(n, n, |_, _| 1.0).to(&gpu)?;
    let mut other = stream.zeros::<f64>(n, n)?;
    assert_fails(ones.matmul(&other), "DeviceMismatch", "stream");
    assert_fails(other.gemm(1.0, &ones, &ones, 0.0), "DeviceMismatch", "move one with `to`");
    for _ in 0..3 {
        // The product is still queued when the copy begins, and is freed as soon as that returns.
        other.copy_from(&*ones.matmul(&ones)?)?;
        assert_eq!(other.matmul(&other)?.to(&gpu)?.min()?, (n * n * n) as f64);
    }
    assert_eq!((stream.transfers().uploads, stream.transfers().downloads), (0, 0));
    stream.synchronize()
}

fn host_and_gpu_operands_do_not_mix(gpu: &AnyDevice) -> Result<()> {
    let a = gpu.identity::<f64>(2)?;
    let mut b = AnyDevice::from(Cpu::native()).identity::<f64>(2)?;
    let results = [
        (&a + &b).eval().map(drop),
        a.solve(&b).map(drop),
        b.lstsq(&a).map(drop),
        a.col(0).dot(b.col(0)).map(drop),
        a.lu()?.refactor(&b),
        a.lower().solve_in_place(&mut b),
        b.gemm(1.0, &a, &a, 0.0),
        b.hermitian_mut(Uplo::Lower).rank_update(2.0, &a, 0.0),
        b.assign(&a * 2.0),
    ];
    results.into_iter().for_each(|result| assert_fails(result, "DeviceMismatch", "cuda:0"));
    assert_eq!(get(&b)?, Mat::identity(2));
    Ok(())
}

fn a_card_that_is_not_there_is_named(_: &AnyDevice) -> Result<()> {
    let count = Gpu::count()?;
    assert_fails(Gpu::new(count), "Unavailable", &count.to_string());
    assert!(!AnyDevice::best().is_host());
    Ok(())
}

fn names_choose_the_engine(_: &AnyDevice) -> Result<()> {
    for (name, engine) in
        [("cpu", "cpu"), (" Native", "native"), ("mkl", "mkl"), ("cuda:0", "cuda")]
    {
        match name.parse::<AnyDevice>() {
            Ok(device) => assert!(device.info().name.starts_with(engine)),
            absent => assert_fails(absent, "Unavailable", &format!("{engine}: ")),
        }
    }
    for name in ["", "gpu", "cuda:", "cuda:-1"] {
        assert_fails(name.parse::<AnyDevice>(), "InvalidArgument", "`cuda:N` or `best`");
    }
    Ok(())
}

fn check_host(cpu: &Cpu, n: usize) -> Result<()> {
    let (a, judge) = (random::<f64>(4).positive_definite(n), Judge::new::<f64>(n, &(cpu, n)));
    let (x, probe) = (put::<f64, _>(cpu, &a)?, random::<f64>(5).matrix(n, 1));
    let image = |m: &MatrixRef<f64>| get(m).map(|m| &m * &probe);
    judge.near("product", &image(&x.matmul(&x)?)?, &(&a * &(&a * &probe)));
    for inverse in [x.inv()?, x.cholesky()?.inv()?, x.qr()?.inv()?, x.pinv()?] {
        judge.solves("inverse", &a, &image(&inverse)?, &probe);
    }
    judge.number("‖λ‖", x.eigh()?.values().norm()?, a.norm());
    Ok(())
}

fn the_default_cpu_mixes_with_any_other(_: &AnyDevice) -> Result<()> {
    [4, 20, 70, 200].into_iter().try_for_each(|n| check_host(&Cpu::default(), n))?;
    let (a, native) = (matrix![[2.0, 1.0], [4.0, 3.0]], Cpu::native());
    let x = a.on(&native).solve(&vector![3.0, 7.0])?;
    assert_eq!((x.device().info().name.as_str(), &x), ("native", &vector![1.0, 1.0]));
    assert_eq!(a.matmul(&x)?.device().info().name, "cpu");
    Ok(())
}

fn any_number_of_threads_is_right(device: &AnyDevice) -> Result<()> {
    let builder =
        if device.info().name == "mkl" { Cpu::builder().mkl() } else { Cpu::builder().native() };
    assert_fails(builder.clone().threads(0).build(), "InvalidArgument", "at least 1");
    [1, 3]
        .into_iter()
        .try_for_each(|count| check_host(&builder.clone().threads(count).build()?, 300))
}

fn a_workspace_beyond_32_bits_is_refused(device: &AnyDevice) -> Result<()> {
    let (n, zero) = (32_767, device.zero_vector::<f32>(1)?);
    // SAFETY: every entry is the one of `zero`, which outlives the view and is not written.
    let a = unsafe { MatrixView::from_raw_parts(device, zero.as_ptr(), (n, n), (0, 0)) };
    assert_fails(a.hermitian(Uplo::Lower).eigh(), "TooLarge", "32");
    Ok(())
}
