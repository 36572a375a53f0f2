//! Arithmetic on AVX-512 for kernels that bring a Montgomery product of their own: Block Product
//! Scanning, and those of `ifma`. Entering, leaving and look-ups are here, once for all of them.
//!
//! A residue is `x·R mod m`, where R = 2^(radix·limbs).

mod arithmetic;
mod layout;
mod lookup;
mod product;

pub use crate::isa::InstructionSet;
pub use crate::isa::avx512::{Avx512, Zmm};
pub use arithmetic::OwnProduct;
pub use layout::{limbs_in_lane, negated_inverses, pack, zeroed};
pub use lookup::{Lookup, Run};
pub use product::{Product, Residue};
