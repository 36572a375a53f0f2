//! Montgomery multiplication in blocks of columns, after Buhrow, Gilbert and Haider: a block's
//! sums stay in registers while the operands stream past.

mod limbs;
mod product;
mod reduction;

pub use limbs::{PADDING, cut_limbs};
pub use product::{multiply, square};
pub use reduction::Reducer;
