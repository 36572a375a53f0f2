//! How a modulus of some length is cut into limbs, and the bound on the values that result.

/// The longest modulus, in 64-bit words.
pub const MAX_WORDS: usize = modlane_core::MAX_MODULUS_BITS / 64;

/// Spare bits above the modulus, which let residues stay unreduced.
pub const HEADROOM: usize = 8;

/// Every residue is at most this many times its modulus in magnitude.
pub const RESIDUE_BOUND: usize = 80;

/// The most rows of a reduction matrix.
pub const MAX_ROWS: usize = 48;

// A product of two residues, divided by the Montgomery radix, is at most BOUND²/2^HEADROOM times
// the modulus. Each row of the last pass adds at most the modulus, and earlier passes less than 1.
const _: () = assert!((RESIDUE_BOUND.pow(2) >> HEADROOM) + 1 + MAX_ROWS < RESIDUE_BOUND);
// So the top limb, which is never cut, stays below half the radix like any signed limb.
const _: () = assert!(2 * RESIDUE_BOUND < 1 << HEADROOM);

/// A number is `limbs` limbs in radix B = 2^`radix`. Reduction is `passes` passes that each
/// divide by B^`rows`.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub radix: usize,
    pub limbs: usize,
    /// Even, since rows go in pairs.
    pub rows: usize,
    pub passes: usize,
}

impl Shape {
    /// The shape with the least work whose matrix has at most `max_rows` rows.
    pub const fn new(words: usize, radix: usize, max_rows: usize) -> Self {
        /// What a pass costs besides its rows, as a number of rows.
        const PASS_COST: usize = 2;
        assert!(max_rows <= MAX_ROWS);
        let limbs = (64 * words + HEADROOM).div_ceil(radix);
        let mut best = Self { radix, limbs, rows: 2, passes: limbs.div_ceil(2) };
        let mut rows = 4;
        while rows <= max_rows {
            let passes = limbs.div_ceil(rows);
            if passes * (rows + PASS_COST) < best.passes * (best.rows + PASS_COST) {
                best = Self { rows, passes, ..best };
            }
            rows += 2;
        }
        best
    }

    /// The first of `shapes` that takes a supported modulus this long. A shape's spare bits may
    /// take it past its words, as for the 1025-bit prime of some keys.
    pub fn of(shapes: &[Self; MAX_WORDS], bits: usize) -> Self {
        let own = bits.div_ceil(64) - 1;
        let before = shapes[own.saturating_sub(1)];
        if before.factor_bits() >= bits { before } else { shapes[own] }
    }

    /// The Montgomery radix is B to this power, which is at least `limbs`.
    pub const fn shift(self) -> usize {
        self.rows * self.passes
    }

    /// The longest value that can be a factor as it is, however small the modulus.
    pub const fn factor_bits(self) -> usize {
        self.limbs * self.radix - HEADROOM
    }
}

/// The shape for each number of words, at the widest radix up to `$radix` that the const function
/// `$is_exact` accepts. The build fails unless every length has one.
macro_rules! shapes {
    ($radix:expr, $max_rows:expr, $is_exact:path) => {{
        use $crate::shape::{MAX_WORDS, Shape};
        let mut shapes = [Shape::new(1, $radix, 2); MAX_WORDS];
        let (mut words, mut radix) = (1, $radix);
        while words <= MAX_WORDS {
            assert!(radix + 5 > $radix, "no radix keeps the columns exact");
            shapes[words - 1] = Shape::new(words, radix, $max_rows);
            if $is_exact(shapes[words - 1]) {
                (words, radix) = (words + 1, $radix);
            } else {
                radix -= 1;
            }
        }
        shapes
    }};
}
pub(crate) use shapes;
