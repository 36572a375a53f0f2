/// Some generators give a "2048-bit" key one bit too few.
pub(crate) const MIN_BITS: usize = 2047;
pub(crate) const MIN_WEAK_BITS: usize = 1024;

/// The longest key file, in bytes.
pub const MAX_KEY_FILE_BYTES: usize = 1 << 20;
