use crate::cache::Owner;
use crate::constants::Constants;
use crate::limbs;
use crate::mask::Mask;
use crate::secret::declassify;
use crate::{Error, MAX_MODULUS_BITS, Uint, strip_to};
use alloc::sync::Arc;
use core::any::Any;
use core::fmt;

/// A modulus of 1 to [`MAX_MODULUS_BITS`] bits. Only its bit length and parity are public.
///
/// Clones share the value and what backends have prepared for it. The last one wipes both.
#[derive(Clone)]
pub struct Modulus {
    shared: Arc<Shared>,
    /// Absent from the clones that kernels get, or what is kept would keep itself alive.
    owner: Option<Arc<Owner>>,
}

struct Shared {
    value: Uint,
    odd: bool,
    public: bool,
    constants: Constants,
}

impl Modulus {
    /// Reads big-endian bytes. Leading zeros are fine.
    ///
    /// # Errors
    /// [`Error::ZeroModulus`] or [`Error::ModulusTooLarge`].
    pub fn from_be_bytes(bytes: &[u8]) -> Result<Self, Error> {
        crate::entry::guarded(|| {
            let bytes = strip_to(bytes, MAX_MODULUS_BITS).ok_or(Error::ModulusTooLarge)?;
            Self::new(&Uint::from_be_bytes(bytes))
        })
    }

    #[doc(hidden)]
    pub fn new(value: &Uint) -> Result<Self, Error> {
        let bits = declassify(limbs::bit_length(value.words()), "a modulus's bit length is public");
        Self::of_length(value, bits as usize, false)
    }

    /// A public modulus, which every kernel prepares in a time that reveals it.
    #[doc(hidden)]
    pub fn new_vartime(value: &Uint) -> Result<Self, Error> {
        Self::of_length(value, value.bit_length_vartime(), true)
    }

    fn of_length(value: &Uint, bits: usize, public: bool) -> Result<Self, Error> {
        if bits == 0 {
            return Err(Error::ZeroModulus);
        }
        if bits > MAX_MODULUS_BITS {
            return Err(Error::ModulusTooLarge);
        }
        let shared = Arc::new(Shared {
            value: Uint::from_words(value.words(), bits),
            odd: Mask::from_bit(value.words()[0]).declassify("a modulus's parity is public"),
            public,
            constants: Constants::default(),
        });
        Ok(Self { shared, owner: Some(Arc::default()) })
    }

    /// Whether it is from [`new_vartime`](Self::new_vartime).
    pub(crate) fn is_public(&self) -> bool {
        self.shared.public
    }

    /// The value, without leading zeros.
    pub fn value(&self) -> &Uint {
        &self.shared.value
    }

    /// The length in bits.
    pub fn bits(&self) -> usize {
        self.shared.value.bits()
    }

    /// Whether the modulus is odd.
    pub fn is_odd(&self) -> bool {
        self.shared.odd
    }

    #[doc(hidden)]
    pub fn words(&self) -> &[u64] {
        self.shared.value.words()
    }

    /// Moduli of one class can share a group of lanes.
    #[doc(hidden)]
    pub fn class(&self) -> (usize, bool) {
        (self.words().len(), self.is_odd())
    }

    /// Whether both are clones of one modulus. Values are secret, and are not compared.
    #[doc(hidden)]
    pub fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    /// A constant about as long as the modulus, made on first use and found by its type and `key`.
    /// `T` must wipe itself, and must not hold the modulus.
    #[doc(hidden)]
    pub fn constant<T: Any + Send + Sync>(&self, key: usize, make: impl FnMut() -> T) -> &T {
        self.shared.constants.get_or_init(key, make)
    }

    pub(crate) fn known_constant<T: Any>(&self, key: usize) -> Option<&T> {
        self.shared.constants.get(key)
    }

    /// Lends `work` a large value that `fits`, from the cache or else from `make`, which also says
    /// how many bytes it has. The cache keeps it until this modulus goes, or it needs the room.
    /// `T` must wipe itself, and may hold only [`unowned`](Self::unowned) moduli.
    #[doc(hidden)]
    pub fn with_cached<T: Any + Send, R>(
        &self,
        fits: impl Fn(&T) -> bool,
        make: impl FnOnce() -> (T, usize),
        work: impl FnOnce(&mut T) -> R,
    ) -> R {
        match &self.owner {
            Some(owner) => owner.lend(fits, make, work),
            None => work(&mut make().0),
        }
    }

    /// A clone that keeps nothing in the cache alive.
    #[doc(hidden)]
    pub fn unowned(&self) -> Self {
        Self { shared: self.shared.clone(), owner: None }
    }
}

impl fmt::Debug for Modulus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Modulus").field("bits", &self.bits()).finish_non_exhaustive()
    }
}
