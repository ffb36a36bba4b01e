//! The expression tree, and the rules of type and shape for each node.

use std::marker::PhantomData;
use std::mem;
use std::sync::Arc;

use orthant_core::call::{Binary, Over, Reduce, Unary};
use orthant_core::{Dtype, Error, Operand, c64, fail};
use smallvec::{SmallVec, smallvec};

use super::shape::{Axis, Shape};
use crate::gate::{Context, Handle, Raw, Tensor};

/// Refuses a tree that doubles in a loop before it fills the memory.
const MOST_NODES: usize = 1 << 21;

#[derive(Clone, Copy)]
pub(super) enum Step {
    Input(Operand),
    /// The array being updated, which only that update may read.
    Target(Operand),
    Constant(c64),
    Position(Axis),
    /// Sets its operand aside, for each `Kept` up to the next `Release`.
    Keep,
    Kept,
    Release,
    Cast,
    Unary(Unary),
    Binary(Binary),
    Select,
    /// Source, row and column.
    Gather,
    Product,
    Transpose,
    ItemsAsRows,
    Reshape,
    Reduce(Reduce, Over),
    /// Over all entries of all items.
    Total(Reduce),
    /// Refuses indices that are not below `len`.
    Bounded {
        op: &'static str,
        len: usize,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) step: Step,
    pub(super) dtype: Dtype,
    pub(super) dims: [usize; 3],
    /// Which operand comes first in the list. The longest does, so that building takes linear time.
    pub(super) first: u8,
}

/// A lazy expression over arrays that are borrowed for `'a`. A mistake is kept until it is run.
#[derive(Clone)]
pub struct Tree<'a> {
    pub(super) nodes: SmallVec<[Node; 3]>,
    pub(super) shape: Shape,
    dtype: Dtype,
    /// The device of the leftmost array.
    pub(super) cx: Option<Handle>,
    pub(super) error: Option<Box<Error>>,
    owned: Vec<Arc<Tensor>>,
    /// Whether this is a bare number that takes the type of the other operand.
    untyped: bool,
    /// A number that every entry is known to be below, which spares indices their check.
    pub(crate) below: Option<usize>,
    borrows: PhantomData<&'a ()>,
}

impl<'a> Tree<'a> {
    fn leaf(step: Step, dtype: Dtype, shape: Shape, cx: Option<&Context>) -> Self {
        Self {
            nodes: smallvec![Node { step, dtype, dims: shape.dims, first: 0 }],
            shape,
            dtype,
            cx: cx.map(Context::handle),
            error: None,
            owned: Vec::new(),
            untyped: false,
            below: None,
            borrows: PhantomData,
        }
    }

    pub(crate) fn constant(value: c64, dtype: Dtype) -> Self {
        Self::leaf(Step::Constant(value), dtype, Shape::SCALAR, None)
    }

    /// The array that [`update`](Self::update) is about to write.
    pub(crate) fn target(x: Operand) -> Self {
        Self::leaf(Step::Target(x), x.dtype, Shape::of(x.dims()), None)
    }

    /// The indices `0..len` along one axis, repeated along the others.
    pub(super) fn position(axis: Axis, len: usize) -> Self {
        let mut shape = Shape::SCALAR;
        (shape.dims[axis as usize], shape.stretch[axis as usize]) = (len, false);
        // A dimension of length 1 may be stretched later, and its index must then stay zero.
        let step = if len == 1 { Step::Constant(c64::ZERO) } else { Step::Position(axis) };
        Self { below: Some(len), ..Self::leaf(step, Dtype::Index, shape, None) }
    }

    pub(crate) fn dtype(&self) -> Dtype {
        self.dtype
    }

    pub(crate) fn dims(&self) -> [usize; 3] {
        self.shape.dims
    }

    /// Whether there is nothing to compute.
    pub(crate) fn is_array(&self) -> bool {
        matches!(self.nodes[..], [Node { step: Step::Input(_), .. }])
    }

    /// Says where a tree without arrays runs.
    pub(crate) fn on(mut self, cx: &Context) -> Self {
        self.cx.get_or_insert_with(|| cx.handle());
        self
    }

    /// Marks a batch as one, so that a single item is not taken for a shared matrix.
    pub(crate) fn batched(mut self) -> Self {
        self.shape.stretch[0] = false;
        self
    }

    /// Lets a single item be shared by the items of a batch.
    pub(crate) fn shared(mut self) -> Self {
        self.shape.stretch[0] = self.dims()[0] == 1;
        self
    }

    /// Keeps `error` unless there is an earlier one.
    pub(crate) fn refused(mut self, error: Error) -> Self {
        self.error.get_or_insert_with(|| error.into());
        self.nodes.clear();
        self.owned.clear();
        self.untyped = false;
        self
    }

    fn then(mut self, step: Step, dtype: Dtype, shape: Shape) -> Self {
        self.nodes.push(Node { step, dtype, dims: shape.dims, first: 0 });
        (self.dtype, self.shape, self.untyped) = (dtype, shape, false);
        self.below = None;
        self
    }

