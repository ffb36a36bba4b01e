//! The engine: one stream of one GPU.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::fmt::{self, Debug};
use std::sync::{Arc, Mutex};

#[cfg(feature = "cudarc")]
use cudarc::driver::{CudaContext, CudaStream};
use orthant_core::{Buffer, Call, Dtype, Engine, EngineInfo, Fill, Mark, Memory, Result};

use crate::api::types::CUstream;
use crate::card::Card;
use crate::event::Event;
use crate::job::Job;
use crate::launch::{Grid, Program, Queue};
use crate::stream::{LEGACY, Stream};
use crate::transfer::{Direction, Transfer};
use crate::{band, batched, blocked, driver, kernels, lock, pivoted, vendor};

/// The most bytes in an array that its stream keeps for the next of that size.
const LARGEST_SPARE: usize = 32 << 10;

/// Runs calls on one stream of one GPU, in its primary context. Any thread may use it.
pub struct Cuda {
    stream: Arc<Stream>,
    /// 0 for the card's default stream, else the stream's address.
    id: u64,
    split_products: bool,
}

/// How many GPUs the driver sees.
///
/// # Errors
/// [`Unavailable`](orthant_core::Error::Unavailable) if there is no driver, or it does not start.
pub fn device_count() -> Result<usize> {
    Ok(driver::start()?.devices)
}

impl Cuda {
    /// The default engine of a card, which all callers share.
    ///
    /// # Errors
    /// [`Unavailable`](orthant_core::Error::Unavailable), with what is missing.
    pub fn open(ordinal: usize) -> Result<Arc<Self>> {
        static OPEN: Mutex<BTreeMap<usize, Arc<Cuda>>> = Mutex::new(BTreeMap::new());
        let started = driver::start()?;
        if ordinal >= started.devices {
            let count = started.devices;
            let reason =
                format!("there is no GPU {ordinal}: the driver sees {count}, counted from 0");
            return Err(driver::unavailable(reason));
        }
        let mut open = lock(&OPEN);
        if let Some(engine) = open.get(&ordinal) {
            return engine.stream.card.bind().map(|_| engine.clone());
        }
        let card = Box::leak(Box::new(Card::open(started, ordinal)?));
        let engine =
            Arc::new(Self { stream: Stream::new(card)?.into(), id: 0, split_products: false });
        open.insert(ordinal, engine.clone());
        Ok(engine)
    }

    /// An engine on a new stream of the same card.
    ///
    /// # Errors
    /// Those of the driver.
    pub fn new_stream(&self) -> Result<Arc<Self>> {
        Stream::new(self.stream.card).map(Self::around)
    }

    /// An engine on the caller's stream, which may be the null stream.
    ///
    /// # Errors
    /// Those of [`open`](Self::open), and
    /// [`InvalidArgument`](orthant_core::Error::InvalidArgument) for the per-thread stream or one
    /// that is not of the card's primary context.
    ///
    /// # Safety
    /// `stream` is valid until the engine and any `cudarc_stream` are dropped.
    pub unsafe fn on_stream(ordinal: usize, stream: CUstream) -> Result<Arc<Self>> {
        let default = Self::open(ordinal)?;
        if stream == default.stream.raw {
            return Ok(default);
        }
        // SAFETY: the caller vouches for the stream.
        unsafe { Stream::borrowed(default.stream.card, stream) }.map(Self::around)
    }

    /// An engine on a stream of cudarc's, which it keeps alive.
    ///
    /// # Errors
    /// As for [`on_stream`](Self::on_stream).
    #[cfg(feature = "cudarc")]
    pub fn on_cudarc(stream: &Arc<CudaStream>) -> Result<Arc<Self>> {
        // The null stream does not tell the driver which context is meant.
        if !stream.context().is_primary() {
            let detail = "the stream is not of its card's primary context";
            return Err(orthant_core::fail::invalid_argument("from_cudarc", detail));
        }
        // SAFETY: the engine holds the stream from the next line on.
        let engine =
            unsafe { Self::on_stream(stream.context().ordinal(), stream.cu_stream().cast()) }?;
        engine.stream.shared.get_or_init(|| stream.clone());
        Ok(engine)
    }

    /// The stream on which all work is queued, in cudarc's form. It may outlive the engine.
    ///
    /// # Errors
    /// Those of the driver.
    #[cfg(feature = "cudarc")]
    pub fn cudarc_stream(&self) -> Result<&Arc<CudaStream>> {
        let Stream { card, raw, shared, .. } = &*self.stream;
        if let Some(stream) = shared.get() {
            return Ok(stream);
        }
        let context = CudaContext::new(card.ordinal).map_err(|error| {
            orthant_core::fail::vendor(&card.name, "CudaContext::new", format!("{error:?}"))
        })?;
        // SAFETY: the stream is of the primary context, and is not destroyed while the wrapper lives.
        Ok(shared.get_or_init(|| unsafe { context.wrap_borrowed_stream(raw.cast()) }))
    }

    fn around(stream: Stream) -> Arc<Self> {
        let id = stream.raw.addr().max(LEGACY) as u64;
        Arc::new(Self { stream: stream.into(), id, split_products: false })
    }

    /// An engine on the same stream, whose large products in single precision use the tensor cores.
    pub fn with_split_products(&self) -> Arc<Self> {
        Arc::new(Self { stream: self.stream.clone(), id: self.id, split_products: true })
    }

    /// The stream on which all work is queued.
    pub fn raw_stream(&self) -> CUstream {
        self.stream.raw
    }

