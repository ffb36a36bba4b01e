//! Compiled kernels on disk. Whatever goes wrong here only costs a compilation.

use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// Room for some thousands of kernels.
const LIMIT_BYTES: u64 = 256 << 20;

/// Marks our files, finished or not. Nothing else in the folder is ever removed.
const SUFFIX: &str = ".orthant-kernel";

/// A folder of files, each a checksum and an image, named by the hash of what was compiled.
pub struct DiskCache {
    folder: PathBuf,
    limit: u64,
}

impl DiskCache {
    /// In `folder`, which is made on the first write.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, limit: LIMIT_BYTES }
    }

    /// In `ORTHANT_CACHE_DIR`, or else in the user's cache folder, if there is one.
    pub fn of_user() -> Option<Self> {
        let variable = |name| env::var_os(name).filter(|v| !v.is_empty()).map(PathBuf::from);
        let root = variable("ORTHANT_CACHE_DIR").or_else(|| {
            let caches = variable(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" });
            let caches = caches.filter(|folder| folder.is_absolute());
            Some(caches.or_else(|| Some(variable("HOME")?.join(".cache")))?.join("orthant"))
        })?;
        Some(Self::new(root.join("kernels")))
    }

    pub(crate) fn read(&self, key: &str) -> Option<Vec<u8>> {
        let path = self.path(key);
        let bytes = fs::read(&path).ok()?;
        let (sum, image) = bytes.split_first_chunk()?;
        if *sum != checksum(key, image) {
            return None;
        }
        // What is in use is evicted last.
        let _ = File::options().write(true).open(path).map(|f| f.set_modified(SystemTime::now()));
        Some(image.to_vec())
    }

    pub(crate) fn write(&self, key: &str, image: &[u8]) {
        if let Err(error) = self.store(key, image).and_then(|()| self.evict()) {
            tracing::debug!(folder = %self.folder.display(), %error, "a kernel was not cached");
        }
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{:032x}{SUFFIX}", xxh3_128(key.as_bytes())))
    }

    fn store(&self, key: &str, image: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&self.folder)?;
        file.write_all(&checksum(key, image))?;
        file.write_all(image)?;
        file.persist(self.path(key))?;
        Ok(())
    }

    fn evict(&self) -> io::Result<()> {
        let mut files: Vec<_> = fs::read_dir(&self.folder)?
            .flatten()
            .filter(|entry| entry.file_name().to_string_lossy().ends_with(SUFFIX))
            .filter_map(|entry| {
                let file = entry.metadata().ok()?;
                Some((file.modified().ok()?, file.len(), entry.path()))
            })
            .collect();
        files.sort_unstable();
        let mut kept = 0;
        for (_, bytes, path) in files.iter().rev() {
            kept += bytes;
            if kept > self.limit {
                // Another process may have been quicker.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// Covers the key too, so that a file under the wrong name is refused.
fn checksum(key: &str, image: &[u8]) -> [u8; 16] {
    let mut hash = Xxh3::new();
    hash.update(key.as_bytes());
    hash.update(image);
    hash.digest128().to_le_bytes()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tempfile::{TempDir, tempdir};

    use super::*;

    fn cache(limit: u64) -> (TempDir, DiskCache) {
        let root = tempdir().unwrap();
        let folder = root.path().join("kernels");
        (root, DiskCache { folder, limit })
    }

    #[test]
    fn an_image_comes_back_under_its_own_key_only() {
        let (_root, cache) = cache(LIMIT_BYTES);
        cache.write("a", b"image");
        assert_eq!(cache.read("a").unwrap(), b"image");
        assert_eq!(cache.read("b"), None);
        fs::copy(cache.path("a"), cache.path("b")).unwrap();
        assert_eq!(cache.read("b"), None);
    }

    #[test]
    fn a_damaged_file_is_a_miss_and_is_replaced() {
        let (_root, cache) = cache(LIMIT_BYTES);
        cache.write("a", b"image");
        let whole = fs::read(cache.path("a")).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped[..], &whole[..at]] {
                fs::write(cache.path("a"), damaged).unwrap();
                assert_eq!(cache.read("a"), None);
            }
        }
        cache.write("a", b"image");
        assert_eq!(cache.read("a").unwrap(), b"image");
    }

    #[test]
    fn a_folder_that_cannot_be_made_is_a_miss() {
        let (_root, cache) = cache(LIMIT_BYTES);
        fs::write(&cache.folder, "in the way").unwrap();
        cache.write("a", b"image");
        assert_eq!(cache.read("a"), None);
        assert_eq!(fs::read(&cache.folder).unwrap(), b"in the way");
    }

    #[test]
    fn a_read_only_cache_is_still_read() {
        let (_root, cache) = cache(LIMIT_BYTES);
        cache.write("a", b"image");
        let writable = fs::metadata(&cache.folder).unwrap().permissions();
        for path in [cache.path("a"), cache.folder.clone()] {
            let mut permissions = fs::metadata(&path).unwrap().permissions();
            permissions.set_readonly(true);
            fs::set_permissions(path, permissions).unwrap();
        }
        cache.write("b", b"other");
        assert_eq!(cache.read("a").unwrap(), b"image");
        fs::set_permissions(&cache.folder, writable).unwrap();
    }

    #[test]
    fn the_image_unused_for_longest_goes_first_and_strangers_stay() {
        let (_root, cache) = cache(250);
        for (key, seconds) in [("a", 1), ("b", 2)] {
            cache.write(key, &[0; 100]);
            let file = File::options().write(true).open(cache.path(key)).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
        }
        let stranger = cache.folder.join("notes");
        fs::write(&stranger, [0; 1000]).unwrap();
        cache.read("a").unwrap();
        cache.write("c", &[0; 100]);
        assert_eq!(["a", "b", "c"].map(|key| cache.read(key).is_some()), [true, false, true]);
        assert!(stranger.exists());
    }
}
