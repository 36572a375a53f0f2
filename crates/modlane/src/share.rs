//! A batch on an engine with a GPU: one queue, from which the GPU and the cores both take.
//!
//! Each thread encodes a chunk, leaves it with a thread that only waits for the device, and goes
//! on. So padding, copies, kernels and checks of different chunks overlap until the batch ends.

use crate::device::{Booking, Device, Optional};
use crate::engine::Engine;
use crate::pace::FEWEST_DEVICE_JOBS;
use crate::plan::{Kind, Lengths, Planner};
use crate::run::{Encoded, Items, Subject};
use crate::threads;
use modlane_core::{Error, ModExp, Uint, entry};
use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, ScopedJoinHandle};
use std::{panic, ptr};

/// So many chunks fill the device. It starts on the next while one is ending.
const CHUNKS_PER_FILL: usize = 4;
/// A driver runs only about eight streams at once, so smaller chunks would queue for a card with room.
const MOST_CHUNKS_PER_FILL: usize = 32;
const SHORTEST_CHUNK: usize = 256;
/// The fewest chunks that all threads together keep in flight: two fills.
const CHUNKS_IN_FLIGHT: usize = 2 * CHUNKS_PER_FILL;
/// The groups of lanes that a core takes at a time beside a GPU, which it must soon feed again.
const GROUPS_BESIDE_A_DEVICE: usize = 2;

/// Jobs of one class that the device may take, or that it may not.
struct Alike {
    /// Those of the items, in falling order of their lengths.
    places: Vec<usize>,
    /// Each of those lengths, and where its places end.
    lengths: Vec<(Lengths, usize)>,
}

struct Queue<'q> {
    planner: Planner<'q>,
    device: &'q Device,
    threads: usize,
    classes: &'q [Alike],
    /// The classes that are done, and the jobs that have been taken from the next.
    cursor: Mutex<(usize, usize)>,
}

/// Jobs that one thread has taken.
struct Piece<'q> {
    longest: Lengths,
    places: &'q [usize],
    /// Unless they are for a core.
    device: Option<(&'q dyn ModExp, Option<Booking<'q>>)>,
}

impl<'q> Queue<'q> {
    /// `None` if the queue is empty, or the device must take what is next and there is no room.
    fn take(&self, has_room: bool) -> Option<Piece<'q>> {
        let mut cursor = self.cursor.lock().unwrap_or_else(PoisonError::into_inner);
        let (Alike { places, lengths }, taken) = (self.classes.get(cursor.0)?, cursor.1);
        let (longest, _) = lengths[lengths.partition_point(|&(_, end)| end <= taken)];
        let left = places.len() - taken;
        let chunk = |fill: usize| {
            let [least, most] =
                [MOST_CHUNKS_PER_FILL, CHUNKS_PER_FILL].map(|n| SHORTEST_CHUNK.max(fill / n));
            places.len().div_ceil(self.threads).clamp(least, most)
        };
        let on_core = || self.planner.task_len(longest, left, self.threads);
        let (len, device) = match self.device {
            Device::Named(_) if !has_room => return None,
            Device::Named(device) => {
                // The call itself will meet any error again, and report it.
                let fill = device.jobs_to_fill(64 * longest.class.words).unwrap_or(0);
                (chunk(fill), Some((&**device, None)))
            }
            Device::Optional(device) => match device.pace(longest).filter(|_| longest.is_heavy()) {
                None => (on_core(), None),
                Some(pace) => {
                    let book = || device.book(pace, left, self.threads, chunk(pace.fill));
                    match has_room.then(book).flatten().zip(device.backend()) {
                        Some((booking, device)) => (booking.jobs, Some((device, Some(booking)))),
                        None => {
                            let groups =
                                GROUPS_BESIDE_A_DEVICE * self.planner.lanes(longest.parts().0);
                            (on_core().min(groups), None)
                        }
                    }
                }
            },
        };
        *cursor = if len < left { (cursor.0, taken + len) } else { (cursor.0 + 1, 0) };
        Some(Piece { longest, places: &places[taken..][..len.min(left)], device })
    }

    fn is_empty(&self) -> bool {
        self.cursor.lock().unwrap_or_else(PoisonError::into_inner).0 == self.classes.len()
    }
}

/// A chunk that is with the device.
struct Flight<'scope, 'a> {
    longest: Lengths,
    encoded: Arc<Encoded<'a>>,
    answer: ScopedJoinHandle<'scope, Result<Vec<Uint>, Error>>,
}

impl Engine {
    /// The device, if it must or may have a part in such a batch.
    pub(crate) fn device_for(&self, kind: Kind, len: usize) -> Option<&Device> {
        self.0.device.as_ref().filter(|device| match device {
            Device::Named(_) => true,
            Device::Optional(device) => {
                kind == Kind::SecretPow && len > FEWEST_DEVICE_JOBS && device.may_help()
            }
        })
    }

