//! A call of a kernel: under the entry guard, on arithmetic from the cache.

use crate::arithmetic::copy;
use crate::group::{Form, FormAdder, Group, Lane, Operation, Typed, each};
use crate::sums::Sign;
use crate::{Kernel, Modulus, Uint, entry};
use alloc::{boxed::Box, vec::Vec};
use core::any::{Any, TypeId};
use core::marker::PhantomData;

/// What an entry of the cache takes besides the kernel's own count.
const OVERHEAD_BYTES: usize = 1024;

/// A [`Kernel`] without its types. Nothing above this trait is compiled for each kernel.
pub trait AnyKernel: Any + Send + Sync {
    /// [`Kernel::LANES`].
    fn width(&self) -> usize;
    /// [`Kernel::bytes`], and what the cache adds.
    fn cached_bytes(&self, bits: usize) -> usize;
    /// [`Kernel::prepare`].
    fn group(&self, moduli: &[&Modulus]) -> Box<dyn Group>;
    /// [`Group::adder`], which is made on first use.
    fn adder<'m>(&self, modulus: &'m Modulus) -> &'m Option<FormAdder>;
}

impl<K: Kernel> AnyKernel for K {
    fn width(&self) -> usize {
        const { assert!(K::LANES > 0, "a kernel has at least one lane") };
        K::LANES
    }

    fn cached_bytes(&self, bits: usize) -> usize {
        self.bytes(bits).saturating_add(OVERHEAD_BYTES)
    }

    fn group(&self, moduli: &[&Modulus]) -> Box<dyn Group> {
        let (lanes, kernel) = (K::LANES, TypeId::of::<K>());
        Box::new(Typed { arithmetic: self.prepare(moduli), lanes, kernel, table: Vec::new() })
    }

    fn adder<'m>(&self, modulus: &'m Modulus) -> &'m Option<FormAdder> {
        let make = || (self as &dyn AnyKernel).with_group(modulus, |group| group.adder(modulus));
        &modulus.constant(0, || (make(), PhantomData::<K>)).0
    }
}

struct Prepared {
    kernel: TypeId,
    moduli: Vec<Modulus>,
    group: Box<dyn Group>,
}

impl dyn AnyKernel {
    /// Runs supported jobs of one parity, a group of lanes at a time, and appends their results.
    pub fn call(&self, operation: Operation<'_>, mut jobs: &[Lane<'_>], results: &mut Vec<Uint>) {
        let width = self.width();
        while let [first, ..] = jobs {
            let lanes = &jobs[..width.min(jobs.len())];
            let repeats = |group: &&[Lane<'_>]| {
                let same = |(a, b): (&Lane<'_>, &Lane<'_>)| a.modulus.is_clone_of(b.modulus);
                lanes.iter().zip(group.iter().cycle()).all(same)
            };
            let alike;
            (alike, jobs) =
                jobs.split_at(jobs.chunks(width).take_while(repeats).map(<[_]>::len).sum());
            // A group of several keys is not kept, since any of them may go first.
            let one_key = lanes.iter().all(|lane| lane.owner.is_clone_of(first.owner));
            let owner = one_key.then_some(first.owner);
            self.lend(owner, &each(lanes, |lane| lane.modulus), &mut |group| {
                for jobs in alike.chunks(width) {
                    results.extend(group.run(operation, jobs).into_iter().take(jobs.len()));
                }
            });
        }
    }

    /// Runs `work` on a group with this supported modulus in every lane.
    pub fn with_group<R>(&self, modulus: &Modulus, mut work: impl FnMut(&mut dyn Group) -> R) -> R {
        let mut result = None;
        self.lend(Some(modulus), &[modulus], &mut |group| result = Some(work(group)));
        result.expect("the work was run")
    }

    /// `x ± y`, for forms with this modulus in every lane.
    pub fn sum(&self, modulus: &Modulus, x: &Form, sign: Sign, y: &Form) -> Form {
        if let Some(add) = self.adder(modulus) {
            return entry::guarded(|| add(x, sign, y));
        }
        self.with_group(modulus, |group| {
            let lane = |(x, y): (&Uint, Uint)| {
                let mut sum = copy(x);
                sign.apply_modulo(&mut sum, y.words(), modulus.words());
                Uint::from_owned(sum, modulus.bits())
            };
            let sums: Vec<_> = group.leave(x).iter().zip(group.leave(y)).map(lane).collect();
            group.enter(&each(&sums, |sum| sum))
        })
    }

    /// Lanes beyond `moduli` repeat them.
    fn lend(
        &self,
        owner: Option<&Modulus>,
        moduli: &[&Modulus],
        work: &mut dyn FnMut(&mut dyn Group),
    ) {
        let (kernel, lanes) = (self.type_id(), || moduli.iter().cycle().take(self.width()));
        let fits = |prepared: &Prepared| {
            prepared.kernel == kernel
                && prepared.moduli.iter().zip(moduli.iter().cycle()).all(|(a, b)| a.is_clone_of(b))
        };
        let make = || {
            let moduli: Vec<_> = lanes().map(|modulus| modulus.unowned()).collect();
            let bytes = self.cached_bytes(moduli.iter().map(Modulus::bits).fold(0, usize::max));
            let group = self.group(&each(&moduli, |modulus| modulus));
            (Prepared { kernel, moduli, group }, bytes)
        };
        entry::guarded(|| match owner {
            Some(owner) => owner.with_cached(fits, make, |prepared| {
                work(&mut *prepared.group);
                prepared.group.wipe_scratch();
            }),
            None => work(&mut *make().0.group),
        });
    }
}
