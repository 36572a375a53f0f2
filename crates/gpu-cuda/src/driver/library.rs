//! The driver's library, and those of its entry points that are used.
//!
//! They are declared here, since a binding's choice of CUDA version would bind our users too.

use libloading::Library;
use modlane_core::DeviceError;
use std::ffi::{c_char, c_void};
use std::sync::OnceLock;

/// The driver's own name comes first, since the toolkit has a stub called `libcuda.so`.
const NAMES: [&str; 3] = ["libcuda.so.1", "libcuda.so", "nvcuda.dll"];

/// A context, stream, event, module or function.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub(super) struct Handle(usize);

impl Handle {
    pub(super) fn exists(self) -> bool {
        self.0 != 0
    }
}

pub(super) type Result<T = ()> = std::result::Result<T, DeviceError>;

macro_rules! entry_points {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub(super) struct Driver {
            $($name: unsafe extern "system" fn($($type),*) -> u32,)*
            _library: Library,
        }

        #[allow(non_snake_case, clippy::too_many_arguments)]
        impl Driver {
            fn of(library: Library) -> Option<Self> {
                // SAFETY: the types are those of cuda.h, and the library stays loaded.
                $(let $name = *unsafe { library.get(stringify!($name)) }.ok()?;)*
                Some(Self { $($name,)* _library: library })
            }

            $(pub(super) unsafe fn $name(&self, $($argument: $type),*) -> Result {
                // SAFETY: the caller keeps to the driver's documentation.
                typed(unsafe { (self.$name)($($argument),*) })
            })*
        }
    };
}

entry_points! {
    cuDriverGetVersion(version: &mut i32);
    cuInit(flags: u32);
    cuDeviceGetCount(count: &mut i32);
    cuDeviceGet(device: &mut i32, index: i32);
    cuDeviceGetName(name: *mut u8, len: i32, device: i32);
    cuDeviceGetAttribute(value: &mut i32, attribute: i32, device: i32);
    cuDeviceTotalMem_v2(bytes: &mut usize, device: i32);
    cuDevicePrimaryCtxRetain(context: &mut Handle, device: i32);
    cuCtxPushCurrent_v2(context: Handle);
    cuCtxPopCurrent_v2(context: &mut Handle);

    cuModuleLoadDataEx(module: &mut Handle, image: *const c_char, count: u32, options: *const u32,
        values: *mut usize);
    cuModuleGetFunction(function: &mut Handle, module: Handle, name: *const c_char);
    cuFuncGetAttribute(value: &mut i32, attribute: i32, function: Handle);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: &mut i32, function: Handle, threads: i32,
        shared_bytes: usize);
    cuLaunchKernel(function: Handle, width: u32, height: u32, depth: u32, threads: u32, rows: u32,
        layers: u32, shared_bytes: u32, stream: Handle, arguments: *mut *mut c_void, extra: usize);

    cuStreamCreate(stream: &mut Handle, flags: u32);
    cuStreamSynchronize(stream: Handle);
    cuStreamDestroy_v2(stream: Handle);
    cuEventCreate(event: &mut Handle, flags: u32);
    cuEventRecord(event: Handle, stream: Handle);
    cuEventSynchronize(event: Handle);
    cuEventElapsedTime(milliseconds: &mut f32, start: Handle, end: Handle);
    cuEventDestroy_v2(event: Handle);

    cuMemAlloc_v2(address: &mut u64, bytes: usize);
    cuMemFree_v2(address: u64);
    cuMemHostAlloc(host: &mut *mut u64, bytes: usize, flags: u32);
    cuMemFreeHost(host: *mut u64);
    cuMemcpyHtoDAsync_v2(address: u64, host: *const u64, bytes: usize, stream: Handle);
    cuMemcpyDtoHAsync_v2(host: *mut u64, address: u64, bytes: usize, stream: Handle);
    cuMemsetD8Async(address: u64, value: u8, bytes: usize, stream: Handle);
}

impl Driver {
    /// A failure is not remembered, so a later call may succeed.
    pub(super) fn load() -> Result<&'static Self> {
        static DRIVER: OnceLock<Driver> = OnceLock::new();
        if let Some(driver) = DRIVER.get() {
            return Ok(driver);
        }
        // SAFETY: this is NVIDIA's library, whose initialisers ask nothing of the caller.
        let library = NAMES.into_iter().find_map(|name| unsafe { Library::new(name) }.ok());
        let driver = Self::of(library.ok_or(DeviceError::NoDriver)?);
        driver.map(|driver| DRIVER.get_or_init(|| driver)).ok_or(DeviceError::OldDriver)
    }
}

/// From a `CUresult`.
fn typed(code: u32) -> Result {
    Err(match code {
        0 => return Ok(()),
        2 => DeviceError::OutOfMemory,
        // The toolkit's stub.
        34 => DeviceError::NoDriver,
        100 => DeviceError::NoDevice,
        // PTX that is too new.
        222 => DeviceError::OldDriver,
        code => DeviceError::Failed { code },
    })
}

/// What `call` writes to its first argument.
pub(super) fn given<T: Default>(call: impl FnOnce(&mut T) -> Result) -> Result<T> {
    let mut value = T::default();
    call(&mut value).map(|()| value)
}
