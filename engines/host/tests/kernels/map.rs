use orthant_core::call::{Binary, Map, Op, Unary};
use orthant_core::{Call, Dtype, EngineInfo, Region, Result, c64};
use orthant_host::{Host, Routines, Threads, VectorFunction};

use crate::array::{Array, Layout::*, READABLE, WRITABLE};
use crate::{DTYPES, NoRoutines, Program, SCALARS, SHAPES, run, run_on};

const REGIONS: [Region; 5] =
    [Region::All, Region::Lower, Region::Upper, Region::StrictLower, Region::StrictUpper];

#[test]
fn a_copy_moves_every_entry_between_any_layouts() {
    for (i, dims) in SHAPES.into_iter().enumerate() {
        for (j, from) in READABLE.into_iter().enumerate() {
            for (k, to) in WRITABLE.into_iter().enumerate() {
                let dtype = DTYPES[(i + j + k) % DTYPES.len()];
                let (x, out) = (Array::whole(dtype, dims, from, 1), Array::zeros(dtype, dims, to));
                let mut program = Program::default();
                program.load(x.operand);
                run(program.store(Region::All, out.operand));
                out.assert_is(|at| x.at(at), &x.operand);
            }
        }
    }
}

#[test]
fn a_program_writes_its_region_and_nothing_else() {
    let mut case = 0;
    for dims in SHAPES {
        for first in READABLE {
            for region in REGIONS {
                case += 1;
                let (dtype, second) = (SCALARS[case % 4], READABLE[case / 7 % READABLE.len()]);
                let (x, y) =
                    (Array::whole(dtype, dims, first, 1), Array::whole(dtype, dims, second, 2));
                let out = Array::zeros(dtype, dims, WRITABLE[case / 3 % WRITABLE.len()]);
                let mut p = Program::default();
                let (a, b, three) = (p.load(x.operand), p.load(y.operand), p.constant(3.0, dtype));
                let (product, shifted) =
                    (p.binary(Binary::Mul, a, b), p.binary(Binary::Add, a, three));
                p.binary(Binary::Sub, product, shifted);
                run(p.store(region, out.operand));
                let expected =
                    |at: [usize; 3]| match region.rows_in(at[2], dims[1]).contains(&at[1]) {
                        true => x.at(at) * y.at(at) - (x.at(at) + 3.0),
                        false => c64::ZERO,
                    };
                out.assert_is(expected, &(first, second, region));
            }
        }
    }
}

#[test]
fn an_input_may_be_the_output() {
    for dims in SHAPES.into_iter().chain([[1, 500, 301]]) {
        for layout in WRITABLE {
            let [x, old] = [(); 2].map(|()| Array::whole(Dtype::C64, dims, layout, 1));
            let mut p = Program::default();
            let (a, conj) = (p.load(x.operand), p.load(x.operand.conjugate()));
            let square = p.binary(Binary::Mul, a, conj);
            p.binary(Binary::Add, square, a);
            run(p.store(Region::All, x.operand));
            x.assert_is(|at| old.at(at).norm_sqr() + old.at(at), &layout);
        }
    }
}

#[test]
fn a_triangle_can_be_mirrored_in_place() {
    for dims in [[1, 2, 2], [50, 4, 4], [2, 37, 37], [1, 600, 600]] {
        for dtype in [Dtype::F64, Dtype::C32] {
            let [x, old] = [(); 2].map(|()| Array::whole(dtype, dims, Padded, 1));
            let mut p = Program::default();
            p.load(x.operand.t().conjugate());
            run(p.store(Region::StrictUpper, x.operand));
            x.assert_is(
                |[k, i, j]| if i < j { old.at([k, j, i]).conj() } else { old.at([k, i, j]) },
                &(),
            );
        }
    }
}

#[test]
fn coordinates_are_those_of_the_entry_in_any_layout() {
    for dims in SHAPES {
        for layout in WRITABLE {
            for (axis, op) in [Op::Item, Op::Row, Op::Col].into_iter().enumerate() {
                let out = Array::zeros(Dtype::F32, dims, layout);
                let mut p = Program::default();
                let index = p.push(op, Dtype::Index);
                p.push(Op::Cast(index), Dtype::F32);
                run(p.store(Region::All, out.operand));
                out.assert_is(|at| (at[axis] as f64).into(), &op);
            }
        }
    }
}

#[test]
fn a_gather_reads_its_own_item_and_gives_zero_outside() {
    for (i, dims) in SHAPES.into_iter().enumerate() {
        for (j, layout) in READABLE.into_iter().enumerate() {
            let dtype = DTYPES[(i + j) % DTYPES.len()];
            let table = Array::whole(dtype, [dims[0], 7, 6], layout, 1);
            let rows = Array::whole(Dtype::Index, dims, READABLE[i % READABLE.len()], 2);
            let cols = Array::whole(Dtype::Index, dims, OneItem, 3);
            let out = Array::zeros(dtype, dims, WRITABLE[j % WRITABLE.len()]);
            let mut p = Program::default();
            let (row, col) = (p.load(rows.operand), p.load(cols.operand));
            p.inputs.push(table.operand);
            p.push(Op::Gather { input: 2, row, col }, dtype);
            run(p.store(Region::All, out.operand));
            let expected = |at: [usize; 3]| match (rows.at(at).re as isize, cols.at(at).re as isize)
            {
                (row @ 0..7, col @ 0..6) => table.at([at[0], row as usize, col as usize]),
                _ => c64::ZERO,
            };
            out.assert_is(expected, &layout);
        }
    }
}

