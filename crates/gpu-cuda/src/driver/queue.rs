//! A stream with its pinned buffer and its device buffer, for one chunk at a time.

use super::gpu::{Current, Gpu};
use super::launch::{Launch, typed};
use crate::layout::Layout;
use cudarc::driver::result::{self, DriverError, event, stream};
use cudarc::driver::sys;
use modlane_core::DeviceError;
use std::{mem, ptr, slice};
use zeroize::Zeroize;

/// The 4 KB of parameters that every driver allows.
const MAX_PARAMETERS: usize = 1024;

/// Both buffers hold zeros between chunks. After an error the queue is dropped, which wipes them.
pub(crate) struct Queue {
    gpu: &'static Gpu,
    stream: sys::CUstream,
    done: sys::CUevent,
    pinned: *mut u64,
    pinned_words: usize,
    device: sys::CUdeviceptr,
    device_words: usize,
    /// Whether the device may still be using the buffers.
    busy: bool,
}

// SAFETY: the queue alone owns its buffers, and any thread may use the driver's handles.
unsafe impl Send for Queue {}

impl Queue {
    /// It allocates nothing yet.
    pub(crate) fn new(gpu: &'static Gpu) -> Self {
        let (stream, done, pinned) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
        Self { gpu, stream, done, pinned, pinned_words: 0, device: 0, device_words: 0, busy: false }
    }

    /// Has `pack` fill the inputs, and starts the upload, the launches, the download and the wipe.
    pub(crate) fn start(
        mut self,
        layout: &Layout,
        launches: &[Launch],
        pack: impl FnOnce(&mut [u64]),
    ) -> Result<Self, DeviceError> {
        let current = self.gpu.enter().map_err(typed)?;
        if self.pinned_words < layout.output.end || self.device_words < layout.words {
            // The old buffers go first. Growing by powers of two makes this rare.
            let pinned_words = self.pinned_words.max(layout.output.end.next_power_of_two());
            let device_words = self.device_words.max(layout.words.next_power_of_two());
            self = Self::new(self.gpu);
            self.allocate(&current, pinned_words, device_words).map_err(typed)?;
        }
        pack(&mut self.pinned()[..layout.input_words]);
        self.submit(&current, layout, launches).map_err(typed)?;
        Ok(self)
    }

    /// Waits for the chunk, and has `unpack` read the pinned buffer before it is wiped.
    pub(crate) fn finish<R>(
        mut self,
        layout: &Layout,
        unpack: impl FnOnce(&[u64]) -> R,
    ) -> Result<(Self, R), DeviceError> {
        let _current = self.gpu.enter().map_err(typed)?;
        // SAFETY: the event is alive. It follows all the work on the stream.
        unsafe { event::synchronize(self.done) }.map_err(typed)?;
        self.busy = false;
        let memory = &mut self.pinned()[..layout.output.end];
        let results = unpack(memory);
        memory.zeroize();
        Ok((self, results))
    }

    fn pinned(&mut self) -> &mut [u64] {
        assert!(!self.busy && !self.pinned.is_null());
        // SAFETY: the buffer is this long and initialised, and the device is not using it.
        unsafe { slice::from_raw_parts_mut(self.pinned, self.pinned_words) }
    }

    fn allocate(
        &mut self,
        _: &Current,
        pinned_words: usize,
        device_words: usize,
    ) -> Result<(), DriverError> {
        self.stream = stream::create(stream::StreamKind::NonBlocking)?;
        // A waiting thread sleeps, and leaves its core to those that hash.
        self.done = event::create(sys::CUevent_flags::CU_EVENT_BLOCKING_SYNC)?;
        // SAFETY: each buffer is recorded as soon as it exists, and the pinned one is initialised.
        unsafe {
            self.pinned = result::malloc_host(8 * pinned_words, 0)?.cast();
            self.pinned.write_bytes(0, pinned_words);
            self.pinned_words = pinned_words;
            self.device = result::malloc_sync(8 * device_words)?;
            self.device_words = device_words;
        }
        Ok(())
    }

    fn submit(
        &mut self,
        current: &Current,
        layout: &Layout,
        launches: &[Launch],
    ) -> Result<(), DriverError> {
        let (gpu, stream, mut device) = (self.gpu, self.stream, self.device);
        let functions = launches.iter().map(|launch| gpu.function(current, launch.module));
        let functions = functions.collect::<Result<Vec<_>, _>>()?;
        let (input, output) = (self.pinned, self.pinned()[layout.output.clone()].as_mut_ptr());
        self.busy = true;
        // SAFETY: the layout fits both buffers, which `busy` keeps the host away from until the
        // stream is done. Our kernels stay within the layout that their parameters describe, and
        // the driver copies at most `MAX_PARAMETERS` words of those before the launch returns.
        unsafe {
            sys::cuMemcpyHtoDAsync_v2(device, input.cast(), 8 * layout.input_words, stream)
                .result()?;
            for (launch, function) in launches.iter().zip(functions) {
                let mut parameters = [0; MAX_PARAMETERS];
                parameters[..launch.parameters.len()].copy_from_slice(&launch.parameters);
                let mut arguments = [(&raw mut device).cast(), parameters.as_mut_ptr().cast()];
                let blocks = (launch.blocks[0] as u32, launch.blocks[1] as u32, 1);
                let threads = (launch.threads as u32, 1, 1);
                result::launch_kernel(function, blocks, threads, 0, stream, &mut arguments)?;
            }
            let results = device + 8 * layout.output.start as u64;
            sys::cuMemcpyDtoHAsync_v2(output.cast(), results, 8 * layout.output.len(), stream)
                .result()?;
            result::memset_d8_async(device, 0, 8 * layout.words, stream)?;
            event::record(self.done, stream)
        }
    }
}

impl Drop for Queue {
    // Errors are dropped: the one that led here has been reported, and each step is worth trying.
    fn drop(&mut self) {
        if self.stream.is_null() {
            return;
        }
        let _current = self.gpu.enter();
        // SAFETY: each handle is alive or null, and none is used again. The wait ends when the
        // stream's work is done or its context is dead, so the device no longer uses the buffers.
        unsafe {
            if mem::take(&mut self.busy) {
                let _ = result::memset_d8_async(self.device, 0, 8 * self.device_words, self.stream);
                let _ = stream::synchronize(self.stream);
            }
            let _ = stream::destroy(self.stream);
            if !self.done.is_null() {
                let _ = event::destroy(self.done);
            }
            if !self.pinned.is_null() {
                self.pinned().zeroize();
                let _ = result::free_host(self.pinned.cast());
            }
            if self.device != 0 {
                let _ = result::free_sync(self.device);
            }
        }
    }
}
