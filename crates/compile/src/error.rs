//! Why a file cannot be compiled.

use crate::{Diagnostic, MAX_FILE_BYTES, NetlistProblem};

/// Why a file cannot be compiled. The message is complete: it names the file, and the line if there is one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    #[error("{file} is larger than {} MiB, which is the limit; split the program", MAX_FILE_BYTES >> 20)]
    FileTooLarge { file: String },
    #[error(
        "{file} is not a program that Glovebox reads; give it Rust source, or a netlist as Bristol, \
         AIGER, BLIF, ISCAS .bench or Yosys JSON"
    )]
    UnknownFormat { file: String },
    #[error(transparent)]
    Rust(#[from] Diagnostic),
    #[error(
        "{file} is Verilog; turn it into a netlist first, with \
         yosys -p 'prep -auto-top -flatten; memory_map; write_json design.json' design.v"
    )]
    Verilog { file: String },
    #[error("{file} is empty, or holds only comments; check that the program was saved")]
    Empty { file: String },
    #[error("{file}{}: {problem}", line.map(|line| format!(":{line}")).unwrap_or_default())]
    Netlist { file: String, line: Option<usize>, problem: NetlistProblem },
    #[error("{file}: {cause}")]
    Circuit { file: String, cause: glovebox_circuit::Error },
}
