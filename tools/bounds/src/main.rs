//! `bounds STEP [KERNEL...]`: proves the bounds of every STEPth length. docs/bounds.md says what that means.
//!
//! The kernels are the library's own files, which `build.rs` brings. Only `isa` is this program's.

#![allow(
    macro_expanded_macro_exports_accessed_by_absolute_paths,
    reason = "the modules are included"
)]

include!(concat!(env!("OUT_DIR"), "/modules.rs"));

mod isa;

use columns::{Columns, Float, Int};
use declare::Prepare;
use isa::{InstructionSet, avx2::Avx2};
use machine::Kind;
use modlane_core::{Kernel, MAX_MODULUS_BITS, ModMul, Modulus, Uint, limbs};
use shape::{MAX_WORDS, Shape};
use std::panic::catch_unwind;
use std::process::ExitCode;

/// Below a limb of `ifma`, so that every number of limbs is met.
const IFMA_STEP: usize = 48;

/// A modulus's bits, and the radix of its limbs if the kernel's bounds depend on their size.
type Length = (usize, usize);

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let step: usize = arguments
        .first()
        .and_then(|step| step.parse().ok())
        .expect("usage: bounds STEP [KERNEL...]");
    let (lanes, across) = (Float::<Avx2>::SHAPES, across_shape::shapes);
    let mut proved = true;
    macro_rules! prove {
        ($($kernel:ty, $kind:expr, $lengths:expr;)*) => {$(
            if arguments.len() == 1 || arguments.iter().any(|name| name == <$kernel>::NAME) {
                proved &= prove(<$kernel>::detect().expect("ranges need no processor"), $kind, $lengths, step);
            }
        )*};
    }
    let ifma = || (1..=MAX_MODULUS_BITS.div_ceil(IFMA_STEP)).map(|i| (IFMA_STEP * i, 52)).collect();
    prove! {
        kernels::FmaAvx2, Kind::Doubles, longest(lanes);
        kernels::FmaAvx512, Kind::Doubles, longest(lanes);
        kernels::FmaAvx2Pair, Kind::Doubles, longest(&across(2, 2));
        kernels::FmaAvx2Single, Kind::Doubles, longest(&across(4, 1));
        kernels::FmaAvx512Pair, Kind::Doubles, longest(&across(4, 2));
        kernels::FmaAvx512Single, Kind::Doubles, longest(&across(8, 1));
        kernels::IntAvx2, Kind::Words, longest(Int::<Avx2>::SHAPES);
        ifma::IfmaLanes, Kind::IfmaTruncating, ifma();
        ifma::IfmaWinograd, Kind::IfmaExact, ifma();
        ifma::IfmaPair, Kind::IfmaTruncating, ifma();
        ifma::IfmaSingle, Kind::IfmaTruncating, ifma();
        ifma::IfmaPairRows, Kind::IfmaTruncating, ifma();
        ifma::IfmaSingleRows, Kind::IfmaTruncating, ifma();
    }
    ExitCode::from(u8::from(!proved))
}

/// The longest modulus of each shape. Its limbs' ranges hold those of all the others.
fn longest(shapes: &[Shape; MAX_WORDS]) -> Vec<Length> {
    let of = |bits| format!("{:?}", Shape::of(shapes, bits));
    let lengths =
        (1..=MAX_MODULUS_BITS).filter(|&bits| bits == MAX_MODULUS_BITS || of(bits) != of(bits + 1));
    lengths.map(|bits| (bits, Shape::of(shapes, bits).radix)).collect()
}

fn prove<K: Kernel + std::panic::RefUnwindSafe>(
    kernel: K,
    kind: Kind,
    mut lengths: Vec<Length>,
    step: usize,
) -> bool {
    lengths.iter_mut().for_each(|(bits, _)| *bits = K::MAX_BITS.min(*bits));
    lengths.dedup();
    // A sample has the sizes of RSA too.
    let (mut operations, mut count) = (0, 0);
    for (i, &(bits, radix)) in lengths.iter().enumerate() {
        let is_first_to_take = |size| bits >= size && (i == 0 || lengths[i - 1].0 < size);
        if i % step == 0 || [1024, 1536, 2048, 3072, 4096].into_iter().any(is_first_to_take) {
            let Ok(done) = catch_unwind(|| run(&kernel, kind, bits, radix)) else {
                println!("{}: FAILED at {bits} bits", K::NAME);
                return false;
            };
            (operations, count) = (operations + done, count + 1);
        }
    }
    println!("{}: {count} of {} lengths hold, in {operations} operations", K::NAME, lengths.len());
    true
}

/// Preparing, entering, a product, a square and leaving. Returns how many operations were checked.
fn run<K: Kernel>(kernel: &K, kind: Kind, bits: usize, radix: usize) -> usize {
    let ones = |bits: usize| Uint::from_words(&vec![!0; bits.div_ceil(64)], bits);
    // A limb stands for all that are no longer. So `−1/m` must have its top bit too.
    let is_long = |low: &u64| limbs::negated_inverse(*low) >> (radix - 1) & 1 == 1;
    let mut words = ones(bits).words().to_vec();
    words[0] = (0..).map(|i| words[0] - 2 * i).find(is_long).expect("half of them are");
    let modulus = Modulus::new(&Uint::from_words(&words, bits)).expect("it is supported");
    let moduli = vec![&modulus; K::LANES];

    // R² takes only products and squares. It is kept with the modulus, so this spares them.
    machine::start(Kind::Idle);
    kernel.prepare(&moduli);
    machine::start(kind);
    let mut m = kernel.prepare(&moduli);
    let [mut x, y] = [bits, 2 * bits + 200].map(|bits| m.enter(&vec![&ones(bits); K::LANES]));
    m.mul(&mut x, &y);
    m.square(&mut x);
    m.leave(&x);
    machine::operations()
}
