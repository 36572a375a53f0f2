//! Our ways to exponentiate, against each other.

use crate::race::Race;
use crate::random_odd;
use modlane::{Engine, Modulus, PowJob};
use modlane_core::{Kernel, ModMul, Portable, Uint, ladder};

/// The two constant-time ladders.
pub fn ladders(bits: usize) {
    ladders_on(&Portable, bits);
    #[cfg(target_arch = "x86_64")]
    if let Some(method) = modlane_lanes::FmaAvx2::detect() {
        ladders_on(&method, bits);
    }
}

fn ladders_on<M: Kernel>(method: &M, bits: usize) {
    let modulus = modlane_core::Modulus::from_be_bytes(&random_odd(bits)).unwrap();
    let value = Uint::from_be_bytes(&random_odd(bits));
    let (moduli, values) = (vec![&modulus; M::LANES], &vec![&value; M::LANES]);
    let (mut fixed, mut regular) = (method.prepare(&moduli), method.prepare(&moduli));
    let x = &fixed.enter(values);

    let mut race = Race::default();
    race.baseline("regular recoding", M::LANES, || {
        ladder::regular_windows(&mut regular, x, values)
    });
    race.entry("fixed windows", M::LANES, || ladder::fixed_windows(&mut fixed, x, values));
    race.report(format_args!("ladders {bits}, {}", M::NAME));
}

/// A fixed base and residues, beside the plain calls that they replace.
pub fn protocols(bits: usize) {
    let [m, base, exponent] = [(); 3].map(|()| random_odd(bits));
    let m = Modulus::from_be_bytes(&m).unwrap();
    let (table, x) = (m.fixed_base(&base, bits).unwrap(), m.residue(&base).unwrap());
    let (jobs, exponents) = ([PowJob::new(&m, &base, &exponent); 16], [&exponent; 16]);

    let mut race = Race::default();
    race.baseline("Engine::pow_batch", jobs.len(), || Engine::auto().pow_batch(&jobs));
    race.entry("FixedBase::pow_batch", jobs.len(), || table.pow_batch(&exponents));
    race.report(format_args!("fixed base {bits}"));

    let mut race = Race::default();
    race.baseline("Modulus::mul", 1, || m.mul(&base, &base));
    race.entry("Residue::mul", 1, || x.mul(&x));
    race.entry("Residue::add", 1, || x.add(&x));
    race.entry("Residue::square_times, each", 1000, || x.square_times(1000));
    race.entry("Residue::invert", 1, || x.invert());
    race.report(format_args!("residues {bits}"));
}
