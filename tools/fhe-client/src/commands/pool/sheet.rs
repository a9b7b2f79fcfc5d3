//! Columns of numbers in a CSV file. A first pass checks every cell, and finds each column's range and
//! decimal mark; later passes give the rows.

use glovebox_pool::Column;

use super::decimal::{Decimal, Mark};
use crate::failure::{Failure, Result};
use crate::table::{Oddities, Row, Table};
use crate::terminal;
use crate::wording::{closest, list, quoted};

/// The position of the column of this name. Letter case matters only where it tells columns apart.
pub(super) fn find<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Result<usize> {
    let (wanted, names) = (wanted.trim(), Vec::from_iter(names));
    let is_exact = names.contains(&wanted);
    let matches = |at: &usize| if is_exact { names[*at] == wanted } else { same_name(names[*at], wanted) };
    match Vec::from_iter((0..names.len()).filter(matches))[..] {
        [only] => Ok(only),
        [] => Err(Failure::new(format!("there is no column {}", quoted(wanted))).hint(
            match closest(wanted, names.iter().copied()) {
                Some(meant) => format!("did you mean {}?", quoted(meant)),
                None => format!("the columns are {}", list(names.iter().map(|name| quoted(name)))),
            },
        )),
        _ => Err(Failure::new(format!("two columns are named {}", quoted(wanted))).hint("rename one")),
    }
}

pub(super) fn same_name(a: &str, b: &str) -> bool {
    a.trim().to_lowercase() == b.trim().to_lowercase()
}

pub(super) struct Sheet {
    table: Table,
    columns: Vec<Survey>,
    pub(super) rows: u64,
}

impl Sheet {
    /// Reads the columns at these positions. `advice` is for a cell that holds no number.
    pub(super) fn survey(
        mut table: Table,
        positions: &[usize],
        mark: Option<Mark>,
        advice: &str,
    ) -> Result<Self> {
        table.want(positions);
        let mut columns = Vec::from_iter(positions.iter().map(|&position| Survey::new(position, mark)));
        let (mut rows, mut oddities) = (0, Oddities::default());
        for row in table.rows() {
            let row = row?;
            rows += 1;
            oddities.take(&table, &row);
            for column in &mut columns {
                let place = |position| format!("{} (row {rows})", table.place(&row, position));
                column.take(&row, place, advice)?;
            }
        }
        if rows == 0 {
            return Err(Failure::new(format!("{} has a header and no rows", table.file())));
        }
        let sure = Vec::from_iter(columns.iter().filter_map(Survey::only_mark));
        for column in columns.iter_mut().filter(|_| mark.is_none()) {
            column.settle(&sure)?;
        }
        oddities.tell(&table);
        Ok(Self { table, columns, rows })
    }

    /// The narrowest columns that hold the file's values: exactly, unless those span over 36 digits.
    pub(super) fn narrowest_columns(&self) -> Result<Vec<Column>> {
        let names = Vec::from_iter(self.table.columns());
        let narrowest = |survey: &Survey| {
            let (name, reading) = (names[survey.position], &survey.readings[0]);
            let [least, greatest] = reading.range.unwrap_or_default();
            let decimals = reading.places.min(least.room()).min(greatest.room());
            if decimals < reading.places {
                terminal::note(format!("Rounded {} to {} digits.", quoted(name), Column::MAX_DIGITS));
            }
            let [least, greatest] = [least, greatest].map(|end| end.steps(decimals).unwrap_or_default());
            Column::new(name, least..=greatest, decimals).map_err(|error| match error {
                glovebox_pool::Error::EmptyRange { .. } => {
                    Failure::new(format!("the column {} is constant", quoted(name))).hint(
                        "a fit needs values that differ; if this is a regressor, leave it out with --ignore",
                    )
                }
                error => Failure::new(error),
            })
        };
        self.columns.iter().map(|survey| narrowest(survey).map_err(|it| it.at(self.table.file()))).collect()
    }

