//! How fast a GPU and a core do one kind of job, and so how much of a queue the GPU should take.

use crate::plan::Lengths;
use crate::sample::number;
use modlane_core::{Error, ModExp, Modulus, PowJob};
use std::time::Instant;

/// Fewer jobs than this do not repay a launch and a thread to wait for it.
pub(crate) const FEWEST_DEVICE_JOBS: usize = 32;

/// Times are in seconds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pace {
    /// The job that was timed.
    pub(crate) job: Lengths,
    /// The jobs that the device runs at once.
    pub(crate) fill: usize,
    /// A call of the device, however few its jobs.
    pub(crate) latency: f64,
    /// One more job on the device, and on a core.
    pub(crate) device: f64,
    pub(crate) core: f64,
}

impl Pace {
    /// Loads the kernels for such jobs, and times their powers on public numbers.
    pub(crate) fn measure(
        job: Lengths,
        device: &dyn ModExp,
        core: &dyn ModExp,
    ) -> Result<Self, Error> {
        let (fill, (part, parts)) = (device.jobs_to_fill(64 * job.class.words)?, job.parts());
        let bits = 64 * part.class.words;
        let (x, exponent) = (number(bits), number(part.exponent_bits.min(bits)));
        let modulus = Modulus::new(&x)?;
        // The first round also allocates, and wakes the units.
        let time = |backend: &dyn ModExp, count: usize| {
            let jobs = vec![PowJob::new(&modulus, &x, &exponent); count];
            (0..2).try_fold(f64::INFINITY, |least, _| {
                let start = Instant::now();
                backend.pow(&jobs).map(|_| least.min(start.elapsed().as_secs_f64()))
            })
        };
        let stretch = part.exponent_bits as f64 / exponent.bits() as f64;
        Ok(Self {
            job,
            fill,
            latency: stretch * time(device, 1)?,
            device: stretch * time(device, fill * parts)? / fill as f64,
            core: stretch * time(core, core.lanes())? * parts as f64 / core.lanes() as f64,
        })
    }

    /// For a job of the same class.
    pub(crate) fn of(self, job: Lengths) -> Self {
        let scale = job.effort() as f64 / self.job.effort() as f64;
        let [latency, device, core] = [self.latency, self.device, self.core].map(|t| scale * t);
        Self { job, latency, device, core, ..self }
    }

    /// How many of the jobs that are `left` the device can finish, after its `backlog`, by the time
    /// that the cores have done the others. So the cores never wait long for a weak card.
    pub(crate) fn device_share(self, left: usize, threads: usize, backlog: f64) -> usize {
        let cores = self.core / threads as f64;
        let share = (left as f64 * cores - backlog - self.latency) / (cores + self.device);
        // The cast makes zero of a negative share.
        Some(left.min(share as usize)).filter(|&share| share >= FEWEST_DEVICE_JOBS).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_device_gets_what_it_can_finish_in_time() {
        let job = Lengths::of_power(1024, 1016);
        let strong = Pace { job, fill: 1000, latency: 100.0, device: 1.0, core: 99.0 };
        assert_eq!(strong.device_share(1000, 1, 0.0), 989);
        assert_eq!(strong.device_share(1000, 99, 0.0), 450);
        assert_eq!(strong.device_share(1000, 99, 800.0), 50);
        assert_eq!(strong.device_share(1000, 99, 900.0), 0);
        assert_eq!(strong.device_share(150, 99, 0.0), 0);

        let weak = Pace { device: 891.0, ..strong };
        assert_eq!(weak.device_share(1000, 1, 0.0), 99);
        assert_eq!(weak.device_share(300, 1, 0.0), 0);
        assert_eq!(strong.of(Lengths::of_power(1024, 2040)).device_share(1000, 99, 800.0), 250);
    }
}
