//! Chunks of whole private operations, in two launches.
//!
//! The first blinds and raises modulo each prime. The second works modulo n: it recombines, raises
//! to the public exponent, and zeroes a result that does not give the input back. The engine's
//! own check then refuses that zero.
//!
//! Recombining needs no subtraction. For a prime, let w be its coefficient times the primes before
//! it: that is 0 modulo those, and 1 modulo this one. So `s·(1 − w) + power·w` extends `s` to it.

use super::class::{Class, Method};
use super::program::{MAX_PUBLIC_BITS, Moduli, Program, Slot};
use crate::driver::Launch;
use crate::host::Chunk;
use crate::layout::{Field, Layout, copies, longest};
use modlane_core::crt::{CrtJob, CrtKey};
use modlane_core::{Uint, limbs};
use std::ptr;

/// The most primes whose recombination fits a program.
const MAX_PRIMES: usize = 16;

/// Why the programs cannot hold a key, if they cannot.
pub(super) fn refusal(key: &CrtKey) -> Option<String> {
    let bits = key.modulus().bits();
    let fits = (1..=MAX_PRIMES).contains(&key.factors().len())
        && key.factors().iter().all(|factor| factor.prime.bits() <= bits)
        && key.public_exponent().words().iter().skip(MAX_PUBLIC_BITS / 64).all(|&word| word == 0);
    (!fits).then(|| {
        format!(
            "it takes keys of up to {MAX_PRIMES} primes and {MAX_PUBLIC_BITS}-bit public exponents"
        )
    })
}

/// What the keys of one chunk have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Shape<'a> {
    whole: Class,
    prime: Class,
    primes: usize,
    public_exponent: &'a [u64],
}

impl<'a> Shape<'a> {
    pub(super) fn of(method: Method, key: &'a CrtKey) -> Self {
        Self {
            whole: Class::of(method, key.modulus().bits()),
            prime: Class::of(method, longest(key.factors(), |factor| factor.prime.bits())),
            primes: key.factors().len(),
            public_exponent: key.public_exponent().words(),
        }
    }
}

pub(super) struct Private {
    layout: Layout,
    launches: [Launch; 2],
    keys: KeyFields,
    copies: usize,
    input: Field,
    blinding: Field,
    result: Field,
}

struct KeyFields {
    modulus: Moduli,
    primes: Moduli,
    /// Each less one.
    exponents: Field,
    /// `w` and `n + 1 − w`, for each prime but the first.
    weights: Field,
    complements: Field,
}

impl KeyFields {
    fn write(&self, memory: &mut [u64], job: usize, key: &CrtKey) {
        self.modulus.write(memory, job, 0, key.modulus());
        for (i, factor) in key.factors().iter().enumerate() {
            self.primes.write(memory, job, i, &factor.prime);
            self.exponents.write(memory, job, i, factor.exponent.without_low_bit().words());
        }
        let mut covered = limbs::resized(&[1], 1);
        for (i, pair) in key.factors().windows(2).enumerate() {
            covered = limbs::product(&covered, pair[0].prime.words());
            let weight = limbs::resized(
                &limbs::product(&covered, pair[1].coefficient.words()),
                self.weights.words,
            );
            self.weights.write(memory, job, i, &weight);
            self.complements.write(memory, job, i, key.modulus().words());
            let complement = self.complements.place(memory, job, i);
            limbs::sub(complement, &weight);
            limbs::add(complement, &[1]);
        }
    }
}

impl Private {
    pub(super) fn plan(jobs: &[CrtJob<'_>], method: Method) -> Self {
        let Shape { whole, prime, primes, .. } = Shape::of(method, jobs[0].key);
        let (count, copies) = (jobs.len(), copies(jobs, |a, b| ptr::eq(a.key, b.key)));
        let exponent_bits = longest(jobs, |job| longest(job.key.factors(), |f| f.exponent.bits()));
        let blinding_bits = longest(jobs, |job| longest(job.blinding, Uint::bits));

        let mut layout = Layout::default();
        let keys = KeyFields {
            modulus: Moduli::new(&mut layout, whole, copies, 1),
            primes: Moduli::new(&mut layout, prime, copies, primes),
            exponents: layout.input(copies, primes, exponent_bits.div_ceil(64)),
            weights: layout.input(copies, primes - 1, whole.bits() / 64),
            complements: layout.input(copies, primes - 1, whole.bits() / 64),
        };
        let input = layout.input(count, 1, longest(jobs, |job| job.input.words().len()));
        let blinding = layout.input(count, primes, blinding_bits.div_ceil(64));
        let result = layout.output(count, whole.bits() / 64);
        let powers = layout.scratch(count, primes, prime.bits() / 64);
        let public_exponent = jobs[0].key.public_exponent();

        // t = x·r^(e−1), then x^d = (t·r)^(d−1)·t.
        let mut raise = Program::new(keys.primes);
        raise.enter(input).put(Slot::Kept);
        raise.enter(blinding).raise_vartime(&public_exponent.without_low_bit());
        raise.multiply(Slot::Kept).put(Slot::Kept).multiply(Slot::Base);
        raise.raise(keys.exponents, exponent_bits).multiply(Slot::Kept).leave().store(powers);

        let mut join = Program::new(keys.modulus);
        join.load(powers, 0).put(Slot::Kept);
        for i in 1..primes {
            join.load(keys.complements, i - 1).form().multiply(Slot::Kept).reduce().put(Slot::Kept);
            join.load(keys.weights, i - 1).form().put(Slot::Base);
            join.load(powers, i).multiply(Slot::Base).reduce().add(Slot::Kept).put(Slot::Kept);
        }
        join.form().raise_vartime(public_exponent).leave().put(Slot::Base);
        join.load(input, 0).release(Slot::Base, Slot::Kept).store(result);

        let launches =
            [raise.launch(&mut layout, count, primes), join.launch(&mut layout, count, 1)];
        Self { layout, launches, keys, copies, input, blinding, result }
    }
}

impl Chunk<CrtJob<'_>> for Private {
    type Output = Uint;

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn launches(&self) -> &[Launch] {
        &self.launches
    }

    fn pack(&self, jobs: &[CrtJob<'_>], memory: &mut [u64]) {
        for (i, job) in jobs.iter().enumerate() {
            assert_eq!(
                job.blinding.len(),
                job.key.factors().len(),
                "each prime needs a blinding factor"
            );
            if i < self.copies {
                self.keys.write(memory, i, job.key);
            }
            self.input.write(memory, i, 0, job.input.words());
            for (part, blinding) in job.blinding.iter().enumerate() {
                self.blinding.write(memory, i, part, blinding.words());
            }
        }
    }

    fn unpack(&self, jobs: &[CrtJob<'_>], memory: &[u64]) -> Vec<Uint> {
        let result = |i: usize| self.result.read(memory, i, jobs[i].key.modulus().bits());
        (0..jobs.len()).map(result).collect()
    }
}
