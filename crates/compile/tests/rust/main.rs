//! The Rust front end, tested against rustc.

mod against_rustc;
mod common;
mod examples;
mod oracle;
mod ports;
mod random;
mod refusals;
mod sizes;
