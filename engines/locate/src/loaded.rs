//! The libraries that are in this process now.

use std::fs;
use std::path::PathBuf;

/// The shared libraries that this process has mapped, sorted, with links resolved. Empty where
/// there is no `/proc`, as on Windows.
pub fn loaded_libraries() -> Vec<PathBuf> {
    libraries_in(&String::from_utf8_lossy(&fs::read("/proc/self/maps").unwrap_or_default()))
}

fn libraries_in(maps: &str) -> Vec<PathBuf> {
    let is_library = |path: &&str| {
        let name = path.rsplit('/').next().unwrap_or_default();
        name.ends_with(".so") || name.contains(".so.")
    };
    let paths = maps.lines().filter_map(|line| line.find('/').map(|start| &line[start..]));
    let paths = paths.map(|path| path.trim_end_matches(" (deleted)")).filter(is_library);
    let mut paths: Vec<_> = paths.map(PathBuf::from).collect();
    paths.sort();
    paths.dedup();
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_library_is_listed_once_and_nothing_else() {
        let maps = "1-2 r--p 0 fe:00 7   /my libs/libb.so.3\n2-3 r-xp 0 fe:00 7   /my libs/libb.so.3\n\
                    3-4 rw-p 0 00:00 0   [heap]\n4-5 r--p 0 fe:00 8   /a.so.d/data\n\
                    5-6 r--p 0 fe:00 9   /liba.so (deleted)\n6-7 rw-p 0 00:00 0";
        assert_eq!(libraries_in(maps), ["/liba.so", "/my libs/libb.so.3"].map(PathBuf::from));
    }
}
