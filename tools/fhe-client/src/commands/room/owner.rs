//! The owner's steps: `open`, `run`, `result` and `discard`.

use std::ops::Range;
use std::thread;
use std::time::{Duration, Instant};

use glovebox_circuit::Port;
use glovebox_client::room::{Room, RoomOutcome, RoomStage};
use glovebox_client::{Error, Verified};
use glovebox_wire::SecretKeyFile;
use glovebox_wire::room::{Denial, Input, RoomFile, RoomResult, Terms};
use serde_json::Map;
use tokio::runtime::Runtime;

use super::args::{Discard, Open, Reread, Run};
use super::folders::{Draft, OwnerFolder};
use super::{explain, gather, report};
use crate::args::Printing;
use crate::facts::Facts;
use crate::failure::{Failure, Result};
use crate::keys::os_rng;
use crate::terminal::{self, Progress};
use crate::wording::{count, duration, list, quoted};
use crate::{answers, inputs, session, stored, trust, value};

/// The pauses between looks at the roster double, from the first to the second.
const PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(2)];

pub(super) fn open(args: &Open) -> Result<()> {
    let url = args.venue.server.as_deref().ok_or_else(|| {
        Failure::usage("a room needs a server that its guests can reach")
            .hint("add --server https://HOST:PORT")
    })?;
    let (options, draft) = (args.venue.options()?, Draft::begin(&args.output)?);
    let circuit = args.program.load(RoomFile::PARAMS)?;
    stored::check_result_size(circuit.circuit(), 1, RoomFile::PARAMS)?;
    let shares = shares(circuit.circuit().inputs(), &args.guest)?;
    let (progress, rng) = (Progress::start("Opening the room"), &mut os_rng()?);
    let (file, secret, cloud) = RoomFile::new(circuit, &shares, rng).map_err(|error| match error {
        glovebox_wire::Error::Terms(_) => Failure::usage(error),
        _ => Failure::new(error),
    })?;
    let own_bits = gather(&file, Terms::OWNER, &args.values)?;
    draft.add_keys(&secret, &cloud)?;

    let runtime = session::runtime()?;
    let room = runtime.block_on(Room::open(url, options, file, &secret, args.expires))?;
    let mut furnish = |draft: Draft| -> Result<Facts> {
        // The owner's input is fixed before any guest is invited.
        let status = if own_bits.is_empty() {
            runtime.block_on(room.status())
        } else {
            let input =
                Input::encrypt(room.file(), room.invitation(), &own_bits, rng).map_err(Failure::new)?;
            runtime.block_on(room.join(&input))
        };
        let (mut facts, mut paths) = (report::room(&room, &status?), Map::new());
        for (seat, guest) in room.file().terms().names().into_iter().enumerate().skip(1) {
            let path = draft.add_invitation(guest, &room.invite(&secret, seat))?.display().to_string();
            facts = facts.line("invitation", &path);
            paths.insert(guest.into(), path.into());
        }
        draft.finish(room.invitation(), room.signer()).map(|()| facts.field("invitations", paths))
    };
    let facts = furnish(draft).inspect_err(|_| drop(runtime.block_on(room.discard())))?;
    drop(progress);
    terminal::note("Give each guest its invitation in private: whoever holds one can take that seat.");
    facts.print(args.json)
}

/// Each guest with each range of the input bits that it supplies.
fn shares<'a>(ports: &[Port], guests: &'a [String]) -> Result<Vec<(&'a str, Range<usize>)>> {
    let (find, mut shares) = (inputs::finder(ports), Vec::<(&str, Range<usize>)>::new());
    let usage = |message: String| {
        Failure::usage(message)
            .hint(format!("the program takes {}", list(ports.iter().map(value::declaration))))
    };
    for text in guests {
        let (guest, names) = text
            .split_once('=')
            .ok_or_else(|| usage(format!("--guest {} is not of the form NAME=INPUTS", quoted(text))))?;
        // A netlist's port may have a comma in its name.
        let names =
            if find(names).is_some() { vec![names] } else { names.split(',').map(str::trim).collect() };
        for name in names {
            let bits = find(name)
                .ok_or_else(|| usage(format!("the program has no input named {}", quoted(name))))?;
            if let Some((first, _)) =
                shares.iter().find(|(_, other)| other.start < bits.end && bits.start < other.end)
            {
                let (name, first) = (quoted(name), quoted(first));
                return Err(usage(format!("{name} is given to {first} already, and takes no second input")));
            }
            shares.push((guest.trim(), bits));
        }
    }
    Ok(shares)
}

