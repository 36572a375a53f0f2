//! Operators on references alone, so that `x.mul(&y)` stays the method whatever traits are in scope.

use crate::{Error, Residue, Residues};
use std::ops::{Add, Mul, Neg, Sub};

macro_rules! operators {
    ($type:ty: $($trait:ident $method:ident),*) => {
        $(impl $trait for &$type {
            type Output = Result<$type, Error>;

            fn $method(self, other: Self) -> Self::Output {
                <$type>::$method(self, other)
            }
        })*

        impl Neg for &$type {
            type Output = Result<$type, Error>;

            fn neg(self) -> Self::Output {
                Ok(<$type>::neg(self))
            }
        }
    };
}

operators!(Residue: Add add, Sub sub, Mul mul);
operators!(Residues: Add add, Sub sub, Mul mul);
