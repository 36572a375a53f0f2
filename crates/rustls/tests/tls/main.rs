//! The adapter against OpenSSL, curl and rustls's own client, on loopback and in memory.

mod acceptor;
#[path = "../../examples/rcgen/adapter.rs"]
mod adapter;
mod handshakes;
mod identity;
#[path = "../../examples/https/server.rs"]
mod server;
mod verification;
