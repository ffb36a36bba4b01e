//! The one way into a routine: narrows its integers, gives it workspace, and reads its status.

use std::ffi::c_int;
use std::marker::PhantomData;

use orthant::{Cpu, Create, Vector};
use orthant_core::{Dtype, Result, c32, c64, fail};

use super::symbol;
use crate::Grid;

/// The most arguments of any routine, with the hidden lengths of its flags.
const MOST: usize = 24;

/// Every argument is an address. Each word beyond them is 1: the length that Fortran wants for a
/// flag, or else an argument too many, which C's calling conventions let the routine ignore.
#[rustfmt::skip]
type Routine = unsafe extern "C" fn(
    usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize,
    usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize,
);

/// A distributed matrix, from the entry `corner` on.
pub(crate) struct Part<'a> {
    pub(crate) entries: *mut u8,
    pub(crate) corner: (usize, usize),
    pub(crate) descriptor: [c_int; 9],
    pub(crate) borrow: PhantomData<&'a ()>,
}

impl Part<'_> {
    pub(crate) fn at(self, row: usize, col: usize) -> Self {
        Self { corner: (row, col), ..self }
    }
}

pub(crate) enum Arg<'a> {
    Flag(u8),
    Size(usize),
    /// In the routine's scalar type.
    Number(f64),
    /// Stands for the entries, the corner's row and column, and the descriptor.
    Matrix(Part<'a>),
    /// A local array.
    Array(*mut u8),
    /// Stands for a workspace and its length, with this many entries more than the routine asks
    /// for. Several ask for less than the routines that they call, which then print a complaint and
    /// skip their work, while `info` stays 0.
    Work(Dtype, usize),
    /// As `Work`, of `int`.
    Integers(usize),
    Info,
}

pub(crate) fn narrow(op: &'static str, what: &str, size: u128) -> Result<c_int> {
    c_int::try_from(size).map_err(|_| {
        let detail = format!(
            "{what} would be {size}, beyond the {} that ScaLAPACK's integers hold",
            c_int::MAX
        );
        fail::too_large(op, detail)
    })
}

/// Memory for one argument that is passed by address.
#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
struct Slot([c_int; 9]);

impl Slot {
    fn of<V: bytemuck::Pod>(value: V) -> Self {
        let mut slot = Self::default();
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut slot.0);
        bytes[..size_of::<V>()].copy_from_slice(bytemuck::bytes_of(&value));
        slot
    }

    /// The length that a query has left here. It comes as a float, and `f32` rounds down past 2^24.
    fn length(&self, dtype: Option<Dtype>) -> u128 {
        match dtype.map(Dtype::real) {
            None => self.0[0].max(0) as u128,
            Some(Dtype::F32) => f32::from_bits(self.0[0] as u32).next_up() as u128,
            Some(_) => bytemuck::cast::<_, f64>([self.0[0], self.0[1]]) as u128,
        }
    }
}

/// The arguments as the routine sees them.
#[derive(Default)]
struct Frame {
    names: Vec<&'static str>,
    slots: [Slot; MOST],
    /// The address of each argument that does not lie in its slot.
    elsewhere: [Option<*mut u8>; MOST],
    /// The position, type and slack of each workspace.
    spaces: Vec<(usize, Option<Dtype>, usize)>,
    info: Option<usize>,
}

