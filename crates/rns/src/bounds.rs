//! How many channels each size needs, and the bounds that make every step exact.

use crate::BLOCK;

/// The longest modulus.
pub const MAX_BITS: usize = 4096;

/// Each channel's prime is `2^WIDTH − μ`.
pub const WIDTH: usize = 28;

/// Every μ is below this.
pub const MAX_OFFSET: u32 = 1 << 13;

/// The most channels that one modulus uses, in all of its bases.
pub const MAX_CHANNELS: usize = 2 * kawamura_channels(MAX_BITS);

/// Residues and constants are below this. None is ever reduced below its prime.
pub const LOOSE: u32 = (1 << WIDTH) + (1 << (WIDTH - 3));

/// The rows of a matrix that are summed in 64 bits before one fold.
pub const ROWS_PER_FOLD: usize = 192;

/// Jeljeli's results are below `p · 2^JELJELI_EXCESS`.
pub const JELJELI_EXCESS: usize = 37;

/// The size of the base for a modulus of `bits` bits: a product of two results is below M / 2.
pub const fn jeljeli_channels(bits: usize) -> usize {
    channels_above(2 * (bits + JELJELI_EXCESS) + 1)
}

/// The size of each of the two bases for a modulus of `bits` bits: M is above 8p.
pub const fn kawamura_channels(bits: usize) -> usize {
    channels_above(bits + 3)
}

/// Whole blocks of channels with a product above `2^bits`, whichever primes they hold.
const fn channels_above(bits: usize) -> usize {
    (bits + 1).div_ceil(WIDTH).next_multiple_of(BLOCK)
}

const _: () = {
    let (unit, offset, loose) = (1u128 << WIDTH, MAX_OFFSET as u128, LOOSE as u128);
    let channels = MAX_CHANNELS as u128;
    assert!(jeljeli_channels(MAX_BITS) <= MAX_CHANNELS);

    // The product of any n channels is above 2^(28n) · (1 − nμ/2^28), and so above 2^(28n − 1).
    assert!(2 * channels * offset < unit);
    // Dividing weights by 2^28 in place of their primes loses less than 1/64 in all.
    assert!(64 * channels * loose * offset < unit * (unit - offset));

    // A channel product is loose again, and a loose multiple of a prime is 0 or the prime.
    assert!(((loose * loose) >> 32) + unit < loose && loose < 2 * (unit - offset));
    // A run of rows fits 64 bits on top of the last fold.
    let folded = (1 << 32) * (offset << (32 - WIDTH)) + (1 << 32);
    assert!(folded + ROWS_PER_FOLD as u128 * loose * loose < 1 << 64);
    assert!(ROWS_PER_FOLD.is_multiple_of(BLOCK));
    // With the correction and an addend, a folded sum reduces to a loose residue.
    let alpha = channels * loose / unit + 1;
    assert!(((folded + alpha * loose + loose) >> 32) + unit < loose);

    // Jeljeli's result is a sum of numbers below p, times the weights and α.
    assert!(channels * loose + alpha < 1 << JELJELI_EXCESS);
};
