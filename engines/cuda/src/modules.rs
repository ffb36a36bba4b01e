//! The kernels that a card has loaded.

use std::collections::HashMap;
use std::ffi::{CString, c_int};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use orthant_core::{Result, Used, fail};

use crate::api::types::{CUfunction, CUfunction_attribute, CUmodule};
use crate::cache::DiskCache;
use crate::card::Card;
use crate::launch::Program;
use crate::lock;

/// Modules by [`Program::key`]. The map is never locked while compiling, so only threads that need
/// the same program wait for each other.
#[derive(Default)]
pub(crate) struct Modules(RwLock<HashMap<Box<[u8]>, Module>>);

#[derive(Default)]
struct Module {
    loaded: Arc<Mutex<Loaded>>,
    kernels: Vec<Kernel>,
}

/// Null until the program has been compiled.
#[derive(Default)]
struct Loaded(CUmodule);

// SAFETY: any thread may use a module.
unsafe impl Send for Loaded {}

struct Kernel {
    entry: &'static str,
    function: CUfunction,
    /// The most dynamic shared memory that it has been allowed.
    shared_bytes: u32,
}

impl Card {
    /// A kernel that is about to be launched with `shared_bytes`. The context must be bound.
    #[inline]
    pub(crate) fn kernel(
        &self,
        program: &Program<'_>,
        entry: &'static str,
        shared_bytes: u32,
    ) -> Result<CUfunction> {
        Used::Kernel.note();
        let modules = self.modules.0.read().unwrap_or_else(PoisonError::into_inner);
        let kernels = modules.get(&*program.key).map_or(&[][..], |module| &module.kernels);
        match kernels.iter().find(|k| k.entry == entry && k.shared_bytes >= shared_bytes) {
            Some(kernel) => Ok(kernel.function),
            None => {
                drop(modules);
                self.prepare(program, entry, shared_bytes)
            }
        }
    }

    #[cold]
    fn prepare(
        &self,
        program: &Program<'_>,
        entry: &'static str,
        shared_bytes: u32,
    ) -> Result<CUfunction> {
        Used::SetUp.note();
        let edit = |change: &mut dyn FnMut(&mut Module)| {
            let mut modules = self.modules.0.write().unwrap_or_else(PoisonError::into_inner);
            change(modules.entry(program.key.as_ref().into()).or_default());
        };
        let mut loaded = Arc::default();
        edit(&mut |module| loaded = module.loaded.clone());
        let mut loaded = lock(&loaded);
        if loaded.0.is_null() {
            loaded.0 = self.load(program)?;
        }

        // Another thread may have raised the allowance meanwhile, and it must never shrink.
        let mut shared_bytes = shared_bytes;
        edit(&mut |module| {
            let known = module.kernels.iter().find(|kernel| kernel.entry == entry);
            shared_bytes = shared_bytes.max(known.map_or(0, |kernel| kernel.shared_bytes));
        });
        let (name, mut function) = (CString::new(entry).unwrap_or_default(), null_mut());
        let allowance = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the module is never unloaded, and the name ends in zero.
        unsafe {
            let find = || self.driver.function(&mut function, loaded.0, name.as_ptr());
            self.check(self.with_room(find)?)?;
            if shared_bytes > 0 {
                let bytes = shared_bytes as c_int;
                self.check(self.driver.set_function_attribute(function, allowance, bytes))?;
            }
        }
        edit(&mut |module| {
            module.kernels.retain(|kernel| kernel.entry != entry);
            module.kernels.push(Kernel { entry, function, shared_bytes });
        });
        Ok(function)
    }

    fn load(&self, program: &Program<'_>) -> Result<CUmodule> {
        let image = (self.toolkit.compiler)
            .image(&(program.source)(), self.architecture, DiskCache::of_user().as_ref())
            .map_err(|log| fail::vendor(&self.name, "nvrtcCompileProgram", log))?;
        let mut module = null_mut();
        // SAFETY: the image is whole: it comes from NVRTC, or has passed its checksum.
        let load = || unsafe { self.driver.load_module(&mut module, image.as_ptr()) };
        self.check(self.with_room(load)?)?;
        Ok(module)
    }
}
