//! `room …`: each party's steps, in a folder of its own.

mod args;
mod folders;
mod guest;
mod owner;
mod report;

use std::path::Path;

use glovebox_attest::Reason;
use glovebox_client::room::Room;
use glovebox_client::{Error, Options};
use glovebox_wire::room::{Denial, Invitation, RoomFile};
use tokio::runtime::Runtime;

pub(crate) use self::args::RoomCommand;
use self::args::Venue;
pub(super) use self::report::inspect;
use crate::args::{Common, Values};
use crate::failure::{Failure, Result};
use crate::inputs::{self, Inputs};
use crate::session;
use crate::terminal::Progress;
use crate::wording::{list, quoted};

pub(super) fn execute(command: &RoomCommand, common: &Common) -> Result<()> {
    match command {
        RoomCommand::Open(args) => owner::open(args),
        RoomCommand::Show(args) => guest::show(args, common),
        RoomCommand::Join(args) => guest::join(args, common),
        RoomCommand::Run(args) => owner::run(args),
        RoomCommand::Result(args) => owner::result(args),
        RoomCommand::Verify(args) => guest::verify(args, common),
        RoomCommand::Discard(args) => owner::discard(args),
    }
}

impl Venue {
    fn options(&self) -> Result<Options> {
        if self.signers.is_empty() {
            return Err(Failure::usage(
                "a room needs --policy or --pin, to tell its server from an impostor",
            )
            .hint("give --policy FILE for an enclave, or --pin FILE with the server's certificate"));
        }
        let mut options = Options::new(self.signers.verifier()?);
        if let Some(path) = &self.token_file {
            options = options.token(session::read_token(path)?);
        }
        if let Some(timeout) = self.timeout {
            options = options.deadline(timeout);
        }
        Ok(options)
    }

    /// Checks the server for itself, and reads the room there.
    fn enter(&self, invitation: Invitation) -> Result<(Runtime, Room)> {
        let (options, runtime) = (self.options()?, session::runtime()?);
        let url = self.server.clone().unwrap_or_else(|| invitation.url().into());
        let _progress = Progress::start("Connecting");
        let room = runtime.block_on(Room::enter(&url, options, invitation)).map_err(explain)?;
        Ok((runtime, room))
    }
}

/// Adds what a party can do about it.
fn explain(error: Error) -> Failure {
    let hint = match &error {
        Error::Room { denial: Denial::Waiting, .. } => "run it once all have joined, or add --wait",
        Error::Room { denial: Denial::SecondRun, .. } => "'fhe-client room result' shows its result",
        Error::Room { denial: Denial::NoResult, .. } => "'fhe-client room run' runs it",
        Error::Room { denial: Denial::Expired, .. } => "its owner can open a new room, with new invitations",
        Error::Untrusted { refusal, .. } if refusal.reason() == Reason::Unknown => {
            "if the server has restarted, the room is lost, and its owner must open a new one"
        }
        Error::Unreachable { .. } => "a room lasts only as long as its server runs",
        _ => return error.into(),
    };
    Failure::from(error).hint(hint)
}

/// The bits that `seat` supplies.
fn gather(file: &RoomFile, seat: usize, values: &Values) -> Result<Vec<bool>> {
    let (terms, names) = (file.terms(), file.terms().names());
    let find = inputs::finder(file.circuit().circuit().inputs());
    for (input, _) in values.assignments.iter().filter_map(|assignment| assignment.rsplit_once('=')) {
        let (Some(bits), mut end) = (find(input), 0) else { continue };
        for &(other, length) in terms.runs() {
            end += length;
            if other != seat && bits.start < end && end - length < bits.end {
                let (input, other) = (quoted(input), names[other]);
                let own = list(file.ports()[seat].iter().map(|port| &port.name));
                return Err(Failure::usage(format!(
                    "{input} is {other}'s to supply, and takes no second input"
                ))
                .hint(format!("give only what {} supplies: {own}", names[seat])));
            }
        }
    }
    let inputs = Inputs::for_ports(&file.ports()[seat], &format!("{} supplies", names[seat]), values)?;
    match values.csv.as_deref().map(Path::display) {
        Some(table) if inputs.rows > 1 => {
            Err(Failure::new(format!("{table} has {} rows, and a room takes one", inputs.rows)))
        }
        _ => Ok(inputs.bits),
    }
}