    /// The card's free and total bytes. Memory that is kept for reuse counts as free.
    ///
    /// # Errors
    /// Those of the driver.
    pub fn memory_info(&self) -> Result<(usize, usize)> {
        let _bound = self.stream.card.bind()?;
        self.stream.card.memory_info()
    }

    /// The address of a function of the loaded cuBLAS or cuSOLVER, for benchmarks.
    #[doc(hidden)]
    pub fn vendor_symbol(&self, name: &str) -> Option<*const c_void> {
        self.stream.card.toolkit.symbol(name)
    }

    /// Runs `work` with the context bound and this stream's `cublasHandle_t` held. `work` must not
    /// run calls on this engine.
    #[doc(hidden)]
    pub fn with_cublas<R>(&self, work: impl FnOnce(*mut c_void) -> R) -> Result<R> {
        let job = Job::new(&self.stream)?;
        let blas = job.blas(Dtype::F64)?;
        Ok(work(blas.raw.cast()))
    }

    /// The same with its `cusolverDnHandle_t` and `cusolverDnParams_t`.
    #[doc(hidden)]
    pub fn with_cusolver<R>(&self, work: impl FnOnce(*mut c_void, *mut c_void) -> R) -> Result<R> {
        let job = Job::new(&self.stream)?;
        let solver = job.solver()?;
        Ok(work(solver.raw, solver.params))
    }

    /// Compiles `source` unless `key` is known, and runs its kernel `test` on one thread, with so
    /// much scratch memory. No call of the API has a kernel that fails to compile.
    ///
    /// # Safety
    /// The kernel takes one pointer, and stays within the scratch memory.
    #[doc(hidden)]
    pub unsafe fn run_source(&self, key: &str, source: &str, scratch: usize) -> Result<()> {
        let job = Job::new(&self.stream)?;
        let program = Program { key: key.as_bytes().into(), source: &|| source.into() };
        let grid = Grid { blocks: [1; 3], threads: [1; 3], shared_bytes: 0 };
        let address = job.scratch(scratch)?.addr().to_ne_bytes();
        // SAFETY: the caller vouches for the kernel.
        unsafe { job.launch(&program, "test", grid, &[&address]) }
    }
}

impl Debug for Cuda {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cuda").field(&self.memory()).finish()
    }
}

// SAFETY: all work goes in order onto one stream, and each routine keeps to its call's operands.
unsafe impl Engine for Cuda {
    fn describe(&self) -> EngineInfo {
        let card = self.stream.card;
        let driver = driver::start().map(|started| started.path.clone());
        let libraries = driver.into_iter().chain(card.toolkit.files().iter().cloned()).collect();
        EngineInfo::new(card.name.clone(), format!("{}, {}", card.model, card.toolkit), libraries)
    }

    fn memory(&self) -> Memory {
        Memory::Device { ordinal: self.stream.card.ordinal, stream: self.id }
    }

    fn allocate(&self, bytes: usize, fill: Fill) -> Result<Buffer> {
        let (card, stream, bytes) = (self.stream.card, self.stream.raw, bytes.max(1));
        let _bound = card.bind()?;
        let spare = self.stream.spare.take(bytes);
        let ptr = spare.map_or_else(|| card.allocate(bytes, stream), |spare| Ok(spare.ptr))?;
        if fill == Fill::Zeros {
            // SAFETY: the memory has this length, and nobody else has seen it.
            unsafe {
                let filled = card.check(card.driver.fill(ptr, 0, bytes, stream));
                filled.inspect_err(|_| card.free(ptr, stream))?;
            }
        }
        Ok(Buffer { ptr, bytes, align: 256 })
    }

    unsafe fn free(&self, buffer: Buffer) {
        // In a lost context or a forked child, the memory is gone already.
        let Ok(_bound) = self.stream.card.bind() else { return };
        // SAFETY: the caller vouches that its buffers are this card's and no longer used.
        let free = |buffer: Buffer| unsafe { self.stream.card.free(buffer.ptr, self.stream.raw) };
        if buffer.bytes <= LARGEST_SPARE {
            self.stream.spare.put(buffer, free)
        } else {
            free(buffer)
        }
    }

    unsafe fn upload(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { Transfer { direction: Direction::Up, from, to, bytes }.run(&self.stream) }
    }

    unsafe fn download(&self, from: *const u8, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { Transfer { direction: Direction::Down, from, to, bytes }.run(&self.stream) }
    }

    fn supports(&self, call: &Call<'_>) -> bool {
        kernels::handles(call)
            || band::handles(call)
            || batched::handles(call)
            || pivoted::handles(call)
            || vendor::handles(call)
            || vendor::handles_in(self.stream.card.toolkit, call)
    }

    unsafe fn run(&self, call: &Call<'_>) -> Result<()> {
        let job = Job::new(&self.stream)?;
        // SAFETY: each has the contract of this method.
        unsafe {
            if kernels::handles(call) {
                kernels::run(&job, call)
            } else if band::handles(call) {
                band::run(&job, call)
            } else if batched::handles(call) {
                batched::run(&job, call)
            } else if pivoted::handles(call) {
                pivoted::run(&job, call)
            } else if blocked::suits(&job, call) {
                blocked::run(&job, call)
            } else if let (Call::Gemm(call), true) = (call, self.split_products) {
                vendor::split_gemm(&job, call)
            } else {
                vendor::run(&job, call)
            }
        }
    }

    fn synchronize(&self) -> Result<()> {
        let _bound = self.stream.card.bind()?;
        self.stream.wait()
    }

    fn mark(&self) -> Result<Option<Box<dyn Mark>>> {
        Ok(Some(Box::new(Event::timed(&self.stream)?)))
    }

    fn joules(&self) -> Result<f64> {
        self.stream.card.joules()
    }
}
