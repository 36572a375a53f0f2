//! Brings jobs that are alike together, and puts their results back in order.

use modlane_core::Error;
use std::borrow::Cow;

/// Gives `run` the jobs sorted by a public `key`, and returns its results in the order of `jobs`.
/// The sort is stable, so the primes of one key stay neighbours.
pub(crate) fn run_sorted<J: Copy, K: Ord, R>(
    jobs: &[J],
    key: impl Fn(&J) -> K,
    run: impl FnOnce(&[J]) -> Result<Vec<R>, Error>,
) -> Result<Vec<R>, Error> {
    let order = (!jobs.is_sorted_by_key(&key)).then(|| order(jobs.iter().map(key).collect()));
    let sorted: Cow<'_, [J]> = match &order {
        Some(order) => order.iter().map(|&i| jobs[i]).collect(),
        None => jobs.into(),
    };
    let results = run(&sorted)?;
    Ok(match order {
        Some(order) => restore(order, results),
        None => results,
    })
}

// These two take no closure, so that every backend shares one copy of a sort's long code.

fn order<K: Ord>(keys: Vec<K>) -> Vec<usize> {
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.sort_unstable_by_key(|&i| (&keys[i], i));
    order
}

fn restore<R>(order: Vec<usize>, results: Vec<R>) -> Vec<R> {
    let mut slots: Vec<Option<R>> = order.iter().map(|_| None).collect();
    order.into_iter().zip(results).for_each(|(i, result)| slots[i] = Some(result));
    slots.into_iter().map_while(|slot| slot).collect()
}
