//! Each kernel against plain loops, over layouts and around the edges of tiles.

mod array;
mod functions;
mod map;
mod memory;
mod reduce;
mod residual;
mod scan;
mod steps;

use std::sync::LazyLock;

use orthant_core::call::{Binary, Map, Op, Over, Reduce, Step, Unary};
use orthant_core::{Call, Dtype, Engine, EngineInfo, Operand, Region, Result, c64, fail};
use orthant_host::{Host, Routines, Threads};

const SCALARS: [Dtype; 4] = [Dtype::F32, Dtype::F64, Dtype::C32, Dtype::C64];
const DTYPES: [Dtype; 6] =
    [Dtype::F32, Dtype::F64, Dtype::C32, Dtype::C64, Dtype::Index, Dtype::Bool];

/// Items, rows and columns: tiny, thin, batched, and on both sides of each tile's edge.
const SHAPES: [[usize; 3]; 17] = [
    [1, 1, 1],
    [1, 4, 4],
    [1, 3, 5],
    [1, 1, 700],
    [1, 513, 1],
    [1, 16, 32],
    [1, 23, 47],
    [1, 130, 67],
    [1, 1100, 3],
    [1, 3, 1100],
    [1, 600, 19],
    [300, 2, 1],
    [600, 1, 1],
    [70, 4, 4],
    [40, 3, 17],
    [3, 33, 31],
    [2, 129, 5],
];

struct NoRoutines;

// SAFETY: it touches no memory.
unsafe impl Routines for NoRoutines {
    fn describe(&self) -> EngineInfo {
        EngineInfo::new("none".into(), String::new(), Vec::new())
    }
    unsafe fn run(&self, call: &Call<'_>, _: &Threads) -> Result<()> {
        Err(fail::unsupported(call.name(), "none"))
    }
}

static ONE_THREAD: Host = Host::new(&NoRoutines, Threads::One);
static THREE_THREADS: LazyLock<Host> =
    LazyLock::new(|| Host::new(&NoRoutines, Threads::fixed(3).unwrap()));

fn run_on<'a>(host: &Host, call: impl Into<Call<'a>>) {
    let call = call.into();
    call.validate().unwrap();
    // SAFETY: the tests make their operands from live arrays.
    unsafe { host.run(&call) }.unwrap();
}

fn run<'a>(call: impl Into<Call<'a>>) {
    run_on(&THREE_THREADS, call);
}

/// Builds a [`Map`]. Each method adds a step and gives its register.
#[derive(Default)]
struct Program {
    inputs: Vec<Operand>,
    constants: Vec<c64>,
    steps: Vec<Step>,
}

impl Program {
    fn push(&mut self, op: Op, dtype: Dtype) -> u8 {
        self.steps.push(Step { op, dtype });
        self.steps.len() as u8 - 1
    }

    fn dtype(&self, x: u8) -> Dtype {
        self.steps[usize::from(x)].dtype
    }

    fn load(&mut self, x: Operand) -> u8 {
        self.inputs.push(x);
        self.push(Op::Load(self.inputs.len() as u8 - 1), x.dtype)
    }

    fn constant(&mut self, value: f64, dtype: Dtype) -> u8 {
        self.constants.push(value.into());
        self.push(Op::Constant(self.constants.len() as u8 - 1), dtype)
    }

    fn unary(&mut self, f: Unary, x: u8) -> u8 {
        self.push(Op::Unary(f, x), f.result(self.dtype(x)).unwrap())
    }

    fn binary(&mut self, f: Binary, x: u8, y: u8) -> u8 {
        self.push(Op::Binary(f, x, y), f.result(self.dtype(x), self.dtype(y)).unwrap())
    }

    fn store(&self, region: Region, out: Operand) -> Map<'_> {
        let Self { inputs, constants, steps } = self;
        Map { dims: out.dims(), region, inputs: inputs.into(), constants, steps, reduce: None, out }
    }

    fn reduce(&self, reduce: Reduce, over: Over, out: Operand) -> Map<'_> {
        let dims = self.inputs[0].dims();
        Map { dims, reduce: Some((reduce, over)), ..self.store(Region::All, out) }
    }
}
