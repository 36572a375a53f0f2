//! One or two jobs in doubles, with their limbs across the vector.
//!
//! Two jobs are interleaved, as `[p0, q0, p1, q1, …]`. Limbs, columns and the reduction by a matrix
//! are those of `blocks`. That reduction has no chain from row to row, so little is lost beside a
//! job in each lane.

mod arithmetic;
mod limbs;
mod product;
mod reduction;
mod shape;
#[cfg(all(test, target_arch = "x86_64"))]
mod tests;

pub use arithmetic::Across;
