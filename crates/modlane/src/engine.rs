use crate::costs::{Family, UNIT};
use crate::device::Device;
use crate::plan::{self, Kind, Lengths, Planner, Rate};
use crate::table::{Backend, ROWS, Row};
use crate::threads::{self, available_threads};
use modlane_core::call::AnyKernel;
use modlane_core::{Error, MAX_MODULUS_BITS, ModExp, Moduli, Modulus};
use once_cell::race::OnceBox;
use std::fmt;
use std::sync::Arc;

/// Jobs that are sorted and planned together. It bounds working memory, whatever a batch's length.
pub const WINDOW: usize = 4096;
/// A window fills a device this many times, so that padding, copies and its work all overlap.
const DEVICE_FILLS: usize = 16;
/// A stream's batches keep each thread busy with this many jobs, and are still answered soon.
const STREAM_JOBS_PER_THREAD: usize = 1024;
/// The primes of RSA-2048: the size at which [`Engine::lanes`] answers for all.
const USUAL_BITS: usize = 1024;

/// Runs jobs on a backend. It is cheap to clone, and holds no threads and no secrets.
///
/// ```
/// use modlane::{Engine, Modulus};
///
/// let m = Modulus::from_be_bytes(&[101])?.with_engine(Engine::named("portable")?);
/// assert_eq!(m.pow(&[2], &[10])?, [14]);
/// # Ok::<(), modlane::Error>(())
/// ```
#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Parts>);

pub(crate) struct Parts {
    pub(crate) name: &'static str,
    /// What the processor runs. Beside a named device, they only check its results.
    pub(crate) backends: Vec<Backend>,
    /// One for each of `backends`.
    pub(crate) rates: Vec<Rate>,
    pub(crate) device: Option<Device>,
    pub(crate) low_latency: bool,
    /// The name of each of `backends`, as users know it.
    names: Vec<&'static str>,
}

impl Parts {
    /// Those of the processor's `rows` that can run.
    pub(crate) fn of_rows(name: &'static str, rows: impl Fn(&Row) -> bool) -> Self {
        let (mut parts, family) = (Self::empty(name), Family::nearest());
        for row in ROWS.iter().filter(|row| !row.is_device() && rows(row)) {
            if let Ok(backend) = (row.detection.open)() {
                let costs = family.costs(row.costs);
                parts.add(row.backend, backend, Rate { jobs: row.jobs, moduli: row.moduli, costs });
            }
        }
        parts
    }

    /// A backend with no costs: a device, or one from outside the table.
    pub(crate) fn of_backend(backend: Backend) -> Self {
        let name = backend.name();
        if backend.is_device() {
            return Self { device: Some(Device::Named(backend)), ..Self::of_rows(name, |_| true) };
        }
        // The backend itself says which moduli it takes.
        let moduli = Moduli { max_bits: MAX_MODULUS_BITS, even: true };
        let rate = Rate { jobs: backend.lanes(), moduli, costs: [[UNIT; _]; _] };
        let mut parts = Self::empty(name);
        parts.add(name, backend, rate);
        parts
    }

    fn empty(name: &'static str) -> Self {
        let (backends, rates, names) = Default::default();
        Self { name, backends, rates, device: None, low_latency: false, names }
    }

    fn add(&mut self, name: &'static str, backend: Backend, rate: Rate) {
        self.names.push(name);
        self.backends.push(backend);
        self.rates.push(rate);
    }
}

impl Engine {
    /// The default engine, which picks backends by processor, size and batch length.
    pub fn auto() -> Self {
        // One object, since the signer puts keys in the same lanes only if they share an engine.
        static AUTO: OnceBox<Engine> = OnceBox::new();
        AUTO.get_or_init(|| Box::new(Self(Arc::new(Parts::of_rows("auto", |_| true))))).clone()
    }

    /// An engine on your own implementation of `modlane_core`'s `Kernel` or `ModExp`.
    pub fn from_backend(backend: impl ModExp + 'static) -> Self {
        Self::from_shared(Arc::new(backend))
    }

    /// [`from_backend`](Self::from_backend) for what a row of the table opens.
    #[doc(hidden)]
    pub fn from_shared(backend: Backend) -> Self {
        Self(Arc::new(Parts::of_backend(backend)))
    }

    /// The backend's name, or `"auto"`.
    pub fn name(&self) -> &str {
        self.0.name
    }

    /// The name of the backend that does the bulk of `batch_len` exponentiations on one thread,
    /// with an odd modulus and secret exponents of `modulus_bits`. An RSA signature is two
    /// exponentiations of half the key's size. The choice may change between releases.
    ///
    /// ```
    /// let name = modlane::Engine::auto().backend_for(1024, 64).to_owned();
    /// assert!(modlane::backends().iter().any(|b| b.name() == name && b.is_available()));
    /// ```
    pub fn backend_for(&self, modulus_bits: usize, batch_len: usize) -> &str {
        if self.name() != "auto" {
            return self.name();
        }
        let job = Lengths::of_power(modulus_bits.clamp(1, MAX_MODULUS_BITS), modulus_bits);
        let device = self.device(|| job.is_heavy() && are_enough_for_a_device(batch_len));
        match device.filter(|(_, rate)| job.is_among(rate.moduli)) {
            Some((device, _)) => device.name(),
            None => {
                self.0.names
                    [self.planner(Kind::SecretPow).main_row(job, batch_len.clamp(1, WINDOW))]
            }
        }
    }

