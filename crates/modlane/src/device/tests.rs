use super::*;
use crate::engine::Parts;
use crate::pace::FEWEST_DEVICE_JOBS;
use crate::{Engine, Modulus, PowJob, WINDOW};
use modlane_core::group::Operation;
use modlane_core::{Portable, Uint};
use std::borrow::Cow;
use std::sync::Condvar;
use std::sync::atomic::AtomicUsize;
use std::time::Duration;

/// A row that takes odd moduli.
const NAME: &str = "cuda-int";
const FILL: usize = 2000;

#[derive(Default)]
struct Log {
    /// The length of each call.
    calls: Vec<usize>,
    decoded: usize,
    failure: Option<DeviceError>,
}

/// Whether the call with this number may answer.
type Gate = fn(&Log, usize) -> bool;

#[derive(Clone)]
struct Mock(Arc<(Mutex<Log>, Condvar)>, Gate);

impl Mock {
    fn new(gate: Gate) -> Self {
        crate::keep_batches_on_this_thread();
        Self(Arc::default(), gate)
    }

    fn log<R>(&self, change: impl FnOnce(&mut Log) -> R) -> R {
        let result = change(&mut self.0.0.lock().unwrap());
        self.0.1.notify_all();
        result
    }

    fn wait_until(&self, is_so: impl Fn(&Log) -> bool) {
        let (log, patience) = (self.0.0.lock().unwrap(), Duration::from_secs(60));
        let waited = self.0.1.wait_timeout_while(log, patience, |log| !is_so(log)).unwrap().1;
        assert!(!waited.timed_out(), "nothing else went on meanwhile");
    }

    /// An engine that opted in, and has found the device `speed` times as fast as a core.
    fn beside_a_core(&self, speed: f64) -> Engine {
        let (mock, job) = (self.clone(), Lengths::of_power(5, 256));
        let gpu = Optional::new(|| None);
        let _ = gpu.0.backend.set(Some(Arc::new(mock)));
        let pace = Pace { job, fill: FILL, latency: 50.0, device: 1.0 / speed, core: 1.0 };
        gpu.0.state().paces.insert(job.class, pace);
        auto_with(gpu)
    }

    /// Checks a batch of powers of 3, of which the first `others` have a length that the device has
    /// not been timed at, and returns the device's calls.
    fn calls(
        &self,
        engine: &Engine,
        len: usize,
        others: usize,
        exponent_bits: usize,
    ) -> Vec<usize> {
        let moduli = [&[1; 9][..], &[23]].map(|m| modlane_core::Modulus::from_be_bytes(m).unwrap());
        let operands = [2, exponent_bits].map(|bits| Uint::from_words(&[3], bits));
        let places: Vec<_> = (0..len).collect();
        let results = engine.arithmetic(
            Operation::Pow,
            &places,
            |&i| (&moduli[usize::from(i >= others)], exponent_bits),
            |_| Ok::<_, Error>(operands.each_ref().map(Cow::Borrowed)),
            |_, power| Ok((power.words()[0], self.log(|log| log.decoded += 1)).0),
        );
        assert!(results.into_iter().eq((0..len).map(|i| Ok(if i < others { 27 } else { 4 }))));
        let mut calls = self.log(mem::take).calls;
        calls.sort_unstable();
        calls
    }
}

