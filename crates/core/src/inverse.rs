//! Constant-time inversion and gcd by the division steps of Bernstein and Yang, *Fast
//! constant-time gcd computation and modular inversion*. Every temporary is wiped.

use crate::limbs::{self, Words};
use crate::mask::Mask;
use crate::{Kernel, ModMul, Modulus, Portable, Uint};
use core::mem::swap;

/// Steps on single words between passes over the whole numbers. Their factors then fit an `i64`.
const BATCH: u32 = 62;

/// `1/x mod modulus`, and whether it exists.
pub fn invert(x: &Uint, modulus: &Modulus) -> (Uint, Mask) {
    let (x, m) = (reduced(x, modulus), modulus.words());
    let (inverse, exists) = if modulus.is_odd() {
        let (divisor, inverse) = extended_gcd(x.words(), m);
        (inverse, limbs::equal(&divisor, &[1]))
    } else {
        invert_modulo_even(x.words(), m)
    };
    (Uint::from_words(&inverse, modulus.bits()), exists)
}

/// The greatest common divisor of `x` and an odd modulus.
pub fn gcd(x: &Uint, odd: &Modulus) -> Uint {
    Uint::from_words(&extended_gcd(reduced(x, odd).words(), odd.words()).0, odd.bits())
}

fn reduced(x: &Uint, modulus: &Modulus) -> Uint {
    let mut arithmetic = Portable.prepare(&[modulus]);
    let x = arithmetic.enter(&[x]);
    arithmetic.leave(&x).remove(0)
}

/// Only an odd x has an inverse. With `y = 1/m mod x`, it is `m − (m·y − 1)/x`.
fn invert_modulo_even(x: &[u64], m: &[u64]) -> (Words, Mask) {
    let (len, is_odd) = (m.len(), Mask::from_bit(x[0]));
    let mut x = limbs::resized(x, len);
    x[0] |= 1;
    let (divisor, y) = extended_gcd(m, &x);
    let mut rest = limbs::zeroed(2 * len);
    limbs::mul(&mut rest, m, &y[..len]);
    limbs::sub(&mut rest, &[1]);
    // The division is exact, so it can go from the low word up. This makes the quotient's negative.
    let (mut inverse, negated_inverse) = (limbs::zeroed(len), limbs::negated_inverse(x[0]));
    for i in 0..len {
        inverse[i] = rest[i].wrapping_mul(negated_inverse);
        limbs::mac_row(&mut rest[i..len], &x, inverse[i]);
    }
    limbs::add(&mut inverse, m);
    // For x = 1 that was m + 1.
    limbs::reduce_once(&mut inverse, 0, m);
    (inverse, is_odd & limbs::equal(&divisor, &[1]))
}

/// The gcd of `x` and an odd `m` of as many words, and a `d` below `m` with `d·x = gcd mod m`.
fn extended_gcd(x: &[u64], m: &[u64]) -> (Words, Words) {
    // In two's complement, with a word to spare. Throughout, f = d·x and g = e·x modulo m.
    let widened = |words: &[u64]| limbs::resized(words, m.len() + 1);
    let [m, mut f, mut g, mut d, mut e, mut first, mut second] =
        [m, m, x, &[], &[1], &[], &[]].map(widened);
    limbs::reduce_once(&mut e, 0, &m);
    let (negated_inverse, mut delta) = (limbs::negated_inverse(m[0]), 1);
    // Theorem 11.2 of the paper: after this many steps g is zero.
    let steps = (49 * 64 * x.len() + 80) / 17;
    for _ in 0..steps.div_ceil(BATCH as usize) {
        let rows = division_steps(&mut delta, f[0], g[0]);
        for (out, [u, v]) in [&mut first, &mut second].into_iter().zip(rows) {
            scaled_sum(out, [(u, &f), (v, &g)]);
        }
        swap(&mut f, &mut first);
        swap(&mut g, &mut second);
        for (out, [u, v]) in [&mut first, &mut second].into_iter().zip(rows) {
            // A multiple of m makes the sum divisible, and the quotient lies between −m and 2m.
            let low = u.wrapping_mul(d[0]).wrapping_add(v.wrapping_mul(e[0]));
            let multiple = low.wrapping_mul(negated_inverse) & ((1 << BATCH) - 1);
            scaled_sum(out, [(u, &d), (v, &e), (multiple, &m)]);
            let negative = is_negative(out);
            limbs::add_if(out, &m, negative);
            limbs::reduce_once(out, 0, &m);
        }
        swap(&mut d, &mut first);
        swap(&mut e, &mut second);
    }
    let negative = is_negative(&f);
    for value in [&mut f, &mut d] {
        value.iter_mut().for_each(|word| *word ^= negative.keep(!0));
        limbs::add(value, &[negative.keep(1)]);
    }
    let negative = is_negative(&d);
    limbs::add_if(&mut d, &m, negative);
    (f, d)
}

/// The signed matrix that takes (f, g) to 2^`BATCH` times their values `BATCH` steps later.
/// The magnitudes in a row sum to at most 2^`BATCH`.
fn division_steps(delta: &mut u64, f: u64, g: u64) -> [[u64; 2]; 2] {
    let (mut upper, mut lower) = ([f, 1, 0], [g, 0, 1]);
    for _ in 0..BATCH {
        let odd = Mask::from_bit(lower[0]);
        let exchange = odd & Mask::from_bit(delta.wrapping_neg() >> 63);
        *delta = exchange.select(delta.wrapping_neg(), *delta).wrapping_add(1);
        for (upper, lower) in upper.iter_mut().zip(&mut lower) {
            let added = odd.keep(exchange.select(upper.wrapping_neg(), *upper));
            (*upper, *lower) = (exchange.select(*lower, *upper), lower.wrapping_add(added));
        }
        lower[0] >>= 1;
        upper = [upper[0], upper[1] << 1, upper[2] << 1];
    }
    [[upper[1], upper[2]], [lower[1], lower[2]]]
}

/// `out = Σ factor·number / 2^BATCH`, all signed. The factors' magnitudes sum to less than 2^63.
fn scaled_sum<const N: usize>(out: &mut [u64], terms: [(u64, &Words); N]) {
    let (mut sum, mut previous) = (0i128, 0);
    for i in 0..out.len() {
        for (factor, number) in terms {
            sum = sum.wrapping_add(i128::from(factor as i64).wrapping_mul(number[i].into()));
        }
        if i > 0 {
            out[i - 1] = previous >> BATCH | (sum as u64) << (64 - BATCH);
        }
        (previous, sum) = (sum as u64, sum >> 64);
    }
    out[out.len() - 1] = (previous as i64 >> BATCH) as u64;
}

fn is_negative(number: &[u64]) -> Mask {
    Mask::from_bit(number[number.len() - 1] >> 63)
}
