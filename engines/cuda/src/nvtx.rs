//! Ranges for Nsight, in the NVTX domain `orthant`.
//!
//! NVTX 3 has no library. A tool names its own in `NVTX_INJECTION64_PATH`; the program loads that
//! and shows it tables of empty slots, into which the tool writes its functions.

use std::ffi::{CString, c_char, c_int, c_uint, c_void};
use std::mem::transmute;
use std::path::Path;
use std::ptr::{self, null, null_mut};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicPtr, Ordering::Acquire};

use crate::library::Library;

const VERSION: u16 = 3;

/// For each of NVTX's six modules, counted from one, how many places its table has.
const PLACES: [usize; 7] = [0, 16, 9, 15, 7, 16, 7];
const DOMAINS: usize = 5;
const MARK: usize = 1;
const PUSH: usize = 4;
const POP: usize = 5;
const CREATE: usize = 12;

/// Tools fill the slots of all modules, and some of them refuse a program that lacks one.
static SLOTS: [[AtomicPtr<c_void>; 16]; 7] =
    [const { [const { AtomicPtr::new(null_mut()) }; 16] }; 7];

/// The addresses of the slots. Each table starts and ends with null.
static TABLES: LazyLock<[[AtomicPtr<*mut c_void>; 17]; 7]> = LazyLock::new(|| {
    std::array::from_fn(|module| {
        std::array::from_fn(|place| {
            let used = (1..PLACES[module]).contains(&place);
            AtomicPtr::new(if used { SLOTS[module][place].as_ptr() } else { null_mut() })
        })
    })
});

type Exports = extern "system" fn(u32) -> *const c_void;
type Initialize = unsafe extern "system" fn(Exports) -> c_int;
type Create = unsafe extern "system" fn(*const c_char) -> *mut c_void;
type Mark = unsafe extern "system" fn(*mut c_void, *const Attributes);
type Push = unsafe extern "system" fn(*mut c_void, *const Attributes) -> c_int;
type Pop = unsafe extern "system" fn(*mut c_void) -> c_int;

#[repr(C)]
struct Callbacks {
    size: usize,
    table: unsafe extern "system" fn(c_uint, *mut *const c_void, *mut c_uint) -> c_int,
}

#[repr(C)]
struct Versions {
    size: usize,
    version: u32,
    reserved: u32,
    tell: extern "system" fn(u32),
}

/// `nvtxEventAttributes_t`.
#[repr(C)]
struct Attributes {
    version: u16,
    size: u16,
    /// The category, the colour and the payload, none of which is set.
    unused: [u32; 7],
    message_type: c_int,
    message: *const c_char,
}

extern "system" fn exports(id: u32) -> *const c_void {
    extern "system" fn ignore(_: u32) {}
    static CALLBACKS: Callbacks = Callbacks { size: size_of::<Callbacks>(), table };
    static VERSIONS: Versions = Versions {
        size: size_of::<Versions>(),
        version: VERSION as u32,
        reserved: 0,
        tell: ignore,
    };
    match id {
        1 => ptr::from_ref(&CALLBACKS).cast(),
        3 => ptr::from_ref(&VERSIONS).cast(),
        _ => null(),
    }
}

unsafe extern "system" fn table(module: c_uint, to: *mut *const c_void, len: *mut c_uint) -> c_int {
    let Some(&places @ 1..) = PLACES.get(module as usize) else { return 0 };
    // SAFETY: the tool passes null, or room for each answer.
    unsafe {
        to.as_mut().into_iter().for_each(|to| *to = TABLES[module as usize].as_ptr().cast());
        len.as_mut().into_iter().for_each(|len| *len = places as c_uint);
    }
    1
}

/// A tool that takes ranges.
pub struct Nvtx {
    domain: *mut c_void,
    mark: Option<Mark>,
    push: Push,
    pop: Pop,
}

// SAFETY: any thread may use a domain.
unsafe impl Send for Nvtx {}
// SAFETY: as above.
unsafe impl Sync for Nvtx {}

