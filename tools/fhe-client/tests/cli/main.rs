//! The built `fhe-client`, driven as a user drives it, with real keys and real servers.

mod damaged;
mod guides;
mod jobs;
mod json_fields;
mod keys;
mod masked;
mod mistakes;
mod pools;
mod programs;
mod regress;
mod rooms;
mod sandbox;
mod servers;
mod stored;
mod streams;
