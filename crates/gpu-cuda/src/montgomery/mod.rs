//! `cuda-dpf` and `cuda-int`, which differ only in their multiplier.

mod class;
mod plain;
mod private;
mod program;

pub(crate) use class::Method;

use crate::host::Host;
use crate::layout::bucket;
use class::Class;
use modlane_core::crt::CrtJob;
use modlane_core::{DeviceError, Error, ModExp, Modulus, MulJob, PowJob, Uint};
use plain::{Job, Operation, Plain};
use private::{Private, Shape};

pub(crate) struct Montgomery {
    host: Host,
    method: Method,
}

impl Montgomery {
    pub(crate) fn open(method: Method) -> Result<Self, DeviceError> {
        let host = match method {
            Method::Dpf => {
                Host::open("cuda-dpf", false, |bits| Class::of(Method::Dpf, bits).kernel())
            }
            Method::Int => {
                Host::open("cuda-int", false, |bits| Class::of(Method::Int, bits).kernel())
            }
        };
        Ok(Self { host: host?, method })
    }

    fn run<'a>(
        &self,
        operation: Operation,
        jobs: impl Iterator<Item = Job<'a>>,
    ) -> Result<Vec<Uint>, Error> {
        let class = |job: &Job<'_>| Class::of(self.method, job.0.bits());
        let shape = |job: &Job<'_>| (class(job), job.1.map(bucket));
        let plan = |jobs: &[Job<'_>]| Plain::plan(jobs, class(&jobs[0]), operation);
        self.host.run(&jobs.collect::<Vec<_>>(), |job| job.0, shape, plan)
    }
}

fn powers<'a>(jobs: &[PowJob<'a>]) -> impl Iterator<Item = Job<'a>> {
    jobs.iter().map(|job| (job.modulus, [job.base, job.exponent]))
}

impl ModExp for Montgomery {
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
        self.run(Operation::Multiply, jobs.iter().map(|job| (job.modulus, [job.a, job.b])))
    }

    fn pow(&self, jobs: &[PowJob<'_>]) -> Result<Vec<Uint>, Error> {
        self.run(Operation::Raise, powers(jobs))
    }

    fn pow_vartime(&self, jobs: &[PowJob<'_>]) -> Result<Vec<Uint>, Error> {
        self.run(Operation::RaiseVartime, powers(jobs))
    }

    fn unchecked_private(&self, jobs: &[CrtJob<'_>]) -> Result<Vec<Uint>, Error> {
        if let Some(reason) = jobs.iter().find_map(|job| private::refusal(job.key)) {
            return Err(Error::BackendUnavailable { backend: self.host.name, reason });
        }
        self.host.run(
            jobs,
            |job| job.key.modulus(),
            |job| Shape::of(self.method, job.key),
            |jobs| Private::plan(jobs, self.method),
        )
    }
}
