//! A card's energy counter, read through NVML.

use std::ffi::{CStr, c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;

use orthant_core::{Result, fail};

use crate::api::{Nvml, Status};
use crate::card::Card;
use crate::driver;
use crate::library::Library;

const FILE: &str = if cfg!(windows) { "nvml.dll" } else { "libnvidia-ml.so.1" };

/// The counter of one card.
pub struct Meter {
    api: Nvml,
    device: *mut c_void,
}

// SAFETY: any thread may call NVML.
unsafe impl Send for Meter {}
// SAFETY: as above.
unsafe impl Sync for Meter {}

impl Meter {
    /// The counter of the card at this PCI address, from the NVML in `folder`.
    ///
    /// # Errors
    /// Why there is none.
    pub fn open(folder: &Path, bus: &CStr) -> Result<Self, String> {
        let path = folder.join(FILE);
        if !path.exists() {
            return Err(format!("there is no {FILE} beside the driver in {}", folder.display()));
        }
        let (api, mut device) = (Nvml::new(&Library::open(&path)?)?, null_mut());
        // SAFETY: the address ends in zero, and the pointer is to a local.
        unsafe {
            check(api.init())?;
            check(api.device(bus.as_ptr(), &mut device))?;
        }
        Ok(Self { api, device })
    }

    /// The joules since the driver was loaded.
    ///
    /// # Errors
    /// Why there is no reading.
    pub fn joules(&self) -> Result<f64, String> {
        let mut millijoules = 0;
        // SAFETY: the handle is NVML's, and the pointer is to a local.
        check(unsafe { self.api.energy(self.device, &mut millijoules) })?;
        // A card that runs has used something, so this is a stand-in that only reports success.
        if millijoules == 0 {
            return Err("NVML counts no energy".into());
        }
        Ok(millijoules as f64 / 1e3)
    }
}

fn check(status: Status) -> Result<(), String> {
    let cause = match status.code {
        0 => return Ok(()),
        3 => "this card has no energy counter",
        4 => "NVML denies access",
        9 => "NVML is a stub, or its driver is not loaded",
        18 => "NVML and the driver are of different versions",
        _ => "NVML failed",
    };
    Err(format!("{cause} (status {} of {})", status.code, status.symbol()))
}

impl Card {
    pub(crate) fn joules(&self) -> Result<f64> {
        let started = driver::start()?;
        // NVML must be of the driver's release, and is installed beside it. It numbers the cards in
        // its own way, so the PCI address names ours.
        let meter = self.meter.get_or_init(|| {
            let (mut device, mut bus) = (0, [0_u8; 32]);
            // SAFETY: the pointers are to locals, of the length given.
            let known = unsafe {
                self.driver.device(&mut device, self.ordinal as c_int).is_ok()
                    && self.driver.pci_address(bus.as_mut_ptr().cast(), 31, device).is_ok()
            };
            let bus = CStr::from_bytes_until_nul(&bus).ok().filter(|_| known);
            let folder = started.path.parent().unwrap_or(Path::new(""));
            Meter::open(folder, bus.ok_or("the driver gives no PCI address")?)
        });
        let joules = meter.as_ref().map_err(Clone::clone).and_then(Meter::joules);
        joules.map_err(|reason| fail::unavailable("energy", reason))
    }
}