impl Frame {
    fn new(op: &'static str, dtype: Dtype, args: &[Arg<'_>]) -> Result<Self> {
        let mut frame = Self::default();
        let size = |size: usize| narrow(op, "a dimension", size as u128).map(Slot::of);
        for arg in args {
            let at = frame.names.len();
            match *arg {
                Arg::Flag(flag) => frame.push("flag", Slot::of(flag)),
                Arg::Size(len) => frame.push("size", size(len)?),
                Arg::Number(x) if dtype.real() == Dtype::F32 => {
                    frame.push("factor", Slot::of(c32::from(x as f32)));
                }
                Arg::Number(x) => frame.push("factor", Slot::of(c64::from(x))),
                Arg::Matrix(Part { entries, corner, descriptor, .. }) => {
                    frame.elsewhere[at] = Some(entries);
                    frame.push("matrix", Slot::default());
                    frame.push("row", size(corner.0 + 1)?);
                    frame.push("column", size(corner.1 + 1)?);
                    frame.push("descriptor", Slot(descriptor));
                }
                Arg::Array(entries) => {
                    frame.elsewhere[at] = Some(entries);
                    frame.push("array", Slot::default());
                }
                Arg::Work(dtype, slack) => frame.push_space(Some(dtype), slack),
                Arg::Integers(slack) => frame.push_space(None, slack),
                Arg::Info => {
                    frame.info = Some(at);
                    frame.push("info", Slot::default());
                }
            }
        }
        Ok(frame)
    }

    fn push(&mut self, name: &'static str, slot: Slot) {
        self.slots[self.names.len()] = slot;
        self.names.push(name);
    }

    fn push_space(&mut self, dtype: Option<Dtype>, slack: usize) {
        self.spaces.push((self.names.len(), dtype, slack));
        self.push("work", Slot::default());
        self.push("lwork", Slot::of::<c_int>(-1));
    }

    /// Allocates what a query has asked for, and points the arguments at it.
    fn provide(&mut self, op: &'static str) -> Result<Vec<Vector<f64>>> {
        let mut memory = Vec::new();
        for &(at, dtype, slack) in &self.spaces {
            let len = self.slots[at].length(dtype).saturating_add(slack as u128);
            let len = narrow(op, "the workspace of a rank", len.max(1))?;
            let bytes = len as usize * dtype.map_or(size_of::<c_int>(), Dtype::size);
            let mut space = Cpu::default().zero_vector::<f64>(bytes.div_ceil(8))?;
            (self.elsewhere[at], self.slots[at + 1]) =
                (Some(space.as_mut_ptr().cast()), Slot::of(len));
            memory.push(space);
        }
        Ok(memory)
    }

    /// # Safety
    /// As for [`Grid::call`].
    unsafe fn run(&mut self, routine: Routine) -> c_int {
        let (mut w, slots) = ([1; MOST], self.slots.as_mut_ptr());
        for (at, word) in w.iter_mut().enumerate().take(self.names.len()) {
            *word = self.elsewhere[at].unwrap_or(slots.wrapping_add(at).cast()).expose_provenance();
        }
        // SAFETY: the caller vouches for the arguments.
        #[rustfmt::skip]
        unsafe {
            routine(
                w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12],
                w[13], w[14], w[15], w[16], w[17], w[18], w[19], w[20], w[21], w[22], w[23],
            );
        };
        self.info.map_or(0, |at| self.slots[at].0[0])
    }
}

impl Grid {
    /// Runs a routine, named as for real matrices, and gives the least positive `info` of any rank.
    ///
    /// # Safety
    /// All ranks make the call, with the arguments that the routine's manual asks for. Matrices are
    /// on this grid, not empty, and of the type `dtype`; what is written is borrowed exclusively.
    pub(crate) unsafe fn call(
        &self,
        op: &'static str,
        dtype: Dtype,
        routine: &str,
        args: &[Arg<'_>],
    ) -> Result<Option<usize>> {
        let (scalapack, name) = (self.scalapack, symbol(dtype, routine));
        let _span = tracing::debug_span!("scalapack", routine = name, rank = self.rank()).entered();
        let (engine, label) = (&scalapack.info.version, name.trim_end_matches('_'));
        // SAFETY: see `Routine`.
        let function = unsafe { scalapack.library.function::<Routine>(&name) };
        let function = function.ok_or_else(|| fail::vendor(engine, label, "it is missing"))?;
        let mut frame = Frame::new(op, dtype, args)?;
        let run = |frame: &mut Frame| {
            // SAFETY: the caller vouches for the arguments. Freeing the buffers of BLACS waits for
            // its sends, which must not outlive MPI.
            let info = unsafe {
                let threads = scalapack.set_threads.map(|set| (set, set(1)));
                let info = frame.run(function);
                if let Some((set, before)) = threads {
                    set(before);
                }
                (scalapack.freebuff)(self.context, 1);
                i64::from(info)
            };
            let mut worst = [-info, if info > 0 { -info } else { i64::MIN }];
            self.all.max(&mut worst);
            if worst[0] <= 0 {
                return Ok(worst[1].checked_neg().map(|info| info as usize));
            }
            // An entry of a descriptor is reported as 100 times its position, plus its number.
            let position = if worst[0] > 100 { worst[0] / 100 } else { worst[0] } as usize;
            let argument = frame.names.get(position - 1).unwrap_or(&"unknown");
            Err(fail::vendor_argument(engine, label, position, argument))
        };
        if frame.spaces.is_empty() {
            return run(&mut frame);
        }
        run(&mut frame)?;
        let _memory = self.all.agree(op, frame.provide(op))?;
        run(&mut frame)
    }
}
