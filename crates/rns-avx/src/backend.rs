//! The tokens, and the one place where safe code reaches AVX2.

#![allow(unsafe_code)]

use crate::kernel;
use modlane_core::wiped::{Boxed, boxed};
use modlane_core::{Kernel, Modulus};
use modlane_rns::{
    Arithmetic, Base, Block, Extension, Jeljeli, Kawamura, Reduction, Residues, Steps, bounds,
};

macro_rules! backend {
    ($(#[$doc:meta])* $backend:ident, $name:literal, $reduction:ident) => {
        $(#[$doc])*
        ///
        /// It takes odd moduli of up to 4096 bits. A value is proof that the processor has AVX2.
        #[derive(Clone, Copy, Debug)]
        pub struct $backend(());

        impl $backend {
            /// The backend, if the processor can run it.
            pub fn detect() -> Option<Self> {
                is_x86_feature_detected!("avx2").then_some(Self(()))
            }

            #[doc(hidden)]
            pub fn steps(self) -> &'static dyn Steps {
                &Avx2
            }
        }

        #[doc(hidden)]
        impl Kernel for $backend {
            const NAME: &'static str = $name;
            const LANES: usize = 1;
            const MAX_BITS: usize = bounds::MAX_BITS;

            type Arithmetic = Boxed<Residues>;

            #[inline(never)]
            fn prepare(&self, moduli: &[&Modulus]) -> Self::Arithmetic {
                boxed(Arithmetic::new(moduli[0], $reduction::new(moduli[0]), self.steps()))
            }

            fn bytes(&self, bits: usize) -> usize {
                $reduction::bytes(bits)
            }
        }
    };
}

backend!(
    /// Jeljeli's reduction by an estimated Chinese remainder sum, in one base.
    RnsJeljeli, "rns-jeljeli", Jeljeli
);
backend!(
    /// Kawamura's Montgomery reduction, with two bases and the Cox-Rower base extension.
    RnsKawamura, "rns-kawamura", Kawamura
);

/// Only a token hands this out.
struct Avx2;

impl Steps for Avx2 {
    fn product(&self, base: &Base, out: &mut [Block], x: &[Block], y: &[Block], scale: &[Block]) {
        // SAFETY: `self` came from a token, which proves AVX2.
        unsafe { kernel::product(base, out, x, y, scale) }
    }

    fn extend(
        &self,
        to: &Base,
        out: &mut [Block],
        weights: &[Block],
        extension: &Extension,
        addend: Option<&[Block]>,
    ) {
        // SAFETY: `self` came from a token, which proves AVX2.
        unsafe { kernel::extend(to, out, weights, extension, addend) }
    }

    fn scan(&self, out: &mut [Block], table: &[Residues], index: u64) {
        // SAFETY: `self` came from a token, which proves AVX2.
        unsafe { kernel::scan(out, table, index) }
    }
}
