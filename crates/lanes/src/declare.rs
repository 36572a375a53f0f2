//! From an arithmetic on an instruction set to a [`Kernel`](modlane_core::Kernel).

use crate::isa::InstructionSet;
use modlane_core::{ModMul, Modulus};

/// An arithmetic that [`kernel!`](crate::kernel) makes a kernel of.
pub trait Prepare: ModMul + Send + Sized + 'static {
    /// The proof of its instructions.
    type Isa: InstructionSet;
    /// The jobs side by side.
    const LANES: usize;
    /// The longest modulus.
    const MAX_BITS: usize;

    /// Takes an odd modulus for each lane, of at most `bits` bits.
    fn new(isa: Self::Isa, moduli: &[&Modulus], bits: usize) -> Self;
    /// The bytes of heap that it holds for such moduli.
    fn bytes(bits: usize) -> usize;
}

/// Declares kernels. None is generic, so each is compiled once, in the crate that declares it.
#[doc(hidden)]
#[macro_export]
macro_rules! kernel {
    ($($(#[$doc:meta])* $kernel:ident, $name:literal, $arithmetic:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $kernel(<$arithmetic as $crate::Prepare>::Isa);

        impl $kernel {
            /// The kernel, if the processor can run it.
            pub fn detect() -> Option<Self> {
                $crate::InstructionSet::detect().map(Self)
            }
        }

        impl modlane_core::Kernel for $kernel {
            const NAME: &'static str = $name;
            const LANES: usize = <$arithmetic as $crate::Prepare>::LANES;
            const MAX_BITS: usize = <$arithmetic as $crate::Prepare>::MAX_BITS;

            type Arithmetic =
                modlane_core::wiped::Boxed<<$arithmetic as modlane_core::ModMul>::Residue>;

            #[inline(never)]
            fn prepare(&self, moduli: &[&modlane_core::Modulus]) -> Self::Arithmetic {
                let bits = moduli.iter().map(|m| m.bits()).fold(1, usize::max);
                let arithmetic: $arithmetic = $crate::Prepare::new(self.0, moduli, bits);
                modlane_core::wiped::boxed(arithmetic)
            }

            fn bytes(&self, bits: usize) -> usize {
                <$arithmetic as $crate::Prepare>::bytes(bits)
            }
        }
    )*};
}
