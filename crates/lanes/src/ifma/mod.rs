//! The kernels of `ifma`, on the 52-bit multiplier of AVX-512.

mod across;
mod moduli;
#[cfg(test)]
mod tests;
mod tiles;

use crate::own_product::OwnProduct;

crate::kernel! {
    /// Eight jobs, one to a lane.
    IfmaLanes, "ifma-lanes", OwnProduct<tiles::Tiles>;
    /// Two jobs across the vector.
    IfmaPair, "ifma-pair", OwnProduct<across::Rows<2>>;
    /// One job across the vector.
    IfmaSingle, "ifma-single", OwnProduct<across::Rows<1>>;
}
