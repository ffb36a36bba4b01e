//! MPI, ScaLAPACK, and the card of each rank.

use orthant_locate::{Family, System, card_for_local_rank, find_mpi, find_scalapack};

use crate::tree::{MULTIARCH, Tree, assert_says, elf, with_setting};

fn debian(packages: &[&str]) -> Tree {
    let tree = Tree::new();
    for (package, soname) in [("openmpi", "libmpi.so.40"), ("mpich", "libmpich.so.12")] {
        tree.library(&format!("{MULTIARCH}/{soname}"));
        if packages.contains(&package) {
            tree.write(&format!("{MULTIARCH}/libscalapack-{package}.so.2.2"), elf(&[soname]));
        }
    }
    tree
}

#[test]
fn the_launcher_chooses_the_family_and_the_family_its_scalapack() {
    let tree = debian(&["openmpi", "mpich"]);
    for (setting, package) in
        [("OMPI_COMM_WORLD_SIZE=2", "openmpi"), ("MPI_LOCALNRANKS=2", "mpich")]
    {
        let system = with_setting(&tree, setting);
        let found = find_scalapack(&system, &find_mpi(&system, &[]).unwrap()).unwrap();
        assert_eq!(found.library, tree.path(&format!("{MULTIARCH}/libscalapack-{package}.so.2.2")));
    }
}

#[test]
fn with_no_launcher_the_mpi_that_has_a_scalapack_is_taken() {
    assert_eq!(find_mpi(&debian(&["mpich"]).system(), &[]).unwrap().family, Family::Mpich);
}

#[test]
fn an_mpi_in_the_process_or_beside_mpirun_comes_first() {
    let tree = debian(&["openmpi"]);
    tree.library("/site/lib/libmpi.so.40");
    tree.write("/site/bin/mpirun", "");
    let found = find_mpi(&with_setting(&tree, "PATH=/site/bin"), &[]).unwrap();
    assert_eq!(found.library, tree.path("/site/lib/libmpi.so.40"));

    tree.write("/own/libmpi.so.12.4.0", elf(&["libcudart.so.13"]));
    let loaded = ["/own/libmpi_mpifh.so.40", "/own/libmpi.so.12.4.0"].map(|file| tree.path(file));
    let found = find_mpi(&tree.system(), &loaded).unwrap();
    assert_eq!((&found.library, found.family, found.links_cuda), (&loaded[1], Family::Mpich, true));
}

#[test]
fn a_mismatched_pair_is_named() {
    let tree = debian(&["mpich"]);
    let system = with_setting(&tree, "OMPI_COMM_WORLD_SIZE=2");
    let missing = find_scalapack(&system, &find_mpi(&system, &[]).unwrap()).unwrap_err();
    let words = ["built for MPICH (libmpich.so.12)", "is Open MPI", "libscalapack-openmpi-dev"];
    assert_says(&missing, &words);

    tree.remove(&format!("{MULTIARCH}/libmpi.so.40"));
    assert_says(&find_mpi(&system, &[]).unwrap_err(), &["is MPICH", "the launcher of Open MPI"]);
}

