//! What `mpirun` and `srun` tell a process about the others of its job.

use crate::System;

const SLURM_RANK: &str = "SLURM_LOCALID";

/// The variables for a process's number on its machine, and for how many are there. Slurm comes
/// last, since the ranks of an `mpirun` inherit its variables from the batch script.
const LOCAL: [(&str, &str); 4] = [
    ("OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"),
    ("MPI_LOCALRANKID", "MPI_LOCALNRANKS"),
    ("PMI_LOCAL_RANK", "PMI_LOCAL_SIZE"),
    (SLURM_RANK, "SLURM_STEP_TASKS_PER_NODE"),
];

fn text<'a>(system: &'a System, name: &str) -> Option<&'a str> {
    system.var(name)?.to_str().map(str::trim)
}

fn number(system: &System, name: &str) -> Option<usize> {
    text(system, name)?.parse().ok()
}

/// How many processes the launcher says that it started.
pub fn launched_ranks(system: &System) -> Option<usize> {
    let names = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];
    names.into_iter().find_map(|name| number(system, name))
}

/// A count, or this node's entry in one of Slurm's lists, such as `4(x2),3`.
fn ranks_here(system: &System, name: &str) -> Option<usize> {
    number(system, name).or_else(|| {
        let mut node = number(system, "SLURM_NODEID")?;
        for run in text(system, name)?.split(',') {
            let (count, nodes) = run.trim_end_matches(')').split_once("(x").unwrap_or((run, "1"));
            match node.checked_sub(nodes.parse().ok()?) {
                Some(later) => node = later,
                None => return count.parse().ok(),
            }
        }
        None
    })
}

/// The sum of Slurm's counts, each of which may follow a type, as in `a100:1`.
fn cards_per_task(system: &System) -> Option<usize> {
    text(system, "SLURM_GPUS_PER_TASK")?.split(',').try_fold(0_usize, |sum, entry| {
        sum.checked_add(entry.rsplit_once(':').map_or(entry, |(_, count)| count).parse().ok()?)
    })
}

/// Whether no other rank sees the `cards` that this one does.
fn has_own_cards(system: &System, source: &str, rank: usize, cards: usize) -> bool {
    let by_slurm = source == SLURM_RANK && cards_per_task(system) == Some(cards);
    // No two ranks can both see just the card that bears their own number.
    by_slurm || number(system, "CUDA_VISIBLE_DEVICES") == Some(rank)
}

/// Which of the cards that the driver shows is for this process. `count` tells how many there are.
///
/// # Errors
/// What `count` gives, or `refuse` of the reason: the rank is unknown, or it would have to share a
/// card although `share` is false.
pub fn card_for_local_rank<E>(
    system: &System,
    share: bool,
    count: impl FnOnce() -> Result<usize, E>,
    refuse: impl Fn(String) -> E,
) -> Result<usize, E> {
    let Some((source, size)) = LOCAL.into_iter().find(|(name, _)| system.var(name).is_some())
    else {
        if launched_ranks(system).is_some_and(|ranks| ranks > 1) && !share {
            let names = LOCAL.map(|(name, _)| name).join(", ");
            return Err(refuse(format!("the job has several ranks, but none of {names} is set")));
        }
        return Ok(0);
    };
    let rank = number(system, source).ok_or_else(|| {
        let value = system.var(source).unwrap_or_default();
        refuse(format!("{source} is {value:?}, and not the number of a rank"))
    })?;
    let cards = count()?;
    if cards == 0 || has_own_cards(system, source, rank, cards) {
        return Ok(0);
    }
    let ranks = ranks_here(system, size).unwrap_or(0).max(rank.saturating_add(1));
    if ranks <= cards || share {
        return Ok(rank % cards);
    }
    let visible = text(system, "CUDA_VISIBLE_DEVICES");
    Err(refuse(format!(
        "at least {ranks} ranks on this machine would share {cards} GPU{}{}; start fewer ranks, \
         or allow it with `Gpu::builder_for_local_rank().share_cards(true)`",
        if cards == 1 { "" } else { "s" },
        visible.map(|list| format!(" (CUDA_VISIBLE_DEVICES={list})")).unwrap_or_default()
    )))
}
