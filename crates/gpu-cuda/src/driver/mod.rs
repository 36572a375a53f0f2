//! Every call into NVIDIA's driver.

#![allow(unsafe_code)]

mod gpu;
mod launch;
mod library;
mod queue;

pub(crate) use gpu::Gpu;
pub(crate) use launch::{Kernel, Launch, Module, module};
pub(crate) use queue::Queue;
