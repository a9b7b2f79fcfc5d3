//! The command line of `room`, and its help.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use glovebox_circuit::Optimize;

use crate::args::{Printing, Program, Signers, Time, VALUES, Values, time_span};

#[derive(Subcommand)]
pub(crate) enum RoomCommand {
    /// Owner: make a room's keys, open it on a server, and write the invitations
    #[command(after_help = VALUES)]
    Open(Open),
    /// Anyone: check the server, and show the room's circuit and who has joined
    Show(Show),
    /// Guest: check the server, encrypt your input and send it
    #[command(after_help = VALUES)]
    Join(Join),
    /// Owner: run the circuit once all have joined, and print its answers
    Run(Run),
    /// Owner: print the answers again, fetching the result if it is not in the folder
    Result(Reread),
    /// Guest: check offline that the circuit ran on your input
    Verify(Verify),
    /// Owner: have the server drop the room before it expires
    Discard(Discard),
}

const OWN_VALUES: &str = "The inputs that you supply";
const OWN_ROW: &str = "Take them from the one row of this file, whose header names them";

#[derive(Args)]
#[command(mut_arg("assignments", |it| it.help(OWN_VALUES)), mut_arg("csv", |it| it.help(OWN_ROW)))]
pub(crate) struct Open {
    #[command(flatten)]
    pub(super) program: Program,
    #[command(flatten)]
    pub(super) values: Values,
    #[arg(
        help = "A guest and what it supplies, as in alice=a, bob=x,y or 'carol=bids[2]'. You supply the rest"
    )]
    #[arg(long, value_name = "NAME=INPUTS", required = true)]
    pub(super) guest: Vec<String>,
    /// A new folder, for the room's keys and invitations
    #[arg(short, long, value_name = "ROOM")]
    pub(super) output: PathBuf,
    /// How long the room lasts, as in 90s, 30m, 12h or 2d [default: the server's most]
    #[arg(long, value_name = "TIME", value_parser = time_span)]
    pub(super) expires: Option<Duration>,
    /// Print one JSON object
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    pub(super) venue: Venue,
}

#[derive(Args)]
pub(crate) struct Show {
    /// A guest's invitation, or the owner's folder
    pub(super) invitation: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    pub(super) agreed: Agreed,
    #[command(flatten)]
    pub(super) venue: Venue,
}

#[derive(Args)]
#[command(mut_arg("csv", |it| it.help(OWN_ROW)), mut_arg("assignments", |it| it.help(OWN_VALUES)))]
pub(crate) struct Join {
    /// The file that the room's owner gave you
    pub(super) invitation: PathBuf,
    #[command(flatten)]
    pub(super) values: Values,
    /// Print one JSON object
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    pub(super) agreed: Agreed,
    #[command(flatten)]
    pub(super) venue: Venue,
}

#[derive(Args)]
pub(crate) struct Run {
    /// The folder that 'room open' made
    pub(super) room: PathBuf,
    /// Wait until all have joined
    #[arg(long)]
    pub(super) wait: bool,
    #[command(flatten)]
    pub(super) printing: Printing,
    #[command(flatten)]
    pub(super) venue: Venue,
}

#[derive(Args)]
pub(crate) struct Reread {
    /// The folder that 'room open' made
    pub(super) room: PathBuf,
    #[command(flatten)]
    pub(super) printing: Printing,
    #[command(flatten)]
    pub(super) venue: Venue,
    #[command(flatten)]
    pub(super) time: Time,
}

#[derive(Args)]
pub(crate) struct Verify {
    /// The file room.result, from the room's owner
    pub(super) result: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    pub(super) signers: Signers,
    #[command(flatten)]
    pub(super) time: Time,
}

#[derive(Args)]
pub(crate) struct Discard {
    /// The folder that 'room open' made
    pub(super) room: PathBuf,
    #[command(flatten)]
    pub(super) venue: Venue,
}

#[derive(Args)]
#[command(next_help_heading = "The agreed circuit")]
pub(super) struct Agreed {
    /// Refuse the room unless its circuit is your own compile of this file or built-in
    #[arg(long, value_name = "PROGRAM")]
    program: Option<PathBuf>,
    /// The function, model or module to compile, where a file has several
    #[arg(long, value_name = "NAME", requires = "program")]
    entry: Option<String>,
    /// Clock edges, for a netlist with flip-flops
    #[arg(long, value_name = "N", requires = "program")]
    cycles: Option<u32>,
    /// The goal that the owner compiled for [default: time]
    #[arg(long, value_name = "time|size", requires = "program")]
    optimize: Option<Optimize>,
}

impl Agreed {
    pub(super) fn program(&self) -> Option<Program> {
        let Self { program, entry, cycles, optimize } = self;
        Some(Program {
            program: program.clone()?,
            entry: entry.clone(),
            cycles: *cycles,
            optimize: *optimize,
        })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Server")]
pub(super) struct Venue {
    /// The server, as https://HOST:PORT [default, once the room is open: where it was opened]
    #[arg(long, value_name = "URL")]
    pub(super) server: Option<String>,
    /// A file that holds the server's bearer token, which only open and run need
    #[arg(long, value_name = "FILE")]
    pub(super) token_file: Option<PathBuf>,
    /// Give up on a call, or on waiting, after this long, as in 90s or 5m [default: never]
    #[arg(long, value_name = "TIME", value_parser = time_span)]
    pub(super) timeout: Option<Duration>,
    #[command(flatten)]
    pub(super) signers: Signers,
}
