//! The command line, and its help.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args, CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use glovebox_circuit::Optimize;
use glovebox_tfhe::{Backend, Params};
use glovebox_wire::Kind;

use crate::commands::{PoolCommand, Regress, RoomCommand};

pub(crate) const VALUES: &str = "\
Values:
  a=-5  a=0xff  a=1_000_000  flag=true  xs=1,2,3  p.x=3  'p={x: 3, y: 4}'  'limit=Some(7)'";

const EXAMPLE: &str = "\
Example:
  Who is richer? In one step:
    $ fhe-client run millionaire a=1000000 b=999999
    a_richer = true
    b_richer = false
    equal = false

  Or step by step. Only encrypt and decrypt need the secret key:
    $ fhe-client keygen --keys keys
    $ fhe-client encrypt millionaire a=2 b=3 --keys keys -o job
    $ fhe-client submit job --local --keys keys -o result
    $ fhe-client decrypt result --keys keys --json
    {\"a_richer\":false,\"b_richer\":true,\"equal\":false}";

/// The parser, with a version that names the back end and the formats.
pub(crate) fn command() -> clap::Command {
    let backend = Backend::detect().map_or_else(|error| error.to_string(), |backend| backend.to_string());
    let formats =
        Vec::from_iter(Kind::ALL.iter().map(|kind| format!("{kind} {}", kind.version()))).join(", ");
    let release = env!("CARGO_PKG_VERSION");
    Cli::command().version(format!("{release}\nback end: {backend}\nformat versions: {formats}"))
}

/// Runs programs on encrypted inputs, on a server that never sees them.
///
/// Results go to standard output, and everything else to standard error. The exit status is 0 for
/// success, 1 for failure, 2 for wrong usage, and 3 if an attestation or a receipt is refused.
#[derive(Parser)]
#[command(name = "fhe-client", bin_name = "fhe-client", after_help = EXAMPLE, max_term_width = 100)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) common: Common,
}

#[derive(Args)]
#[command(next_help_heading = "Keys and files")]
pub(crate) struct Common {
    /// The key folder [default: glovebox, in your data folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub(crate) keys: Option<PathBuf>,
    /// Overwrite an existing key or output
    #[arg(long, global = true)]
    pub(crate) force: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Compile, encrypt, submit and decrypt in one step
    #[command(after_help = VALUES)]
    Run(Run),
    /// Make a secret key, its cloud key and its public key
    Keygen(Keygen),
    /// Turn a program into a circuit, and show what it costs
    Compile(Compile),
    /// Make a job: a circuit and its encrypted inputs
    #[command(after_help = VALUES)]
    Encrypt(Encrypt),
    /// Have a server run a job; needs no secret key
    Submit(Submit),
    /// Check a result's receipt, and print its answers
    Decrypt(Decrypt),
    /// Check offline that a result belongs to a job, and who signed it; needs no secret key
    Verify(Verify),
    /// Show what a server proves about itself, or check a stored quote
    Attest(Attest),
    /// Fit a linear model to a CSV file, with each row encrypted as a contributor of its own
    Regress(Regress),
    /// Fit a linear model to many people's rows: the steps of the analyst and of each contributor
    #[command(subcommand)]
    Pool(PoolCommand),
    /// Say what one of Glovebox's files is; never prints a secret
    Inspect(Inspect),
    /// Feed one circuit from several parties, none of whom sees another's input
    #[command(subcommand)]
    Room(RoomCommand),
    /// List the built-in programs
    Builtins(Builtins),
    /// Print a script that makes a shell complete these commands
    Completions(Completions),
    /// Write a man page for each command
    ManPages(ManPages),
}

