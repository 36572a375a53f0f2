/// Some generators give a "2048-bit" key one bit too few.
pub(crate) const MIN_BITS: usize = 2047;
pub(crate) const MIN_WEAK_BITS: usize = 1024;

/// OpenSSL's limit for a new key. With more, the elliptic-curve method would find a prime sooner
/// than the number field sieve factors the modulus.
pub(crate) fn most_primes(bits: usize) -> usize {
    match bits {
        ..4096 => 3,
        4096..8192 => 4,
        _ => 5,
    }
}

/// The longest key file, in bytes.
pub const MAX_KEY_FILE_BYTES: usize = 1 << 20;
/// A thousand keys with their certificates take about 2 MiB.
pub(crate) const MAX_KEY_SET_BYTES: usize = 16 << 20;
