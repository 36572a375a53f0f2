//! The one cache of what is large: prepared arithmetic and its scratch space.
//!
//! A value is taken out for as long as it is used, so threads on one key each get their own.
//! Nobody ever waits for a slot. A fork in the middle of an exchange costs the child that slot.

use alloc::boxed::Box;
use core::any::Any;
use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicUsize};
use crossbeam_utils::atomic::AtomicCell;

/// The most bytes that are kept. A machine with no operating system has none to spare.
pub const BUDGET: usize = if cfg!(target_os = "none") { 0 } else { 128 << 20 };
const SLOTS: usize = if BUDGET == 0 { 1 } else { 8192 };
/// An owner's values lie in this many neighbouring slots, which bounds a search.
const REACH: usize = if BUDGET == 0 { 1 } else { 256 };

const EMPTY: usize = 0;
/// One thread is exchanging the slot's entry.
const BUSY: usize = 1;

/// For each slot, one of the above or its owner's address.
static TAGS: [AtomicUsize; SLOTS] = [const { AtomicUsize::new(EMPTY) }; SLOTS];
static ENTRIES: [AtomicCell<Option<Box<Entry>>>; SLOTS] = [const { AtomicCell::new(None) }; SLOTS];
/// Those of all entries, in use or not.
static BYTES: AtomicUsize = AtomicUsize::new(0);
/// The next slot to evict.
static HAND: AtomicUsize = AtomicUsize::new(0);

const _: () = assert!(AtomicCell::<Option<Box<Entry>>>::is_lock_free());

struct Entry {
    value: Box<dyn Any + Send>,
    bytes: usize,
}

impl Entry {
    /// Counts the value, and evicts others until it fits.
    fn new(value: Box<dyn Any + Send>, bytes: usize) -> Box<Self> {
        BYTES.fetch_add(bytes, Relaxed);
        for _ in (0..SLOTS).take_while(|_| BYTES.load(Relaxed) > BUDGET) {
            let slot = HAND.fetch_add(1, Relaxed) % SLOTS;
            drop(exchange(slot, |tag| tag != EMPTY, &mut None, EMPTY));
        }
        Box::new(Self { value, bytes })
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        BYTES.fetch_sub(self.bytes, Relaxed);
    }
}

/// If the slot's tag is `wanted`, moves `entry` into it under `new_tag`, and returns what it held.
#[inline]
fn exchange(
    slot: usize,
    wanted: impl Fn(usize) -> bool,
    entry: &mut Option<Box<Entry>>,
    new_tag: usize,
) -> Option<Box<Entry>> {
    let tag = TAGS[slot].load(Relaxed);
    if tag == BUSY || !wanted(tag) {
        return None;
    }
    TAGS[slot].compare_exchange(tag, BUSY, Acquire, Relaxed).ok()?;
    let old = ENTRIES[slot].swap(entry.take());
    TAGS[slot].store(new_tag, Release);
    old
}

/// Its values are dropped with it. It must not move once it has any.
#[derive(Default)]
#[repr(align(2))]
pub(crate) struct Owner {
    has_values: AtomicBool,
}

impl Owner {
    /// See [`Modulus::with_cached`](crate::Modulus::with_cached). A panic drops the value.
    pub(crate) fn lend<T: Any + Send, R>(
        &self,
        fits: impl Fn(&T) -> bool,
        make: impl FnOnce() -> (T, usize),
        work: impl FnOnce(&mut T) -> R,
    ) -> R {
        let found = self.take(&|value| value.downcast_ref().is_some_and(&fits));
        let mut entry = found.unwrap_or_else(|| {
            let (value, bytes) = make();
            Entry::new(Box::new(value), bytes.min(BUDGET + 1))
        });
        let result = work(entry.value.downcast_mut().expect("it was chosen by its type"));
        self.put(entry);
        result
    }

    fn take(&self, fits: &dyn Fn(&dyn Any) -> bool) -> Option<Box<Entry>> {
        if !self.has_values.load(Relaxed) {
            return None;
        }
        self.slots().find_map(|slot| {
            let entry = exchange(slot, |tag| tag == self.tag(), &mut None, EMPTY)?;
            if fits(&*entry.value) {
                return Some(entry);
            }
            self.put(entry);
            None
        })
    }

    /// Into an empty slot, or else over another owner's value.
    fn put(&self, entry: Box<Entry>) {
        if entry.bytes > BUDGET || BUDGET == 0 {
            return;
        }
        if !self.has_values.load(Relaxed) {
            self.has_values.store(true, Relaxed);
        }
        let mut entry = Some(entry);
        for evicts in [false, true] {
            for slot in self.slots() {
                let is_free = |tag| tag == EMPTY || (evicts && tag != self.tag());
                drop(exchange(slot, is_free, &mut entry, self.tag()));
                if entry.is_none() {
                    return;
                }
            }
        }
    }

    fn tag(&self) -> usize {
        ptr::from_ref(self).addr()
    }

    /// Each thread starts at a place of its own, by its stack's address, and so mostly gets back
    /// the value that is in its core's cache.
    fn slots(&self) -> impl Iterator<Item = usize> + use<> {
        let hash = |x: usize| ((x as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize;
        let on_stack = 0u8;
        let (first, turn) = (hash(self.tag()), hash(ptr::from_ref(&on_stack).addr() >> 20));
        (0..REACH).map(move |i| (first + (turn + i) % REACH) % SLOTS)
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        // No thread is lent a value now. One that holds a slot of ours is evicting it.
        if *self.has_values.get_mut() {
            for slot in self.slots() {
                drop(exchange(slot, |tag| tag == self.tag(), &mut None, EMPTY));
            }
        }
    }
}