impl Nvtx {
    /// The tool that has started this program, if one has. This needs no GPU.
    pub fn attached() -> Option<&'static Self> {
        static TOOL: LazyLock<Option<Nvtx>> = LazyLock::new(|| {
            let path = std::env::var_os("NVTX_INJECTION64_PATH").filter(|path| !path.is_empty())?;
            let library = Library::open(Path::new(&path))
                .inspect_err(|reason| tracing::warn!(%reason, "there are no NVTX ranges"))
                .ok()?;
            // SAFETY: that is the type of every tool's entry.
            unsafe { Nvtx::attach(library.function("InitializeInjectionNvtx2", &mut Vec::new())?) }
        });
        TOOL.as_ref()
    }

    /// # Safety
    /// `initialize` fills each slot with a function of the type that NVTX gives it, or leaves it.
    unsafe fn attach(initialize: Initialize) -> Option<Self> {
        let slot = |place: usize| SLOTS[DOMAINS][place].load(Acquire);
        // SAFETY: the caller vouches for the types, and null becomes `None`.
        unsafe {
            (initialize(exports) != 0).then_some(())?;
            let create = transmute::<*mut c_void, Option<Create>>(slot(CREATE))?;
            Some(Self {
                mark: transmute::<*mut c_void, Option<Mark>>(slot(MARK)),
                push: transmute::<*mut c_void, Option<Push>>(slot(PUSH))?,
                pop: transmute::<*mut c_void, Option<Pop>>(slot(POP))?,
                domain: create(c"orthant".as_ptr()),
            })
        }
    }

    /// Opens a range on this thread.
    pub fn push(&self, text: &str) {
        // SAFETY: the tool copies the text before it returns.
        with_text(text, |attributes| _ = unsafe { (self.push)(self.domain, attributes) });
    }

    /// Closes this thread's innermost range.
    pub fn pop(&self) {
        // SAFETY: the domain is the tool's, which reports a missing range by its status.
        unsafe { (self.pop)(self.domain) };
    }

    /// Labels this moment.
    pub fn mark(&self, text: &str) {
        if let Some(mark) = self.mark {
            // SAFETY: as in `push`.
            with_text(text, |attributes| unsafe { mark(self.domain, attributes) });
        }
    }
}

fn with_text(text: &str, send: impl FnOnce(&Attributes)) {
    const ASCII: c_int = 1;
    let (text, size) = (CString::new(text).unwrap_or_default(), size_of::<Attributes>() as u16);
    let message = text.as_ptr();
    send(&Attributes { version: VERSION, size, unused: [0; _], message_type: ASCII, message });
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;
    use std::sync::Mutex;

    use super::*;

    static SEEN: Mutex<Vec<String>> = Mutex::new(Vec::new());

    unsafe fn see(text: *const c_char) {
        // SAFETY: the callers pass strings.
        SEEN.lock().unwrap().push(unsafe { CStr::from_ptr(text) }.to_str().unwrap().into());
    }

    // This tool goes by the numbers and offsets of NVTX's headers, not by the types above.
    unsafe extern "system" fn tool(exports: Exports) -> c_int {
        unsafe extern "system" fn create(name: *const c_char) -> usize {
            // SAFETY: it is a string.
            unsafe { see(name) };
            77
        }
        unsafe extern "system" fn push(domain: usize, event: *const u8) -> c_int {
            // SAFETY: the attributes have 48 bytes.
            unsafe {
                assert_eq!((domain, *event.cast::<[u16; 2]>()), (77, [3, 48]));
                assert_eq!(*event.add(32).cast::<c_int>(), 1);
                see(*event.add(40).cast());
            }
            0
        }
        unsafe extern "system" fn pop(_: usize) -> c_int {
            // SAFETY: it is a string.
            unsafe { see(c"pop".as_ptr()) };
            0
        }
        let (mut slots, mut len): (*const *mut *const (), _) = (null(), 0);
        // SAFETY: the table has `len` places, and a null after them.
        unsafe {
            let ask = (*exports(1).cast::<Callbacks>()).table;
            assert_eq!(ask(7, null_mut(), null_mut()), 0);
            assert_eq!(ask(5, (&raw mut slots).cast(), &mut len), 1);
            assert!(len == 16 && (*slots).is_null() && (*slots.add(16)).is_null());
            **slots.add(4) = push as *const ();
            **slots.add(5) = pop as *const ();
            **slots.add(12) = create as *const ();
        }
        1
    }

    #[test]
    #[cfg(target_pointer_width = "64")]
    fn an_injected_tool_gets_the_ranges() {
        // SAFETY: the tool's functions have NVTX's types.
        let nvtx = unsafe { Nvtx::attach(tool) }.unwrap();
        nvtx.push("solve");
        nvtx.mark("the tool takes no marks");
        nvtx.pop();
        assert_eq!(*SEEN.lock().unwrap(), ["orthant", "solve", "pop"]);
    }
}
