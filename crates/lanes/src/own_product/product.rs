use super::lookup::Lookup;
use crate::buffer::Buffer;
use crate::isa::InstructionSet;
use crate::isa::avx512::{Avx512, Zmm};

/// Vectors that are wiped on drop.
pub type Residue = Buffer<Zmm>;

/// A Montgomery product in each lane.
///
/// Results need only stay within some bound of the method's own. A factor is a result, a sum of
/// two, or any number below R if the other factor is below `m`. If R is at least `32m`, factors up
/// to `R/8` must give at most `x·y / R` and a few times `m`.
pub trait Product: Send + 'static {
    /// The proof of its instructions.
    type Isa: InstructionSet + Into<Avx512>;
    /// 1, 2, 4, 8 or 16.
    const LANES: usize;
    /// The bits of a limb. Up to 8 lanes, the bits above them in a word may hold anything.
    const RADIX: usize;
    /// The longest modulus.
    const MAX_BITS: usize;
    /// Whether residues must be below `m`. Otherwise `2m` is allowed, and no result passes `2^8·m`.
    const IS_REDUCED: bool = false;

    /// The limbs and the vectors of a residue, for a modulus of this many bits.
    fn size(bits: usize) -> (usize, usize);
    /// R is the radix to this power, which is at least `limbs`.
    fn shift(limbs: usize) -> usize {
        limbs
    }
    /// Takes a modulus for each lane, of at most `bits` bits.
    fn new(isa: Self::Isa, moduli: &[&[u64]], bits: usize) -> Self;
    /// The vectors that it holds for such moduli. The default allows for six residues.
    fn held(bits: usize) -> usize {
        6 * Self::size(bits).1
    }
    /// A product takes as long as a scan of this many table entries for each limb.
    fn entries_per_limb(&self) -> usize;
    /// `x = x·y / R mod m`, or without `y` the same for `x·x`.
    fn multiply(&mut self, x: &mut [Zmm], y: Option<&[Zmm]>);
    /// Whether it has [`square_beside`](Self::square_beside) at its length.
    fn hides_lookups(&self) -> bool {
        false
    }
    /// Squares `x` so many times, beside the whole of a look-up.
    fn square_beside(&mut self, _x: &mut [Zmm], _times: usize, _lookup: &mut Lookup<'_>) {
        unreachable!("it hides no look-up")
    }
    /// `x = x + y mod m`, for two results of `multiply`.
    fn add(&mut self, x: &mut [Zmm], y: &[Zmm]);
    /// `one = x / R mod m`, below `2m`, where `one` is 1 in each lane.
    fn divide(&mut self, one: &mut [Zmm], x: &[Zmm]) {
        self.multiply(one, Some(x));
    }
    /// Wipes what factors have left behind.
    fn wipe_scratch(&mut self);
}
