//! Sliding windows, for a public exponent that all lanes share.

use crate::{ModMul, Uint, limbs};
use alloc::vec::Vec;

/// `base ^ exponent`, or `None` for a zero exponent.
pub(super) fn pow_vartime<M: ModMul>(
    m: &mut M,
    base: &M::Residue,
    exponent: &Uint,
) -> Option<M::Residue> {
    let words = exponent.words();
    // By weight and not by length, so that sparse exponents such as 65537 build no table.
    let window = match words.iter().map(|word| word.count_ones()).sum::<u32>() {
        0..=11 => 1,
        12..=39 => 3,
        40..=119 => 4,
        120..=335 => 5,
        _ => 6,
    };
    let mut table = Vec::with_capacity(if window > 1 { 1 << (window - 1) } else { 0 });
    if window > 1 {
        let mut square = base.clone();
        m.square(&mut square);
        table.push(base.clone());
        for i in 1..1 << (window - 1) {
            table.push(table[i - 1].clone());
            m.mul(&mut table[i], &square);
        }
    }
    let odd_powers = if window > 1 { &table[..] } else { core::slice::from_ref(base) };

    let mut power: Option<M::Residue> = None;
    let mut remaining = exponent.bit_length_vartime();
    while remaining > 0 {
        // A lone zero, or the longest run within the window that starts and ends with a one.
        let (mut width, mut digit) = (1, 0);
        if limbs::bits_at(words, remaining - 1, 1) == 1 {
            width = window.min(remaining);
            digit = limbs::bits_at(words, remaining - width, width) as usize;
            width -= digit.trailing_zeros() as usize;
            digit >>= digit.trailing_zeros();
        }
        remaining -= width;
        let Some(power) = &mut power else {
            power = Some(odd_powers[digit / 2].clone());
            continue;
        };
        for _ in 0..width {
            m.square(power);
        }
        if digit != 0 {
            m.mul(power, &odd_powers[digit / 2]);
        }
    }
    power
}
