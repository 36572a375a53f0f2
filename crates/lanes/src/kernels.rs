//! The kernels in blocks of columns, on each instruction set.

use crate::across::Across;
use crate::arithmetic::InLanes;
use crate::columns::Float;
#[cfg(target_arch = "aarch64")]
use crate::isa::neon::{OneRegister, TwoRegisters};
#[cfg(target_arch = "x86_64")]
use crate::{columns::Int, isa::avx2::Avx2, isa::avx512::Avx512};

#[cfg(target_arch = "x86_64")]
crate::kernel! {
    /// Four lanes of doubles.
    FmaAvx2, "fma-avx2", InLanes<Float<Avx2>>;
    /// Four lanes of `vpmuludq`.
    IntAvx2, "int-avx2", InLanes<Int<Avx2>>;
    /// Eight lanes of doubles.
    FmaAvx512, "fma-avx512", InLanes<Float<Avx512>>;
    /// Two jobs across four doubles.
    FmaAvx2Pair, "fma-avx2-pair", Across<Avx2, 2>;
    /// One job across four doubles.
    FmaAvx2Single, "fma-avx2-single", Across<Avx2, 1>;
    /// Two jobs across eight doubles.
    FmaAvx512Pair, "fma-avx512-pair", Across<Avx512, 2>;
    /// One job across eight doubles.
    FmaAvx512Single, "fma-avx512-single", Across<Avx512, 1>;
}

#[cfg(target_arch = "aarch64")]
crate::kernel! {
    /// Four lanes of doubles. A block of columns is eight independent chains of FMAs, and its sums
    /// take half of the 32 registers. Six lanes would leave too few for the operands.
    FmaNeonFour, "fma-neon-four", InLanes<Float<TwoRegisters>>;
    /// Two lanes of doubles, which the primes of one signature fill.
    FmaNeonPair, "fma-neon-pair", InLanes<Float<OneRegister>>;
    /// One job across the four doubles of two registers.
    FmaNeonSingle, "fma-neon-single", Across<TwoRegisters, 1>;
}
