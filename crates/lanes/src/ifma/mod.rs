//! The kernels of `ifma`, on the 52-bit multiplier of AVX-512.

mod across;
mod matrix;
mod moduli;
mod rows;
#[cfg(test)]
mod tests;
mod tiles;
mod winograd;

use crate::own_product::OwnProduct;

crate::kernel! {
    /// Eight jobs, one to a lane.
    IfmaLanes, "ifma-lanes", OwnProduct<tiles::Tiles>;
    /// The same, with Winograd's pairs.
    IfmaWinograd, "ifma-winograd", OwnProduct<winograd::Winograd>;
    /// Two jobs across the vector, row by row.
    IfmaPairRows, "ifma-pair-rows", OwnProduct<rows::Rows<2>>;
    /// One job across the vector, row by row.
    IfmaSingleRows, "ifma-single-rows", OwnProduct<rows::Rows<1>>;
    /// Two jobs across the vector, with a matrix.
    IfmaPair, "ifma-pair", OwnProduct<matrix::Matrix<2>>;
    /// One job across the vector, with a matrix.
    IfmaSingle, "ifma-single", OwnProduct<matrix::Matrix<1>>;
}
