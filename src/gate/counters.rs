//! What a device has moved and allocated.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The copies between a device and the host since the device was made. All are zero on the host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfers {
    /// Arrays copied to the device.
    pub uploads: usize,
    /// Their size.
    pub upload_bytes: usize,
    /// Arrays copied to the host.
    pub downloads: usize,
    /// Their size.
    pub download_bytes: usize,
    /// Copies of scalars and statuses, such as a sum or a factorisation's flags. Each waits for the
    /// device.
    pub read_backs: usize,
}

#[derive(Default)]
pub(crate) struct Counters {
    uploads: AtomicUsize,
    upload_bytes: AtomicUsize,
    downloads: AtomicUsize,
    download_bytes: AtomicUsize,
    read_backs: AtomicUsize,
    allocations: AtomicUsize,
}

impl Counters {
    pub(super) fn upload(&self, bytes: usize) {
        self.uploads.fetch_add(1, Relaxed);
        self.upload_bytes.fetch_add(bytes, Relaxed);
    }

    pub(super) fn download(&self, bytes: usize) {
        self.downloads.fetch_add(1, Relaxed);
        self.download_bytes.fetch_add(bytes, Relaxed);
    }

    pub(super) fn read_back(&self) {
        self.read_backs.fetch_add(1, Relaxed);
    }

    pub(super) fn allocation(&self) {
        self.allocations.fetch_add(1, Relaxed);
    }

    pub(crate) fn allocations(&self) -> usize {
        self.allocations.load(Relaxed)
    }

    pub(crate) fn transfers(&self) -> Transfers {
        Transfers {
            uploads: self.uploads.load(Relaxed),
            upload_bytes: self.upload_bytes.load(Relaxed),
            downloads: self.downloads.load(Relaxed),
            download_bytes: self.download_bytes.load(Relaxed),
            read_backs: self.read_backs.load(Relaxed),
        }
    }
}
