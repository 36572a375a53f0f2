//! Channel arithmetic on a block at a time.

#![allow(unsafe_code)]

use core::arch::asm;
use core::arch::x86_64::*;
use core::mem::transmute;
use modlane_rns::bounds::WIDTH;
use modlane_rns::{Base, Block};

#[inline(always)]
pub fn load(block: &Block) -> __m256i {
    // SAFETY: the sizes match, and any bits are a valid vector.
    unsafe { transmute(*block) }
}

#[inline(always)]
pub fn store(vector: __m256i) -> Block {
    // SAFETY: the sizes match, and any bits are valid words.
    unsafe { transmute(vector) }
}

/// The same vector, of which the compiler then knows nothing. It costs no instruction.
#[inline]
#[target_feature(enable = "avx2")]
pub fn opaque(mut vector: __m256i) -> __m256i {
    // SAFETY: the assembly is only a comment.
    unsafe {
        asm!("/* {} */", inout(ymm_reg) vector, options(pure, nomem, nostack, preserves_flags))
    };
    vector
}

/// A block in 64-bit lanes: its even channels, and its odd ones.
#[derive(Clone, Copy)]
pub struct Wide(pub __m256i, pub __m256i);

impl Wide {
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn zero() -> Self {
        Self(_mm256_setzero_si256(), _mm256_setzero_si256())
    }

    /// For use in [`mul`](Self::mul) alone, which ignores the upper half of each lane.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn factor(block: &Block) -> Self {
        Self(load(block), _mm256_srli_epi64::<32>(load(block)))
    }

    /// The same [`factor`](Self::factor) in every channel.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn splat(word: u32) -> Self {
        let vector = opaque(_mm256_set1_epi32(word as i32));
        Self(vector, vector)
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn widen(block: &Block) -> Self {
        let Self(even, odd) = Self::factor(block);
        Self(low_half(even), odd)
    }

    /// The upper half of each lane.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn high(self) -> Self {
        Self(_mm256_srli_epi64::<32>(self.0), _mm256_srli_epi64::<32>(self.1))
    }

    /// [`high`](Self::high), as a block.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn pack_high(self) -> Block {
        store(_mm256_blend_epi32::<0b1010_1010>(_mm256_srli_epi64::<32>(self.0), self.1))
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn add(self, other: Self) -> Self {
        Self(_mm256_add_epi64(self.0, other.0), _mm256_add_epi64(self.1, other.1))
    }

    /// The products of the lower halves.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn mul(self, other: Self) -> Self {
        Self(_mm256_mul_epu32(self.0, other.0), _mm256_mul_epu32(self.1, other.1))
    }

    /// See [`opaque`].
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn opaque(self) -> Self {
        Self(opaque(self.0), opaque(self.1))
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn low_half(vector: __m256i) -> __m256i {
    _mm256_blend_epi32::<0b1010_1010>(vector, _mm256_setzero_si256())
}

/// One block of a base.
#[derive(Clone, Copy)]
pub struct Channels<'a> {
    primes: &'a Block,
    negated_inverses: &'a Block,
}

impl<'a> Channels<'a> {
    #[inline(always)]
    pub fn of(base: &'a Base, block: usize) -> Self {
        Self { primes: &base.primes[block], negated_inverses: &base.negated_inverses[block] }
    }

    /// The same residues, below 2^49 + 2^32, since 2^32 is 16μ modulo `2^28 − μ`.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn fold(self, sum: Wide) -> Wide {
        let shifted = _mm256_slli_epi32::<{ 32 - WIDTH as i32 }>(load(self.primes));
        let radix = Wide::factor(&store(_mm256_sub_epi32(_mm256_setzero_si256(), shifted)));
        sum.high().mul(radix.opaque()).add(Wide(low_half(sum.0), low_half(sum.1)))
    }

    /// A Montgomery step, which leaves `sum / 2^32` in the upper half of each lane.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub fn reduce(self, sum: Wide) -> Wide {
        // Knowing that half of the quotient is unused, the compiler would pick a slower multiply.
        let quotient = sum.opaque().mul(Wide::factor(self.negated_inverses)).opaque();
        sum.add(quotient.mul(Wide::factor(self.primes)))
    }
}
