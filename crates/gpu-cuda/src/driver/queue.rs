//! A stream with its pinned buffer and its device buffer, for one chunk at a time.

use super::gpu::{Current, Gpu};
use super::launch::Launch;
use super::library::{Handle, Result, given};
use crate::layout::Layout;
use crate::tuning;
use std::{mem, ptr, slice};
use zeroize::Zeroize;

/// The 4 KB of parameters that every driver allows.
const MAX_PARAMETERS: usize = 1024;
const STREAM_NON_BLOCKING: u32 = 1;
/// A waiting thread sleeps, and leaves its core to those that hash.
const EVENT_BLOCKING_SYNC: u32 = 1;

/// Both buffers hold zeros between chunks. After an error the queue is dropped, which wipes them.
pub(crate) struct Queue {
    gpu: &'static Gpu,
    stream: Handle,
    /// Before the kernels, after them, and after all the work on the stream.
    events: [Handle; 3],
    pinned: *mut u64,
    pinned_words: usize,
    device: u64,
    device_words: usize,
    /// Whether the device may still be using the buffers.
    busy: bool,
}

// SAFETY: the queue alone owns its pinned buffer.
unsafe impl Send for Queue {}

impl Queue {
    /// It allocates nothing yet.
    pub(crate) fn new(gpu: &'static Gpu) -> Self {
        let (stream, events, pinned) = (Handle::default(), Default::default(), ptr::null_mut());
        Self {
            gpu,
            stream,
            events,
            pinned,
            pinned_words: 0,
            device: 0,
            device_words: 0,
            busy: false,
        }
    }

    /// Has `pack` fill the inputs, and starts the upload, the launches, the download and the wipe.
    pub(crate) fn start(
        mut self,
        layout: &Layout,
        launches: &[Launch],
        pack: impl FnOnce(&mut [u64]),
    ) -> Result<Self> {
        let current = self.gpu.enter()?;
        if self.pinned_words < layout.output.end || self.device_words < layout.words {
            // The old buffers go first. Growing by powers of two makes this rare.
            let pinned_words = self.pinned_words.max(layout.output.end.next_power_of_two());
            let device_words = self.device_words.max(layout.words.next_power_of_two());
            self = Self::new(self.gpu);
            self.allocate(&current, pinned_words, device_words)?;
        }
        pack(&mut self.pinned()[..layout.input_words]);
        self.submit(&current, layout, launches)?;
        Ok(self)
    }

    /// Waits for the chunk, and has `unpack` read the pinned buffer before it is wiped.
    pub(crate) fn finish<R>(
        mut self,
        layout: &Layout,
        unpack: impl FnOnce(&[u64]) -> R,
    ) -> Result<(Self, R)> {
        let _current = self.gpu.enter()?;
        let (driver, [start, end, done]) = (self.gpu.driver, self.events);
        // SAFETY: the events are alive, and have been recorded.
        unsafe {
            driver.cuEventSynchronize(done)?;
            self.busy = false;
            if tuning::settings().times_kernels {
                let time = given(|time| driver.cuEventElapsedTime(time, start, end))?;
                tuning::record(|record| record.kernel_seconds += f64::from(time) / 1e3);
            }
        }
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

    fn allocate(&mut self, _: &Current, pinned_words: usize, device_words: usize) -> Result {
        let driver = self.gpu.driver;
        // SAFETY: each object is recorded as soon as it exists, and the pinned buffer is initialised.
        unsafe {
            self.stream = given(|stream| driver.cuStreamCreate(stream, STREAM_NON_BLOCKING))?;
            for event in &mut self.events {
                *event = given(|event| driver.cuEventCreate(event, EVENT_BLOCKING_SYNC))?;
            }
            self.pinned = given(|host| driver.cuMemHostAlloc(host, 8 * pinned_words, 0))?;
            self.pinned.write_bytes(0, pinned_words);
            self.pinned_words = pinned_words;
            self.device = given(|address| driver.cuMemAlloc_v2(address, 8 * device_words))?;
            self.device_words = device_words;
        }
        Ok(())
    }

    fn submit(&mut self, _: &Current, layout: &Layout, launches: &[Launch]) -> Result {
        let (driver, stream, mut device) = (self.gpu.driver, self.stream, self.device);
        let (settings, [start, end, done]) = (tuning::settings(), self.events);
        let functions = launches.iter().map(|launch| self.gpu.function(launch.kernel));
        let functions = functions.collect::<Result<Vec<_>>>()?;
        let (input, output) = (self.pinned, self.pinned()[layout.output.clone()].as_mut_ptr());
        self.busy = true;
        // SAFETY: the layout fits both buffers, which `busy` keeps the host away from until the
        // stream is done. Our kernels stay within the layout that their parameters describe, and
        // the driver copies at most `MAX_PARAMETERS` words of those before the launch returns.
        unsafe {
            let mark = |event| {
                if settings.times_kernels { driver.cuEventRecord(event, stream) } else { Ok(()) }
            };
            driver.cuMemcpyHtoDAsync_v2(device, input, 8 * layout.input_words, stream)?;
            mark(start)?;
            for (launch, function) in launches.iter().zip(functions) {
                if settings.skips_kernels {
                    break;
                }
                let mut parameters = [0; MAX_PARAMETERS];
                parameters[..launch.parameters.len()].copy_from_slice(&launch.parameters);
                let mut arguments = [(&raw mut device).cast(), parameters.as_mut_ptr().cast()];
                let ([x, y], run) = (launch.blocks.map(|n| n as u32), function.handle);
                let (threads, arguments) = (launch.kernel.threads as u32, arguments.as_mut_ptr());
                driver.cuLaunchKernel(run, x, y, 1, threads, 1, 1, 0, stream, arguments, 0)?;
            }
            mark(end)?;
            let results = device + 8 * layout.output.start as u64;
            driver.cuMemcpyDtoHAsync_v2(output, results, 8 * layout.output.len(), stream)?;
            driver.cuMemsetD8Async(device, 0, 8 * layout.words, stream)?;
            driver.cuEventRecord(done, stream)
        }
    }
}

impl Drop for Queue {
    // Errors are dropped: the one that led here has been reported, and each step is worth trying.
    fn drop(&mut self) {
        if !self.stream.exists() {
            return;
        }
        let (_current, driver) = (self.gpu.enter(), self.gpu.driver);
        // SAFETY: each handle is alive or null, and none is used again. The wait ends when the
        // stream's work is done or its context is dead, so the device no longer uses the buffers.
        unsafe {
            if mem::take(&mut self.busy) {
                let _ = driver.cuMemsetD8Async(self.device, 0, 8 * self.device_words, self.stream);
                let _ = driver.cuStreamSynchronize(self.stream);
            }
            let _ = driver.cuStreamDestroy_v2(self.stream);
            for event in self.events.into_iter().filter(|event| event.exists()) {
                let _ = driver.cuEventDestroy_v2(event);
            }
            if !self.pinned.is_null() {
                self.pinned().zeroize();
                let _ = driver.cuMemFreeHost(self.pinned);
            }
            if self.device != 0 {
                let _ = driver.cuMemFree_v2(self.device);
            }
        }
    }
}
