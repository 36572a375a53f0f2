//! The one way in which a secret becomes public.
//!
//! Search for `declassify` to list all that the library reveals. Built with
//! `--cfg modlane_hooks`, these calls also tell the taint check.

#[cfg(modlane_hooks)]
pub mod memcheck;

/// Returns `value`, which the caller may then branch on. `reason` says why that is safe.
#[inline]
pub fn declassify<T: Copy>(value: T, reason: &'static str) -> T {
    let mut value = [value];
    declassify_slice(&mut value, reason);
    value[0]
}

/// [`declassify`] for values in place.
#[inline]
pub fn declassify_slice<T: Copy>(values: &mut [T], _reason: &'static str) {
    #[cfg(modlane_hooks)]
    memcheck::declassify(values, _reason);
    // Keeps the compiler from moving the caller's branch up into the secret computation.
    core::hint::black_box(values);
}

/// Declares values that the library itself made, such as random bytes, to be secret.
#[inline]
pub fn classify_slice<T: Copy>(values: &mut [T]) {
    #[cfg(modlane_hooks)]
    memcheck::taint(values);
    core::hint::black_box(values);
}
