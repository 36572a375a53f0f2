//! Prints the cycles of one modular multiplication on each RNS backend, beside `adx`:
//! `cargo run --release -p modlane-rns-avx --example cycles`.

#[cfg(target_arch = "x86_64")]
fn main() {
    x86_64::main();
}

#[cfg(not(target_arch = "x86_64"))]
fn main() {
    eprintln!("these backends need an x86-64 processor");
    std::process::exit(2);
}

#[cfg(target_arch = "x86_64")]
mod x86_64 {
    use modlane_core::{Kernel, ModMul, Modulus, Uint, entry};
    use modlane_mont_x86::Adx;
    use modlane_rns_avx::{RnsJeljeli, RnsKawamura};
    use modlane_testkit::numbers::{Rng, modulus, uint};
    use std::hint::black_box;
    use std::time::Instant;

    const ROUNDS: usize = 301;

    /// The seconds of one step, over a chain of them.
    fn time(steps: usize, mut step: impl FnMut()) -> f64 {
        let start = Instant::now();
        (0..steps).for_each(|_| step());
        start.elapsed().as_secs_f64() / steps as f64
    }

    /// The seconds of one cycle. A 64-bit product takes three on Intel's Core and AMD's Zen.
    fn cycle() -> f64 {
        let mut x = black_box(3u64);
        let seconds = time(100_000, || x = x.wrapping_mul(x));
        black_box(x);
        seconds / 3.0
    }

    struct Subject<'a> {
        name: &'static str,
        /// The seconds of one multiplication that waits for the one before.
        multiply: Box<dyn FnMut() -> f64 + 'a>,
        preparation: f64,
    }

    fn subject<'a, M: Kernel>(method: M, m: &'a Modulus, value: &Uint) -> Subject<'a> {
        let first_use = |_| {
            let fresh = Modulus::new(m.value()).expect("the same modulus");
            time(1, || drop(black_box(method.prepare(&[&fresh]).enter(&[value]))))
        };
        let preparation = (0..9).map(first_use).fold(f64::MAX, f64::min);
        let mut arithmetic = method.prepare(&[m]);
        let (mut x, steps) = (arithmetic.enter(&[value]), (1 << 29) / m.bits().pow(2));
        let y = x.clone();
        let multiply = move || entry::guarded(|| time(steps, || arithmetic.mul(&mut x, &y)));
        Subject { name: M::NAME, multiply: Box::new(multiply), preparation }
    }

    /// The least, and the quartiles. Rounds that lost the processor make the greatest meaningless.
    fn spread(values: impl Iterator<Item = f64>) -> [f64; 4] {
        let mut values: Vec<_> = values.collect();
        values.sort_by(f64::total_cmp);
        [0, 1, 2, 3].map(|quarters| values[values.len() * quarters / 4])
    }

    pub fn main() {
        let (Some(adx), Some(jeljeli), Some(kawamura)) =
            (Adx::detect(), RnsJeljeli::detect(), RnsKawamura::detect())
        else {
            eprintln!("this needs a processor with AVX2, BMI2 and ADX");
            std::process::exit(2);
        };
        println!("bits  backend       cycles: least   median  first use  time / adx (quartiles)");
        let mut rng = Rng::new(1);
        for bits in [512, 1024, 1536, 2048, 4096] {
            let (m, x) = (modulus(&rng.odd(bits)), uint(&rng.below(bits)));
            let mut subjects =
                [subject(adx, &m, &x), subject(jeljeli, &m, &x), subject(kawamura, &m, &x)];
            let rounds: Vec<_> = (0..ROUNDS)
                .map(|_| (cycle(), subjects.each_mut().map(|subject| (subject.multiply)())))
                .collect();
            let cycle = spread(rounds.iter().map(|round| round.0));
            for (i, Subject { name, preparation, .. }) in subjects.iter().enumerate() {
                let seconds = spread(rounds.iter().map(|(_, times)| times[i]));
                let [_, low, ratio, high] = spread(rounds.iter().map(|(_, t)| t[i] / t[0]));
                println!(
                    "{bits:4}  {name:12}  {:13.0} {:8.0} {:7.0} µs  {ratio:.2} ({low:.2} to {high:.2})",
                    seconds[0] / cycle[0],
                    seconds[2] / cycle[2],
                    preparation * 1e6,
                );
            }
        }
    }
}
