//! Finds the pairs of MPI and ScaLAPACK on this machine, and starts jobs on them.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use orthant_locate::{Family, System, find_mpi, find_scalapack};
use orthant_oracle::is_required;

/// Names the job in a process that is a rank.
pub const JOB: &str = "ORTHANT_TEST_JOB";

/// Ranks stay on this machine, share its cores politely, and may be root's, as in a container.
const SETTINGS: [(&str, &str); 13] = [
    ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
    ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
    ("OMPI_MCA_btl", "self,vader"),
    ("OMPI_MCA_btl_vader_single_copy_mechanism", "none"),
    ("OMPI_MCA_hwloc_base_binding_policy", "none"),
    ("OMPI_MCA_mpi_yield_when_idle", "1"),
    ("OMPI_MCA_odls_base_sigkill_timeout", "0"),
    ("OMPI_MCA_oob_tcp_if_include", "lo"),
    ("OMPI_MCA_pml", "ob1"),
    ("HYDRA_IFACE", "lo"),
    ("UCX_TLS", "self,posix"),
    ("OMP_NUM_THREADS", "1"),
    ("RAYON_NUM_THREADS", "1"),
];

#[derive(Clone)]
pub struct Setup {
    pub name: String,
    pub family: Family,
    required: bool,
    found: Result<Files, String>,
}

#[derive(Clone)]
pub struct Files {
    launcher: PathBuf,
    pub mpi: PathBuf,
    pub scalapack: PathBuf,
}

fn launcher(family: Family) -> Option<PathBuf> {
    let (own, mark) = match family {
        Family::OpenMpi => ("mpirun.openmpi", "open-mpi.org"),
        Family::Mpich => ("mpirun.mpich", "HYDRA"),
    };
    let fits = |name: &&str| {
        let version = Command::new(name).arg("--version").output();
        version.is_ok_and(|version| text(&version.stdout).contains(mark))
    };
    [own, "mpirun"].into_iter().find(fits).map(PathBuf::from)
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

impl Setup {
    pub fn find(family: Family, mkl: bool) -> Self {
        let (name, mark) = match family {
            Family::OpenMpi => ("openmpi", "OMPI_COMM_WORLD_SIZE"),
            Family::Mpich => ("mpich", "MPI_LOCALNRANKS"),
        };
        let mut system = System::current().with_var(mark, "1");
        if !mkl {
            system = system.with_var("ORTHANT_MKL_PATH", env!("CARGO_MANIFEST_DIR"));
        }
        let find = || {
            let mpi = find_mpi(&system, &[]).map_err(|missing| missing.to_string())?;
            let set = find_scalapack(&system, &mpi).map_err(|missing| missing.to_string())?;
            if set.mkl_parts.is_empty() == mkl {
                return Err("this kind of ScaLAPACK is absent".into());
            }
            let launcher = launcher(family).ok_or("there is no mpirun")?;
            Ok(Files { launcher, mpi: mpi.library, scalapack: set.library })
        };
        Self {
            name: format!("{name}::{}", if mkl { "mkl" } else { "system" }),
            family,
            required: family == Family::OpenMpi
                && is_required("mpi")
                && (!mkl || is_required("mkl")),
            found: find(),
        }
    }

    pub fn is_found(&self) -> bool {
        self.found.is_ok()
    }

    pub fn is_ignored(&self) -> bool {
        !self.is_found() && !self.required
    }

    pub fn files(&self) -> &Files {
        self.found.as_ref().unwrap_or_else(|reason| panic!("{reason}"))
    }

    /// `program` on `ranks` ranks, within a time limit.
    pub fn mpirun(&self, ranks: usize, program: &Path) -> Command {
        let mut command = Command::new("timeout");
        command.args(["--kill-after=5", "300"]).arg(&self.files().launcher);
        command.args((self.family == Family::OpenMpi).then_some("--oversubscribe"));
        command.args(["-n", &ranks.to_string()]).arg(program).envs(SETTINGS);
        // MKL's comes first of itself.
        if !self.name.ends_with("mkl") {
            command.env("ORTHANT_SCALAPACK_PATH", self.files().scalapack.parent().unwrap());
        }
        command
    }

    /// Runs a job in a folder of its own, once `prepare` has seen the command and that folder.
    pub fn job(&self, ranks: usize, job: &str, prepare: &dyn Fn(&mut Command, &Path)) -> Output {
        let folder = tempfile::tempdir().unwrap();
        let mut command = self.mpirun(ranks, &env::current_exe().unwrap());
        prepare(command.env(JOB, job).current_dir(&folder), folder.path());
        let output = command.output().unwrap();
        assert!(!matches!(output.status.code(), Some(124 | 137)), "the job hung: {output:?}");
        output
    }

    /// Asserts that each rank of a job passes and that no library prints, and gives their reports.
    pub fn passes(&self, ranks: usize, job: &str) -> Vec<String> {
        let mut output = self.job(ranks, job, &|_, _| ());
        if self.name == "mpich::mkl" {
            // MKL's BLACS never frees two types of its own, in any program, and MPICH says so.
            let leak = "[WARNING] yaksa: 2 leaked handle pool objects\n";
            output.stderr = text(&output.stderr).replace(leak, "").into();
        }
        passed(ranks, &output)
    }
}

pub fn passed(ranks: usize, output: &Output) -> Vec<String> {
    let (out, err) = (text(&output.stdout), text(&output.stderr));
    let reports: Vec<_> = out.lines().filter_map(|line| line.strip_prefix("passed ")).collect();
    let is_clean = reports.len() == ranks && out.lines().count() == ranks && err.is_empty();
    assert!(output.status.success() && is_clean, "{}\n{out}\n{err}", output.status);
    reports.into_iter().map(String::from).collect()
}
