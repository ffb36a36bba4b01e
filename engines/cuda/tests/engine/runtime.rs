//! Memory, transfers, streams, threads and refusals.

use std::ptr::{null_mut, without_provenance_mut};
use std::sync::Arc;
use std::thread;

use orthant_core::call::{FormQ, Getrf};
use orthant_core::{Call, Dtype, Engine, Error, Fill, Memory, Operand};
use orthant_cuda::{Cuda, device_count};

use crate::mats::{Mats, randoms};
use crate::{factors, play, products};

pub fn transfers_of_each_size_come_back_unchanged(gpu: &Cuda) {
    for bytes in [1, 4097, 256 << 10, (256 << 10) + 1, 16 << 20, (37 << 20) + 3] {
        // The period is prime, so that a piece in the wrong place shows.
        let sent = Vec::from_iter(0..251).repeat(bytes / 251 + 1);
        let (mut source, mut back) = (sent.clone(), vec![255_u8; bytes + 2]);
        let buffer = gpu.allocate(bytes, Fill::Any).unwrap();
        // SAFETY: each range has room for the bytes, and the buffer is freed last.
        unsafe {
            gpu.upload(source.as_ptr(), buffer.ptr, bytes).unwrap();
            source.copy_from_slice(&vec![0; sent.len()]);
            gpu.download(buffer.ptr, back[1..].as_mut_ptr(), bytes).unwrap();
            gpu.free(buffer);
        }
        assert!(back[1..=bytes] == sent[..bytes], "{bytes} bytes");
        assert_eq!([back[0], back[bytes + 1]], [255; 2]);
    }
}

pub fn reused_memory_is_zeroed_on_request(gpu: &Cuda) {
    for _ in 0..2 {
        let (buffer, mut bytes) = (gpu.allocate(1001, Fill::Zeros).unwrap(), [1; 1001]);
        // SAFETY: both have this length, and the buffer is freed last.
        unsafe {
            gpu.download(buffer.ptr, bytes.as_mut_ptr(), 1001).unwrap();
            gpu.upload([7; 1001].as_ptr(), buffer.ptr, 1001).unwrap();
            gpu.free(buffer);
        }
        assert_eq!(bytes, [0; 1001]);
    }
}

pub fn the_card_works_after_running_out_of_memory(gpu: &Cuda) {
    let (free, total) = gpu.memory_info().unwrap();
    assert!(0 < free && free <= total);
    for bytes in [total + 1, usize::MAX] {
        match gpu.allocate(bytes, Fill::Zeros) {
            Err(Error::OutOfMemory { requested, free: Some(free), .. }) => {
                assert!(requested == bytes && free <= total);
            }
            other => panic!("{other:?}"),
        }
    }
    reused_memory_is_zeroed_on_request(gpu);
}

pub fn a_failed_compile_leaves_the_card_working(gpu: &Cuda) {
    let run = |value: &str| {
        let source = format!("extern \"C\" __global__ void test(int* x) {{ *x = {value}; }}");
        // SAFETY: the kernel writes one number.
        unsafe { gpu.run_source("once broken", &source, 4 << 20) }
    };
    for _ in 0..2 {
        let error = run("undeclared").unwrap_err();
        assert!(matches!(error, Error::Vendor { .. }) && error.to_string().contains("undeclared"));
    }
    run("1").and_then(|()| gpu.synchronize()).unwrap();
}

pub fn streams_are_told_apart(gpu: &Cuda) {
    assert_eq!(gpu.memory(), Memory::Device { ordinal: 0, stream: 0 });
    assert_eq!(Arc::as_ptr(&Cuda::open(0).unwrap()), &raw const *gpu);
    let other = gpu.new_stream().unwrap();
    // SAFETY: each stream outlives the engine that borrows it.
    let on = |stream| unsafe { Cuda::on_stream(0, stream) };
    assert_ne!(other.memory(), gpu.memory());
    assert_eq!(on(gpu.raw_stream()).unwrap().memory(), gpu.memory());
    assert_eq!(on(other.raw_stream()).unwrap().memory(), other.memory());
    assert_ne!(on(null_mut()).unwrap().memory(), gpu.memory());
    assert!(matches!(on(without_provenance_mut(2)), Err(Error::InvalidArgument { .. })));
    for engine in [on(other.raw_stream()).unwrap(), other.clone()] {
        factors::lu_rebuilds_its_input_past_a_zero_pivot(&engine, Dtype::F64, 1);
    }
}

