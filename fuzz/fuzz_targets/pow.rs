//! Both kinds of exponentiation on every backend, against num-bigint.

#![no_main]

use modlane_core::group::Operation;
use modlane_fuzz::{Number, compare};
use num_bigint::BigUint;

libfuzzer_sys::fuzz_target!(|input: (bool, bool, Vec<[Number; 3]>)| {
    let (public, long_exponent, batch) = input;
    // Either the modulus or the exponent is long, which keeps runs short.
    let max_bytes = if long_exponent { [24, 64, 130] } else { [264, 300, 3] };
    let operation = if public { Operation::PowVartime } else { Operation::Pow };
    compare(&batch, max_bytes, BigUint::modpow, operation);
});
