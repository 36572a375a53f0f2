//! The most recently used keys, found by a hash of the bytes that they were loaded from.

use lru::LruCache;
use sha2::{Digest, Sha256};
use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};

type Entries<K> = LruCache<[u8; 32], K>;

pub(crate) struct Cache<K>(Mutex<Entries<K>>);

impl<K: Clone> Cache<K> {
    pub(crate) fn new(capacity: usize) -> Self {
        // So it takes no memory for keys that never come.
        let cache = Self(Mutex::new(LruCache::unbounded()));
        cache.resize(capacity);
        cache
    }

    /// Loads outside the lock, so that a new key holds up no other.
    pub(crate) fn get<E>(
        &self,
        parts: &[&[u8]],
        load: impl FnOnce() -> Result<K, E>,
    ) -> Result<K, E> {
        let with_length = |hash: Sha256, part: &&[u8]| {
            hash.chain_update(part.len().to_le_bytes()).chain_update(part)
        };
        let id = parts.iter().fold(Sha256::new(), with_length).finalize().into();
        if let Some(key) = self.entries().get(&id) {
            return Ok(key.clone());
        }
        let key = load()?;
        let _evicted = self.entries().push(id, key.clone());
        Ok(key)
    }

    pub(crate) fn resize(&self, capacity: usize) {
        self.entries().resize(NonZeroUsize::new(capacity).unwrap_or(NonZeroUsize::MIN));
    }

    pub(crate) fn clear(&self) {
        self.entries().clear();
    }

    fn entries(&self) -> MutexGuard<'_, Entries<K>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_most_recently_used_until_shrunk_or_cleared() {
        let cache = Cache::new(1000);
        let cached = |id: usize| cache.get(&[&id.to_le_bytes()], || Err(())).ok();
        for id in 0..=1000usize {
            cache.get(&[&id.to_le_bytes()], || Ok::<_, ()>(id)).unwrap();
            assert_eq!(cached(0), Some(0));
        }
        assert_eq!([1, 2, 1000].map(cached), [None, Some(2), Some(1000)]);
        cache.resize(0);
        cache.resize(usize::MAX);
        assert_eq!([2, 1000].map(cached), [None, Some(1000)]);
        cache.clear();
        assert_eq!(cached(1000), None);
    }

    #[test]
    fn parts_do_not_run_together() {
        let cache = Cache::new(2);
        assert_eq!(cache.get(&[b"ab", b"c"], || Ok::<_, ()>(1)), Ok(1));
        assert_eq!(cache.get(&[b"a", b"bc"], || Ok::<_, ()>(2)), Ok(2));
    }
}
