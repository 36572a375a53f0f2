//! The host's side of kernels/barrett.cu, which computes `factor · base^exponent`.
//!
//! The kernel needs a modulus that fills its class, so the modulus and the factor are shifted up
//! by the same public count, and the result is shifted back.

use crate::driver::{Kernel, Launch, Module, module};
use crate::host::{Chunk, Host};
use crate::layout::{Field, Layout, bucket, copies, longest};
use modlane_core::limbs::{self, Words};
use modlane_core::{DeviceError, Error, ModExp, Modulus, MulJob, PowJob, Uint};

const CLASS_STEP: usize = 1024;
const MODULES: [Module; 4] = [
    module!("barrett_1024"),
    module!("barrett_2048"),
    module!("barrett_3072"),
    module!("barrett_4096"),
];

fn kernel(bits: usize) -> Kernel {
    Kernel { module: MODULES[bits.div_ceil(CLASS_STEP) - 1], threads: 64, jobs_per_block: 1 }
}

/// The class's length in bits.
fn class(modulus: &Modulus) -> usize {
    modulus.bits().next_multiple_of(CLASS_STEP)
}

/// How far a modulus is from filling its class.
fn slack(modulus: &Modulus) -> usize {
    class(modulus) - modulus.bits()
}

/// `out = value << shift`, where `out` is zero and long enough.
fn shift_up(out: &mut [u64], value: &[u64], shift: usize) {
    let mut below = 0;
    for (i, out) in out[shift / 64..].iter_mut().enumerate() {
        let word = limbs::word(value, i);
        *out = word << (shift % 64) | below >> 1 >> (63 - shift % 64);
        below = word;
    }
}

fn shifted_down(value: &[u64], shift: usize) -> Words {
    let mut out = limbs::zeroed(value.len());
    for (i, out) in out.iter_mut().enumerate() {
        let [low, high] = [0, 32].map(|half| limbs::bits_at(value, shift + 64 * i + half, 32));
        *out = high << 32 | low;
    }
    out
}

struct Constants {
    /// Shifted up to the class's length, k bits.
    modulus: Words,
    /// `(2^2k − 1) / modulus − 2^k`.
    reciprocal: Words,
}

impl Constants {
    /// Long division, a bit at a time: the modulus is secret, so no divide instruction may see it.
    fn new(original: &Modulus) -> Self {
        let words = class(original) / 64;
        let (mut modulus, mut reciprocal) = (limbs::zeroed(words), limbs::zeroed(words));
        shift_up(&mut modulus, original.words(), slack(original));
        // The dividend's upper half holds the modulus once.
        let mut remainder = modulus.clone();
        remainder.iter_mut().for_each(|word| *word = !*word);
        for bit in (0..64 * words).rev() {
            let top = limbs::shift_in(&mut remainder, 1);
            reciprocal[bit / 64] |=
                limbs::reduce_once(&mut remainder, top, &modulus).keep(1 << (bit % 64));
        }
        Self { modulus, reciprocal }
    }
}

#[derive(Clone, Copy)]
struct Job<'a> {
    modulus: &'a Modulus,
    factor: &'a Uint,
    base: &'a Uint,
    exponent: &'a Uint,
}

struct Powers {
    layout: Layout,
    launch: [Launch; 1],
    moduli: usize,
    modulus: Field,
    reciprocal: Field,
    base: Field,
    factor: Field,
    exponent: Field,
    result: Field,
}

impl Powers {
    fn plan(jobs: &[Job<'_>]) -> Self {
        let (count, bits) = (jobs.len(), class(jobs[0].modulus));
        let moduli = copies(jobs, |a, b| a.modulus.is_clone_of(b.modulus));
        let factor_bits = longest(jobs, |job| job.factor.bits() + slack(job.modulus));
        let exponent_bits = longest(jobs, |job| job.exponent.bits());

        let mut layout = Layout::default();
        let [modulus, reciprocal] = [(); 2].map(|()| layout.input(moduli, 1, bits / 64));
        let base = layout.input(count, 1, longest(jobs, |job| job.base.words().len()));
        let factor = layout.input(count, 1, factor_bits.div_ceil(64));
        let exponent = layout.input(count, 1, exponent_bits.div_ceil(64));
        let result = layout.output(count, bits / 64);

        let fields = [modulus, reciprocal, base, factor, exponent, result];
        let parameters =
            fields.iter().flat_map(Field::parameters).chain([exponent_bits as u32]).collect();
        let launch = [Launch { kernel: kernel(bits), blocks: [count, 1], parameters }];
        Self { layout, launch, moduli, modulus, reciprocal, base, factor, exponent, result }
    }
}

impl Chunk<Job<'_>> for Powers {
    type Output = Uint;

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn launches(&self) -> &[Launch] {
        &self.launch
    }

    fn pack(&self, jobs: &[Job<'_>], memory: &mut [u64]) {
        for (i, job) in jobs.iter().enumerate() {
            if i < self.moduli {
                let constants = job.modulus.constant(0, || Constants::new(job.modulus));
                self.modulus.write(memory, i, 0, &constants.modulus);
                self.reciprocal.write(memory, i, 0, &constants.reciprocal);
            }
            self.base.write(memory, i, 0, job.base.words());
            shift_up(self.factor.place(memory, i, 0), job.factor.words(), slack(job.modulus));
            self.exponent.write(memory, i, 0, job.exponent.words());
        }
    }

    fn unpack(&self, jobs: &[Job<'_>], memory: &[u64]) -> Vec<Uint> {
        let result = |(i, job): (usize, &Job<'_>)| {
            let words = shifted_down(self.result.words(memory, i), slack(job.modulus));
            Uint::from_words(&words, job.modulus.bits())
        };
        jobs.iter().enumerate().map(result).collect()
    }
}

pub(crate) struct Barrett {
    host: Host,
    one: Uint,
}

impl Barrett {
    pub(crate) fn open() -> Result<Self, DeviceError> {
        Ok(Self { host: Host::open("cuda-barrett", true, kernel)?, one: Uint::from_words(&[1], 1) })
    }

    fn run<'a>(&self, jobs: impl Iterator<Item = Job<'a>>) -> Result<Vec<Uint>, Error> {
        let shape =
            |job: &Job<'_>| (class(job.modulus), [job.exponent, job.base, job.factor].map(bucket));
        self.host.run(&jobs.collect::<Vec<_>>(), |job| job.modulus, shape, Powers::plan)
    }
}

impl ModExp for Barrett {
    fn name(&self) -> &'static str {
        self.host.name
    }

    fn supports(&self, modulus: &Modulus) -> Result<(), Error> {
        self.host.supports(modulus)
    }

    fn jobs_to_fill(&self, modulus_bits: usize) -> Result<usize, Error> {
        self.host.jobs_to_fill(modulus_bits)
    }

    fn is_device(&self) -> bool {
        true
    }

    fn mul(&self, jobs: &[MulJob<'_>]) -> Result<Vec<Uint>, Error> {
        let exponent = &self.one;
        self.run(jobs.iter().map(|job| Job {
            modulus: job.modulus,
            factor: job.a,
            base: job.b,
            exponent,
        }))
    }

    fn pow(&self, jobs: &[PowJob<'_>]) -> Result<Vec<Uint>, Error> {
        let factor = &self.one;
        self.run(jobs.iter().map(|&PowJob { modulus, base, exponent, .. }| Job {
            modulus,
            factor,
            base,
            exponent,
        }))
    }
}
