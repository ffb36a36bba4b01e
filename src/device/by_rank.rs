//! One GPU for each rank of a job.

use orthant_core::{Result, fail};
use orthant_locate::{System, card_for_local_rank};

use super::{Gpu, GpuBuilder};

impl Gpu {
    /// The card for this process of an MPI or Slurm job: local rank `k` takes the `k`-th card that
    /// `CUDA_VISIBLE_DEVICES` leaves.
    ///
    /// The rank comes from the first that is set of `OMPI_COMM_WORLD_LOCAL_RANK`, `MPI_LOCALRANKID`,
    /// `PMI_LOCAL_RANK` and `SLURM_LOCALID`. A process takes card 0 if it runs alone, or if it sees
    /// only cards of its own: from `srun --gpus-per-task`, or since `CUDA_VISIBLE_DEVICES` is its
    /// local rank. No MPI library is needed.
    ///
    /// ```no_run
    /// # use orthant::prelude::*;
    /// let gpu = Gpu::for_local_rank()?;
    /// println!("{}", gpu.info().name);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::Error::InvalidArgument) if two ranks would share a card or the
    /// local rank is unknown, and those of [`Gpu::new`].
    pub fn for_local_rank() -> Result<Self> {
        Self::builder_for_local_rank().build()
    }

    /// Sets options for the card of [`for_local_rank`](Self::for_local_rank).
    ///
    /// ```no_run
    /// # use orthant::prelude::*;
    /// let gpu = Gpu::builder_for_local_rank().share_cards(true).build()?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn builder_for_local_rank() -> GpuBuilder {
        GpuBuilder { ordinal: None, ..Self::builder(0) }
    }
}

pub(super) fn card(share_cards: bool) -> Result<usize> {
    let refuse = |reason| fail::invalid_argument("for_local_rank", reason);
    card_for_local_rank(&System::current(), share_cards, Gpu::count, refuse)
}
