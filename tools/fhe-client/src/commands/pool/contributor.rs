//! A contributor's steps. They need no key folder, and never reach the server that holds the key.

use std::fs;
use std::path::{Path, PathBuf};

use glovebox_attest::now;
use glovebox_client::pool::{Aggregator, Contributor, Pool};
use glovebox_pool::Column;
use glovebox_wire::pool::Contribution;

use super::args::{Encrypt, Submit};
use super::decimal::{Decimal, Mark};
use super::sheet::{Sheet, find, same_name};
use super::{describe, load_pool, verifier};
use crate::args::Common;
use crate::facts::Facts;
use crate::failure::{Failure, Result, Status};
use crate::files::{self, Output, Readers};
use crate::table::Table;
use crate::terminal::{self, Progress};
use crate::wording::{count, list, quoted};
use crate::{stored, trust};

const ADVICE: &str = "write a plain number, such as -1234.5";

pub(super) fn encrypt(args: &Encrypt, common: &Common) -> Result<()> {
    let (verifier, at) = (verifier(&args.signers)?, args.time.at.unwrap_or_else(now));
    let pool = Pool::verify(load_pool(&args.pool)?, &verifier, at)
        .map_err(|error| describe::refusal(error, args.time.at).at(args.pool.display()))?;
    let (terms, mut contributor) = (pool.terms(), args.consent.contributor(&pool)?);
    if terms.expires <= at {
        return Err(Failure::new("the pool has expired")
            .at(args.pool.display())
            .hint("ask its analyst for a new one"));
    }
    let columns = terms.schema().columns();
    if let Some(csv) = &args.csv {
        encrypt_file(args, csv, columns, &mut contributor)?;
    } else {
        let row = assign(&args.assignments, columns).map_err(|failure| failure.status(Status::Usage))?;
        let inputs = args.signers.policy.iter().chain(&args.signers.pin).chain([&args.pool]);
        let output = Output::claim(&args.output, common.force, inputs.map(AsRef::as_ref))?;
        output.write(&contributor.encrypt(&row).map_err(Failure::new)?.to_bytes())?;
    }
    terminal::note(format!(
        "Encrypted for pool {}, which closes on at least {}. Its key is held by {}.",
        terms.name().short(),
        count(terms.proposal.min_count as usize, "contribution"),
        trust::describe(pool.signer()),
    ));
    Ok(())
}

/// Nothing is rounded or clamped: the pool's terms are what the contributor agreed to.
fn steps(column: &Column, value: Decimal) -> Result<i128> {
    let steps = value.steps(column.decimals()).filter(|steps| column.steps().contains(steps));
    let steps =
        steps.ok_or_else(|| Failure::new(format!("the value is outside the range {}", column.range())))?;
    if value.places > column.decimals() && value.rank() != Decimal::default().rank() {
        return Err(Failure::new(format!("the value is finer than the pool's steps of {}", column.show(1)))
            .hint("round it"));
    }
    Ok(steps)
}

fn assign(assignments: &[String], columns: &[Column]) -> Result<Vec<i128>> {
    let mut row = vec![None; columns.len()];
    for assignment in assignments {
        let malformed = || Failure::new(format!("{} is not of the form NAME=VALUE", quoted(assignment)));
        let (name, text) = assignment.rsplit_once('=').ok_or_else(malformed)?;
        let index = find(name, columns.iter().map(Column::name))?;
        let value = Decimal::parse(text.trim(), Mark::Point).filter(|_| !text.contains(','));
        let value =
            value.ok_or_else(|| Failure::new(format!("{} is not a number", quoted(text))).hint(ADVICE));
        let value = value.and_then(|value| steps(&columns[index], value));
        if row[index].replace(value.map_err(|it| it.at(format!("column {}", quoted(name))))?).is_some() {
            return Err(Failure::new(format!("the column {} is given twice", quoted(name))));
        }
    }
    let missing = columns.iter().zip(&row).filter(|(_, value)| value.is_none());
    let missing = list(missing.map(|(column, _)| quoted(column.name())));
    Option::from_iter(row).ok_or_else(|| Failure::new(format!("there is no value for {missing}")))
}

