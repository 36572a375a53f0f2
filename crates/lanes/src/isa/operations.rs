//! The traits that each instruction set implements.

/// The most lanes of any instruction set.
pub const MAX_LANES: usize = 8;

/// Vectors of 64-bit lanes, and the operations that do not care what the bits mean.
#[doc(hidden)]
pub trait InstructionSet: Copy + Send + Sync + 'static {
    const LANES: usize;
    type Vector: Copy + Send + Sync;

    /// The token, if the processor has its instructions.
    fn detect() -> Option<Self>;

    /// Calls `work` from a function that is compiled for this instruction set.
    fn enable<R>(self, work: impl FnOnce() -> R) -> R;

    fn splat(self, bits: u64) -> Self::Vector;
    /// Takes the first `LANES` words.
    fn load(self, lanes: &[u64; MAX_LANES]) -> Self::Vector;
    /// Fills the first `LANES` words.
    fn store(self, vector: Self::Vector) -> [u64; MAX_LANES];
    /// All ones in the 32-bit halves of lanes where `a == b`, and zeros in the others.
    fn equal_halves(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn or(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;

    /// The same vector, of which the compiler now knows nothing. A mask that has been through
    /// here cannot become a branch or a masked load.
    #[inline(always)]
    fn opaque(self, vector: Self::Vector) -> Self::Vector {
        core::hint::black_box(vector)
    }
}

/// Lanes as doubles, rounded to nearest.
pub trait FloatOps: InstructionSet {
    fn fadd(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn fsub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a * b + c`, rounded once.
    fn fma(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;

    /// `sum = a * b + sum`, rounded once. Returns what the rounding took off.
    #[inline(always)]
    fn fma_error(self, sum: &mut Self::Vector, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        let before = *sum;
        *sum = self.fma(a, b, before);
        self.fma(a, b, self.fsub(before, *sum))
    }
}

/// Lanes as unsigned integers.
#[cfg(target_arch = "x86_64")]
pub trait IntOps: InstructionSet {
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The full product of the low 32 bits of each.
    fn mul32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn shift_right(self, a: Self::Vector, bits: Self::Vector) -> Self::Vector;
}

/// Implements methods of a token, each as one expression of intrinsics on its arguments.
macro_rules! intrinsics {
    ($(fn $name:ident($($argument:ident),*) => $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: Self::Vector),*) -> Self::Vector {
            // SAFETY: the token proves that the instructions exist, and none of them uses memory.
            unsafe { $body }
        }
    )*};
}
pub(super) use intrinsics;
