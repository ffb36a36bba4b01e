//! Failures that must not be provoked on a card, from stand-ins for NVML and the driver.

use std::collections::BTreeSet;
use std::env::consts::DLL_SUFFIX;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use orthant_core::{Engine, Error, Fill};
use orthant_cuda::Cuda;
use orthant_cuda::parts::Meter;

use crate::{play, runtime};

/// Whether there is a C compiler that makes ELF libraries.
pub fn compiler() -> Result<(), String> {
    let found = Command::new("cc").arg("--version").output().is_ok() && DLL_SUFFIX == ".so";
    found.then_some(()).ok_or("`cc` is missing".into())
}

fn build(folder: &Path, name: &str, source: &str) {
    fs::write(folder.join("source.c"), source).unwrap();
    let arguments = ["-shared", "-fPIC", "-w", "source.c", "-o", name];
    assert!(Command::new("cc").args(arguments).current_dir(folder).status().unwrap().success());
}

pub fn only_a_working_nvml_gives_joules() {
    let read = |source: Option<String>| {
        let folder = tempfile::tempdir().unwrap();
        source.inspect(|source| build(folder.path(), "libnvidia-ml.so.1", source));
        Meter::open(folder.path(), c"0000:01:00.0")?.joules()
    };
    let nvml = |start: i32, status: i32, millijoules: u64| {
        Some(format!(
            "int nvmlInit_v2() {{ return {start}; }}
             int nvmlDeviceGetHandleByPciBusId_v2() {{ return 0; }}
             int nvmlDeviceGetTotalEnergyConsumption(void* card, long long* to) {{
                 *to = {millijoules};
                 return {status};
             }}"
        ))
    };
    assert_eq!(read(nvml(0, 0, 1500)), Ok(1.5));
    for (source, cause) in [
        (None, "there is no libnvidia-ml.so.1"),
        (Some("int nvmlInit_v2() { return 0; }".into()), "has no `nvmlDeviceGetHandle"),
        (nvml(9, 0, 1500), "stub"),
        (nvml(0, 3, 1500), "no energy counter"),
        (nvml(0, 0, 0), "counts no energy"),
    ] {
        let reason = read(source).unwrap_err();
        assert!(reason.contains(cause), "{reason}");
    }
}

/// A card that runs nothing, counts its memory, and reports an illegal address at its second wait
/// alone. Any later call for work or memory ends the process.
const DRIVER: &str = "
void abort(void);
static long used, waits;
static int alive(void) { if (waits > 1) abort(); return 0; }
int cuDriverGetVersion(int* to) { *to = 13000; return 0; }
int cuGetExportTable(void) { return 1; } // NVRTC asks for this.
int cuDeviceGetCount(int* to) { *to = 1; return 0; }
int cuDeviceGetAttribute(int* to, int which) { *to = which == 76 ? 0 : 9; return 0; }
int cuMemPoolCreate(long* to) { *to = 1; return 0; }
int cuModuleLoadData(long* to) { *to = 1; return alive(); }
int cuMemGetInfo_v2(long* left, long* all) { *all = 1L << 30; *left = *all - used; return 0; }
int cuMemAllocFromPoolAsync(long* to, long bytes) { used += *to = bytes; return alive(); }
int cuMemFreeAsync(long address) { used -= address; return alive(); }
int cuEventRecord(void) { return alive(); }
int cuStreamSynchronize(void) { alive(); return ++waits == 2 ? 700 : 0; }
";

/// `toolkit` is the folder of real cuBLAS, cuSOLVER and NVRTC.
pub fn a_card_recovers_until_it_is_lost(toolkit: &Path) -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let words = include_str!("../../src/api/driver.rs").split(['=', ';']).map(str::trim);
    let rest: BTreeSet<_> = words
        .filter(|word| word.starts_with("cu") && !DRIVER.contains(&format!("{word}(")))
        .collect();
    let rest: String = rest.iter().map(|name| format!("int {name}() {{ return 0; }}\n")).collect();
    build(folder.path(), "libcuda.so.1", &format!("{DRIVER}{rest}"));
    #[cfg(unix)]
    for file in fs::read_dir(toolkit)? {
        let file = file?;
        if file.file_name() != "libcuda.so.1" {
            std::os::unix::fs::symlink(file.path(), folder.path().join(file.file_name()))?;
        }
    }
    assert_eq!(play("stand-in", folder.path().to_str()).stdout, b"lost\n");
    Ok(())
}

pub fn lose_the_stand_in() {
    let gpu = Cuda::open(0).unwrap();
    assert!(gpu.describe().version.starts_with(", sm_90"), "this is a real card");
    let before = gpu.memory_info().unwrap();
    runtime::a_failed_compile_leaves_the_card_working(&gpu);
    assert_eq!(gpu.memory_info().unwrap(), before);

    let other = gpu.new_stream().unwrap();
    let (buffer, mark) = (gpu.allocate(8, Fill::Any).unwrap(), gpu.mark().unwrap().unwrap());
    let errors = [
        gpu.synchronize().err(),
        gpu.synchronize().err(),
        other.allocate(8, Fill::Zeros).err(),
        // SAFETY: both have eight bytes.
        unsafe { gpu.upload([0; 8].as_ptr(), buffer.ptr, 8) }.err(),
        gpu.mark().err(),
        mark.seconds_since(&*mark).err(),
        Cuda::open(0).err(),
    ];
    for error in errors {
        assert!(matches!(error, Some(Error::DeviceLost { .. })), "{error:?}");
    }
    // SAFETY: the buffer is not used again.
    unsafe { gpu.free(buffer) };
    drop((mark, other, gpu));
    println!("lost");
}
