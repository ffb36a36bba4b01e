//! Where arrays live, and which engine works on them.

mod any;
mod by_rank;
mod cpu;
mod gpu;
#[cfg(feature = "cudarc")]
mod shared_stream;
mod watching;

use std::fmt::Debug;

pub use any::AnyDevice;
pub use cpu::{Cpu, CpuBuilder};
pub use gpu::{Gpu, GpuBuilder};
use orthant_core::{EngineInfo, Result};

use crate::Profile;
use crate::gate::ban::Ban;
use crate::gate::{Context, Handle, Transfers, trace};

/// Seals [`Device`].
///
/// # Safety
/// The type is `repr(transparent)` over a [`Handle`].
pub unsafe trait Wrapper {
    #[doc(hidden)]
    fn handle_of(device: &Self) -> &Handle;
}

/// [`Cpu`], [`Gpu`] or [`AnyDevice`].
///
/// A device is cheap to clone. Its clones share its options and counters. [`Create`](crate::Create)
/// makes arrays on it.
///
/// This trait is sealed.
pub trait Device: Wrapper + Clone + Debug + Send + Sync + 'static {
    /// The engine's name, version and libraries.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// assert_eq!(Cpu::native().info().name, "native");
    /// ```
    fn info(&self) -> EngineInfo {
        context(self).engine().describe()
    }

    /// The copies between this device and the host so far.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let device = AnyDevice::best();
    /// vector![1.0, 2.0].to(&device)?;
    /// assert_eq!(device.transfers().upload_bytes, if device.is_host() { 0 } else { 16 });
    /// # Ok::<(), Error>(())
    /// ```
    fn transfers(&self) -> Transfers {
        context(self).counters.transfers()
    }

    /// How often this device has allocated memory so far.
    ///
    /// It keeps up to 256 MiB of finished temporaries, so a loop of `assign`, `update` and
    /// `refactor` stops adding to the count after its first round. MKL's workspace is not counted; the
    /// process keeps up to 256 MiB more of that. Both are freed when memory runs out.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let cpu = Cpu::native();
    /// let mut a = cpu.identity::<f64>(8)?;
    /// a.update(|a| a * a)?;
    /// let before = cpu.allocations();
    /// a.update(|a| a * a)?;
    /// assert_eq!(cpu.allocations(), before);
    /// # Ok::<(), Error>(())
    /// ```
    fn allocations(&self) -> usize {
        context(self).counters.allocations()
    }

    /// Waits for all queued work. On the host nothing is ever queued.
    ///
    /// # Errors
    /// [`Error::DeviceLost`](crate::Error::DeviceLost) if that work ended the GPU's context.
    fn synchronize(&self) -> Result<()> {
        trace::synchronize(context(self))
    }

    /// Runs `work`, and gives its result with a table of what this handle and its clones did
    /// meanwhile, on any thread. It waits for the device before and after, but never in between.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let cpu = Cpu::native();
    /// let a = cpu.identity::<f64>(100)?;
    /// let (square, profile) = cpu.profile(|| a.matmul(&a))?;
    /// assert_eq!((square, profile.operations[0].flops), (a, 2e6));
    /// println!("{profile}");
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of `work` and of [`synchronize`](Self::synchronize). To keep the table of work that
    /// may fail, wrap its result in `Ok`.
    fn profile<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<(R, Profile)> {
        trace::profile(context(self), work)
    }

    /// Runs `work`, during which no array may go between a GPU and the host. That holds for every
    /// device on the calling thread, and for this handle and its clones on every thread.
    ///
    /// Scalars and statuses may still be read back. On the host nothing is a transfer.
    ///
    /// ```
    /// # use orthant::prelude::*;
    /// let device = AnyDevice::best();
    /// let a = matrix![[4.0_f64, 1.0], [2.0, 3.0]].to(&device)?;
    /// assert_eq!(device.forbid_transfers(|| a.matmul(&a)?.trace())?, 29.0);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of `work`, in which a transfer copies nothing and gives
    /// [`Error::TransferForbidden`](crate::Error::TransferForbidden).
    fn forbid_transfers<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        let _ban = Ban::new(context(self));
        work()
    }
}

#[inline]
pub(crate) fn context<D: Device>(device: &D) -> &Context {
    D::handle_of(device)
}

/// The device of an array whose type says that `cx` belongs to a `D`.
#[inline]
pub(crate) fn device_of<'a, D: Device>(cx: &'a &Context) -> &'a D {
    // SAFETY: `D` has the layout of a handle, and so of `&Context`. A borrowed one is not dropped.
    unsafe { &*std::ptr::from_ref(cx).cast::<D>() }
}