    /// How many jobs of a usual size take no longer than one.
    #[doc(hidden)]
    pub fn lanes(&self) -> usize {
        let usual = Lengths::of_power(USUAL_BITS, USUAL_BITS);
        let on_cores = || self.planner(Kind::SecretPow).lanes(usual);
        self.device(|| false).map_or_else(on_cores, |(_, rate)| rate.jobs).max(1)
    }

    /// How many of `waiting` private operations one thread should run together. As many as there
    /// are lanes fill every step, the check included, and more would only delay the first answers.
    #[doc(hidden)]
    pub fn jobs_to_gather(&self, waiting: usize) -> usize {
        match self.device(|| are_enough_for_a_device(waiting)) {
            Some((_, rate)) if !rate.takes_all => {
                rate.jobs.max(plan::break_even(available_threads()))
            }
            _ => self.lanes(),
        }
    }

    /// The length of the next batch from a stream that has given `so_far` jobs.
    #[doc(hidden)]
    pub fn stream_batch_len(&self, so_far: u64) -> usize {
        match self.window(Kind::SecretPow, so_far >= WINDOW as u64) {
            WINDOW => WINDOW.min(STREAM_JOBS_PER_THREAD * available_threads()),
            longer => longer,
        }
    }

    /// Maps in order, on as many threads as there are items.
    #[doc(hidden)]
    pub fn map<T: Sync, R: Send>(&self, items: &[T], map: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let slots = threads::Slots::new(items.len());
        threads::for_each(items.len(), threads::at_most(items.len()), &|i| {
            slots.set(i, map(&items[i]))
        });
        slots.into_results().collect()
    }

    /// Whether jobs meant for either may run on the other. Secrets must not ride along to a GPU.
    #[doc(hidden)]
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Says why the engine does not take this modulus, if it does not.
    #[doc(hidden)]
    pub fn supports(&self, modulus: &Modulus) -> Result<(), Error> {
        let Parts { name, backends, rates, device, .. } = &*self.0;
        match (device, &backends[..]) {
            (Some(Device::Named(only)), _) | (_, [only]) => only.supports(modulus),
            _ => rates[0].moduli.admit(name, modulus),
        }
    }

    /// The kernel that holds one number with this supported modulus, unless the engine takes only
    /// whole jobs. The same modulus always gets the same one.
    pub(crate) fn lone_kernel(&self, modulus: &Modulus) -> Option<usize> {
        let mut job = Lengths::of_power(modulus.bits(), usize::MAX);
        job.class.odd = modulus.is_odd();
        let row = self.planner(Kind::SecretPow).main_row(job, 1);
        (self.device(|| false).is_none() && self.0.backends[row].kernel().is_some()).then_some(row)
    }

    /// That of a row from [`lone_kernel`](Self::lone_kernel).
    pub(crate) fn kernel(&self, row: usize) -> &dyn AnyKernel {
        self.0.backends[row].kernel().expect("the row is a kernel's")
    }

    pub(crate) fn planner(&self, kind: Kind) -> Planner<'_> {
        Planner { rows: &self.0.rates, kind, low_latency: self.0.low_latency }
    }

    /// The GPU, if it was named, or is `wanted` and works. Wanting it starts the driver.
    pub(crate) fn device(
        &self,
        wanted: impl FnOnce() -> bool,
    ) -> Option<(&dyn ModExp, plan::DeviceRate)> {
        let device = self.0.device.as_ref()?;
        device.backend(wanted).map(|backend| (backend, device.rate(backend)))
    }

    /// A batch `is_long` if it has more than [`WINDOW`] jobs. Only a device needs more at once.
    pub(crate) fn window(&self, kind: Kind, is_long: bool) -> usize {
        let device = self.device(|| is_long && kind == Kind::SecretPow);
        device.filter(|_| is_long).map_or(WINDOW, |(_, rate)| WINDOW.max(DEVICE_FILLS * rate.jobs))
    }
}

fn are_enough_for_a_device(jobs: usize) -> bool {
    // Counting the threads starts them, so a short batch does not ask.
    jobs >= plan::break_even(1) && jobs >= plan::break_even(available_threads())
}

impl Default for Engine {
    fn default() -> Self {
        Self::auto()
    }
}

// A job changes an engine only by opening or giving up its GPU, and each is one atomic step.
impl std::panic::UnwindSafe for Engine {}
impl std::panic::RefUnwindSafe for Engine {}

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Engine").field(&self.name()).finish()
    }
}
