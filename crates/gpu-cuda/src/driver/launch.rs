//! What is asked of the driver.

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

/// A module, and the blocks that it runs in.
#[derive(Clone, Copy)]
pub(crate) struct Kernel {
    pub(crate) module: Module,
    pub(crate) threads: usize,
    pub(crate) jobs_per_block: usize,
}

/// One run of a kernel on a chunk's memory.
pub(crate) struct Launch {
    pub(crate) kernel: Kernel,
    /// In x and in y.
    pub(crate) blocks: [usize; 2],
    /// The kernel's second parameter, which is public. Zeros are added to fill it.
    pub(crate) parameters: Vec<u32>,
}
