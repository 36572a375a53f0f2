use crate::{ModMul, Modulus};

/// Arithmetic on a fixed number of jobs of one size: what turns a [`ModMul`] into a backend.
///
/// Every kernel is a [`ModExp`](crate::ModExp), and so suits `modlane::Engine::from_backend`. It
/// gets the ladders, full lanes, threads, `Residue`, `FixedBase` and RSA's blinding and check.
///
/// All of its code runs under the entry guard, which sets rounding to nearest and data-independent
/// timing where the processor offers it, and afterwards clears the vector registers.
///
/// The crate `modlane-conformance` tests a kernel, and its example `outside` is a whole one.
pub trait Kernel: Send + Sync + 'static {
    /// The backend's name.
    const NAME: &'static str;
    /// The jobs that run side by side, at least 1. Spare lanes get copies of other jobs.
    const LANES: usize;
    /// The longest modulus.
    const MAX_BITS: usize;
    /// Whether even moduli are taken too.
    const TAKES_EVEN: bool = false;

    /// Prepared moduli and scratch space, which it wipes on drop. It is kept between calls, until
    /// the moduli go or the cache needs the room.
    type Arithmetic: ModMul + Send + 'static;

    /// Sets up a modulus for each lane. All are within the limits above, and of one parity. Their
    /// lengths may differ, so size the lanes for the longest.
    ///
    /// Residues pass between arithmetics of the same moduli, so every value of this type must
    /// give them the same form.
    fn prepare(&self, moduli: &[&Modulus]) -> Self::Arithmetic;

    /// About how many bytes of heap an arithmetic holds, if its longest modulus has `bits` bits.
    /// It counts towards the cache's bound. The default allows for sixteen numbers in each lane.
    fn bytes(&self, bits: usize) -> usize {
        Self::LANES * 2 * bits
    }
}
