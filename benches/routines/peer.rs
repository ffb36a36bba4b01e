//! MKL's side of a case: copies and calls, with every array and argument made beforehand.
//!
//! It goes through the Fortran interface, where each argument is an address, so one type serves all
//! routines and a call reads as in LAPACK's manual.

use std::ffi::c_void;
use std::mem::transmute;
use std::ptr;

use orthant::prelude::*;

use crate::shared::function;

type P = *mut c_void;

/// Enough for `dgesvxx`. A routine ignores those that it does not have, as C allows.
const ARGUMENTS: usize = 30;

#[rustfmt::skip]
type Routine<R> = unsafe extern "C" fn(
    P, P, P, P, P, P, P, P, P, P, P, P, P, P, P, P, P, P, P, P, P, P, P, P, P, P, P, P, P, P,
) -> R;

/// Memory of the peer's, for reals or integers.
#[derive(Clone, Copy)]
pub struct Room {
    start: *mut f64,
    len: usize,
}

impl Room {
    /// What it holds now. The peer must still exist.
    pub fn entries(self) -> Vec<f64> {
        // SAFETY: rooms are initialised, and no case keeps one beyond its peer.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }.to_vec()
    }
}

/// Stands for `work` and `lwork`, as long as the routine asks for.
pub struct Workspace;

/// Stands for `info`, which must come out as zero.
pub struct Info;

pub enum Value {
    /// One argument for each letter.
    Flags(&'static str),
    Integer(i32),
    Real(f64),
    Address(P),
    Workspace,
    Info,
}

pub trait Argument {
    fn value(&self) -> Value;
}

impl Argument for &'static str {
    fn value(&self) -> Value {
        Value::Flags(self)
    }
}

impl Argument for i32 {
    fn value(&self) -> Value {
        Value::Integer(*self)
    }
}

impl Argument for usize {
    fn value(&self) -> Value {
        Value::Integer(i32::try_from(*self).expect("the order fits MKL's integers"))
    }
}

impl Argument for f64 {
    fn value(&self) -> Value {
        Value::Real(*self)
    }
}

impl Argument for Room {
    fn value(&self) -> Value {
        Value::Address(self.start.cast())
    }
}

/// For an input that the routine only reads.
impl<K: orthant::kind::Kind> Argument for orthant::Array<f64, Cpu, K> {
    fn value(&self) -> Value {
        Value::Address(self.as_ptr().cast_mut().cast())
    }
}

impl Argument for &MatrixRef<f64> {
    fn value(&self) -> Value {
        Value::Address(self.as_ptr().cast_mut().cast())
    }
}

impl Argument for Workspace {
    fn value(&self) -> Value {
        Value::Workspace
    }
}

impl Argument for Info {
    fn value(&self) -> Value {
        Value::Info
    }
}

/// Where the result of a function goes.
#[derive(Clone, Copy)]
enum Returned {
    Nothing,
    Real(Room),
    Index(Room),
}

struct Call {
    name: &'static str,
    routine: Routine<()>,
    arguments: [P; ARGUMENTS],
    info: *const i32,
    returned: Returned,
}

impl Call {
    unsafe fn invoke<R>(&self) -> R {
        let a = &self.arguments;
        // SAFETY: the caller vouches for the arguments and the type of the result.
        #[rustfmt::skip]
        let result = unsafe {
            transmute::<Routine<()>, Routine<R>>(self.routine)(
                a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12],
                a[13], a[14], a[15], a[16], a[17], a[18], a[19], a[20], a[21], a[22], a[23], a[24],
                a[25], a[26], a[27], a[28], a[29],
            )
        };
        result
    }

    unsafe fn run(&self) {
        // SAFETY: the caller vouches for the arguments, and the peer keeps the results' memory.
        unsafe {
            match self.returned {
                Returned::Nothing => self.invoke(),
                Returned::Real(to) => *to.start = self.invoke(),
                Returned::Index(to) => *to.start = self.invoke::<i32>().into(),
            }
            assert!(self.info.is_null() || *self.info == 0, "{} gave {}", self.name, *self.info);
        }
    }
}