pub fn a_missing_card_is_an_error(_: &Cuda) {
    let count = device_count().unwrap();
    let error = Cuda::open(count).unwrap_err();
    assert!(matches!(error, Error::Unavailable { .. }));
    assert!(error.to_string().contains(&format!("no GPU {count}")), "{error}");
}

pub fn threads_share_an_engine(gpu: &Cuda) {
    thread::scope(|scope| {
        for dtype in [Dtype::F32, Dtype::F64, Dtype::C32, Dtype::C64] {
            scope.spawn(move || factors::lu_rebuilds_its_input_past_a_zero_pivot(gpu, dtype, 2));
            scope.spawn(move || products::herk_writes_one_triangle(gpu, dtype, 2));
        }
    });
}

pub fn a_bad_argument_is_named_and_nothing_is_printed(_: &Cuda) {
    let output = play("bad arguments", None);
    assert!(output.stdout.is_empty() && output.stderr.is_empty(), "{output:?}");
}

pub fn send_bad_arguments() {
    let gpu = Cuda::open(0).unwrap();
    let [a, tau] =
        [1, 2].map(|seed| Mats::packed(&gpu, Dtype::F64, &randoms(Dtype::F64, [1, 80, 80], seed)));
    let [perm, swaps, info] = [80, 1, 1].map(|rows| Mats::output(&gpu, Dtype::Index, [1, rows, 1]));
    let (perm, swaps, info) = (perm.operand, swaps.operand, info.operand);
    let wide = FormQ { a: a.operand.block(0..70, 0..80), tau: tau.operand.block(0..70, 0..1) };
    let overlapping = Getrf { a: Operand { col_stride: 2, ..a.operand }, perm, swaps, info };
    for (call, right) in [
        (Call::from(wide), ("cusolverDnDorgqr", 2, "n")),
        (Call::from(overlapping), ("cusolverDnXgetrf", 6, "lda")),
    ] {
        assert!(call.validate().is_err());
        // SAFETY: the operands lie within their arrays, and cuSOLVER checks before it works.
        match unsafe { gpu.run(&call) } {
            Err(Error::VendorArgument { routine, position, argument, .. }) => {
                assert_eq!((&*routine, position, argument), right);
            }
            other => panic!("{right:?}: {other:?}"),
        }
    }
    factors::lu_rebuilds_its_input_past_a_zero_pivot(&gpu, Dtype::F64, 1);
}

pub fn use_after_fork_is_an_error(_: &Cuda) {
    assert_eq!(play("fork", None).stdout, if cfg!(unix) { &b"refused\n"[..] } else { b"" });
}

pub fn use_after_fork() {
    #[cfg(unix)]
    // SAFETY: the child frees a buffer of its own copy of the engine, and leaves by `_exit`.
    unsafe {
        let gpu = Cuda::open(0).unwrap();
        let buffer = gpu.allocate(8, Fill::Any).unwrap();
        let child = libc::fork();
        if child == 0 {
            gpu.free(buffer);
            let errors =
                [gpu.synchronize().err(), gpu.allocate(8, Fill::Any).err(), Cuda::open(0).err()];
            if errors.iter().all(|error| matches!(error, Some(Error::DeviceLost { .. }))) {
                println!("refused");
            }
            libc::_exit(0);
        }
        assert_eq!(libc::waitpid(child, null_mut(), 0), child);
        gpu.synchronize().unwrap();
    }
}
