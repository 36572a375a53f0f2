//! Which work repays wiping the stack.

use modlane_core::entry;

/// The least [effort](crate::plan::Lengths::effort) of which that is under 1%: an RSA-1024 signature.
const EFFORT_OF_A_WIPE: u64 = 90_000;

/// Runs `work` under the entry guard.
pub(crate) fn guarded<R>(effort: u64, work: impl FnOnce() -> R) -> R {
    if effort >= EFFORT_OF_A_WIPE { entry::wiping(work) } else { entry::guarded(work) }
}
