//! The one way from a batch to the kernels: a window of items is sorted once and planned once, and
//! each task encodes its items, runs its calls, checks private results, and decodes.

use crate::engine::{Engine, WINDOW};
use crate::plan::{Call, Class, Kind, Lengths, Place, Task};
use crate::threads::{self, Slots};
use modlane_core::crt::{self, CrtJob, CrtKey};
#[cfg(modlane_hooks)]
use modlane_core::faults::{self, Site};
use modlane_core::group::{Lane, Operation};
use modlane_core::{Error, ModExp, Modulus, MulJob, PowJob, Uint, entry, limbs};
use std::borrow::Cow;
use std::cmp::Reverse;

/// What is known of an item before it is encoded. All of it is public.
#[derive(Clone, Copy)]
struct Subject<'a> {
    modulus: &'a Modulus,
    /// That of a private operation.
    key: Option<&'a CrtKey>,
    exponent_bits: usize,
}

/// An encoded item. For a private operation the operands are the input and the public exponent.
struct Encoded<'a> {
    operands: [Cow<'a, Uint>; 2],
    blinding: Vec<Uint>,
}

/// A window's items by their places, so that the rest of this file is compiled only once.
struct Items<'i, 'a> {
    operation: Operation<'i>,
    subjects: Vec<Subject<'a>>,
    /// An item for which this gives nothing is finished already.
    encode: &'i (dyn Fn(usize) -> Option<Encoded<'a>> + Sync),
    finish: &'i (dyn Fn(usize, Result<Uint, Error>) + Sync),
}

impl Engine {
    /// Does `operation` on what `encode` makes of each item, and gives the result to `decode`.
    /// `subject` is the item's modulus, and the length that its exponent will have.
    #[doc(hidden)]
    pub fn arithmetic<'a, T: Sync, R: Send, E: From<Error> + Send>(
        &self,
        operation: Operation<'_>,
        items: &'a [T],
        subject: impl Fn(&'a T) -> (&'a Modulus, usize),
        encode: impl Fn(&'a T) -> Result<[Cow<'a, Uint>; 2], E> + Sync,
        decode: impl Fn(&'a T, Uint) -> Result<R, E> + Sync,
    ) -> Vec<Result<R, E>> {
        let subject = |item| {
            let (modulus, exponent_bits) = subject(item);
            Subject { modulus, key: None, exponent_bits }
        };
        let encode = |item| encode(item).map(|operands| Encoded { operands, blinding: Vec::new() });
        self.in_windows(operation, items, subject, encode, decode)
    }