    pub(crate) fn run_shared(&self, items: &Items<'_, '_>, device: &Device) {
        let (planner, classes) = (self.planner(items.kind()), self.classes(items));
        let count: usize = classes.iter().map(|alike| alike.places.len()).sum();
        let threads = threads::at_most(match device {
            Device::Named(_) => count.div_ceil(SHORTEST_CHUNK),
            Device::Optional(_) => planner.threads_for(classes.iter().flat_map(Alike::counts)),
        });
        if let Device::Optional(device) = device {
            self.prepare(device, &classes, threads);
        }
        let queue = Queue { planner, device, threads, classes: &classes, cursor: Mutex::default() };
        threads::for_each(threads, threads, &|_| entry::wiping(|| self.serve(items, &queue)));
    }

    /// Sorts the items that are admitted. The device waits for this, so it does little for each.
    fn classes(&self, items: &Items<'_, '_>) -> Vec<Alike> {
        let (mut by_lengths, mut first) = (BTreeMap::<_, Vec<_>>::new(), 0);
        let identity =
            |subject: Subject<'_>| (ptr::from_ref(subject.modulus), subject.exponent_bits);
        while first < items.len {
            let same = identity((items.subject)(first));
            let end = (first + 1..items.len).find(|&i| identity((items.subject)(i)) != same);
            let run = first..end.unwrap_or(items.len);
            first = run.end;
            match self.admit(items, run.start) {
                Ok(lengths) => by_lengths.entry(Reverse(lengths)).or_default().extend(run),
                Err(error) => run.for_each(|i| items.refuse(i, error.clone())),
            }
        }
        let mut classes: Vec<Alike> = Vec::new();
        for (Reverse(lengths), places) in by_lengths {
            let kind = |job: Lengths| (job.class, job.is_heavy());
            match classes.last_mut().filter(|last| kind(last.lengths[0].0) == kind(lengths)) {
                Some(last) => {
                    last.places.extend(places);
                    last.lengths.push((lengths, last.places.len()));
                }
                None => classes.push(Alike { lengths: vec![(lengths, places.len())], places }),
            }
        }
        classes
    }

    fn prepare(&self, device: &Optional, classes: &[Alike], threads: usize) {
        let suits = |alike: &&Alike| {
            alike.lengths[0].0.is_heavy() && alike.places.len() > FEWEST_DEVICE_JOBS
        };
        let (classes, planner) = (classes.iter().filter(suits), self.planner(Kind::SecretPow));
        let work = classes.clone().flat_map(Alike::counts);
        let seconds: f64 = work.map(|(job, count)| planner.seconds(job) * count as f64).sum();
        let wanted = classes.map(|alike| self.wanted(alike.lengths[0].0));
        device.prepare(wanted.collect(), seconds / threads as f64);
    }

    /// One thread's part. What the device has finished comes first, then feeding it.
    fn serve(&self, items: &Items<'_, '_>, queue: &Queue<'_>) {
        let room = CHUNKS_IN_FLIGHT.div_ceil(queue.threads).max(2);
        thread::scope(|scope| {
            let mut flights = VecDeque::<Flight<'_, '_>>::new();
            loop {
                let landed = flights.iter().position(|flight| flight.answer.is_finished());
                let piece = landed.is_none().then(|| queue.take(flights.len() < room)).flatten();
                let Some(Piece { longest, places, device }) = piece else {
                    let Some(flight) = flights.remove(landed.unwrap_or(0)) else { return };
                    let answer =
                        flight.answer.join().unwrap_or_else(|panic| panic::resume_unwind(panic));
                    self.land(items, flight.longest, &flight.encoded, answer);
                    continue;
                };
                let encoded = Arc::new(items.encoded(places));
                let Some((device, booking)) = device else {
                    self.on_cores(items, &queue.planner.task(longest, 0..places.len()), &encoded);
                    continue;
                };
                let (operation, chunk) = (items.operation, encoded.clone());
                let call = move || {
                    let _until_it_answers = booking;
                    entry::wiping(|| chunk.on_backend(operation, device))
                };
                let answer = if flights.is_empty() && queue.is_empty() {
                    call()
                } else if let Ok(answer) = thread::Builder::new().spawn_scoped(scope, call) {
                    flights.push_back(Flight { longest, encoded, answer });
                    continue;
                } else {
                    encoded.on_backend(operation, device)
                };
                self.land(items, longest, &encoded, answer);
            }
        });
    }

    fn land(
        &self,
        items: &Items<'_, '_>,
        longest: Lengths,
        encoded: &Encoded<'_>,
        answer: Result<Vec<Uint>, Error>,
    ) {
        if let (Err(error), Some(Device::Optional(device))) = (&answer, &self.0.device) {
            device.survive(error);
            let task = self.planner(items.kind()).task(longest, 0..encoded.len());
            return self.on_cores(items, &task, encoded);
        }
        items.release(encoded, answer, |claims| self.check_together(longest, claims));
    }
}

impl Alike {
    /// Each of its lengths, with how many jobs have them.
    fn counts(&self) -> impl Iterator<Item = (Lengths, usize)> + Clone {
        self.lengths
            .iter()
            .scan(0, |start, &(job, end)| Some((job, end - std::mem::replace(start, end))))
    }
}
