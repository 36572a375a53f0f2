//! Finding GPUs, and the context and kernels of each.

use super::launch::{Module, typed};
use cudarc::driver::result::{self, DriverError, device, module, primary_ctx};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute};
use modlane_core::DeviceError;
use std::collections::HashMap;
use std::ffi::CString;
use std::marker::PhantomData;
use std::ptr;
use std::sync::{Mutex, PoisonError};

/// What the PTX needs: CUDA 12.0, and compute capability 7.0.
const OLDEST_DRIVER: i32 = 12_000;
const OLDEST_CAPABILITY: i32 = 7;

pub(crate) struct Gpu {
    pub(crate) name: String,
    pub(crate) multiprocessors: usize,
    pub(crate) memory_bytes: usize,
    pub(crate) fast_fp64: bool,
    device: sys::CUdevice,
    /// Both are made on first use, and last as long as the process.
    context: Mutex<Option<Handle<sys::CUcontext>>>,
    functions: Mutex<HashMap<&'static str, Handle<sys::CUfunction>>>,
}

#[derive(Clone, Copy)]
struct Handle<T>(T);

// SAFETY: the driver's handles are opaque, and any thread may use them.
unsafe impl<T> Send for Handle<*mut T> {}

/// While it lives, a GPU's context is this thread's. The caller's own context then comes back.
pub(super) struct Current(PhantomData<*const ()>);

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: the driver writes one handle, and this undoes the push of `Gpu::enter`.
        unsafe { sys::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
    }
}

impl Gpu {
    /// Every visible GPU that can run the kernels: at least one.
    pub(crate) fn all() -> Result<Vec<Self>, DeviceError> {
        // SAFETY: this loads NVIDIA's library, whose initialisers ask nothing of the caller.
        // Without the library, any other call of cudarc would panic.
        if !unsafe { sys::is_culib_present() } {
            return Err(DeviceError::NoDriver);
        }
        let mut version = 0;
        // SAFETY: the driver writes one integer. An old one may lack other entry points.
        unsafe { sys::cuDriverGetVersion(&mut version) }.result().map_err(typed)?;
        if version < OLDEST_DRIVER {
            return Err(DeviceError::OldDriver);
        }
        result::init().map_err(typed)?;
        let found = (0..device::get_count().map_err(typed)?).map(Self::describe);
        let gpus: Vec<_> =
            found.filter_map(Result::transpose).collect::<Result<_, _>>().map_err(typed)?;
        if gpus.is_empty() { Err(DeviceError::NoDevice) } else { Ok(gpus) }
    }

    fn describe(index: i32) -> Result<Option<Self>, DriverError> {
        let device = device::get(index)?;
        // SAFETY: the driver has just given this device.
        let attribute = |which| unsafe { device::get_attribute(device, which) };
        if attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? < OLDEST_CAPABILITY {
            return Ok(None);
        }
        let fp64_ratio =
            attribute(Attribute::CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)?;
        Ok(Some(Self {
            name: device::get_name(device)?,
            multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?
                as usize,
            // SAFETY: as above.
            memory_bytes: unsafe { device::total_mem(device) }?,
            // The ratio is 2 on data-centre cards, and 32 or 64 on the others.
            fast_fp64: fp64_ratio <= 4,
            device,
            context: Mutex::default(),
            functions: Mutex::default(),
        }))
    }

    pub(super) fn enter(&self) -> Result<Current, DriverError> {
        let mut known = self.context.lock().unwrap_or_else(PoisonError::into_inner);
        let context = match *known {
            Some(context) => context,
            // SAFETY: the device came from the driver.
            None => *known.insert(Handle(unsafe { primary_ctx::retain(self.device) }?)),
        };
        // SAFETY: the context is never released.
        unsafe { sys::cuCtxPushCurrent_v2(context.0) }.result()?;
        Ok(Current(PhantomData))
    }

    /// The driver compiles a module when it is first asked for, and keeps that in its disk cache.
    pub(super) fn function(
        &self,
        _: &Current,
        module: Module,
    ) -> Result<sys::CUfunction, DriverError> {
        let mut functions = self.functions.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(function) = functions.get(module.name) {
            return Ok(function.0);
        }
        let ptx = CString::new(module.ptx).expect("PTX is text");
        // SAFETY: the image is a C string, and the module is never unloaded.
        let function = unsafe {
            module::get_function(module::load_data(ptx.as_ptr().cast())?, c"run".into())
        }?;
        functions.insert(module.name, Handle(function));
        Ok(function)
    }
}
