//! Compiles Rust functions and standard netlists to optimised circuits.

#![forbid(unsafe_code)]

mod error;
mod format;
mod netlist;
mod optimize;
mod rust;

use glovebox_circuit::{Builder, Circuit, Optimize};
use glovebox_tfhe::Params;

pub use error::Error;
use format::Format;
pub use netlist::NetlistProblem;
use netlist::{Fault, Netlist};
pub use rust::Diagnostic;

/// The largest file that [`compile`] reads.
pub const MAX_FILE_BYTES: usize = 1 << 29;

/// How to compile. Start from the default and set fields.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The parameter set whose noise budget the circuit must fit.
    pub params: Params,
    /// What the circuit is shaped for.
    pub optimize: Optimize,
    /// The Rust function, BLIF model or Yosys module to compile, where a file has several.
    pub entry: Option<String>,
    /// The clock edges after which the outputs of a netlist with flip-flops are read.
    pub cycles: Option<u32>,
}

/// Compiles a file. Its format is told from `bytes`; `name` only appears in messages.
///
/// The same bytes and options give the same circuit on every machine.
pub fn compile(name: &str, bytes: &[u8], options: &Options) -> Result<Circuit, Error> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Error::FileTooLarge { file: name.into() });
    }
    let located = |Fault { line, problem }| Error::Netlist { file: name.into(), line, problem };
    let netlist = if bytes.starts_with(b"aig ") {
        Netlist::read_aiger(bytes)
    } else {
        let source = glovebox_text::decode(bytes).ok().filter(|text| !text.contains('\0'));
        let source = source.ok_or_else(|| Error::UnknownFormat { file: name.into() })?;
        match Format::of(&source) {
            Format::Rust => {
                let entry = options.entry.as_deref();
                return optimized(name, options, |builder| Ok(rust::build(name, &source, entry, builder)?));
            }
            Format::Netlist(format) => Netlist::read(format, &source, options.entry.as_deref()),
            Format::Verilog => return Err(Error::Verilog { file: name.into() }),
            Format::Empty => return Err(Error::Empty { file: name.into() }),
        }
    };
    let netlist = netlist.map_err(located)?;
    optimized(name, options, |builder| netlist.build(options.cycles, builder).map_err(located))
}

/// Builds a program and optimises it. Whether shallow adders pay depends on the whole program, so for
/// time it is built both ways.
fn optimized(
    name: &str,
    options: &Options,
    build: impl Fn(&mut Builder) -> Result<(), Error>,
) -> Result<Circuit, Error> {
    let (budget, goal) = (options.params.budget(), options.optimize);
    let refused = |cause| Error::Circuit { file: name.into(), cause };
    let built = |shape| {
        let mut builder = Builder::new(budget).with_optimize(shape);
        build(&mut builder)?;
        builder.finish().map_err(refused)
    };
    let improved = |circuit| optimize::optimize(circuit, budget, goal).map_err(refused);
    let small = built(Optimize::Size)?;
    // The larger shape may pass a limit that the smaller one keeps.
    let may_gain = goal == Optimize::Time && optimize::leaves_cores_idle(&small);
    match may_gain.then(|| built(Optimize::Time).ok()).flatten().filter(|shallow| *shallow != small) {
        Some(shallow) => Ok(optimize::better(improved(small)?, improved(shallow)?, goal)),
        None => improved(small),
    }
}
