use zeroize::{Zeroize, Zeroizing};

/// Vectors that are wiped on drop.
pub type Buffer<V> = Zeroizing<Box<[V]>>;

pub fn buffer<V: Copy + Zeroize>(fill: V, len: usize) -> Buffer<V> {
    Zeroizing::new(vec![fill; len].into_boxed_slice())
}