    /// A node over `self` and `others`. Without a type or a shape, the operands do not fit.
    fn over<const N: usize>(
        mut self,
        op: &'static str,
        step: Step,
        mut others: [Self; N],
        (dtype, shape): (Option<Dtype>, Option<Shape>),
    ) -> Self {
        for other in &mut others {
            let foreign = match (&self.cx, &other.cx) {
                (Some(left), Some(right)) => left.admit(op, right).err(),
                _ => None,
            };
            self.error = self.error.or(other.error.take()).or(foreign.map(Box::new));
            self.cx = self.cx.or(other.cx.take());
            append_shorter(&mut self.owned, &mut other.owned);
        }
        let (Some(dtype), Some(shape)) = (dtype, shape) else {
            let error = self.misfit(op, &others, dtype.is_some());
            return self.refused(error);
        };
        let len = others.iter().fold(self.nodes.len(), |len, other| len + other.nodes.len());
        if self.error.is_some() || len > MOST_NODES {
            (self.dtype, self.shape) = (dtype, shape);
            let detail =
                format!("the expression has over {MOST_NODES} steps; evaluate it in parts");
            return self.refused(fail::too_large(op, detail));
        }
        let longest = (0..N).filter(|&i| others[i].nodes.len() > self.nodes.len() + 8);
        let longest = longest.max_by_key(|&i| others[i].nodes.len());
        if let Some(i) = longest {
            mem::swap(&mut self.nodes, &mut others[i].nodes);
        }
        others.iter().for_each(|other| self.nodes.extend_from_slice(&other.nodes));
        let first = longest.map_or(0, |i| i as u8 + 1);
        self.nodes.push(Node { step, dtype, dims: shape.dims, first });
        (self.dtype, self.shape, self.untyped) = (dtype, shape, false);
        self.below = None;
        self
    }

    #[cold]
    fn misfit(&self, op: &'static str, others: &[Self], typed: bool) -> Error {
        let list = |show: &dyn Fn(&Self) -> String| {
            [self].into_iter().chain(others).map(show).collect::<Vec<_>>().join(" and ")
        };
        if typed {
            fail::shape(op, format!("the shapes {} do not fit", list(&|x| x.shape.to_string())))
        } else {
            fail::invalid_argument(
                op,
                format!("not defined for {}", list(&|x| x.dtype.to_string())),
            )
        }
    }

    fn typed_as(mut self, dtype: Dtype) -> Self {
        if self.untyped {
            (self.dtype, self.nodes[0].dtype) = (dtype, dtype);
        }
        self
    }

    /// `body(self)`, where `self` is lowered once however often it is used. `body` does not call this.
    pub(crate) fn reused(self, body: impl FnOnce(Self) -> Self) -> Self {
        let (dtype, shape) = (self.dtype, self.shape);
        let mut body = body(Self::leaf(Step::Kept, dtype, shape, self.cx.as_deref()));
        let mut all = self.then(Step::Keep, dtype, shape);
        all.nodes.extend_from_slice(&body.nodes);
        all.owned.append(&mut body.owned);
        all.error = all.error.or(body.error);
        all.then(Step::Release, body.dtype, body.shape)
    }

    pub(crate) fn cast(self, dtype: Dtype) -> Self {
        let shape = self.shape;
        if dtype == self.dtype { self } else { self.then(Step::Cast, dtype, shape) }
    }

    pub(crate) fn unary(self, f: Unary) -> Self {
        if self.dtype.is_real() && matches!(f, Unary::Conj | Unary::Re) {
            return self;
        }
        let fit = (f.result(self.dtype), Some(self.shape));
        self.over("element-wise function", Step::Unary(f), [], fit)
    }

    pub(crate) fn binary(self, f: Binary, other: impl Into<Self>) -> Self {
        self.binary_tree(f, other.into())
    }

    fn binary_tree(self, f: Binary, other: Self) -> Self {
        let by_real = matches!(f, Binary::Scale | Binary::Unscale | Binary::Ldexp);
        let right = other.typed_as(if by_real { self.dtype.real() } else { self.dtype });
        let left = self.typed_as(right.dtype);
        let fit = (f.result(left.dtype, right.dtype), left.shape.join(right.shape));
        let op = match f {
            Binary::Add => "add",
            Binary::Sub => "subtract",
            _ => "element-wise function",
        };
        left.over(op, Step::Binary(f), [right], fit)
    }

    /// `yes` where `self` is true, otherwise `no`.
    pub(crate) fn select(self, yes: impl Into<Self>, no: impl Into<Self>) -> Self {
        self.select_trees(yes.into(), no.into())
    }

    fn select_trees(self, yes: Self, no: Self) -> Self {
        let no = no.typed_as(yes.dtype);
        let yes = yes.typed_as(no.dtype);
        let dtype = (self.dtype == Dtype::Bool && yes.dtype == no.dtype).then_some(yes.dtype);
        let shape = self.shape.join(yes.shape).and_then(|shape| shape.join(no.shape));
        self.over("select", Step::Select, [yes, no], (dtype, shape))
    }

