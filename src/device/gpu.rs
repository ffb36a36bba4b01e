//! NVIDIA GPUs.

use orthant_core::Result;

use super::{Device, Wrapper, by_rank};
use crate::check::{self, Checks};
use crate::gate::{Handle, Options, cuda};

/// A stream on an NVIDIA GPU, worked on by cuBLAS, cuSOLVER and Orthant's own kernels.
///
/// Work is queued, and takes effect in the order of the calls. Each card has one default stream, so
/// the arrays of two `Gpu::new(0)` work together.
///
/// ```no_run
/// # use orthant::prelude::*;
/// let gpu = Gpu::new(0)?;
/// let a = matrix![[4.0, 1.0], [2.0, 3.0]].to(&gpu)?;
/// println!("{}", a.inv()?.to_cpu()?);
/// # Ok::<(), Error>(())
/// ```
///
/// Operands on one kind of device work together:
///
/// ```
/// # use orthant::prelude::*;
/// fn combine(a: &Matrix<f64, Gpu>, gpu: &Matrix<f64, Gpu>) {
///     let _ = a + gpu;
///     let _ = a.solve(gpu);
/// }
/// ```
///
/// The same lines do not compile if `a` is on the host:
///
/// ```compile_fail,E0277
/// # use orthant::prelude::*;
/// # fn combine(a: &Matrix<f64, Cpu>, gpu: &Matrix<f64, Gpu>) {
/// let _ = a + gpu;
/// # }
/// ```
///
/// ```compile_fail,E0308
/// # use orthant::prelude::*;
/// # fn combine(a: &Matrix<f64, Cpu>, gpu: &Matrix<f64, Gpu>) {
/// let _ = a.solve(gpu);
/// # }
/// ```
#[derive(Clone, Debug)]
#[repr(transparent)]
pub struct Gpu(pub(super) Handle);

// SAFETY: see the `repr`.
unsafe impl Wrapper for Gpu {
    #[inline]
    fn handle_of(device: &Self) -> &Handle {
        &device.0
    }
}

impl Device for Gpu {}

impl Gpu {
    /// The card with this number, on its default stream.
    ///
    /// # Errors
    /// [`Error::Unavailable`](crate::Error::Unavailable), with what is missing and how to install it.
    pub fn new(ordinal: usize) -> Result<Self> {
        Self::builder(ordinal).build()
    }

    /// Sets options for a new handle to the card with this number.
    pub fn builder(ordinal: usize) -> GpuBuilder {
        GpuBuilder { ordinal: Some(ordinal), share_cards: false, options: Options::default() }
    }

    /// How many cards the driver shows.
    ///
    /// # Errors
    /// [`Error::Unavailable`](crate::Error::Unavailable) if there is no working driver.
    pub fn count() -> Result<usize> {
        cuda::count()
    }

    /// Another stream on the same card, with the same options and counters of its own.
    ///
    /// Arrays of different streams meet only through `to` and `copy_from`, which wait for both.
    ///
    /// # Errors
    /// [`Error::Vendor`](crate::Error::Vendor) if the driver refuses.
    pub fn new_stream(&self) -> Result<Self> {
        cuda::new_stream(&self.0).map(Self)
    }
}

/// The options of a [`Gpu`].
#[derive(Clone, Debug)]
#[must_use]
pub struct GpuBuilder {
    /// `None` for the card of the local rank.
    pub(super) ordinal: Option<usize>,
    pub(super) share_cards: bool,
    pub(super) options: Options,
}

impl GpuBuilder {
    /// Watches every call, as `ORTHANT_CHECK` and `ORTHANT_DUMP` do.
    pub fn checks(mut self, checks: Checks) -> Self {
        self.options.checks = checks;
        self
    }

    /// Whether a call that the GPU has no routine for makes a counted round trip through the host.
    /// Otherwise it gives [`Error::Unsupported`](crate::Error::Unsupported).
    ///
    /// ```no_run
    /// # use orthant::prelude::*;
    /// let gpu = Gpu::builder(0).host_fallback(true).build()?;
    /// let root = matrix![[4.0_f64, 10.0], [0.0, 9.0]].to(&gpu)?.sqrtm()?;
    /// assert!((root.get(0, 1)? - 2.0).abs() < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn host_fallback(mut self, allowed: bool) -> Self {
        self.options.host_fallback = allowed;
        self
    }

    /// Whether, after [`Gpu::builder_for_local_rank`], more ranks than cards take the cards in turn.
    /// It has no effect if the card is given by number.
    pub fn share_cards(mut self, allowed: bool) -> Self {
        self.share_cards = allowed;
        self
    }

    /// Whether large products of `f32` or `c32` matrices run on the tensor cores, as three products of
    /// 16-bit parts.
    ///
    /// Rows of the left factor and columns of the right one may have any scale, and the error of a
    /// long sum is less than a plain product's. But an entry counts with 22 bits, so a sum of a few
    /// terms, as in a product with the identity, may be out in its last bits.
    ///
    /// The plain product runs instead
    /// - before compute capability 8.0, or if there is no memory for the parts;
    /// - if a side of the result is under 2048, the inner side under 1024, or the product of all three
    ///   under 2³⁴;
    /// - if an entry is not finite, or such a row or column has more than eight entries that are not
    ///   zero but under about 2⁻²⁷ of its largest. To learn that, a large product waits for the work
    ///   before it.
    ///
    /// ```no_run
    /// # use orthant::prelude::*;
    /// let gpu = Gpu::builder(0).split_products(true).build()?;
    /// let a = gpu.identity::<f32>(8192)?;
    /// let square = a.matmul(&a)?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn split_products(mut self, allowed: bool) -> Self {
        self.options.split_products = allowed;
        self
    }

    /// Makes the device.
    ///
    /// # Errors
    /// Those of [`Gpu::new`] or [`Gpu::for_local_rank`] and of [`Checks`], and
    /// [`Error::Io`](crate::Error::Io) if the trace cannot be written.
    pub fn build(self) -> Result<Gpu> {
        let ordinal = self.ordinal.map_or_else(|| by_rank::card(self.share_cards), Ok)?;
        cuda::open(ordinal, self.options).and_then(check::ready).map(Gpu)
    }
}
