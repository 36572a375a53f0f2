//! The CUDA backends of modlane. Most programs reach them through the `cuda` feature of `modlane`.
//!
//! The kernels ship as PTX, so building needs no toolkit, and running needs only NVIDIA's driver.
//! Nothing touches the driver until one of the functions here is called.
//!
//! The only GPU that these kernels have run on is an H100: see docs/gpu.md.
//!
//! ```
//! use modlane_core::{Modulus, PowJob, Uint};
//!
//! let modulus = Modulus::from_be_bytes(&[101])?;
//! let (base, exponent) = (Uint::from_be_bytes(&[2]), Uint::from_be_bytes(&[10]));
//! match modlane_gpu_cuda::fastest() {
//!     Ok(gpu) => {
//!         let powers = gpu.pow(&[PowJob::new(&modulus, &base, &exponent)])?;
//!         assert_eq!(powers[0].to_be_bytes(), [14]);
//!     }
//!     Err(reason) => println!("no GPU: {reason}"),
//! }
//! # Ok::<(), modlane_core::Error>(())
//! ```

mod barrett;
mod driver;
mod host;
mod layout;
mod montgomery;
mod pool;
mod rns;
mod sorted;

#[doc(hidden)]
pub mod tuning;

use modlane_core::{DeviceError, ModExp};
use modlane_rns::{Jeljeli, Kawamura};
use montgomery::{Method, Montgomery};
use std::sync::Arc;

/// A backend that uses every visible GPU, or the reason why there is none.
pub type Opened = Result<Arc<dyn ModExp>, DeviceError>;

/// `cuda-dpf`: 52-bit limbs on double-precision FMA, for throughput on data-centre cards.
pub fn dpf() -> Opened {
    Ok(Arc::new(Montgomery::open(Method::Dpf)?))
}

/// `cuda-int`: 32-bit multiply-adds, for throughput on cards with little FP64.
pub fn int() -> Opened {
    Ok(Arc::new(Montgomery::open(Method::Int)?))
}

/// `cuda-barrett`: Barrett reduction with a block for each job. It takes even moduli too.
pub fn barrett() -> Opened {
    Ok(Arc::new(barrett::Barrett::open()?))
}

/// `cuda-rns-jeljeli`: a thread for each residue and a block for each job, for low latency.
pub fn rns_jeljeli() -> Opened {
    Ok(Arc::new(rns::Rns::<Jeljeli>::open()?))
}

/// `cuda-rns-kawamura`: like [`rns_jeljeli`], with Montgomery reduction in two bases.
pub fn rns_kawamura() -> Opened {
    Ok(Arc::new(rns::Rns::<Kawamura>::open()?))
}

/// [`dpf`] if every GPU has full-rate FP64, and otherwise [`int`].
pub fn fastest() -> Opened {
    if pool::pools()?.iter().all(|pool| pool.gpu.fast_fp64) { dpf() } else { int() }
}

/// The names of the GPUs that the backends use.
pub fn devices() -> Result<Vec<String>, DeviceError> {
    Ok(pool::pools()?.iter().map(|pool| pool.gpu.name.clone()).collect())
}
