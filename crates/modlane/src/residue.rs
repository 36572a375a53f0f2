use crate::operand::{exponent, operand};
use crate::{Error, Modulus};
use modlane_core::group::{Form, Group};
use modlane_core::{Uint, entry, inverse, limbs};
use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

/// A number modulo a [`Modulus`], kept in the backend's own form between operations.
///
/// Make one with [`Modulus::residue`]. It runs on that modulus's engine, is cheap to clone, and
/// is wiped when the last clone is dropped. Every operation is constant-time in the value.
/// It is one number, so it fills no lanes: for independent work use a batch.
///
/// ```
/// let m = modlane::Modulus::from_be_bytes(&[101])?;
/// let (x, y) = (m.residue(&[7])?, m.residue(&[20])?);
/// let z = x.mul(&y)?.sub(&y)?.square_times(2); // (140 − 20)^4
/// assert_eq!(z.to_be_bytes(), [31]);
/// assert_eq!(z.mul(&z.invert()?)?.to_be_bytes(), [1]);
/// # Ok::<(), modlane::Error>(())
/// ```
#[derive(Clone)]
pub struct Residue {
    home: Arc<Home>,
    form: Form,
}

/// What a residue shares with all that is computed from it.
struct Home {
    modulus: Modulus,
    /// The engine's row whose kernel holds the forms.
    row: usize,
}

impl Home {
    fn with_group<R>(&self, work: impl FnMut(&mut dyn Group) -> R) -> R {
        self.modulus.engine.kernel(self.row).with_group(&self.modulus.inner, work)
    }
}

impl Modulus {
    /// `value mod self`, for a chain of operations.
    ///
    /// # Errors
    /// As for [`mul`](Self::mul), or a named backend that takes only whole jobs, as a GPU does.
    pub fn residue(&self, value: &[u8]) -> Result<Residue, Error> {
        let value = operand(value)?;
        self.engine.supports(&self.inner)?;
        let row = self.engine.lone_kernel(&self.inner).ok_or_else(|| {
            let reason = "it takes only whole jobs, and keeps no residues".into();
            Error::BackendUnavailable { backend: self.engine.0.name, reason }
        })?;
        let home = Arc::new(Home { modulus: self.clone(), row });
        Ok(Residue { form: home.with_group(|group| group.enter(&value)), home })
    }
}

impl Residue {
    /// The least non-negative value, padded to the modulus's byte length. It is yours to wipe.
    pub fn to_be_bytes(&self) -> Vec<u8> {
        self.value().to_be_bytes()
    }

    /// `self + other`. It takes about as long as two multiplications.
    ///
    /// # Errors
    /// [`Error::DifferentModuli`].
    pub fn add(&self, other: &Self) -> Result<Self, Error> {
        self.combine_values(other, limbs::add_mod)
    }

    /// `self − other`. It takes about as long as two multiplications.
    ///
    /// # Errors
    /// [`Error::DifferentModuli`].
    pub fn sub(&self, other: &Self) -> Result<Self, Error> {
        self.combine_values(other, limbs::sub_mod)
    }

    /// `self * other`.
    ///
    /// # Errors
    /// [`Error::DifferentModuli`].
    pub fn mul(&self, other: &Self) -> Result<Self, Error> {
        let other = self.adopt(other)?;
        Ok(self.map(|group, x| group.product(x, &other.form)))
    }

    /// Squares `times` times, which gives `self ^ (2 ^ times)`. The count is public.
    #[must_use]
    pub fn square_times(&self, times: u64) -> Self {
        self.map(|group, x| group.squared(x, times))
    }

    /// `self ^ exponent`, for a secret big-endian exponent.
    ///
    /// # Errors
    /// [`Error::ExponentTooLarge`].
    pub fn pow(&self, exponent: &[u8]) -> Result<Self, Error> {
        let exponent = self::exponent(exponent)?;
        Ok(self.map(|group, x| group.power(x, &exponent, false)))
    }

    /// [`pow`](Self::pow) for a public exponent: faster, in a time that reveals the exponent.
    ///
    /// # Errors
    /// [`Error::ExponentTooLarge`].
    pub fn pow_vartime(&self, exponent: &[u8]) -> Result<Self, Error> {
        let exponent = self::exponent(exponent)?;
        Ok(self.map(|group, x| group.power(x, &exponent, true)))
    }

    /// `1 / self`, for any modulus. It reveals only whether there is one.
    ///
    /// # Errors
    /// [`Error::NotInvertible`].
    pub fn invert(&self) -> Result<Self, Error> {
        let value = self.value();
        let (inverse, exists) =
            entry::guarded(|| inverse::invert(&value, &self.home.modulus.inner));
        let exists = exists.declassify("the caller sees whether there is an inverse");
        exists.then(|| self.with_value(&inverse)).ok_or(Error::NotInvertible)
    }

    fn value(&self) -> Uint {
        self.home.with_group(|group| group.leave(&self.form))
    }

    fn with_value(&self, value: &Uint) -> Self {
        self.map(|group, _| group.enter(value))
    }

    fn map(&self, step: impl Fn(&mut dyn Group, &Form) -> Form) -> Self {
        Self {
            home: self.home.clone(),
            form: self.home.with_group(|group| step(group, &self.form)),
        }
    }

    /// Sums go by way of plain values, since a kernel's bounds hold only for its own products.
    fn combine_values(
        &self,
        other: &Self,
        combine: fn(&mut [u64], &[u64], &[u64]),
    ) -> Result<Self, Error> {
        let (m, other) = (&self.home.modulus.inner, self.adopt(other)?.value());
        let mut sum = limbs::resized(self.value().words(), m.words().len());
        entry::guarded(|| combine(&mut sum, other.words(), m.words()));
        Ok(self.with_value(&Uint::from_words(&sum, m.bits())))
    }

    /// `other` in this residue's form. It may come from an equal modulus, or another engine.
    fn adopt<'a>(&self, other: &'a Self) -> Result<Cow<'a, Self>, Error> {
        let (ours, theirs) = (&self.home.modulus, &other.home.modulus);
        if ours.inner.is_clone_of(&theirs.inner) && ours.engine.is_same(&theirs.engine) {
            return Ok(Cow::Borrowed(other));
        }
        let equal = limbs::equal(ours.inner.words(), theirs.inner.words());
        let equal = equal.declassify("the caller sees whether the moduli differ");
        equal.then(|| Cow::Owned(self.with_value(&other.value()))).ok_or(Error::DifferentModuli)
    }
}

// A residue never changes.
impl std::panic::UnwindSafe for Residue {}
impl std::panic::RefUnwindSafe for Residue {}

impl fmt::Debug for Residue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Residue").field("modulus", &self.home.modulus).finish_non_exhaustive()
    }
}
