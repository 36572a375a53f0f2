//! Constant-time inversion and gcd by the division steps of Bernstein and Yang, *Fast
//! constant-time gcd computation and modular inversion*. Every temporary is wiped.

use crate::arithmetic::{difference, exact_quotient, product, remainder, small, sum};
use crate::limbs::{self, Words};
use crate::mask::Mask;
use crate::{Modulus, Uint};
use core::hint::black_box;

/// Steps on single words between passes over the whole numbers, and the bits of those numbers'
/// limbs. The top limb is signed.
const BATCH: usize = 62;
const LIMB: u64 = (1 << BATCH) - 1;

/// Takes (f, g) to 2^`BATCH` times their values `BATCH` steps later. Its entries are signed, and the
/// magnitudes in a row sum to at most 2^`BATCH`.
type Matrix = [[u64; 2]; 2];

/// `1/x mod modulus`, and whether it exists.
pub fn invert(x: &Uint, modulus: &Modulus) -> (Uint, Mask) {
    let (x, m) = (remainder(x, modulus.value()), modulus.value());
    if modulus.is_odd() {
        let (divisor, inverse) = extended_gcd(&x, m);
        return (inverse, limbs::equal(divisor.words(), &[1]));
    }
    // Only an odd x has an inverse. With z = x + m and y = 1/m mod z, it is m − (m·y − 1)/z.
    let z = sum(&sum(&x.without_low_bit(), &small(1)), m);
    let (divisor, y) = extended_gcd(m, &z);
    let less_one = difference(&product(m, &y), &small(1));
    let quotient = exact_quotient(&Uint::from_words(less_one.words(), m.bits()), &z);
    let is_odd = Mask::from_bit(x.words()[0]);
    (difference(m, &quotient), is_odd & limbs::equal(divisor.words(), &[1]))
}

/// The greatest common divisor of `x` and an odd modulus.
pub fn gcd(x: &Uint, odd: &Modulus) -> Uint {
    extended_gcd(&remainder(x, odd.value()), odd.value()).0
}

/// The gcd of an odd `m` and an `x` below it, and a `d` below `m` with `d·x = gcd mod m`.
fn extended_gcd(x: &Uint, m: &Uint) -> (Uint, Uint) {
    let in_limbs = |words: &[u64]| {
        let mut out = limbs::zeroed((m.bits() + 2).div_ceil(BATCH));
        out.iter_mut().zip(limbs::digits(words, BATCH)).for_each(|(limb, digit)| *limb = digit);
        out
    };
    // Throughout, f = d·x and g = e·x modulo m, and d and e lie between −2m and m.
    let one = (!limbs::equal(m.words(), &[1])).keep(1);
    let [modulus, mut f, mut g, mut d, mut e] =
        [m.words(), m.words(), x.words(), &[], &[one]].map(in_limbs);
    let (negated_inverse, mut eta) = (limbs::negated_inverse(modulus[0]), !0);
    // From δ = 1/2 and 0 ≤ g ≤ f, g is zero after so many steps. That is the bound of Bernstein and
    // others in *Accelerating and verifying constant-time modular inversion*, proved in HOL Light.
    let steps = (9437 * m.bits() + 1).div_ceil(4096);
    for _ in 0..steps.div_ceil(BATCH) {
        let matrix = division_steps(&mut eta, f[0], g[0]);
        transform::<false>(matrix, &mut f, &mut g, [0; 2], &modulus);
        // Adding m to a negative d or e brings both within m of zero. Then a multiple of m, of at
        // most zero, makes each sum divisible.
        let negative = [&d, &e].map(|number| is_negative(number));
        let multiples = matrix.map(|[u, v]| {
            let raised = negative[0].keep(u).wrapping_add(negative[1].keep(v));
            let low = u.wrapping_mul(d[0]).wrapping_add(v.wrapping_mul(e[0]));
            raised.wrapping_sub(raised.wrapping_sub(low.wrapping_mul(negated_inverse)) & LIMB)
        });
        transform::<true>(matrix, &mut d, &mut e, multiples, &modulus);
    }
    let negative = is_negative(&f);
    let [mut f, mut d] = [&f, &d].map(|number| in_words(number, m.words().len() + 1));
    let raise_if_negative = |d: &mut Words| {
        _ = {
            let negative = is_negative(d);
            limbs::add_if(d, m.words(), negative)
        }
    };
    raise_if_negative(&mut d);
    for value in [&mut f, &mut d] {
        value.iter_mut().for_each(|word| *word ^= negative.keep(!0));
        limbs::add(value, &[negative.keep(1)]);
    }
    raise_if_negative(&mut d);
    (Uint::from_words(&f, m.bits()), Uint::from_words(&d, m.bits()))
}

/// `eta` is −δ − 1/2, and so negative where δ is positive.
fn division_steps(eta: &mut u64, f: u64, g: u64) -> Matrix {
    let (mut upper, mut lower) = ([f, 1, 0], [g, 0, 1]);
    // The compiler cannot tell that the masks made from this have only two values. A `Mask`'s
    // barrier is a call, which would double the time of a step.
    let (sign, one) = black_box((63, 1));
    for _ in 0..BATCH {
        let (positive, odd) =
            ((*eta as i64).wrapping_shr(sign) as u64, (lower[0] & one).wrapping_neg());
        let exchange = positive & odd;
        for (upper, lower) in upper.iter_mut().zip(&mut lower) {
            *lower = lower.wrapping_add((*upper ^ positive).wrapping_sub(positive) & odd);
            *upper = upper.wrapping_add(*lower & exchange);
        }
        *eta = (*eta ^ exchange).wrapping_sub(1);
        lower[0] >>= 1;
        upper = [upper[0], upper[1] << 1, upper[2] << 1];
    }
    [[upper[1], upper[2]], [lower[1], lower[2]]]
}

/// `(a, b) = (matrix·(a, b) + multiples·m) / 2^BATCH`, which must be exact.
#[inline(always)]
fn transform<const MODULAR: bool>(
    matrix: Matrix,
    a: &mut [u64],
    b: &mut [u64],
    multiples: [u64; 2],
    m: &[u64],
) {
    let times = |x: u64, y: u64| i128::from(x as i64).wrapping_mul((y as i64).into());
    let (len, mut sums) = (a.len(), [0i128; 2]);
    let (b, m) = (&mut b[..len], &m[..len]);
    for i in 0..len {
        for ((sum, [u, v]), multiple) in sums.iter_mut().zip(matrix).zip(multiples) {
            *sum = (*sum >> BATCH).wrapping_add(times(u, a[i])).wrapping_add(times(v, b[i]));
            if MODULAR {
                *sum = sum.wrapping_add(times(multiple, m[i]));
            }
        }
        if i > 0 {
            [a[i - 1], b[i - 1]] = sums.map(|sum| sum as u64 & LIMB);
        }
    }
    [a[len - 1], b[len - 1]] = sums.map(|sum| (sum >> BATCH) as u64);
}

/// From limbs to `len` words, in two's complement.
fn in_words(number: &[u64], len: usize) -> Words {
    let mut words = limbs::zeroed(len);
    limbs::join(&mut words, number.iter().map(|&limb| limb as i64), BATCH);
    words
}

fn is_negative(number: &[u64]) -> Mask {
    Mask::from_bit(number[number.len() - 1] >> 63)
}
