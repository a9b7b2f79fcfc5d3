//! A guest's steps: `show`, `join` and `verify`.

use std::path::Path;

use glovebox_circuit::Circuit;
use glovebox_client::Error;
use glovebox_client::room::{Room, RoomStatus};
use glovebox_wire::CircuitFile;
use glovebox_wire::room::{Denial, Input, Invitation, RoomFile, RoomResult, Terms};
use serde_json::Value;

use super::args::{Agreed, Join, Show, Verify};
use super::folders::{GuestFolder, OwnerFolder};
use super::{explain, gather, report};
use crate::args::Common;
use crate::facts::Facts;
use crate::failure::{Failure, Result, Status};
use crate::keys::os_rng;
use crate::terminal::{self, Progress};
use crate::wording::list;
use crate::{stored, trust};

const STRANGER: &str = "the input in your seat did not come from this key folder. Unless you sent it from \
                        another, someone else holds your invitation: tell the other guests";

pub(super) fn show(args: &Show, common: &Common) -> Result<()> {
    let (invitation, agreed) = (load(&args.invitation)?, args.agreed.compile()?);
    let (runtime, room) = args.venue.enter(invitation)?;
    let status = runtime.block_on(room.status()).map_err(explain)?;
    let facts = compare(&room, agreed.as_ref(), report::room(&room, &status))?;
    if room.invitation().seat() != Terms::OWNER && is_strangers(&room, &status, common)? {
        terminal::warn(STRANGER);
    }
    facts.print(args.json)
}

pub(super) fn join(args: &Join, common: &Common) -> Result<()> {
    let (invitation, agreed) = (load(&args.invitation)?, args.agreed.compile()?);
    if invitation.seat() == Terms::OWNER {
        return Err(Failure::usage("this is the owner's pass, and the owner's input came with 'room open'")
            .hint("a guest joins with the invitation that has its name"));
    }
    let folder = GuestFolder::of(common, invitation.room())?;
    let (runtime, room) = args.venue.enter(invitation)?;
    compare(&room, agreed.as_ref(), Facts::default())?;
    let bits = gather(room.file(), room.invitation().seat(), &args.values)?;
    let input =
        Input::encrypt(room.file(), room.invitation(), &bits, &mut os_rng()?).map_err(Failure::new)?;
    folder.record(input.digest(), room.signer())?;

    let progress = Progress::start("Joining");
    let status = match runtime.block_on(room.join(&input)) {
        Ok(status) => status,
        Err(error @ Error::Room { denial: Denial::InvitationUsed | Denial::LateGuest, .. }) => {
            let status = runtime.block_on(room.status()).map_err(explain)?;
            let ours = "this key folder has joined already, and the input that it sent then stands";
            return Err(Failure::from(error).hint(if is_strangers(&room, &status, common)? {
                STRANGER
            } else {
                ours
            }));
        }
        Err(error @ (Error::Lost { .. } | Error::Deadline(_))) => {
            return Err(Failure::from(error).hint("the input may have arrived; 'fhe-client room show' says"));
        }
        Err(error) => return Err(explain(error)),
    };
    drop(progress);
    if agreed.is_none() {
        terminal::warn(
            "the circuit is the owner's choice, and was not compared with your own; --program does that",
        );
    }
    compare(&room, agreed.as_ref(), report::room(&room, &status))?.print(args.json)
}

pub(super) fn verify(args: &Verify, common: &Common) -> Result<()> {
    let (file, path) = (stored::load(&args.result, RoomResult::from_bytes)?, args.result.display());
    let (folder, names) = (GuestFolder::of(common, file.room)?, file.terms.names());
    let refused = |message: &str| Failure::new(message).status(Status::Refused).at(&path);
    if !folder.exists() {
        return Err(refused("it is the result of a room that this key folder has not joined")
            .hint("give --keys the folder with which you joined, or ask the owner for the right result"));
    }
    // Who names signers gets a verdict on those alone.
    let known = args.signers.is_empty().then(|| folder.signers()).transpose()?;
    let verified = args.signers.check(file.result.clone(), &args.result, known.as_ref(), args.time.at)?;
    verified.check_room(&file).map_err(|error| Failure::from(error).at(&path))?;
    let seats =
        names.iter().zip(&file.roster).filter(|(_, input)| input.is_some_and(|it| folder.has_sent(it)));
    let ours = Vec::from_iter(seats.map(|(name, _)| *name));
    if ours.is_empty() {
        return Err(refused("the circuit did not run on this key folder's input")
            .hint("unless you joined from another key folder, someone else has used your invitation: tell the other guests"));
    }

    let signer = &verified.signers()[0];
    let facts = Facts::default()
        .line("verified", format!("the circuit ran once, on the input that {} sent", list(&ours)))
        .field("you", ours)
        .with("trust", signer.trust().to_string());
    report::result(facts, &file)
        .line("signed by", trust::describe(signer))
        .field("signers", Value::from_iter([trust::to_json(signer)]))
        .print(args.json)
}

fn load(path: &Path) -> Result<Invitation> {
    if path.is_dir() { OwnerFolder::at(path)?.pass() } else { stored::load(path, Invitation::from_bytes) }
}

impl Agreed {
    fn compile(&self) -> Result<Option<CircuitFile>> {
        self.program().map(|program| program.load(RoomFile::PARAMS)).transpose()
    }
}

/// Refuses another circuit than the `agreed` one, and says whether there was one.
fn compare(room: &Room, agreed: Option<&CircuitFile>, facts: Facts) -> Result<Facts> {
    let (theirs, facts) = (room.file().circuit().digest(), facts.field("compared", agreed.is_some()));
    match agreed {
        None => Ok(facts),
        Some(ours) if ours.digest() == theirs => {
            Ok(facts.line("compared", "the circuit is your own compile"))
        }
        Some(ours) if computes_alike(ours.circuit(), room.file().circuit().circuit()) => {
            Ok(facts.line("compared", "the circuit is your own compile, but for the wording of its failures"))
        }
        Some(ours) => Err(Failure::new(format!(
            "the room is for another circuit, {}; your program compiles to {}",
            theirs.short(),
            ours.digest().short()
        ))
        .hint("nothing was sent. Use the owner's source, --optimize and release of fhe-client, or stay out")),
    }
}

/// A trap's message has its file's name and its line, which a copy of the source need not keep.
fn computes_alike(a: &Circuit, b: &Circuit) -> bool {
    (a.inputs(), a.outputs(), a.nodes(), a.results()) == (b.inputs(), b.outputs(), b.nodes(), b.results())
}

fn is_strangers(room: &Room, status: &RoomStatus, common: &Common) -> Result<bool> {
    let folder = GuestFolder::of(common, room.invitation().room())?;
    Ok(status.roster[room.invitation().seat()].is_some_and(|input| !folder.has_sent(input)))
}
