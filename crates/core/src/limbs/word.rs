//! Products and carries of single words.

/// `a * b + c + d` as (low, high), which cannot overflow.
#[inline(always)]
pub fn mac(a: u64, b: u64, c: u64, d: u64) -> (u64, u64) {
    let product = u128::from(a).wrapping_mul(b.into());
    let sum = product.wrapping_add(c.into()).wrapping_add(d.into());
    (sum as u64, (sum >> 64) as u64)
}

/// `a + b + carry` as (sum, carry).
#[inline(always)]
pub fn adc(a: u64, b: u64, carry: u64) -> (u64, u64) {
    mac(a, 1, b, carry)
}

/// `a - b - borrow` as (difference, borrow).
#[inline(always)]
pub fn sbb(a: u64, b: u64, borrow: u64) -> (u64, u64) {
    let difference = u128::from(a).wrapping_sub(b.into()).wrapping_sub(borrow.into());
    (difference as u64, (difference >> 127) as u64)
}
