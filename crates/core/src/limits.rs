/// The longest modulus, in bits.
pub const MAX_MODULUS_BITS: usize = 16_384;

/// The longest base, factor or exponent that `modlane` takes, in bits, leading zeros aside.
pub const MAX_OPERAND_BITS: usize = 65_536;