    /// The entries of each item at (`row`, `col`), and zero where that lies outside it.
    pub(crate) fn gather(self, row: impl Into<Self>, col: impl Into<Self>) -> Self {
        let (row, col) = (row.into().typed_as(Dtype::Index), col.into().typed_as(Dtype::Index));
        let dtype = (row.dtype == Dtype::Index && col.dtype == Dtype::Index).then_some(self.dtype);
        let shape = row.shape.join(col.shape).and_then(|at| at.join(self.shape.items_only()));
        self.over("take", Step::Gather, [row, col], (dtype, shape))
    }

    /// The matrix product.
    pub(crate) fn matmul(self, other: Self) -> Self {
        let ([_, rows, inner], [_, other_rows, cols]) = (self.dims(), other.dims());
        let dtype = (self.dtype == other.dtype && self.dtype.is_scalar()).then_some(self.dtype);
        let items = self.shape.items_only().join(other.shape.items_only());
        let shape = items.filter(|_| inner == other_rows).map(|items| items.with(rows, cols));
        self.over("matmul", Step::Product, [other], (dtype, shape))
    }

    pub(crate) fn t(self) -> Self {
        let (dtype, shape) = (self.dtype, self.shape.swapped(Axis::Row, Axis::Col));
        self.then(Step::Transpose, dtype, shape)
    }

    /// One column with the single number of each item; or, from such a column, the batch.
    pub(crate) fn items_as_rows(self) -> Self {
        let [items, rows, cols] = self.dims();
        let dtype = self.dtype;
        self.then(Step::ItemsAsRows, dtype, Shape::of([rows, items, cols]))
    }

    /// The same entries in other dimensions, in column-major order.
    pub(crate) fn reshape(self, dims: [usize; 3]) -> Self {
        let count = |dims: [usize; 3]| dims.into_iter().try_fold(1, usize::checked_mul);
        if count(dims).is_none() || count(dims) != count(self.dims()) {
            let detail = format!("{} cannot become {}", self.shape, Shape::of(dims));
            return self.refused(fail::shape("reshape", detail));
        }
        let dtype = self.dtype;
        self.then(Step::Reshape, dtype, Shape::of(dims))
    }

    /// A column, repeated as every column.
    pub(crate) fn broadcast_cols(mut self) -> Self {
        if self.dims()[2] != 1 {
            let detail = format!("only one column can be repeated, not {}", self.shape);
            return self.refused(fail::shape("broadcast", detail));
        }
        self.shape.stretch[2] = true;
        self
    }

    pub(crate) fn reduce(self, reduce: Reduce, over: Over) -> Self {
        let [_, rows, cols] = self.dims();
        let below = match (reduce, over) {
            (Reduce::ArgMin | Reduce::ArgMax, Over::EachRow) => Some(cols),
            (Reduce::ArgMin | Reduce::ArgMax, Over::EachCol) => Some(rows),
            _ => None,
        };
        let shape = self.shape.with(over.result(self.dims())[1], 1);
        let fit = (reduce.result(self.dtype), Some(shape));
        Self { below, ..self.over("reduce", Step::Reduce(reduce, over), [], fit) }
    }

    /// Reduces all items to one number. Not for positions.
    pub(crate) fn total(self, reduce: Reduce) -> Self {
        let fit = (reduce.result(self.dtype), Some(Shape::of([1; 3])));
        self.over("reduce", Step::Total(reduce), [], fit)
    }

    /// The same indices, refused when the tree is run unless each is below `len`.
    pub(crate) fn bounded(self, op: &'static str, len: usize) -> Self {
        if self.below.is_some_and(|below| below <= len) {
            return self;
        }
        let shape = self.shape;
        self.then(Step::Bounded { op, len }, Dtype::Index, shape)
    }
}

fn append_shorter<T>(kept: &mut Vec<T>, other: &mut Vec<T>) {
    if other.len() > kept.len() {
        mem::swap(kept, other);
    }
    kept.append(other);
}

impl<'a, M: Copy> From<Raw<'a, M>> for Tree<'a> {
    fn from(x: Raw<'a, M>) -> Self {
        Self::leaf(Step::Input(*x), x.dtype, Shape::of(x.dims()), Some(x.cx))
    }
}

impl<'a> From<&'a Tensor> for Tree<'a> {
    fn from(x: &'a Tensor) -> Self {
        x.read().into()
    }
}

impl From<Tensor> for Tree<'_> {
    fn from(x: Tensor) -> Self {
        let mut tree = Self::leaf(Step::Input(*x), x.dtype, Shape::of(x.dims()), Some(x.cx()));
        tree.owned.push(x.into());
        tree
    }
}

impl From<f64> for Tree<'_> {
    fn from(value: f64) -> Self {
        Self { untyped: true, ..Self::constant(value.into(), Dtype::F64) }
    }
}

impl From<usize> for Tree<'_> {
    fn from(value: usize) -> Self {
        (value as f64).into()
    }
}
