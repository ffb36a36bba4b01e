//! Replacing files with care.

use std::fs;

use libtest_mimic::Trial;
use orthant::io::{self, Format, WriteOptions};
use orthant::prelude::*;

use crate::Folder;

pub fn trials() -> Vec<Trial> {
    let trials = trials![a_refused_write_leaves_the_file_as_it_was, a_missing_file_is_named];
    #[cfg(unix)]
    let trials = [trials, unix::trials()].into_iter().flatten().collect();
    trials
}

fn a_refused_write_leaves_the_file_as_it_was(folder: &Folder) -> Result<()> {
    let (path, a) = (folder.file("a.xyz", "old"), matrix![[1.0, 2.0]]);
    assert!(matches!(io::write(&path, &a), Err(Error::InvalidArgument { .. })));
    let csv = WriteOptions::new().format(Format::Csv);
    let misnamed = io::write_with(&path, &a, &csv.clone().column_names(["x"]));
    assert!(matches!(misnamed, Err(Error::Shape { .. })));
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    io::write_with(&path, &a, &csv)?;
    assert_eq!(fs::read_to_string(&path).unwrap(), "1.0,2.0\n");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
    Ok(())
}

fn a_missing_file_is_named(folder: &Folder) -> Result<()> {
    let missing = folder.path("absent/a.csv");
    for result in [io::Reader::open(&missing).map(drop), io::write(&missing, &vector![1.0])] {
        let not_found = std::io::ErrorKind::NotFound;
        assert!(
            matches!(result, Err(Error::Io { path, kind, .. }) if path == missing && kind == not_found)
        );
    }
    Ok(())
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::process::Command;

    use super::*;

    pub fn trials() -> Vec<Trial> {
        trials![links_and_permissions_are_kept, a_pipe_is_written_and_read]
    }

    fn links_and_permissions_are_kept(folder: &Folder) -> Result<()> {
        let (target, link) = (folder.path("target.csv"), folder.path("link.csv"));
        symlink("target.csv", &link).unwrap();
        io::write(&link, &vector![1.0])?;
        let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        assert_eq!(mode(target.clone()), mode(folder.file("plain", "")));
        fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
        io::write(&link, &vector![2.0])?;
        assert!(link.is_symlink());
        assert_eq!((fs::read_to_string(&target).unwrap().as_str(), mode(target)), ("2.0\n", 0o640));
        Ok(())
    }

    fn a_pipe_is_written_and_read(folder: &Folder) -> Result<()> {
        for pipe in ["pipe.npz", "pipe.csv.gz"].map(|name| folder.path(name)) {
            assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
            let read: Vector<f64> = std::thread::scope(|scope| {
                scope.spawn(|| io::write(&pipe, &vector![1.0, 2.0]).unwrap());
                io::read(&pipe)
            })?;
            assert_eq!(read, vector![1.0, 2.0]);
        }
        Ok(())
    }
}
