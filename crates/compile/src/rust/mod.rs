//! Rust in: compiles a function of an ordinary Rust file to a circuit that means what rustc's release
//! build means.
//!
//! | stage | module | does |
//! |---|---|---|
//! | parse | [`nesting`], [`parse`] | bounds the nesting, runs `syn`, applies `cfg` |
//! | declare | [`program`] | resolves names, and lowers items when they are first used |
//! | check | [`check`], [`infer`] | infers types and traits, and turns a body into the tree of [`ir`] |
//! | run | [`eval`] | interprets that tree on values whose bits may be wires |
//!
//! `Option`, iterators, slices and integer methods are Rust too: the files in `library/` go through the
//! same stages as the user's. Only what the entry function reaches is checked, so a file may hold
//! anything else, such as a `main` that prints.

mod check;
mod diagnostic;
mod eval;
mod infer;
mod ir;
mod library;
mod limits;
mod nesting;
mod parse;
mod ports;
mod program;
mod ty;

use glovebox_circuit::Builder;

pub use diagnostic::Diagnostic;
use diagnostic::Result;
use program::Program;

/// Adds the ports, nodes and traps of the program's entry function to `builder`.
pub(crate) fn build(
    name: &str,
    source: &str,
    entry: Option<&str>,
    builder: &mut Builder,
) -> Result<(), Diagnostic> {
    // A thread of its own gives the stack that the nesting limits assume, and frees syn's table of
    // spans, which is thread-local.
    let work =
        || compile(name, source, entry, builder).map_err(|refusal| Diagnostic::new(name, source, *refusal));
    std::thread::scope(|scope| {
        match std::thread::Builder::new().stack_size(limits::STACK_BYTES).spawn_scoped(scope, work) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(error) => Err(Diagnostic::about_file(name, format!("the compiler cannot start: {error}"))),
        }
    })
}

fn compile(name: &str, source: &str, entry: Option<&str>, builder: &mut Builder) -> Result<()> {
    let program = Program::new(parse::file(source)?)?;
    ports::compile_entry(&program, name, entry, builder)
}
