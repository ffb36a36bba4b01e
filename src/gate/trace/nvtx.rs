//! Ranges for an Nsight tool, which come with the CUDA engine.

#[cfg(feature = "cuda")]
use orthant_cuda::Nvtx;

#[cfg(not(feature = "cuda"))]
struct Nvtx;

#[cfg(not(feature = "cuda"))]
impl Nvtx {
    fn attached() -> Option<&'static Self> {
        None
    }
    fn push(&self, _: &str) {}
    fn pop(&self) {}
    fn mark(&self, _: &str) {}
}

pub(super) fn is_attached() -> bool {
    Nvtx::attached().is_some()
}

pub(super) fn mark(text: &str) {
    Nvtx::attached().inspect(|tool| tool.mark(text));
}

/// Ends when dropped, which must be on the same thread.
pub(super) struct Range(Option<&'static Nvtx>);

impl Range {
    pub(super) fn open(label: impl FnOnce() -> String) -> Self {
        Self(Nvtx::attached().inspect(|tool| tool.push(&label())))
    }
}

impl Drop for Range {
    fn drop(&mut self) {
        self.0.inspect(|tool| tool.pop());
    }
}
