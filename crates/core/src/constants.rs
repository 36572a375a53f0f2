use alloc::boxed::Box;
use core::any::Any;
use core::panic::{RefUnwindSafe, UnwindSafe};
use once_cell::race::OnceBox;

/// At most one value of each type and key, set once. It has no lock, so a fork cannot leave it
/// locked: threads that race each compute the value, and one of them is kept.
pub(crate) struct Constants<K = usize>(OnceBox<Entry<K>>);

struct Entry<K> {
    key: K,
    value: Box<dyn Any + Send + Sync>,
    rest: Constants<K>,
}

// An entry is published whole or not at all, so a panic cannot leave one half made.
impl<K> UnwindSafe for Constants<K> {}
impl<K> RefUnwindSafe for Constants<K> {}

impl<K> Default for Constants<K> {
    fn default() -> Self {
        Self(OnceBox::new())
    }
}

impl<K: Copy + PartialEq> Entry<K> {
    fn value<T: Any>(&self, key: K) -> Option<&T> {
        self.value.downcast_ref().filter(|_| self.key == key)
    }
}

impl<K: Copy + PartialEq> Constants<K> {
    pub(crate) fn get<T: Any>(&self, key: K) -> Option<&T> {
        let entry = self.0.get()?;
        entry.value(key).or_else(|| entry.rest.get(key))
    }

    pub(crate) fn get_or_init<T: Any + Send + Sync>(
        &self,
        key: K,
        mut make: impl FnMut() -> T,
    ) -> &T {
        let entry = (self.0).get_or_init(|| {
            Box::new(Entry { key, value: Box::new(make()), rest: Self::default() })
        });
        entry.value(key).unwrap_or_else(|| entry.rest.get_or_init(key, make))
    }
}