    /// Raises what `encode` makes of each item to its key's private exponent. `encode` also gives a
    /// fresh random number for each prime, as long as it. `decode` sees only checked results, which
    /// are still secret.
    #[doc(hidden)]
    pub fn private<'a, T: Sync, R: Send, E: From<Error> + Send>(
        &self,
        items: &'a [T],
        key: impl Fn(&'a T) -> &'a CrtKey + Sync,
        encode: impl Fn(&'a T) -> Result<(Uint, Vec<Uint>), E> + Sync,
        decode: impl Fn(&'a T, Uint) -> Result<R, E> + Sync,
    ) -> Vec<Result<R, E>> {
        let subject = |item| {
            let key = key(item);
            let exponent_bits = key.public_exponent().bits();
            Subject { modulus: key.modulus(), key: Some(key), exponent_bits }
        };
        let encode = |item| {
            let (input, blinding) = encode(item)?;
            let operands = [Cow::Owned(input), Cow::Borrowed(key(item).public_exponent())];
            Ok(Encoded { operands, blinding })
        };
        self.in_windows(Operation::BlindedPow, items, subject, encode, decode)
    }

    /// [`arithmetic`](Self::arithmetic) on numbers that are ready.
    #[doc(hidden)]
    pub fn on_numbers(
        &self,
        operation: Operation<'_>,
        jobs: &[Lane<'_>],
    ) -> Vec<Result<Uint, Error>> {
        self.arithmetic(
            operation,
            jobs,
            |job| (job.modulus, job.second.bits()),
            |job| Ok([job.first, job.second].map(Cow::Borrowed)),
            |_, result| Ok(result),
        )
    }

    fn in_windows<'a, T: Sync, R: Send, E: From<Error> + Send>(
        &self,
        operation: Operation<'_>,
        items: &'a [T],
        subject: impl Fn(&'a T) -> Subject<'a>,
        encode: impl Fn(&'a T) -> Result<Encoded<'a>, E> + Sync,
        decode: impl Fn(&'a T, Uint) -> Result<R, E> + Sync,
    ) -> Vec<Result<R, E>> {
        let mut results = Vec::with_capacity(items.len());
        for window in items.chunks(self.window(kind(operation), items.len() > WINDOW)) {
            let slots = Slots::new(window.len());
            self.run_window(&Items {
                operation,
                subjects: window.iter().map(&subject).collect(),
                encode: &|i| encode(&window[i]).map_err(|error| slots.set(i, Err(error))).ok(),
                finish: &|i, result| {
                    slots.set(i, result.map_err(E::from).and_then(|x| decode(&window[i], x)));
                },
            });
            results.extend(slots.into_results());
        }
        results
    }

    fn run_window(&self, items: &Items<'_, '_>) {
        let planner = self.planner(kind(items.operation));
        let mut admitted = Vec::with_capacity(items.subjects.len());
        for (i, subject) in items.subjects.iter().enumerate() {
            match self.admit(subject, planner.kind) {
                Ok(lengths) => admitted.push((Reverse(lengths), i)),
                // What is wrong with the item itself comes first.
                Err(error) => _ = (items.encode)(i).map(|_| (items.finish)(i, Err(error))),
            }
        }
        admitted.sort_unstable();
        let (lengths, places): (Vec<_>, Vec<_>) = admitted.iter().map(|&(l, i)| (l.0, i)).unzip();

        let threads = threads::at_most(planner.useful_threads(&lengths));
        let device = self.device(|| planner.wants_device(&lengths, threads));
        let tasks = planner.plan(&lengths, threads, device.map(|(_, rate)| rate));
        threads::for_each(tasks.len(), threads, &|i| {
            self.run_task(items, &tasks[i], &places[tasks[i].jobs.clone()]);
        });
    }

    fn admit(&self, subject: &Subject<'_>, kind: Kind) -> Result<Lengths, Error> {
        self.supports(subject.modulus)?;
        let (words, odd) = subject.modulus.class();
        let mut class = Class { words, odd, primes: 0, prime_words: 0 };
        for factor in subject.key.map_or(&[][..], CrtKey::factors) {
            // Only a damaged key has a prime for which its modulus does not answer.
            if !factor.prime.is_odd() || factor.prime.bits() > subject.modulus.bits() {
                return Err(Error::Fault);
            }
            class.primes += 1;
            class.prime_words = class.prime_words.max(factor.prime.words().len());
        }
        Ok(Lengths {
            class,
            exponent_bits: if kind == Kind::Mul { 1 } else { subject.exponent_bits },
        })
    }

    fn run_task(&self, items: &Items<'_, '_>, task: &Task, places: &[usize]) {
        let mut encoded = Vec::with_capacity(places.len());
        encoded.extend(places.iter().filter_map(|&i| Some((i, (items.encode)(i)?))));
        let (mut lanes, mut private) = (Vec::with_capacity(encoded.len()), Vec::new());
        for (i, Encoded { operands: [first, second], blinding }) in &encoded {
            let Subject { modulus, key, .. } = items.subjects[*i];
            lanes.push(Lane::new(modulus, first, second));
            private.extend(key.map(|key| CrtJob { key, input: first, blinding }));
        }
        let operation = items.operation;
        let results = if private.is_empty() {
            let whole = |backend: &dyn ModExp| whole_jobs(backend, operation, &lanes);
            self.on_device(task, whole)
                .unwrap_or_else(|| self.calls(operation, &task.calls, &lanes))
        } else {
            self.unchecked_private(task, &private)
        };
        let checked = results.and_then(|results| self.checked(task, &private, results));
        let (mut results, error) = match checked {
            Ok(results) => (results.into_iter(), Error::Fault),
            Err(error) => (Vec::new().into_iter(), error),
        };
        for (i, _) in &encoded {
            (items.finish)(*i, results.next().flatten().ok_or_else(|| error.clone()));
        }
    }

    /// The device's answer, unless the task is the processor's or has fallen to it.
    fn on_device(
        &self,
        task: &Task,
        run: impl FnOnce(&dyn ModExp) -> Result<Vec<Uint>, Error>,
    ) -> Option<Result<Vec<Uint>, Error>> {
        let device = self.0.device.as_ref().filter(|_| task.place == Place::Device)?;
        match run(device.backend(|| true)?) {
            Ok(results) => Some(Ok(results)),
            Err(error) => device.survive(error).err().map(Err),
        }
    }

    fn unchecked_private(&self, task: &Task, jobs: &[CrtJob<'_>]) -> Result<Vec<Uint>, Error> {
        if let Some(answer) = self.on_device(task, |device| device.unchecked_private(jobs)) {
            return answer;
        }
        let backend = &self.0.backends[task.calls[0].row];
        if backend.kernel().is_none() {
            return backend.unchecked_private(jobs);
        }
        let lanes: Vec<_> = jobs.iter().flat_map(CrtJob::lanes).collect();
        let powers = if task.place == Place::TwoThreads {
            let (halves, slots) =
                (<[_; 2]>::from(lanes.split_at(task.calls[0].jobs)), Slots::new(2));
            threads::for_each(2, 2, &|i| {
                slots.set(i, self.calls(Operation::BlindedPow, &task.calls[i..=i], halves[i]));
            });
            slots.into_results().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect()
        } else {
            self.calls(Operation::BlindedPow, &task.calls, &lanes)?
        };
        Ok(crt::recombine(jobs, powers))
    }

    /// Withholds each result of a private operation that the public exponent does not take back to
    /// its input. No backend can skip this.
    fn checked(
        &self,
        task: &Task,
        jobs: &[CrtJob<'_>],
        results: Vec<Uint>,
    ) -> Result<Vec<Option<Uint>>, Error> {
        if jobs.is_empty() {
            return Ok(results.into_iter().map(Some).collect());
        }
        #[cfg(modlane_hooks)]
        let results = faults::strike(Site::Recombined, &results);
        let lanes: Vec<_> = (jobs.iter().zip(&results))
            .map(|(job, result)| Lane::new(job.key.modulus(), result, job.key.public_exponent()))
            .collect();
        let restored = self.calls(Operation::PowVartime, &task.checks, &lanes)?;
        #[cfg(modlane_hooks)]
        let restored = faults::strike(Site::Check, &restored);
        let release = |((job, result), restored): ((&CrtJob<'_>, Uint), Uint)| {
            let right = limbs::equal(restored.words(), job.input.words())
                & limbs::less(result.words(), job.key.modulus().words());
            right.declassify("the caller sees whether the check passed").then_some(result)
        };
        Ok(entry::guarded(|| jobs.iter().zip(results).zip(restored).map(release).collect()))
    }

    /// Items that failed to encode leave the last calls short.
    fn calls(
        &self,
        operation: Operation<'_>,
        calls: &[Call],
        mut lanes: &[Lane<'_>],
    ) -> Result<Vec<Uint>, Error> {
        let mut results = Vec::with_capacity(lanes.len());
        for call in calls {
            let (jobs, backend);
            (jobs, lanes) = lanes.split_at(call.jobs.min(lanes.len()));
            backend = &*self.0.backends[call.row];
            match backend.kernel() {
                Some(kernel) => kernel.call(operation, jobs, &mut results),
                None => results.extend(whole_jobs(backend, operation, jobs)?),
            }
        }
        Ok(results)
    }
}

fn kind(operation: Operation<'_>) -> Kind {
    match operation {
        Operation::Mul => Kind::Mul,
        Operation::PowVartime => Kind::PublicPow,
        Operation::Pow | Operation::FixedPow(_) | Operation::BlindedPow => Kind::SecretPow,
    }
}

/// Products or powers on a backend that is no kernel.
fn whole_jobs(
    backend: &dyn ModExp,
    operation: Operation<'_>,
    lanes: &[Lane<'_>],
) -> Result<Vec<Uint>, Error> {
    let products = lanes.iter().map(|lane| MulJob::new(lane.modulus, lane.first, lane.second));
    let powers = lanes.iter().map(|lane| PowJob::new(lane.modulus, lane.first, lane.second));
    match kind(operation) {
        _ if lanes.is_empty() => Ok(Vec::new()),
        Kind::Mul => backend.mul(&products.collect::<Vec<_>>()),
        Kind::PublicPow => backend.pow_vartime(&powers.collect::<Vec<_>>()),
        Kind::SecretPow => backend.pow(&powers.collect::<Vec<_>>()),
    }
}
