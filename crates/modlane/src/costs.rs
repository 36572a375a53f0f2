//! The form of a kernel's costs, and the families of processors that they are kept for.

/// The moduli at which costs are kept, in bits.
pub const SIZES: [usize; 8] = [256, 512, 1024, 1536, 2048, 3072, 4096, 8192];

/// The kinds of job whose costs differ. The fewer products a job has, the more it matters that
/// lanes are slow to enter and leave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Line {
    /// A power.
    Pow,
    /// A power with an exponent of one word, such as RSA's public operation.
    ShortPow,
    /// A product.
    Mul,
}

/// Every [`Line`], in order.
pub const LINES: [Line; 3] = [Line::Pow, Line::ShortPow, Line::Mul];

/// The time of one group of jobs, where one job on `portable` takes [`UNIT`].
pub type Costs = [[u32; SIZES.len()]; LINES.len()];

/// See [`Costs`].
pub const UNIT: u32 = 1000;

/// One kernel's costs.
pub type ByFamily = &'static [(Family, Costs)];

/// The column of the shortest size that covers `bits`. The last also serves longer moduli.
pub(crate) fn column(bits: usize) -> usize {
    SIZES.partition_point(|&size| size < bits).min(SIZES.len() - 1)
}

/// Processors on which the kernels compare alike.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    /// Intel, and all that fits no other family.
    IceLake,
    /// AMD without AVX-512.
    Zen3,
    /// AMD with AVX-512.
    Zen4,
    /// Linux on Arm without DIT. Its scalar multiplier is slow.
    NeoverseN1,
    /// Neoverse V1, V2 and V3 on Linux.
    NeoverseV2,
    /// Apple's systems.
    AppleM1,
    /// The V2 with half its vector pipes.
    OtherArm,
    /// All 32-bit Arm. Its costs are estimates, as are all Arm's.
    CortexA9,
}

impl Family {
    /// The nearest to this processor.
    #[cfg(not(target_arch = "aarch64"))]
    pub fn nearest() -> Self {
        // Only AMD's cores have SSE4a.
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("sse4a") {
            return if is_x86_feature_detected!("avx512f") { Self::Zen4 } else { Self::Zen3 };
        }
        if cfg!(target_arch = "arm") { Self::CortexA9 } else { Self::IceLake }
    }

    /// The nearest to this processor.
    #[cfg(target_arch = "aarch64")]
    pub fn nearest() -> Self {
        // No feature tells the V series from the N series, which has half the vector pipes.
        let is_v_series = || {
            let path = "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1";
            // The part number is the three digits before the last.
            let id = std::fs::read_to_string(path);
            id.is_ok_and(|id| matches!(id.get(14..17), Some("d40" | "d4f" | "d84")))
        };
        if cfg!(target_vendor = "apple") {
            Self::AppleM1
        } else if cfg!(target_os = "linux") && !std::arch::is_aarch64_feature_detected!("dit") {
            Self::NeoverseN1
        } else if is_v_series() {
            Self::NeoverseV2
        } else {
            Self::OtherArm
        }
    }

    /// This family's costs, or else the first.
    pub(crate) fn costs(self, of: ByFamily) -> Costs {
        let own = of.iter().find(|(family, _)| *family == self);
        own.or(of.first()).map_or([[UNIT; _]; _], |(_, costs)| *costs)
    }
}
