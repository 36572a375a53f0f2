//! Batches of jobs on bytes.

use crate::operand::{self, exponent, operand};
use crate::{Engine, Error, Modulus};
use modlane_core::group::Operation;
use std::borrow::Cow;
use std::fmt;

/// One job of [`Engine::mul_batch`].
#[derive(Clone, Copy, Debug)]
pub struct MulJob<'a>(Operands<'a>);

impl<'a> MulJob<'a> {
    /// `a * b mod modulus`, with big-endian operands.
    pub fn new(modulus: &'a Modulus, a: &'a [u8], b: &'a [u8]) -> Self {
        Self(Operands { modulus, first: a, second: b })
    }
}

/// One job of [`Engine::pow_batch`].
#[derive(Clone, Copy, Debug)]
pub struct PowJob<'a>(Operands<'a>);

impl<'a> PowJob<'a> {
    /// `base ^ exponent mod modulus`, with big-endian operands.
    pub fn new(modulus: &'a Modulus, base: &'a [u8], exponent: &'a [u8]) -> Self {
        Self(Operands { modulus, first: base, second: exponent })
    }
}

#[derive(Clone, Copy)]
struct Operands<'a> {
    modulus: &'a Modulus,
    first: &'a [u8],
    second: &'a [u8],
}

impl fmt::Debug for Operands<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Operands").field("modulus", self.modulus).finish_non_exhaustive()
    }
}

impl Engine {
    /// Multiplies. Jobs may differ in size; results come back in order, and a bad job fails alone.
    pub fn mul_batch(&self, jobs: &[MulJob<'_>]) -> Vec<Result<Vec<u8>, Error>> {
        self.on_bytes(Operation::Mul, jobs, |job| job.0)
    }

    /// Raises to secret exponents. Jobs may differ in size; results come back in order, and a
    /// bad job fails alone.
    pub fn pow_batch(&self, jobs: &[PowJob<'_>]) -> Vec<Result<Vec<u8>, Error>> {
        self.on_bytes(Operation::Pow, jobs, |job| job.0)
    }

    /// [`pow_batch`](Self::pow_batch) for public exponents, which its time reveals. It is fastest
    /// where neighbouring jobs share an exponent.
    pub fn pow_batch_vartime(&self, jobs: &[PowJob<'_>]) -> Vec<Result<Vec<u8>, Error>> {
        self.on_bytes(Operation::PowVartime, jobs, |job| job.0)
    }

    fn on_bytes<'a, J: Sync>(
        &self,
        operation: Operation<'_>,
        jobs: &'a [J],
        operands: fn(&J) -> Operands<'a>,
    ) -> Vec<Result<Vec<u8>, Error>> {
        let second = if matches!(operation, Operation::Mul) { operand } else { exponent };
        let encode =
            |job: Operands<'_>| Ok([operand(job.first)?, second(job.second)?].map(Cow::Owned));
        self.arithmetic(
            operation,
            jobs,
            |job| (&operands(job).modulus.inner, operand::bits(operands(job).second)),
            |job| encode(operands(job)),
            |_, result| Ok(result.to_be_bytes()),
        )
    }
}

impl Modulus {
    /// `a * b mod self`.
    ///
    /// # Errors
    /// An operand past the limit, or a named backend that does not take this modulus.
    pub fn mul(&self, a: &[u8], b: &[u8]) -> Result<Vec<u8>, Error> {
        self.engine.mul_batch(&[MulJob::new(self, a, b)]).remove(0)
    }

    /// `base ^ exponent mod self`, where `x ^ 0` is `1 mod self`.
    ///
    /// # Errors
    /// As for [`mul`](Self::mul).
    pub fn pow(&self, base: &[u8], exponent: &[u8]) -> Result<Vec<u8>, Error> {
        self.engine.pow_batch(&[PowJob::new(self, base, exponent)]).remove(0)
    }

    /// [`pow`](Self::pow) for a public exponent: faster, in a time that reveals the exponent.
    ///
    /// # Errors
    /// As for [`mul`](Self::mul).
    pub fn pow_vartime(&self, base: &[u8], exponent: &[u8]) -> Result<Vec<u8>, Error> {
        self.engine.pow_batch_vartime(&[PowJob::new(self, base, exponent)]).remove(0)
    }
}