#[derive(Args)]
pub(crate) struct Run {
    #[command(flatten)]
    pub(crate) program: Program,
    #[command(flatten)]
    pub(crate) values: Values,
    /// Evaluate the circuit here, without encryption
    #[arg(long, conflicts_with = "server")]
    pub(crate) plain: bool,
    #[command(flatten)]
    pub(crate) printing: Printing,
    /// The parameter set, if keys have to be made: default, tfhe-2020 or tfhe-2016
    #[arg(long, value_name = "NAME")]
    pub(crate) params: Option<Params>,
    #[command(flatten)]
    pub(crate) servers: Servers,
    #[command(flatten)]
    pub(crate) custody: Custody,
}

#[derive(Args)]
pub(crate) struct Keygen {
    /// The parameter set: default, or the weaker tfhe-2020 or tfhe-2016
    #[arg(long, value_name = "NAME", default_value_t)]
    pub(crate) params: Params,
    /// Make a key that is shared with the server: hundreds of times faster, but a broken enclave reads all
    #[arg(long)]
    pub(crate) masked_refresh: bool,
}

#[derive(Args)]
pub(crate) struct Compile {
    #[command(flatten)]
    pub(crate) program: Program,
    /// Write the circuit to this file
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// The parameter set that the circuit must suit: default, tfhe-2020 or tfhe-2016
    #[arg(long, value_name = "NAME", default_value_t)]
    pub(crate) params: Params,
    /// The cores to estimate the time for [default: all of this machine's]
    #[arg(long, value_name = "N")]
    pub(crate) threads: Option<NonZeroUsize>,
    /// Print one JSON object
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Args)]
pub(crate) struct Encrypt {
    #[command(flatten)]
    pub(crate) program: Program,
    #[command(flatten)]
    pub(crate) values: Values,
    /// Write the job to this file
    #[arg(short, long, value_name = "JOB")]
    pub(crate) output: PathBuf,
}

#[derive(Args)]
#[command(group = ArgGroup::new("where").args(["server", "local"]).required(true))]
pub(crate) struct Submit {
    /// The output of encrypt
    pub(crate) job: PathBuf,
    /// Write the result to this file
    #[arg(short, long, value_name = "RESULT")]
    pub(crate) output: PathBuf,
    #[command(flatten)]
    pub(crate) servers: Servers,
    #[command(flatten)]
    pub(crate) custody: Custody,
}

#[derive(Args)]
pub(crate) struct Decrypt {
    /// The output of submit
    pub(crate) result: PathBuf,
    #[command(flatten)]
    pub(crate) printing: Printing,
    #[command(flatten)]
    pub(crate) signers: Signers,
    #[command(flatten)]
    pub(crate) time: Time,
}

#[derive(Args)]
pub(crate) struct Verify {
    /// The output of encrypt
    pub(crate) job: PathBuf,
    /// The output of submit
    pub(crate) result: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) signers: Signers,
    #[command(flatten)]
    pub(crate) time: Time,
}

#[derive(Args)]
#[command(group = ArgGroup::new("what").args(["server", "local", "quote"]).required(true))]
#[command(mut_arg("at", |at| at.conflicts_with_all(["server", "local"])))]
pub(crate) struct Attest {
    /// Write the verified certificate as PEM, for other gRPC clients to pin
    #[arg(long, value_name = "FILE", conflicts_with_all = ["quote", "local"])]
    pub(crate) export_cert: Option<PathBuf>,
    /// Check this stored quote instead of a server
    #[arg(long, value_name = "FILE", requires_all = ["collateral", "policy"], conflicts_with = "pin")]
    pub(crate) quote: Option<PathBuf>,
    /// Intel's collateral for the stored quote, as JSON
    #[arg(long, value_name = "FILE", conflicts_with_all = ["server", "local"])]
    pub(crate) collateral: Option<PathBuf>,
    /// Print one JSON object for each server
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) servers: Servers,
    #[command(flatten)]
    pub(crate) time: Time,
}

#[derive(Args)]
pub(crate) struct Inspect {
    /// A file that fhe-client wrote
    pub(crate) file: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Args)]
pub(crate) struct Builtins {
    /// Print one JSON object for each program
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Args)]
pub(crate) struct Completions {
    /// The shell
    pub(crate) shell: Shell,
}

