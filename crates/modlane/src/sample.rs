//! Times kernels on public numbers, for calibration and for the example that prints the table.

use crate::costs::Line;
use modlane_core::{ModExp, Modulus, MulJob, PowJob, Uint};
use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

/// An odd one, in whole bytes.
pub(crate) fn number(bits: usize) -> Uint {
    Uint::from_be_bytes(&vec![0xa7; bits / 8])
}

/// For each kernel, the least seconds of one group in alternating rounds, or
/// `None` if it refuses the size. The first round also prepares the modulus.
/// `exponent_bits` serves [`Line::Pow`].
pub fn least_times(
    kernels: &[Arc<dyn ModExp>],
    line: Line,
    modulus_bits: usize,
    exponent_bits: usize,
    rounds: usize,
) -> Vec<Option<f64>> {
    let m = &Modulus::new(&number(modulus_bits)).expect("the length is within the limits");
    let (x, long, short) =
        (&number(modulus_bits), &number(exponent_bits), &Uint::from_words(&[65537], 17));
    let mut least = vec![Some(f64::INFINITY); kernels.len()];
    // Vector units that were idle are slow to wake. So each call runs twice, and the order turns
    // round, which puts a different call first on them.
    for round in 0..rounds {
        for step in 0..kernels.len() {
            let i = if round % 2 == 0 { step } else { kernels.len() - 1 - step };
            let (least, backend, jobs) = (&mut least[i], &kernels[i], kernels[i].lanes());
            for _ in 0..2 {
                let start = Instant::now();
                let results = match line {
                    Line::Pow => backend.pow(&vec![PowJob::new(m, x, long); jobs]),
                    Line::ShortPow => backend.pow_vartime(&vec![PowJob::new(m, x, short); jobs]),
                    Line::Mul => backend.mul(&vec![MulJob::new(m, x, x); jobs]),
                };
                let time = black_box(results).ok().map(|_| start.elapsed().as_secs_f64());
                *least = least.zip(time).map(|(least, time)| least.min(time));
            }
        }
    }
    least
}
