//! Every call into NVIDIA's driver.

#![allow(unsafe_code)]

mod gpu;
mod launch;
mod queue;

pub(crate) use gpu::Gpu;
pub(crate) use launch::{Launch, Module, module};
pub(crate) use queue::Queue;
