//! What is asked of the driver, and how its errors come back.

use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult;
use modlane_core::DeviceError;

/// A file of ptx/, whose one kernel is `run(u64 *memory, Parameters parameters)`.
#[derive(Clone, Copy)]
pub(crate) struct Module {
    pub(crate) name: &'static str,
    pub(crate) ptx: &'static str,
}

/// The [`Module`] whose file's name is these pieces together.
macro_rules! module {
    ($($piece:literal),+) => {
        $crate::driver::Module {
            name: concat!($($piece),+),
            ptx: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/ptx/", $($piece),+, ".ptx")),
        }
    };
}
pub(crate) use module;

/// One run of a kernel on a chunk's memory.
pub(crate) struct Launch {
    pub(crate) module: Module,
    /// In x and in y.
    pub(crate) blocks: [usize; 2],
    pub(crate) threads: usize,
    /// The kernel's second parameter, which is public. Zeros are added to fill it.
    pub(crate) parameters: Vec<u32>,
}

pub(super) fn typed(DriverError(code): DriverError) -> DeviceError {
    match code {
        CUresult::CUDA_ERROR_STUB_LIBRARY => DeviceError::NoDriver,
        CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION => DeviceError::OldDriver,
        CUresult::CUDA_ERROR_NO_DEVICE => DeviceError::NoDevice,
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => DeviceError::OutOfMemory,
        code => DeviceError::Failed { code: code as u32 },
    }
}