pub(super) fn run(args: &Run) -> Result<()> {
    let folder = OwnerFolder::at(&args.room)?;
    let (secret, cloud) = (folder.secret_key()?, folder.cloud_key()?);
    let (runtime, room) = args.venue.enter(folder.pass()?)?;
    if args.wait {
        wait(&runtime, &room, args.venue.timeout)?;
    }
    let (start, progress) = (Instant::now(), Progress::start("Sending the room's key"));
    let running = room.run(&secret, &cloud, |event| {
        if let glovebox_client::Event::Progress { done, total } = event {
            progress.counted(done, total, "bootstraps");
        }
    });
    let outcome = runtime.block_on(running).map_err(explain)?;
    drop(progress);
    let circuit = room.file().circuit().circuit();
    let bootstraps = count(circuit.bootstraps() + circuit.input_bits(), "bootstrap");
    terminal::note(format!("Ran {bootstraps} in {}.", duration(start.elapsed())));
    keep(&folder, &outcome)?;
    print(&outcome.verified, &secret, &args.printing)
}

/// Returns when all have joined, or the time is up.
fn wait(runtime: &Runtime, room: &Room, timeout: Option<Duration>) -> Result<()> {
    let (start, _progress, mut pause) =
        (Instant::now(), Progress::start("Waiting for the guests"), PAUSES[0]);
    while runtime.block_on(room.status()).map_err(explain)?.stage == RoomStage::Waiting
        && timeout.is_none_or(|timeout| start.elapsed() < timeout)
    {
        thread::sleep(pause);
        pause = PAUSES[1].min(2 * pause);
    }
    Ok(())
}

pub(super) fn result(args: &Reread) -> Result<()> {
    let folder = OwnerFolder::at(&args.room)?;
    let (secret, path) = (folder.secret_key()?, folder.result_path());
    if !path.exists() {
        let (runtime, room) = args.venue.enter(folder.pass()?)?;
        let outcome = runtime.block_on(room.result()).map_err(explain)?;
        keep(&folder, &outcome)?;
        return print(&outcome.verified, &secret, &args.printing);
    }
    let file = stored::load(&path, RoomResult::from_bytes)?;
    let verified =
        args.venue.signers.check(file.result.clone(), &path, Some(&folder.signers()?), args.time.at)?;
    verified.check_room(&file).map_err(|error| Failure::from(error).at(path.display()))?;
    print(&verified, &secret, &args.printing)
}

fn keep(folder: &OwnerFolder, outcome: &RoomOutcome) -> Result<()> {
    folder.store(&outcome.file)?;
    let path = folder.result_path();
    terminal::note(format!("Wrote {}. Guests can check its receipt, and cannot read it.", path.display()));
    Ok(())
}

fn print(verified: &Verified, secret: &SecretKeyFile, printing: &Printing) -> Result<()> {
    let rows = Vec::from_iter(
        verified.decrypt(secret)?.into_iter().map(|row| row.trap.map_or(Ok(row.outputs), Err)),
    );
    terminal::note(format!("Signed by {}.", trust::describe(&verified.signers()[0])));
    answers::print(&verified.result().manifest().outputs, &rows, printing, false)
}

pub(super) fn discard(args: &Discard) -> Result<()> {
    let folder = OwnerFolder::at(&args.room)?;
    let (runtime, room) = args.venue.enter(folder.pass()?)?;
    // The server has the only copy of a result whose delivery was cut.
    if runtime.block_on(room.status()).map_err(explain)?.stage == RoomStage::Done
        && !folder.result_path().exists()
    {
        keep(&folder, &runtime.block_on(room.result()).map_err(explain)?)?;
    }
    match runtime.block_on(room.discard()) {
        // A repeated call finds the room gone.
        Ok(_) | Err(Error::Room { denial: Denial::Expired, .. }) => {}
        Err(error) => return Err(explain(error)),
    }
    let path = args.room.display();
    terminal::note(format!(
        "Discarded the room. Its key is in {path}: delete that once you need no result from it."
    ));
    Ok(())
}
