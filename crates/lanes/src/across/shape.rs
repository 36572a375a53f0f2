//! The shape for each length, and the bounds that keep its sums exact.

use crate::columns::magnitudes;
use crate::shape::{HEADROOM, MAX_ROWS, MAX_WORDS, Shape};

/// A matrix this large stays in the nearest cache, beside a table of powers.
const MATRIX_BYTES: usize = 20 << 10;
/// What a pass costs besides its rows, as a number of rows.
const PASS_COST: usize = 5;

/// Whether no sum leaves the range in which it is exact.
pub const fn is_exact(shape: Shape) -> bool {
    let (b, (limb, upper, lower)) = (1u128 << shape.radix, magnitudes(shape.radix));
    let (limbs, rows) = (shape.limbs as u128, shape.rows as u128);

    // A pair is a product of two sums of limbs, so it counts as four.
    let most_products = if limbs > 2 * rows { limbs } else { 2 * rows };
    let upper_keeps_its_last_place = (most_products + 2) * upper < b << 51;

    // Places are cut after each pass, so one holds the product's share and that of one pass: a pair
    // and the excess of the limbs for every two rows, the matrix's excess, and a spill.
    let product = (limbs + 1) * (lower + upper / b + 1);
    let pass = rows / 2 * (2 * lower + 5 * (upper / b + 2)) + 2 * limb;
    upper_keeps_its_last_place && product + pass < 1 << 53 && shape.rows <= MAX_ROWS
}

/// The exact shape with the least work for each number of words, where a vector has `width` limbs
/// of each of `jobs` jobs. Rows are whole vectors. The build fails unless every length has one.
pub const fn shapes(width: usize, jobs: usize) -> [Shape; MAX_WORDS] {
    let mut shapes = [Shape { radix: 0, limbs: 0, rows: 0, passes: 0 }; MAX_WORDS];
    let mut words = 1;
    while words <= MAX_WORDS {
        let (mut least, mut radix) = (usize::MAX, 47);
        while radix >= 43 && (least == usize::MAX || radix == 46) {
            let limbs = (64 * words + HEADROOM).div_ceil(radix);
            // Blocks need two vectors.
            let places = if limbs > width { limbs.next_multiple_of(width) } else { 2 * width };
            let fitting = MATRIX_BYTES / (8 * jobs * places);
            let fewest = limbs.div_ceil(if fitting > 16 { fitting } else { 16 });
            let mut passes = fewest;
            while passes <= fewest + 1 {
                let rows = limbs.div_ceil(passes).next_multiple_of(width);
                let shape = Shape { radix, limbs, rows, passes: limbs.div_ceil(rows) };
                let cost = places * (limbs + shape.passes * (rows + PASS_COST));
                if cost < least && is_exact(shape) {
                    (least, shapes[words - 1]) = (cost, shape);
                }
                passes += 1;
            }
            radix -= 1;
        }
        assert!(least < usize::MAX, "no radix keeps the columns exact");
        words += 1;
    }
    shapes
}
