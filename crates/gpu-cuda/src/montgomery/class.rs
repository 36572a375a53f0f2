//! The size classes of kernels/dpf.cu and kernels/int.cu.

use crate::driver::{Kernel, Module, module};
use modlane_core::Modulus;
use modlane_core::portable::Montgomery;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Method {
    Dpf,
    Int,
}

macro_rules! classes {
    ($($bits:literal)*) => { [$(($bits, [module!("dpf_", $bits), module!("int_", $bits)])),*] };
}
static CLASSES: [(usize, [Module; 2]); 6] = classes!(512 1024 1536 2048 3072 4096);

/// One kernel.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Class {
    method: Method,
    index: usize,
}

impl Class {
    /// The smallest that takes a supported modulus of this length.
    pub(super) fn of(method: Method, bits: usize) -> Self {
        Self { method, index: CLASSES.partition_point(|&(class, _)| class < bits) }
    }

    pub(super) fn bits(self) -> usize {
        CLASSES[self.index].0
    }

    /// A block is one warp.
    pub(super) fn kernel(self) -> Kernel {
        let module = CLASSES[self.index].1[self.method as usize];
        Kernel { module, threads: 32, jobs_per_block: 32 / self.threads() }
    }

    /// The threads that share a number.
    fn threads(self) -> usize {
        match self.bits() {
            ..=1024 => 2,
            1025..=2048 => 4,
            _ => 8,
        }
    }

    /// The length of Montgomery's R.
    fn radix_bits(self) -> usize {
        match self.method {
            Method::Dpf => (self.bits() + 2).next_multiple_of(52 * self.threads()),
            Method::Int => self.bits(),
        }
    }

    /// The words that a warp's numbers take together, one from each job.
    pub(super) fn slot_words(self) -> usize {
        match self.method {
            Method::Dpf => 32 * self.radix_bits() / 52 / self.threads(),
            Method::Int => 32 * self.bits() / 64 / self.threads(),
        }
    }

    pub(super) fn radix_squared(self, modulus: &Modulus) -> &[u64] {
        Montgomery::power_of_two(modulus, 2 * self.radix_bits()).words()
    }
}
