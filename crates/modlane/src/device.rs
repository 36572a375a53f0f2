//! An engine's GPU.

use crate::plan::DeviceRate;
use crate::table::{Backend, ROWS};
use modlane_core::{DeviceError, Error, MAX_MODULUS_BITS, ModExp, Moduli};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(crate) enum Device {
    /// It does all the work or returns an error.
    Named(Backend),
    /// `auto`'s, once the caller has opted in.
    Optional {
        open: fn() -> Option<Backend>,
        /// Opened by the first batch that could use it, since starting the driver is slow.
        backend: OnceLock<Option<Backend>>,
        failed: AtomicBool,
    },
}

impl Device {
    pub(crate) fn optional(open: fn() -> Option<Backend>) -> Self {
        Self::Optional { open, backend: OnceLock::new(), failed: AtomicBool::new(false) }
    }

    /// The backend, if it was named, or is `wanted` and works.
    pub(crate) fn backend(&self, wanted: impl FnOnce() -> bool) -> Option<&dyn ModExp> {
        match self {
            Self::Named(backend) => Some(&**backend),
            Self::Optional { failed, .. } if failed.load(Relaxed) || !wanted() => None,
            Self::Optional { open, backend, .. } => backend.get_or_init(open).as_deref(),
        }
    }

    pub(crate) fn rate(&self, backend: &dyn ModExp) -> DeviceRate {
        let takes_all = matches!(self, Self::Named(_));
        let row = ROWS.iter().find(|row| row.kernel == backend.name() && !takes_all);
        let moduli =
            row.map_or(Moduli { max_bits: MAX_MODULUS_BITS, even: true }, |row| row.moduli);
        DeviceRate { jobs: backend.lanes(), moduli, takes_all }
    }

    /// Returns the error, unless the processor may redo the work.
    pub(crate) fn survive(&self, error: Error) -> Result<(), Error> {
        let Self::Optional { failed, .. } = self else { return Err(error) };
        // Memory may come free again. CUDA's other errors last as long as the process.
        if matches!(error, Error::Device { cause, .. } if cause != DeviceError::OutOfMemory) {
            failed.store(true, Relaxed);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Parts;
    use crate::{Engine, Modulus, PowJob, WINDOW};
    use modlane_core::{Portable, Uint};
    use std::cell::{Cell, RefCell};
    use std::sync::Arc;

    thread_local! {
        static OPENED: Cell<usize> = const { Cell::new(0) };
        static CALLS: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
        static FAILURE: Cell<Option<DeviceError>> = const { Cell::new(None) };
    }

    /// A row that takes odd moduli.
    const NAME: &str = "cuda-int";

    /// Records the length of each call.
    struct Recorder;

    impl ModExp for Recorder {
        fn name(&self) -> &'static str {
            NAME
        }

        fn lanes(&self) -> usize {
            500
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
            CALLS.with_borrow_mut(|calls| calls.push(jobs.len()));
            let failure = FAILURE.take().map(|cause| Error::Device { backend: NAME, cause });
            failure.map_or_else(|| Portable.pow(jobs), Err)
        }
    }

    fn auto_with(open: fn() -> Option<Backend>) -> Engine {
        crate::keep_batches_on_this_thread();
        let mut parts = Parts::of_rows("auto", |_| true);
        parts.device = Some(Device::optional(open));
        Engine(Arc::new(parts))
    }

    fn opted_in() -> Engine {
        auto_with(|| {
            OPENED.set(OPENED.get() + 1);
            Some(Arc::new(Recorder))
        })
    }

    /// Checks a batch of powers of 3, of which the first `even` have an even modulus, and returns
    /// the device's calls.
    fn calls(engine: &Engine, len: usize, even: usize, exponent_bytes: usize) -> Vec<usize> {
        let moduli = [20, 23].map(|m| Modulus::from_be_bytes(&[m]).unwrap());
        let exponent = [vec![0; exponent_bytes - 1], vec![3]].concat();
        let job = |i| PowJob::new(&moduli[usize::from(i >= even)], &[3], &exponent);
        let results = engine.pow_batch(&(0..len).map(job).collect::<Vec<_>>());
        assert!(results.into_iter().eq((0..len).map(|i| Ok(vec![if i < even { 7 } else { 4 }]))));
        CALLS.take()
    }

    #[test]
    fn only_a_batch_that_pays_opens_the_device() {
        let engine = opted_in();
        assert_eq!((calls(&engine, 255, 0, 32), calls(&engine, 300, 0, 31)), (vec![], vec![]));
        let m = Modulus::from_be_bytes(&[23]).unwrap();
        engine.pow_batch_vartime(&[PowJob::new(&m, &[3], &[1; 32]); 300]);
        assert_ne!(engine.backend_for(1024, 255), NAME);
        assert_eq!((engine.jobs_to_gather(255), OPENED.get()), (engine.lanes(), 0));
        assert_eq!(engine.jobs_to_gather(256), 500);

        assert_eq!(calls(&engine, 300, 40, 32), [260]);
        assert_eq!(calls(&engine, 300, 50, 32), []);
        assert_eq!((engine.backend_for(1024, 256), OPENED.get()), (NAME, 1));
    }

    #[test]
    fn the_opt_in_makes_a_different_engine() {
        let engine = opted_in();
        assert!(engine.is_same(&engine.clone()) && Engine::auto().is_same(&Engine::auto()));
        assert!(!engine.is_same(&Engine::auto()) && !Engine::auto().is_same(&engine));
    }

    #[test]
    fn the_cpu_redoes_failed_work_and_keeps_it_after_a_lasting_error() {
        let engine = opted_in();
        for cause in [DeviceError::OutOfMemory, DeviceError::Failed { code: 700 }] {
            FAILURE.set(Some(cause));
            assert_eq!(calls(&engine, 300, 10, 32), [290]);
        }
        assert_eq!(
            (calls(&engine, 300, 10, 32), engine.jobs_to_gather(300)),
            (vec![], engine.lanes())
        );
        assert_eq!(calls(&auto_with(|| None), 300, 10, 32), []);
    }

    #[test]
    fn a_device_gets_long_calls_and_a_named_one_never_hands_over() {
        let named = Engine::from_backend(Recorder);
        assert_eq!(calls(&opted_in(), WINDOW + 1, 0, 32), [WINDOW + 1]);
        assert_eq!(calls(&named, 8003, 0, 1), [8000, 3]);

        let (m, cause) = (Modulus::from_be_bytes(&[23]).unwrap(), DeviceError::OutOfMemory);
        FAILURE.set(Some(cause));
        let failed = m.with_engine(named).pow(&[3], &[3]);
        assert_eq!(failed, Err(Error::Device { backend: NAME, cause }));
    }
}
