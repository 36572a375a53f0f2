//! The host's side of kernels/rns.cuh. The host converts to and from residues, and the device does
//! every multiplication between.

mod constants;

use crate::driver::{Kernel, Launch};
use crate::host::{Chunk, Host};
use crate::layout::{Field, Layout, bucket, longest};
use constants::{Geometry, Method, class};
use modlane_core::crt::{self, CrtJob};
use modlane_core::{DeviceError, Error, ModExp, ModMul, Modulus, MulJob, PowJob, Uint};
use modlane_rns::{Arithmetic, Scalar};
use std::marker::PhantomData;

/// With one exponent `t = factor · base^e`, and with a second `t · (t · base)^d`.
#[derive(Clone, Copy)]
struct Job<'a, const STAGES: usize> {
    modulus: &'a Modulus,
    factor: &'a Uint,
    base: &'a Uint,
    exponents: [&'a Uint; STAGES],
}

fn kernel<M: Method>(bits: usize) -> Kernel {
    let threads = Geometry::of::<M>(class(bits)).threads();
    Kernel { module: M::MODULES[class(bits)], threads, jobs_per_block: 1 }
}

/// The window that takes the fewest products, of those that the kernel's table holds.
fn window(exponent_bits: usize) -> usize {
    let products = |window: &usize| (1 << window) + exponent_bits.div_ceil(*window);
    (1..=4).min_by_key(products).expect("the range is not empty")
}

/// After how many jobs the moduli repeat, as the primes of one key do. Only those are uploaded.
fn period<const STAGES: usize>(jobs: &[Job<'_, STAGES>]) -> usize {
    let same = |i: usize, j: usize| jobs[i].modulus.is_clone_of(jobs[j].modulus);
    let repeats = |&period: &usize| (period..jobs.len()).all(|i| same(i, i - period));
    (1..jobs.len()).find(|&i| same(i, 0)).filter(repeats).unwrap_or(jobs.len())
}

fn with_conversions<M: Method, R>(
    modulus: &Modulus,
    work: impl FnOnce(&mut Arithmetic<M>) -> R,
) -> R {
    let make = || (Arithmetic::new(modulus, M::of(modulus), &Scalar), M::bytes(modulus.bits()));
    modulus.with_cached(|_| true, make, work)
}

struct Powers<M, const STAGES: usize> {
    layout: Layout,
    launch: [Launch; 1],
    geometry: Geometry,
    moduli: usize,
    constants: Field,
    base: Field,
    factor: Field,
    exponents: [Field; STAGES],
    result: Field,
    method: PhantomData<fn() -> M>,
}

impl<M: Method, const STAGES: usize> Powers<M, STAGES> {
    fn plan(jobs: &[Job<'_, STAGES>]) -> Self {
        let (count, moduli, bits) = (jobs.len(), period(jobs), jobs[0].modulus.bits());
        let geometry = Geometry::of::<M>(class(bits));
        let exponent_bits: [usize; STAGES] =
            std::array::from_fn(|stage| longest(jobs, |job| job.exponents[stage].bits()));

        let mut layout = Layout::default();
        let constants = layout.input(moduli, 1, geometry.constant_words());
        let [base, factor] = [(); 2].map(|()| layout.input(count, 1, geometry.number_words()));
        let exponents = exponent_bits.map(|bits| layout.input(count, 1, bits.div_ceil(64)));
        let result = layout.output(count, geometry.number_words());

        let mut parameters: Vec<u32> =
            [constants, base, factor, result].iter().flat_map(Field::parameters).collect();
        parameters.extend([moduli as u32, STAGES as u32]);
        for (exponent, bits) in exponents.iter().zip(exponent_bits) {
            parameters.extend(exponent.parameters());
            parameters.extend([window(bits), bits.div_ceil(window(bits)).max(1)].map(|n| n as u32));
        }

        let launch = [Launch { kernel: kernel::<M>(bits), blocks: [count, 1], parameters }];
        let method = PhantomData;
        Self {
            layout,
            launch,
            geometry,
            moduli,
            constants,
            base,
            factor,
            exponents,
            result,
            method,
        }
    }
}

impl<M: Method, const STAGES: usize> Chunk<Job<'_, STAGES>> for Powers<M, STAGES> {
    type Output = Uint;

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn launches(&self) -> &[Launch] {
        &self.launch
    }

    fn pack(&self, jobs: &[Job<'_, STAGES>], memory: &mut [u64]) {
        for (i, job) in jobs.iter().enumerate() {
            with_conversions::<M, _>(job.modulus, |conversions| {
                if i < self.moduli {
                    let one = conversions.enter(&[&Uint::from_words(&[1], 1)]);
                    let place = self.constants.place(memory, i, 0);
                    self.geometry.write_constants(place, &conversions.reduction, &one);
                }
                for (field, value) in [(self.base, job.base), (self.factor, job.factor)] {
                    let residues = conversions.enter(&[value]);
                    self.geometry.write_number(field.place(memory, i, 0), &residues);
                }
            });
            for (field, exponent) in self.exponents.iter().zip(job.exponents) {
                field.write(memory, i, 0, exponent.words());
            }
        }
    }

    fn unpack(&self, jobs: &[Job<'_, STAGES>], memory: &[u64]) -> Vec<Uint> {
        let result = |(i, job): (usize, &Job<'_, STAGES>)| {
            with_conversions::<M, _>(job.modulus, |conversions| {
                let (words, channels) =
                    (self.result.words(memory, i), conversions.reduction.channels());
                conversions.leave(&self.geometry.read_number(words, channels))
            })
        };
        jobs.iter().enumerate().flat_map(result).collect()
    }
}

pub(crate) struct Rns<M> {
    host: Host,
    one: Uint,
    method: PhantomData<fn() -> M>,
}

impl<M: Method> Rns<M> {
    pub(crate) fn open() -> Result<Self, DeviceError> {
        let host = Host::open(M::NAME, false, kernel::<M>)?;
        Ok(Self { host, one: Uint::from_words(&[1], 1), method: PhantomData })
    }

    fn run<'a, const STAGES: usize>(
        &self,
        jobs: impl Iterator<Item = Job<'a, STAGES>>,
    ) -> Result<Vec<Uint>, Error> {
        let shape = |job: &Job<'_, STAGES>| (class(job.modulus.bits()), job.exponents.map(bucket));
        self.host.run(
            &jobs.collect::<Vec<_>>(),
            |job| job.modulus,
            shape,
            Powers::<M, STAGES>::plan,
        )
    }
}

impl<M: Method> ModExp for Rns<M> {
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
        self.run(jobs.iter().map(|job| Job {
            modulus: job.modulus,
            factor: job.a,
            base: job.b,
            exponents: [&self.one],
        }))
    }

    fn pow(&self, jobs: &[PowJob<'_>]) -> Result<Vec<Uint>, Error> {
        self.run(jobs.iter().map(|job| Job {
            modulus: job.modulus,
            factor: &self.one,
            base: job.base,
            exponents: [job.exponent],
        }))
    }

    /// In one launch, since a round trip costs as much as many products.
    fn unchecked_private(&self, jobs: &[CrtJob<'_>]) -> Result<Vec<Uint>, Error> {
        let powers = self.run(jobs.iter().flat_map(CrtJob::lanes).map(|lane| Job {
            modulus: lane.modulus,
            factor: lane.first,
            base: lane.blinding().factor,
            exponents: [lane.blinding().exponent, lane.second],
        }))?;
        Ok(crt::recombine(jobs, powers))
    }
}