#[test]
fn mkl_comes_first_with_the_blacs_of_the_family_unless_a_folder_is_chosen() {
    let tree = debian(&["openmpi"]);
    tree.mkl("/mkl", ".3");
    tree.library("/mkl/libmkl_scalapack_lp64.so.2");
    tree.library("/mkl/libmkl_blacs_openmpi_lp64.so.2");
    let system = with_setting(&tree, "ORTHANT_MKL_PATH=/mkl");
    let mpi = find_mpi(&system, &[]).unwrap();
    let parts = "iomp5.so mkl_core.so.3 mkl_intel_thread.so.3 mkl_intel_lp64.so.3 \
                 mkl_blacs_openmpi_lp64.so.2";
    let parts: Vec<_> =
        parts.split(' ').map(|part| tree.path(&format!("/mkl/lib{part}"))).collect();
    assert_eq!(find_scalapack(&system, &mpi).unwrap().mkl_parts, parts);
    let chosen = with_setting(&tree, "ORTHANT_SCALAPACK_PATH=/mkl");
    assert_eq!(find_scalapack(&chosen, &mpi).unwrap().mkl_parts, parts);
    let chosen = system.clone().with_var("ORTHANT_SCALAPACK_PATH", MULTIARCH);
    assert!(find_scalapack(&chosen, &mpi).unwrap().mkl_parts.is_empty());

    let system = system.with_var("MPI_LOCALNRANKS", "2");
    let missing = find_scalapack(&system, &find_mpi(&system, &[]).unwrap()).unwrap_err();
    assert_says(&missing, &["libmkl_blacs_intelmpi_lp64.so"]);
}

fn card(settings: &str, cards: usize, share: bool) -> Result<usize, String> {
    let settings = settings.split(' ').filter_map(|setting| setting.split_once('='));
    let system = settings.fold(System::at("/"), |system, (name, to)| system.with_var(name, to));
    card_for_local_rank(&system, share, || Ok(cards), |reason| reason)
}

#[test]
fn each_rank_gets_a_card_of_its_own() {
    for (settings, cards, want) in [
        ("", 4, 0),
        ("OMPI_COMM_WORLD_LOCAL_RANK=3 SLURM_LOCALID=0", 4, 3),
        ("MPI_LOCALRANKID=2 MPI_LOCALNRANKS=4 SLURM_LOCALID=0", 4, 2),
        ("PMI_LOCAL_RANK=1 CUDA_VISIBLE_DEVICES=5,7", 2, 1),
        ("SLURM_LOCALID=1 SLURM_STEP_TASKS_PER_NODE=4(x2),2 SLURM_NODEID=2", 2, 1),
        ("SLURM_LOCALID=3 SLURM_GPUS_PER_TASK=1 CUDA_VISIBLE_DEVICES=0", 1, 0),
        ("SLURM_LOCALID=3 SLURM_GPUS_PER_TASK=1", 4, 3),
        ("SLURM_LOCALID=3 SLURM_GPUS_PER_TASK=a100:1", 1, 0),
        ("SLURM_LOCALID=3 SLURM_GPUS_PER_TASK=a100:1,v100:1", 2, 0),
        ("MPI_LOCALRANKID=2 MPI_LOCALNRANKS=4 CUDA_VISIBLE_DEVICES=2", 1, 0),
    ] {
        assert_eq!(card(settings, cards, false), Ok(want), "{settings}");
    }
}

#[test]
fn ranks_share_a_card_only_on_request() {
    for (settings, cards, shared, words) in [
        ("SLURM_LOCALID=3", 2, 1, "4 ranks on this machine would share 2 GPUs;"),
        ("OMPI_COMM_WORLD_LOCAL_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=3", 2, 0, "3 ranks"),
        ("SLURM_LOCALID=1 SLURM_STEP_TASKS_PER_NODE=4(x2),2 SLURM_NODEID=1", 2, 1, "4 ranks"),
        ("MPI_LOCALRANKID=1 CUDA_VISIBLE_DEVICES=0", 1, 0, "1 GPU (CUDA_VISIBLE_DEVICES=0)"),
        ("MPI_LOCALRANKID=1 SLURM_GPUS_PER_TASK=1", 1, 0, "2 ranks"),
        ("PMI_SIZE=2", 2, 0, "none of OMPI_COMM_WORLD_LOCAL_RANK, "),
    ] {
        assert_says(&card(settings, cards, false).unwrap_err(), &[words]);
        assert_eq!(card(settings, cards, true), Ok(shared), "{settings}");
    }
    assert_says(&card("SLURM_LOCALID=-1", 2, true).unwrap_err(), &["SLURM_LOCALID is \"-1\""]);
}