#[derive(Args)]
pub(crate) struct ManPages {
    /// Write them into this folder
    #[arg(short, long, value_name = "DIR")]
    pub(crate) output: PathBuf,
}

#[derive(Args)]
pub(crate) struct Program {
    /// A Rust file, a netlist, the output of compile, or the name of a built-in
    pub(crate) program: PathBuf,
    /// The function, model or module to compile, where a file has several
    #[arg(long, value_name = "NAME", help_heading = "Compiling")]
    pub(crate) entry: Option<String>,
    /// Clock edges, for a netlist with flip-flops
    #[arg(long, value_name = "N", help_heading = "Compiling")]
    pub(crate) cycles: Option<u32>,
    /// Spend bootstraps to cut depth, or use the fewest [default: time]
    #[arg(long, value_name = "time|size", help_heading = "Compiling")]
    pub(crate) optimize: Option<Optimize>,
}

#[derive(Args)]
pub(crate) struct Values {
    /// The program's inputs. Beside --csv, they hold for every row
    #[arg(value_name = "NAME=VALUE")]
    pub(crate) assignments: Vec<String>,
    /// Evaluate once for each row of this file, whose header names the inputs
    #[arg(long, value_name = "FILE")]
    pub(crate) csv: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Printing {
    /// Print one JSON object for each row
    #[arg(long)]
    pub(crate) json: bool,
    /// Print integers in hexadecimal
    #[arg(long, conflicts_with = "json")]
    pub(crate) hex: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub(crate) struct Servers {
    /// A server, as https://HOST:PORT; needs --policy or --pin. Repeat it to share out the rows
    #[arg(long, value_name = "URL")]
    pub(crate) server: Vec<String>,
    /// Use a server inside this process, which is not an enclave [the default of run and regress]
    #[arg(long, conflicts_with = "server")]
    pub(crate) local: bool,
    /// Cores for the local server, and for regress to encrypt on [default: all]
    #[arg(long, value_name = "N")]
    pub(crate) threads: Option<NonZeroUsize>,
    /// A file that holds the server's bearer token
    #[arg(long, value_name = "FILE")]
    pub(crate) token_file: Option<PathBuf>,
    /// Give up on connecting, or on a job, after this long, as in 90s or 5m [default: never]
    #[arg(long, value_name = "TIME", value_parser = time_span)]
    pub(crate) timeout: Option<Duration>,
    #[command(flatten)]
    pub(crate) signers: Signers,
}

#[derive(Args)]
#[command(next_help_heading = "Whom to trust")]
pub(crate) struct Signers {
    /// Accept the enclaves that this TOML file allows; may be repeated
    #[arg(long, value_name = "FILE")]
    pub(crate) policy: Vec<PathBuf>,
    /// Accept the certificates in this file, without attestation; may be repeated
    #[arg(long, value_name = "FILE")]
    pub(crate) pin: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Whom to trust")]
pub(crate) struct Custody {
    /// Give a masked-refresh key to a pinned server, whose operator can then read everything
    #[arg(long, requires = "pin")]
    pub(crate) trust_pin_with_key: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Whom to trust")]
pub(crate) struct Time {
    /// Judge the evidence as of this time, in seconds since 1970 [default: now]
    #[arg(long, value_name = "UNIX_TIME")]
    pub(crate) at: Option<u64>,
}

/// A bare number counts seconds.
pub(crate) fn time_span(text: &str) -> Result<Duration, &'static str> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let units = [("", 1), ("s", 1), ("m", 60), ("min", 60), ("h", 3600), ("d", 24 * 3600)];
    let unit = units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit.trim()));
    let seconds = unit.and_then(|(_, scale)| number.parse::<NonZeroU64>().ok()?.get().checked_mul(*scale));
    seconds
        .map(Duration::from_secs)
        .ok_or("give a whole number above 0 and a unit, as in 90s, 30m, 12h or 2d")
}
