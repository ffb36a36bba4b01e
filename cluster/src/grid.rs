//! The ranks of the job, as rows and columns.

use std::cell::{OnceCell, RefCell};
use std::ffi::c_int;
use std::fmt::{self, Debug, Display};
use std::marker::PhantomData;

use orthant_core::{EngineInfo, Result, fail};

use crate::mpi::{self, Group};
use crate::scalapack::Scalapack;

/// A usual size for ScaLAPACK. The bench `pdgesv` can try others.
const DEFAULT_BLOCK: usize = 128;
/// Keeps ScaLAPACK's workspaces, which hold a few blocks, within its integers.
const LARGEST_BLOCK: usize = 4096;

thread_local! {
    static SCALAPACK: OnceCell<Result<&'static Scalapack>> = const { OnceCell::new() };
    /// One grid of each shape. Their communicators are kept, as freeing one would be collective.
    static GRIDS: RefCell<Vec<Grid>> = const { RefCell::new(Vec::new()) };
}

/// All ranks of the job as a rectangle, over which matrices are dealt out in square blocks.
///
/// The first grid starts MPI, which then ends with its thread, or joins an MPI that the program has
/// started and will end. Grids and their matrices stay on that thread. A grid is cheap to clone, and
/// equal to another of the same shape and block.
///
/// ```no_run
/// # use orthant_cluster::Grid;
/// let grid = Grid::new()?;
/// println!("rank {} of {} is at {:?}", grid.rank(), grid.size(), grid.position());
/// # Ok::<(), orthant::Error>(())
/// ```
#[derive(Clone)]
pub struct Grid {
    pub(crate) scalapack: &'static Scalapack,
    pub(crate) context: c_int,
    pub(crate) all: Group,
    /// The ranks that hold the same rows of a matrix as this one.
    pub(crate) row: Group,
    /// The ranks that hold the same columns.
    pub(crate) col: Group,
    block: usize,
    on_one_thread: PhantomData<*const ()>,
}

impl Grid {
    /// The squarest grid with no more rows than columns, with blocks of 128×128.
    ///
    /// # Errors
    /// [`Unavailable`](orthant::Error::Unavailable) if MPI or ScaLAPACK is missing, if they or the
    /// launcher do not belong together, if MPI has ended, or on another thread than the first grid's.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Sets options for a new grid.
    ///
    /// ```no_run
    /// # use orthant_cluster::Grid;
    /// let ranks = Grid::new()?.size();
    /// let for_tall_matrices = Grid::builder().shape(ranks, 1).block(64).build()?;
    /// # Ok::<(), orthant::Error>(())
    /// ```
    pub fn builder() -> GridBuilder {
        GridBuilder { shape: None, block: DEFAULT_BLOCK }
    }

    /// This process's rank in `MPI_COMM_WORLD`.
    pub fn rank(&self) -> usize {
        self.all.rank
    }

    /// The number of ranks.
    pub fn size(&self) -> usize {
        self.all.size
    }

    /// The numbers of rows and columns of ranks.
    pub fn shape(&self) -> (usize, usize) {
        (self.col.size, self.row.size)
    }

    /// The row and column of this rank. The ranks fill one row after another.
    pub fn position(&self) -> (usize, usize) {
        (self.col.rank, self.row.rank)
    }

    /// The number of rows, and of columns, in a block.
    pub fn block(&self) -> usize {
        self.block
    }

    /// The kinds of ScaLAPACK and MPI in use, and their files.
    pub fn info(&self) -> EngineInfo {
        self.scalapack.info.clone()
    }

    /// Starts a collective operation, once it is sure that all ranks have the same `arguments`.
    pub(crate) fn begin(&self, op: &'static str, arguments: fmt::Arguments<'_>) -> Result<()> {
        mpi::require_running()?;
        self.all.require_same(op, &format!("calls `{op}` for {arguments} on {self}"))
    }
}

impl PartialEq for Grid {
    fn eq(&self, other: &Self) -> bool {
        (self.shape(), self.block) == (other.shape(), other.block)
    }
}

impl Eq for Grid {}

impl Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a {}×{} grid with blocks of {}", self.col.size, self.row.size, self.block)
    }
}

impl Debug for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rank {} of {self}", self.rank())
    }
}

/// The options of a [`Grid`].
#[derive(Clone, Debug)]
#[must_use]
pub struct GridBuilder {
    shape: Option<(usize, usize)>,
    block: usize,
}

impl GridBuilder {
    /// The numbers of rows and columns of ranks, whose product must be the number of ranks.
    pub fn shape(self, rows: usize, cols: usize) -> Self {
        Self { shape: Some((rows, cols)), ..self }
    }

    /// The number of rows, and of columns, in a block: from 1 to 4096.
    pub fn block(self, block: usize) -> Self {
        Self { block, ..self }
    }

    /// Makes the grid.
    ///
    /// # Errors
    /// [`InvalidArgument`](orthant::Error::InvalidArgument) for a shape or block out of range, and
    /// those of [`Grid::new`].
    pub fn build(self) -> Result<Grid> {
        let ((all, set), block) = (mpi::join()?, self.block);
        let (rows, cols) = self.shape.unwrap_or_else(|| {
            let rows = (1..=all.size.isqrt()).rfind(|&rows| all.size.is_multiple_of(rows));
            rows.map_or((1, 1), |rows| (rows, all.size / rows))
        });
        all.require_same("grid", &format!("makes a {rows}×{cols} grid with blocks of {block}"))?;
        if rows.checked_mul(cols) != Some(all.size) {
            let detail = format!("the shape is {rows}×{cols}, but the job has {} ranks", all.size);
            return Err(fail::invalid_argument("grid", detail));
        }
        if !(1..=LARGEST_BLOCK).contains(&block) {
            let detail = format!("the block is {block}, but must be from 1 to {LARGEST_BLOCK}");
            return Err(fail::invalid_argument("grid", detail));
        }
        let known = GRIDS.with_borrow(|grids| grids.iter().find(|g| g.shape().0 == rows).cloned());
        if let Some(grid) = known {
            return Ok(Grid { block, ..grid });
        }
        let load = || {
            let scalapack = all.agree("scalapack", Scalapack::load(set))?;
            all.require_same("grid", &format!("has {}", scalapack.info.version))?;
            Ok(&*Box::leak(Box::new(scalapack)))
        };
        let scalapack = SCALAPACK.with(|loaded| loaded.get_or_init(load).clone())?;
        let grid = Grid {
            scalapack,
            // SAFETY: all ranks have come here with this shape, which has room for just them.
            context: unsafe { scalapack.context(rows, cols) },
            all: *all,
            row: all.split(all.rank / cols),
            col: all.split(all.rank % cols),
            block,
            on_one_thread: PhantomData,
        };
        GRIDS.with_borrow_mut(|grids| grids.push(grid.clone()));
        Ok(grid)
    }
}
