cpufeatures::new!(instructions, "adx", "bmi2", "avx2");

/// The backend, for odd moduli of any length. Holding one proves that the processor can run it.
#[derive(Clone, Copy, Debug)]
pub struct Adx(());

impl Adx {
    /// The backend, if the processor has ADX, BMI2 and AVX2.
    pub fn detect() -> Option<Self> {
        // Valgrind runs ADX, but does not report it.
        #[cfg(modlane_hooks)]
        if modlane_core::secret::memcheck::is_running() {
            return Some(Self(()));
        }
        instructions::get().then_some(Self(()))
    }
}
