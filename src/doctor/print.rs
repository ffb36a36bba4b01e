//! The report as text.

use std::fmt::{self, Display, Formatter};

use super::{Engine, Finding, Mpi, Report, Status};

impl Display for Status {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Working => "working",
            Self::Failing => "failing",
            Self::Absent => "absent",
        })
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "orthant {} on {}", self.version, self.platform)?;
        let mut cpu = Vec::from_iter(self.cpu.clone());
        cpu.push(format!("{} thread{}", self.threads, if self.threads == 1 { "" } else { "s" }));
        cpu.extend((!self.instructions.is_empty()).then(|| self.instructions.join(" ")));
        write!(f, "CPU: {}\nWSL: {}", cpu.join(", "), self.wsl.as_deref().unwrap_or("no"))?;
        self.engines.iter().try_for_each(|each| engine(f, each))?;
        match &self.mpi {
            Some(found) => mpi(f, found)?,
            None => f.write_str("\n\nmpi: absent; only orthant-cluster needs it")?,
        }
        if !self.warnings.is_empty() {
            f.write_str("\n\nWarnings:")?;
            self.warnings.iter().try_for_each(|each| finding(f, each))?;
        }
        if !self.variables.is_empty() {
            f.write_str("\n\nVariables:")?;
        }
        (self.variables.iter())
            .try_for_each(|set| write!(f, "\n  {}={} ({})", set.name, set.value, set.effect))
    }
}

fn line(f: &mut Formatter<'_>, label: &str, text: &dyn Display) -> fmt::Result {
    write!(f, "\n  {label:<11}{text}")
}

fn engine(f: &mut Formatter<'_>, engine: &Engine) -> fmt::Result {
    write!(f, "\n\n{}: {}", engine.name, engine.status)?;
    engine.version.iter().try_for_each(|version| line(f, "version", version))?;
    engine.libraries.iter().try_for_each(|file| line(f, "loaded", &file.display()))?;
    if engine.status == Status::Working {
        line(f, "self-test", &"passed")?;
    }
    engine.findings.iter().try_for_each(|each| finding(f, each))
}

fn mpi(f: &mut Formatter<'_>, mpi: &Mpi) -> fmt::Result {
    write!(f, "\n\nmpi: {}", if mpi.findings.is_empty() { "found" } else { "unfit" })?;
    mpi.library.iter().try_for_each(|file| line(f, "library", &file.display()))?;
    if let Some(version) = &mpi.version {
        line(f, "version", version)?;
        let aware = mpi.cuda_aware.map(|aware| if aware { "yes" } else { "no" });
        line(f, "CUDA-aware", &aware.unwrap_or("it does not tell"))?;
    }
    mpi.scalapack.iter().try_for_each(|file| line(f, "ScaLAPACK", &file.display()))?;
    mpi.findings.iter().try_for_each(|each| finding(f, each))
}

fn finding(f: &mut Formatter<'_>, finding: &Finding) -> fmt::Result {
    line(f, "problem", &finding.problem)?;
    for (i, folder) in finding.looked_in.iter().enumerate() {
        line(f, if i == 0 { "looked in" } else { "" }, &folder.display())?;
    }
    line(f, "cure", &finding.cure)
}