    /// Each row's values, after `convert` has turned them into the steps of the column at that index.
    pub(super) fn rows(
        &self,
        convert: impl Fn(usize, Decimal) -> Result<i128>,
    ) -> impl Iterator<Item = Result<Vec<i128>>> {
        self.table.rows().zip(1..).map(move |(row, number): (_, u64)| {
            let row = row?;
            let cell = |(index, survey): (usize, &Survey)| {
                let value = Decimal::parse(row.cell(survey.position), survey.readings[0].mark);
                let value = value.ok_or_else(|| Failure::new("the file has changed while it was read"));
                let place = || format!("{} (row {number})", self.table.place(&row, survey.position));
                value.and_then(|value| convert(index, value)).map_err(|failure| failure.at(place()))
            };
            self.columns.iter().enumerate().map(cell).collect()
        })
    }
}

/// What the cells of a column have shown so far.
struct Survey {
    position: usize,
    /// One for each mark that fits every cell, and never none.
    readings: Vec<Reading>,
    /// For each sign, the first cell like `1,234`, which each mark reads differently, with its place.
    doubts: Vec<(Mark, String, String)>,
    /// Whether a cell like `1,234.5` or `1,234,567` has shown that thousands are grouped.
    is_grouped: bool,
}

struct Reading {
    mark: Mark,
    range: Option<[Decimal; 2]>,
    places: i32,
}

impl Survey {
    fn new(position: usize, mark: Option<Mark>) -> Self {
        let marks = [Mark::Point, Mark::Comma].into_iter().filter(|it| mark.is_none_or(|mark| mark == *it));
        let readings = marks.map(|mark| Reading { mark, range: None, places: 0 }).collect();
        Self { position, readings, doubts: Vec::new(), is_grouped: false }
    }

    fn take(&mut self, row: &Row, place: impl Fn(usize) -> String, advice: &str) -> Result<()> {
        let (text, first) = (row.cell(self.position), self.readings[0].mark);
        let signs = text.bytes().filter(|byte| matches!(byte, b'.' | b',')).count();
        let usual = Decimal::parse(text, first);
        let other = if signs == 0 { usual } else { Decimal::parse(text, first.other()) };
        if signs == 1 && usual.is_some() && other.is_some() {
            let sign = if text.contains('.') { Mark::Point } else { Mark::Comma };
            if self.doubts.iter().all(|doubt| doubt.0 != sign) {
                self.doubts.push((sign, place(self.position), quoted(text)));
            }
        }
        self.is_grouped |= signs > 1;
        self.readings.retain_mut(|reading| {
            let value = if reading.mark == first { usual } else { other };
            value.inspect(|&value| reading.take(value)).is_some()
        });
        if !self.readings.is_empty() {
            return Ok(());
        }
        let failure = if text.is_empty() {
            Failure::new("the cell is empty").hint("fill it in, or delete the row")
        } else if other.is_some() {
            Failure::new(format!(
                "{} does not have this column's decimal mark, '{}'",
                quoted(text),
                first.sign()
            ))
            .hint("write all of a column's numbers in the same way")
        } else {
            Failure::new(format!("{} is not a number", quoted(text))).hint(advice)
        };
        Err(failure.at(place(self.position)))
    }

    fn only_mark(&self) -> Option<Mark> {
        (self.readings.len() == 1).then(|| self.readings[0].mark)
    }

    /// Chooses the mark, given those that columns are `sure` of. A cell like `1,234` is never guessed at.
    fn settle(&mut self, sure: &[Mark]) -> Result<()> {
        let is_clear = |sign: Mark| match self.only_mark() {
            Some(mark) => mark == sign || self.is_grouped,
            None => sure.contains(&sign) && !sure.contains(&sign.other()),
        };
        if let Some((sign, place, text)) = self.doubts.iter().find(|doubt| !is_clear(doubt.0)) {
            return Err(Failure::new(format!(
                "{place}: {text} is ambiguous: '{}' may mark decimals or thousands",
                sign.sign()
            ))
            .hint("say which sign marks decimals, with --decimal-mark point or --decimal-mark comma"));
        }
        self.readings.sort_by_key(|reading| self.doubts.iter().all(|doubt| doubt.0 != reading.mark));
        Ok(())
    }
}

impl Reading {
    fn take(&mut self, value: Decimal) {
        let [least, greatest] = self.range.get_or_insert([value; 2]);
        if value.rank() < least.rank() {
            *least = value;
        } else if value.rank() > greatest.rank() {
            *greatest = value;
        }
        self.places = self.places.max(value.places);
    }
}
