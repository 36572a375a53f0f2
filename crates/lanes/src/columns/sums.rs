use crate::isa::{InstructionSet, MAX_LANES};
use crate::shape::{MAX_WORDS, Shape};

pub type Vector<C> = <<C as Columns>::Isa as InstructionSet>::Vector;

/// A way to sum columns, with the constants of one radix. All-zero bits are the number zero.
pub trait Columns: Copy + Send + 'static {
    type Isa: InstructionSet;
    type Column: Copy;

    /// The shape for a modulus of each number of words, from one up.
    const SHAPES: &[Shape; MAX_WORDS];

    /// Whether [`mac_pair`](Self::mac_pair) uses Winograd's identity.
    const PAIRED: bool = false;

    fn new(isa: Self::Isa, radix: usize) -> Self;
    fn isa(&self) -> Self::Isa;

    /// Converts integers from 0 to B into folded form.
    fn import(&self, lanes: &[u64; MAX_LANES]) -> Vector<Self>;
    /// Converts a limb into two's complement integers.
    fn export(&self, limb: Vector<Self>) -> [u64; MAX_LANES];

    fn add(&self, a: Vector<Self>, b: Vector<Self>) -> Vector<Self>;

    fn empty(&self) -> Self::Column;
    /// A column that starts at a folded value.
    fn column(&self, folded: Vector<Self>) -> Self::Column;
    /// `column += a * b`, where `a` may be a doubled limb.
    fn mac(&self, column: &mut Self::Column, a: Vector<Self>, b: Vector<Self>);
    fn merge(&self, a: Self::Column, b: Self::Column) -> Self::Column;
    /// The same sum, with every multiple of B moved into the upper part.
    fn tighten(&self, column: Self::Column) -> Self::Column;
    /// The limb `column * factor mod B`.
    fn low_product(&self, column: Self::Column, factor: Vector<Self>) -> Vector<Self>;

    /// The lower part of `column` plus the upper part of the one `below`.
    fn fold(&self, below: Self::Column, column: Self::Column) -> Vector<Self>;
    /// Cuts a limb from `folded + spill`, and leaves in `spill` what the next limb must take.
    fn cut(&self, folded: Vector<Self>, spill: &mut Vector<Self>) -> Vector<Self>;

    /// `column += x[0]*m[0] + x[1]*m[1]`. If paired, also the excess `x[0]*x[1] + m[0]*m[1]`.
    #[inline(always)]
    fn mac_pair(&self, column: &mut Self::Column, x: [Vector<Self>; 2], m: [Vector<Self>; 2]) {
        self.mac(column, x[0], m[0]);
        self.mac(column, x[1], m[1]);
    }

    /// `a − b`. Unless paired, `b` is zero.
    #[inline(always)]
    fn less(&self, a: Vector<Self>, _b: Vector<Self>) -> Vector<Self> {
        a
    }

    /// [`fold`](Self::fold) with `excess` taken off both columns. Unless paired, it is empty.
    #[inline(always)]
    fn fold_less(
        &self,
        below: Self::Column,
        column: Self::Column,
        _excess: Self::Column,
    ) -> Vector<Self> {
        self.fold(below, column)
    }

    #[inline(always)]
    fn zero(&self) -> Vector<Self> {
        self.isa().splat(0)
    }
}