/// The unsafe methods need the arguments of MKL's manual, in arrays that outlive the peer's runs.
#[derive(Default)]
pub struct Peer {
    memory: Vec<Vector<f64>>,
    copies: Vec<(*const f64, Room)>,
    calls: Vec<Call>,
}

impl Peer {
    /// Zeros, aligned as Orthant's own results are.
    pub fn room(&mut self, len: usize) -> Room {
        self.holding(&vec![0.0; len])
    }

    /// A copy that is made once.
    pub fn holding(&mut self, entries: &[f64]) -> Room {
        let mut copy = VectorView::from_slice(entries).try_clone().expect("there is memory");
        let room = Room { start: copy.as_mut_ptr(), len: entries.len() };
        self.memory.push(copy);
        room
    }

    /// A copy that each run makes anew, for a routine that destroys what Orthant keeps.
    pub unsafe fn copy(&mut self, entries: &[f64]) -> Room {
        let room = self.holding(entries);
        self.copies.push((entries.as_ptr(), room));
        room
    }

    /// Adds a call to each run.
    pub unsafe fn call(&mut self, name: &'static str, arguments: &[&dyn Argument]) {
        // SAFETY: the contracts are the same.
        let call = unsafe { self.bind(name, arguments) };
        self.calls.push(call);
    }

    /// As [`call`](Self::call), for a function. Its result will be in the room.
    pub unsafe fn function(&mut self, name: &'static str, arguments: &[&dyn Argument]) -> Room {
        let to = self.room(1);
        // By Fortran's rule, a name that starts with an I is an integer's.
        let returned = if name.starts_with('i') { Returned::Index(to) } else { Returned::Real(to) };
        // SAFETY: the contracts are the same.
        let call = Call { returned, ..unsafe { self.bind(name, arguments) } };
        self.calls.push(call);
        to
    }

    /// Makes a call now, untimed.
    pub unsafe fn once(&mut self, name: &'static str, arguments: &[&dyn Argument]) {
        // SAFETY: the contracts are the same.
        unsafe { self.bind(name, arguments).run() }
    }

    fn cell<T>(&mut self, value: T) -> P {
        let cell = self.room(1).start;
        // SAFETY: no argument is wider than an `f64`.
        unsafe { cell.cast::<T>().write(value) };
        cell.cast()
    }

    unsafe fn bind(&mut self, name: &'static str, given: &[&dyn Argument]) -> Call {
        let (mut list, mut info, mut work) = (Vec::new(), ptr::null_mut(), None);
        for argument in given {
            match argument.value() {
                Value::Flags(flags) => list.extend(flags.bytes().map(|flag| self.cell(flag))),
                Value::Integer(value) => list.push(self.cell(value)),
                Value::Real(value) => list.push(self.cell(value)),
                Value::Address(address) => list.push(address),
                Value::Workspace => {
                    work = Some(list.len());
                    list.extend([self.cell(0.0), self.cell(-1)]);
                }
                Value::Info => {
                    info = self.cell(0);
                    list.push(info);
                }
            }
        }
        // Fortran appends the length of each flag.
        let mut arguments = [ptr::without_provenance_mut(1); ARGUMENTS];
        arguments[..list.len()].copy_from_slice(&list);
        // SAFETY: the caller vouches for the arguments, and a query writes only the first `work`.
        unsafe {
            let (routine, info) = (function(name), info.cast());
            let mut call = Call { name, routine, arguments, info, returned: Returned::Nothing };
            if let Some(at) = work {
                call.run();
                let len = *list[at].cast::<f64>() as i32;
                call.arguments[at] = self.room(len as usize).start.cast();
                call.arguments[at + 1] = self.cell(len);
            }
            call
        }
    }

    pub fn run(&self) {
        // SAFETY: whoever added the copies and calls has vouched for them.
        unsafe {
            for &(from, to) in &self.copies {
                to.start.copy_from_nonoverlapping(from, to.len);
            }
            self.calls.iter().for_each(|call| call.run());
        }
    }

    /// The routines of a run, each named once.
    pub fn name(&self) -> String {
        let mut names: Vec<&str> = Vec::new();
        for call in &self.calls {
            names.extend((!names.contains(&call.name)).then_some(call.name));
        }
        names.join(", ")
    }
}
