use crate::operand::{self, exponent, operand};
use crate::{Engine, Error, MAX_OPERAND_BITS, Modulus};
use modlane_core::group::Operation;
use modlane_core::ladder;
use std::borrow::Cow;
use std::sync::Arc;

/// One base and a table of its powers, which saves 19 of every 20 squarings.
///
/// Make one with [`Modulus::fixed_base`]. A backend builds its table on first use, in about the
/// time of one ordinary exponentiation: 128 residues for each lane, which clones share and the
/// last one wipes. Base and exponents are secret, and every look-up scans its table.
///
/// An exponent whose bytes exceed the stated length is right too, at the ordinary speed. So is
/// every exponent on a GPU, which keeps no table.
///
/// ```
/// let g = modlane::Modulus::from_be_bytes(&[101])?.fixed_base(&[2], 8)?;
/// assert_eq!(g.pow_batch(&[[10], [100]]), [Ok(vec![14]), Ok(vec![1])]);
/// # Ok::<(), modlane::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FixedBase {
    tables: Arc<ladder::FixedBase>,
    engine: Engine,
}

impl Modulus {
    /// Prepares `base` for many exponents of up to `exponent_bits` bits.
    ///
    /// # Errors
    /// As for [`mul`](Self::mul).
    pub fn fixed_base(&self, base: &[u8], exponent_bits: usize) -> Result<FixedBase, Error> {
        let base = operand(base)?;
        self.engine.supports(&self.inner)?;
        if exponent_bits > MAX_OPERAND_BITS {
            return Err(Error::ExponentTooLarge);
        }
        let whole_bytes = exponent_bits.next_multiple_of(8);
        let tables = Arc::new(ladder::FixedBase::new(self.inner.clone(), base, whole_bytes));
        Ok(FixedBase { tables, engine: self.engine.clone() })
    }
}

impl FixedBase {
    /// `base ^ exponent`, big-endian and padded to the modulus's byte length.
    ///
    /// # Errors
    /// [`Error::ExponentTooLarge`], or a failed device.
    pub fn pow(&self, exponent: &[u8]) -> Result<Vec<u8>, Error> {
        self.pow_batch(&[exponent]).remove(0)
    }

    /// [`pow`](Self::pow) for each exponent. Results come back in order, and a bad one fails alone.
    pub fn pow_batch(&self, exponents: &[impl AsRef<[u8]>]) -> Vec<Result<Vec<u8>, Error>> {
        // Slices can be shared between threads, whatever holds them.
        self.pow_slices(&exponents.iter().map(AsRef::as_ref).collect::<Vec<_>>())
    }

    fn pow_slices(&self, exponents: &[&[u8]]) -> Vec<Result<Vec<u8>, Error>> {
        let tables = &*self.tables;
        self.engine.arithmetic(
            Operation::FixedPow(tables),
            exponents,
            |bytes| (tables.modulus(), operand::bits(bytes)),
            |bytes| Ok([Cow::Borrowed(tables.base()), Cow::Owned(exponent(bytes)?)]),
            |_, power| Ok(power.to_be_bytes()),
        )
    }
}