/// The folder appears whole or not at all, and never in the place of rows that may have been sent.
fn encrypt_file(args: &Encrypt, csv: &Path, columns: &[Column], contributor: &mut Contributor) -> Result<()> {
    let folder = &args.output;
    if files::is_dash(folder) || folder.symlink_metadata().is_ok() {
        return Err(Failure::new(format!("{} cannot be a new folder: that name is taken", folder.display()))
            .hint("give -o a name that is free; rows that are encrypted twice count twice"));
    }
    let table = Table::read(csv, |name| columns.iter().any(|column| same_name(name, column.name())))?;
    let positions = columns.iter().map(|column| find(column.name(), table.columns()));
    let positions = positions.collect::<Result<Vec<_>>>().map_err(|failure| failure.at(csv.display()))?;
    if let Some(at) = (0..positions.len()).find(|&at| positions[..at].contains(&positions[at])) {
        let message =
            format!("one column stands for {} and for another of the pool's", quoted(columns[at].name()));
        return Err(Failure::new(message)
            .hint("give each its own, in the pool's letter case")
            .at(csv.display()));
    }
    let sheet = Sheet::survey(table, &positions, args.decimal_mark, ADVICE)?;
    let rows = || sheet.rows(|index, value| steps(&columns[index], value));
    rows().try_for_each(|row| row.map(drop))?;

    let failed = |error| Failure::io("write", folder, &error);
    let parent = files::folder_of(folder);
    let draft =
        fs::read_dir(parent).and_then(|_| tempfile::Builder::new().prefix("glovebox-").tempdir_in(parent));
    let (mut draft, progress) = (draft.map_err(failed)?, Progress::start("Encrypting"));
    for (row, number) in rows().zip(1_u64..) {
        let bytes = contributor.encrypt(&row?).map_err(Failure::new)?.to_bytes();
        let path = draft.path().join(format!("{number:08}.contribution"));
        files::stage(&path, &bytes, Readers::Usual)
            .and_then(|file| Ok(file.persist(&path)?))
            .map_err(failed)?;
        progress.counted(number, sheet.rows, "rows");
    }
    fs::rename(&draft, folder).map_err(failed)?;
    draft.disable_cleanup(true);
    files::sync_folder_of(folder);
    drop(progress);
    terminal::note(format!("Wrote {} to {}.", count(sheet.rows as usize, "contribution"), folder.display()));
    Ok(())
}

pub(super) fn submit(args: &Submit) -> Result<()> {
    let mut paths = Vec::new();
    for path in &args.contributions {
        paths.extend(if path.is_dir() { contributions_in(path)? } else { vec![path.clone()] });
    }
    let (runtime, aggregator) = args.at.connect()?;
    let (progress, mut batch, mut added) = (Progress::start("Sending"), Vec::new(), 0);
    for (path, done) in paths.iter().zip(1..) {
        batch.push(stored::load(path, Contribution::from_bytes)?);
        if batch.len() == Aggregator::batch_size(&batch[0]) || done == paths.len() {
            added += runtime.block_on(aggregator.contribute(&std::mem::take(&mut batch)))?;
            progress.counted(done as u64, paths.len() as u64, "contributions");
        }
    }
    drop(progress);
    Facts::default()
        .with("added", added)
        .with("repeated", (paths.len() as u64).saturating_sub(added))
        .print(args.json)
}

fn contributions_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> = entries.map_err(|error| Failure::io("read", folder, &error))?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "contribution"));
    if paths.is_empty() {
        return Err(Failure::new(format!(
            "{} has no file whose name ends in .contribution",
            folder.display()
        )));
    }
    paths.sort();
    Ok(paths)
}
