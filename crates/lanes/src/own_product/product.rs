use crate::buffer::Buffer;
use crate::isa::InstructionSet;
use crate::isa::avx512::{Avx512, Zmm};

/// Vectors that are wiped on drop.
pub type Residue = Buffer<Zmm>;

/// A Montgomery product in each lane.
///
/// Results need only stay within some bound of the method's own. A factor is a result, or a number
/// as long as the longest modulus in words if the other factor is below `m`. A result times 1 must come
/// out below `2m`. If R is at least `32m`, factors up to `R/8` must give at most `x·y / R + 2m`.
pub trait Product: Send + 'static {
    /// The proof of its instructions.
    type Isa: InstructionSet + Into<Avx512>;
    /// 1, 2, 4, 8 or 16.
    const LANES: usize;
    /// The bits of a limb. Up to 8 lanes, the bits above them in a word may hold anything.
    const RADIX: usize;
    /// The longest modulus.
    const MAX_BITS: usize;
    /// A product takes as long as a scan of this many table entries for each limb.
    const ENTRIES_PER_LIMB: usize;

    /// The limbs and the vectors of a residue, for a modulus of this many words.
    fn size(words: usize) -> (usize, usize);
    /// Takes a modulus for each lane, of at most `words` words.
    fn new(isa: Self::Isa, moduli: &[&[u64]], words: usize) -> Self;
    /// The vectors that it holds for such moduli. The default allows for six residues.
    fn held(words: usize) -> usize {
        6 * Self::size(words).1
    }
    /// `x = x·y / R mod m`, or without `y` the same for `x·x`.
    fn multiply(&mut self, x: &mut [Zmm], y: Option<&[Zmm]>);
    /// `x = x + y mod m`, for two results of `multiply`.
    fn add(&mut self, x: &mut [Zmm], y: &[Zmm]);
    /// Wipes what factors have left behind.
    fn wipe_scratch(&mut self);
}