impl ModExp for Mock {
    fn name(&self) -> &'static str {
        NAME
    }

    fn jobs_to_fill(&self, _: usize) -> Result<usize, Error> {
        Ok(FILL)
    }

    fn is_device(&self) -> bool {
        true
    }

    fn supports(&self, _: &modlane_core::Modulus) -> Result<(), Error> {
        Ok(())
    }

    fn mul(&self, _: &[modlane_core::MulJob<'_>]) -> Result<Vec<Uint>, Error> {
        unreachable!("no test multiplies")
    }

    fn pow(&self, jobs: &[modlane_core::PowJob<'_>]) -> Result<Vec<Uint>, Error> {
        let (number, failure) = self.log(|log| {
            log.calls.push(jobs.len());
            (log.calls.len(), log.failure.take())
        });
        self.wait_until(|log| self.1(log, number));
        failure
            .map_or_else(|| Portable.pow(jobs), |cause| Err(Error::Device { backend: NAME, cause }))
    }
}

fn auto_with(gpu: Optional) -> Engine {
    let mut parts = Parts::of_rows("auto", |_| true);
    parts.device = Some(Device::Optional(gpu));
    Engine(Arc::new(parts))
}

fn shared(engine: &Engine) -> &Shared {
    let Some(Device::Optional(gpu)) = &engine.0.device else { panic!("it has not opted in") };
    &gpu.0
}

#[test]
fn the_driver_starts_only_after_enough_work_and_no_batch_waits_for_it() {
    let (mock, driver, opened) =
        (Mock::new(|_, _| true), Mock::new(|_, _| true), Arc::new(AtomicUsize::new(0)));
    let (slow, count) = (driver.clone(), opened.clone());
    let engine = auto_with(Optional::new(move || {
        count.fetch_add(1, Relaxed);
        slow.wait_until(|log| log.decoded > 0);
        Some(Arc::new(slow.clone()))
    }));
    let (m, state) = (Modulus::from_be_bytes(&[23]).unwrap(), || shared(&engine).state());
    mock.calls(&engine, 300, 0, 255);
    mock.calls(&engine, FEWEST_DEVICE_JOBS, 0, 256);
    engine.pow_batch_vartime(&[PowJob::new(&m, &[3], &[1; 32]); 300]);
    assert_ne!(engine.backend_for(1024, 255), NAME);
    assert_eq!(state().missed, 0.0);
    mock.calls(&engine, 300, 0, 256);
    assert_eq!(engine.jobs_to_gather(2048, 300), engine.lanes());
    assert!(state().missed > 0.0 && state().starter.is_none());

    state().missed = SECONDS_TO_START;
    mock.calls(&engine, 300, 0, 256);
    mock.calls(&engine, 300, 0, 256);
    driver.log(|log| log.decoded = 1);
    let starter = state().starter.take();
    starter.unwrap().join().unwrap();
    assert_eq!((opened.load(Relaxed), state().paces.len()), (1, 1));
    assert_eq!(driver.log(mem::take).calls, [1, 1, FILL, FILL]);
}

#[test]
fn the_opt_in_makes_a_different_engine() {
    let engine = auto_with(Optional::new(|| None));
    assert!(engine.is_same(&engine.clone()) && Engine::auto().is_same(&Engine::auto()));
    assert!(!engine.is_same(&Engine::auto()) && !Engine::auto().is_same(&engine));
}

#[test]
fn the_device_takes_heavy_jobs_by_its_speed_while_the_core_does_the_others() {
    // It answers only once the core has finished something.
    let mock = Mock::new(|log, _| log.decoded > 0);
    let (strong, weak) = (mock.beside_a_core(99.0), mock.beside_a_core(1.0 / 9.0));
    assert_eq!(mock.calls(&strong, 300, 0, 256), [247]);
    assert_eq!(mock.calls(&strong, 400, 100, 256), [247]);
    assert_eq!(mock.calls(&strong, 300, 0, 255), []);
    assert_eq!(mock.calls(&strong, 80, 0, 256), []);
    assert_eq!(mock.calls(&weak, 375, 0, 256), [32]);
    assert_eq!(mock.calls(&weak, 365, 0, 256), []);
    assert_eq!(shared(&strong).state().backlog.abs().round(), 0.0);
}

#[test]
fn the_core_redoes_failed_work_and_keeps_it_after_a_lasting_error() {
    let mock = Mock::new(|_, _| true);
    let engine = mock.beside_a_core(99.0);
    for cause in [DeviceError::OutOfMemory, DeviceError::Failed { code: 700 }] {
        mock.log(|log| log.failure = Some(cause));
        assert_eq!(mock.calls(&engine, 310, 10, 256), [247]);
    }
    assert_eq!(mock.calls(&engine, 310, 10, 256), []);

    let absent = auto_with(Optional::new(|| None));
    assert_eq!(absent.warm_up(2048), absent.lanes());
    assert_eq!(mock.calls(&absent, 300, 10, 256), []);
}

#[test]
fn one_thread_never_leaves_the_device_without_a_chunk() {
    const CHUNKS: usize = 4 * WINDOW / (FILL / 4);
    // It answers a call only once it has the next.
    let mock = Mock::new(|log, number| log.calls.len() > number || number == CHUNKS);
    let calls = mock.calls(&Engine::from_backend(mock.clone()), CHUNKS * FILL / 4, 0, 8);
    assert_eq!(calls, [FILL / 4; CHUNKS]);
}

#[test]
fn a_named_device_never_hands_over() {
    let (mock, cause) = (Mock::new(|_, _| true), DeviceError::OutOfMemory);
    mock.log(|log| log.failure = Some(cause));
    let m = Modulus::from_be_bytes(&[23]).unwrap().with_engine(Engine::from_backend(mock));
    assert_eq!(m.pow(&[3], &[3]), Err(Error::Device { backend: NAME, cause }));
}
