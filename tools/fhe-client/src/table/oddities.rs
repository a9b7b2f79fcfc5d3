//! What a table may rightly hold, but what could also be a mistake. The user is told of the first of each kind.

use super::{Row, Table};
use crate::terminal;
use crate::wording::{count, quoted};

#[derive(Default)]
pub(crate) struct Oddities {
    /// In a file of one column, an empty row may be a value that is missing.
    gap: Option<u64>,
    /// A row that lacks a cell in its middle has the later ones in the wrong columns.
    short: Option<u64>,
    summary: Option<(u64, String)>,
}

impl Oddities {
    pub(crate) fn take(&mut self, table: &Table, row: &Row) {
        self.gap = self.gap.or(row.follows_gap.then_some(row.line));
        self.short = self.short.or((row.cells.len() < table.wanted.len()).then_some(row.line));
        if self.summary.is_none() {
            self.summary = table.summary_label(row).map(|label| (row.line, quoted(label)));
        }
    }

    pub(crate) fn tell(self, table: &Table) {
        let above = table.preamble_rows;
        let notes = [
            (above > 0).then(|| format!("skipped {} above the header", count(above, "row"))),
            self.gap.map(|line| format!("skipped empty rows, the first above line {line}")),
            self.short
                .map(|line| format!("line {line} has fewer cells than the header; took it to lack the last")),
            self.summary.map(|(line, label)| format!("line {line} is labelled {label}; took it as data")),
        ];
        notes.into_iter().flatten().for_each(|note| terminal::note(format!("{}: {note}", table.file)));
    }
}
