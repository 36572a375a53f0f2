//! Finding GPUs, and the context and kernels of each.

use super::launch::Kernel;
use super::library::{Driver, Handle, Result, given};
use crate::tuning::{self, Compiled};
use modlane_core::DeviceError;
use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

/// What the PTX needs: CUDA 12.0, and compute capability 7.0.
const OLDEST_DRIVER: i32 = 12_000;
const OLDEST_CAPABILITY: usize = 7;

// Of `CUdevice_attribute`, `CUfunction_attribute` and `CUjit_option`.
const MULTIPROCESSOR_COUNT: i32 = 16;
const COMPUTE_CAPABILITY_MAJOR: i32 = 75;
const SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO: i32 = 87;
const NUM_REGS: i32 = 4;
/// The buffer and size of the log, the same for errors, and the verbosity.
const LOG_OPTIONS: [u32; 5] = [3, 4, 5, 6, 12];
const LOG_BYTES: usize = 4096;

pub(crate) struct Gpu {
    pub(crate) name: String,
    pub(crate) memory_bytes: usize,
    pub(crate) fast_fp64: bool,
    pub(super) driver: &'static Driver,
    multiprocessors: usize,
    device: i32,
    /// Both are made on first use, and last as long as the process.
    context: Mutex<Handle>,
    functions: Mutex<HashMap<&'static str, Function>>,
}

#[derive(Clone, Copy)]
pub(super) struct Function {
    pub(super) handle: Handle,
    resident_blocks: usize,
}

/// While it lives, a GPU's context is this thread's. The caller's own context then comes back.
pub(super) struct Current(&'static Driver, PhantomData<*const ()>);

impl Drop for Current {
    fn drop(&mut self) {
        // SAFETY: this undoes the push of `Gpu::enter`.
        let _ = given(|popped| unsafe { self.0.cuCtxPopCurrent_v2(popped) });
    }
}

impl Gpu {
    /// Every visible GPU that answers and can run the kernels: at least one.
    pub(crate) fn all() -> Result<Vec<Self>> {
        let driver = Driver::load()?;
        // SAFETY: these calls take no handle and no raw pointer.
        let count = unsafe {
            if given(|version| driver.cuDriverGetVersion(version))? < OLDEST_DRIVER {
                return Err(DeviceError::OldDriver);
            }
            driver.cuInit(0)?;
            given(|count| driver.cuDeviceGetCount(count))?
        };
        let (mut gpus, mut cause) = (Vec::new(), DeviceError::NoDevice);
        for index in 0..count {
            match Self::describe(driver, index) {
                Ok(gpu) => gpus.extend(gpu),
                Err(error) => cause = error,
            }
        }
        if gpus.is_empty() { Err(cause) } else { Ok(gpus) }
    }

    fn describe(driver: &'static Driver, index: i32) -> Result<Option<Self>> {
        // SAFETY: the driver gives the device, and writes no more of its name than there is room for.
        unsafe {
            let device = given(|device| driver.cuDeviceGet(device, index))?;
            let attribute = |which| {
                given(|value| driver.cuDeviceGetAttribute(value, which, device)).map(|n| n as usize)
            };
            if attribute(COMPUTE_CAPABILITY_MAJOR)? < OLDEST_CAPABILITY {
                return Ok(None);
            }
            let mut name = [0; 256];
            driver.cuDeviceGetName(name.as_mut_ptr(), name.len() as i32, device)?;
            Ok(Some(Self {
                name: text(&name),
                memory_bytes: given(|bytes| driver.cuDeviceTotalMem_v2(bytes, device))?,
                // The ratio is 2 on data-centre cards, and 32 or 64 on the others.
                fast_fp64: attribute(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)? <= 4,
                driver,
                multiprocessors: attribute(MULTIPROCESSOR_COUNT)?,
                device,
                context: Mutex::default(),
                functions: Mutex::default(),
            }))
        }
    }

    pub(super) fn enter(&self) -> Result<Current> {
        let mut context = self.context.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the device came from the driver, and its context is never released.
        unsafe {
            if !context.exists() {
                *context = given(|new| self.driver.cuDevicePrimaryCtxRetain(new, self.device))?;
            }
            self.driver.cuCtxPushCurrent_v2(*context)?;
        }
        Ok(Current(self.driver, PhantomData))
    }

    /// How many of the kernel's blocks run at once, by the driver's count.
    pub(crate) fn resident_blocks(&self, kernel: Kernel) -> Result<usize> {
        self.function(kernel).map(|function| function.resident_blocks)
    }

    /// The driver compiles a module when it is first asked for, and keeps that in its disk cache.
    pub(super) fn function(&self, kernel: Kernel) -> Result<Function> {
        let mut functions = self.functions.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&function) = functions.get(kernel.module.name) {
            return Ok(function);
        }
        let mut report = Compiled { module: kernel.module.name, ..Compiled::default() };
        let function = self.compile(kernel, &mut report);
        tuning::record(|record| record.compiled.push(report));
        function.inspect(|&function| _ = functions.insert(kernel.module.name, function))
    }

    fn compile(&self, kernel: Kernel, report: &mut Compiled) -> Result<Function> {
        let (_current, driver, threads) = (self.enter()?, self.driver, kernel.threads as i32);
        let ptx = CString::new(kernel.module.ptx).expect("PTX is text");
        let mut logs = [[0u8; LOG_BYTES]; 2];
        let [notes, errors] = logs.each_mut().map(|log| log.as_mut_ptr().expose_provenance());
        let mut values = [notes, LOG_BYTES, errors, LOG_BYTES, 1];
        let (count, options) = (LOG_OPTIONS.len() as u32, LOG_OPTIONS.as_ptr());
        // SAFETY: the image and the name are C strings, each option has its value, the logs are as
        // long as those say, and the module is never unloaded.
        unsafe {
            let module = given(|module| {
                driver.cuModuleLoadDataEx(module, ptx.as_ptr(), count, options, values.as_mut_ptr())
            });
            report.log = logs.iter().map(|log| text(log)).collect();
            let handle = given(|new| driver.cuModuleGetFunction(new, module?, c"run".as_ptr()))?;
            report.registers = given(|count| driver.cuFuncGetAttribute(count, NUM_REGS, handle))?;
            report.blocks_per_multiprocessor = given(|count| {
                driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(count, handle, threads, 0)
            })?;
            let blocks = report.blocks_per_multiprocessor as usize * self.multiprocessors;
            Ok(Function { handle, resident_blocks: blocks.max(1) })
        }
    }
}

fn text(buffer: &[u8]) -> String {
    CStr::from_bytes_until_nul(buffer).unwrap_or_default().to_string_lossy().into()
}