#[test]
fn select_picks_by_a_comparison() {
    let dims = [2, 37, 19];
    for dtype in DTYPES {
        let [x, y] = [1, 2].map(|seed| Array::whole(dtype, dims, Packed, seed));
        let (key, out) =
            (Array::whole(Dtype::F32, dims, RowMajor, 3), Array::zeros(dtype, dims, Packed));
        let mut p = Program::default();
        let (k, zero) = (p.load(key.operand), p.constant(0.0, Dtype::F32));
        let below = p.binary(Binary::Lt, k, zero);
        let (mask, a, b) = (p.unary(Unary::Not, below), p.load(x.operand), p.load(y.operand));
        p.push(Op::Select(mask, a, b), dtype);
        run(p.store(Region::All, out.operand));
        out.assert_is(|at| if key.at(at).re >= 0.0 { x.at(at) } else { y.at(at) }, &());
    }
}

#[test]
fn casts_follow_rust() {
    let values = [c64::new(-2.75, 1.0), c64::new(0.0, 3.0), c64::ZERO, c64::new(1.0, 0.0)];
    for from in DTYPES {
        for to in DTYPES {
            let (x, out) = (Array::column(from, &values), Array::zeros(to, [1, 4, 1], Packed));
            let mut p = Program::default();
            let a = p.load(x.operand);
            p.push(Op::Cast(a), to);
            run(p.store(Region::All, out.operand));
            let expected = |at| match to {
                Dtype::Bool => f64::from(x.at(at) != c64::ZERO).into(),
                Dtype::Index => x.at(at).re.trunc().into(),
                Dtype::F32 | Dtype::F64 => x.at(at).re.into(),
                Dtype::C32 | Dtype::C64 => x.at(at),
            };
            out.assert_is(expected, &from);
        }
    }
}

#[test]
fn the_longest_program_keeps_all_its_values() {
    for dims in [[1, 3, 3], [1, 6, 7], [1, 16, 32], [3, 40, 41]] {
        let inputs: Vec<_> = (0..Map::MAX_INPUTS)
            .map(|i| Array::whole(Dtype::C64, dims, READABLE[i % READABLE.len()], i as u64))
            .collect();
        let mut p = Program::default();
        let loads: Vec<_> = inputs.iter().map(|x| p.load(x.operand)).collect();
        let sum = loads.into_iter().reduce(|sum, x| p.binary(Binary::Add, sum, x)).unwrap();
        p.unary(Unary::Neg, sum);
        let out = Array::zeros(Dtype::C64, dims, Packed);
        run(p.store(Region::All, out.operand));
        out.assert_is(|at| -inputs.iter().map(|x| x.at(at)).sum::<c64>(), &());
    }
}

#[test]
fn a_long_step_is_whole_while_the_next_tile_is_fetched() {
    let dims = [1, 530_003, 1];
    let x = Array::from_fn(Dtype::F64, dims, Packed, |[_, row, _]| ((row * row) as f64).into());
    let mut p = Program::default();
    let square = p.load(x.operand);
    p.unary(Unary::Sqrt, square);
    run(p.store(Region::All, x.operand));
    x.assert_is(|[_, row, _]| (row as f64).into(), &());
}

/// A library whose exponential can be told from the true one: it adds one.
struct OddExponential;

// SAFETY: the vector function keeps to its `len` numbers.
unsafe impl Routines for OddExponential {
    fn describe(&self) -> EngineInfo {
        NoRoutines.describe()
    }
    unsafe fn run(&self, call: &Call<'_>, threads: &Threads) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { NoRoutines.run(call, threads) }
    }
    fn vector_function(&self, function: Unary, dtype: Dtype) -> Option<VectorFunction> {
        unsafe fn add_one(len: usize, from: *const u8, to: *mut u8) {
            // SAFETY: both hold `len` numbers.
            (0..len).for_each(|i| unsafe {
                *to.cast::<f64>().add(i) = *from.cast::<f64>().add(i) + 1.0
            });
        }
        ((function, dtype) == (Unary::Exp, Dtype::F64)).then_some(add_one)
    }
}

#[test]
fn a_vendor_function_computes_every_entry_of_a_large_map() {
    let dims = [1, 513, 2];
    let (x, out) =
        (Array::whole(Dtype::F64, dims, Padded, 1), Array::zeros(Dtype::F64, dims, Packed));
    let mut p = Program::default();
    let a = p.load(x.operand);
    p.unary(Unary::Exp, a);
    run_on(&Host::new(&OddExponential, Threads::One), p.store(Region::All, out.operand));
    out.assert_is(|at| x.at(at) + 1.0, &());
}
