//! A table of text cells, from a CSV file as people save it. What the cells mean is up to the caller.
//! Rows are read as they are needed, so memory does not grow with the file.

mod oddities;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use csv::StringRecord;

pub(crate) use self::oddities::Oddities;
use crate::failure::{Failure, Result};
use crate::text::{MAX_LINE_BYTES, Pieces, Text};
use crate::wording::{count, quoted};

/// The header starts within this many bytes.
const HEAD_BYTES: usize = 1 << 20;
/// Titles and export details may fill this many rows above the header.
const MAX_PREAMBLE_ROWS: usize = 50;
const SEPARATORS: [u8; 4] = *b",;\t|";
const SUMMARY_LABELS: [&str; 10] =
    ["total", "totals", "grand total", "subtotal", "sum", "average", "mean", "median", "overall", "all"];

pub(crate) struct Table {
    file: String,
    source: Text,
    separator: u8,
    header: Row,
    /// For each column up to the last named one, whether the caller reads it.
    wanted: Vec<bool>,
    /// The rows with something in them above the header.
    preamble_rows: usize,
}

/// A row with something in it.
#[derive(Default)]
pub(crate) struct Row {
    pub(crate) line: u64,
    /// Whether an empty row was skipped just above it.
    follows_gap: bool,
    cells: StringRecord,
}

impl Row {
    /// A cell without the spaces around it. A row that ends early has empty ones.
    pub(crate) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default()
    }

    /// The number of cells up to the last that holds something.
    fn width(&self) -> usize {
        (0..self.cells.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }
}

impl Table {
    /// The separator and the header are those that give the most `is_wanted` column names.
    pub(crate) fn read(path: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<Self> {
        Self::parse(path.display().to_string(), Text::open(path)?, is_wanted)
    }

    fn parse(file: String, source: Text, is_wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let (mut pieces, mut text) = (source.pieces(), String::new());
        while text.lines().filter(|line| !line.is_empty()).nth(MAX_PREAMBLE_ROWS).is_none()
            && text.len() < HEAD_BYTES
        {
            let Some(piece) = pieces.next().map_err(|failure| failure.at(&file))? else { break };
            text += &piece;
        }
        drop(pieces);
        let declared = declared_separator(&text);
        let text = without_declaration(&text);
        // Each name counts once, or a row of ones would beat the header of a netlist with a port named 1.
        let names_in = |row: &Row| {
            let cells: HashSet<&str> = row.cells.iter().map(|cell| cell.trim_matches('"')).collect();
            cells.into_iter().filter(|cell| is_wanted(cell)).count()
        };
        let candidates = declared.as_ref().map_or(&SEPARATORS[..], std::slice::from_ref).iter();
        let best = candidates
            .flat_map(|&separator| {
                rows(text, separator).take(MAX_PREAMBLE_ROWS + 1).map(move |row| (separator, row))
            })
            .min_by_key(|(_, row)| (Reverse(names_in(row)), row.line, Reverse(row.cells.len())));
        let Some((separator, Row { line, .. })) = best else {
            return Err(Failure::new(format!("{file} is empty")));
        };

        let mut table =
            Self { file, source, separator, header: Row::default(), wanted: Vec::new(), preamble_rows: 0 };
        let (mut above, mut header) = (0, Row::default());
        for row in table.all_rows() {
            header = row?;
            if header.line >= line {
                break;
            }
            above += 1;
        }
        table.wanted = header.cells.iter().take(header.width()).map(is_wanted).collect();
        Ok(Self { header, preamble_rows: above, ..table })
    }

    pub(crate) fn file(&self) -> &str {
        &self.file
    }

    /// Says which columns the caller reads, where their names did not tell.
    pub(crate) fn want(&mut self, columns: &[usize]) {
        self.wanted = (0..self.wanted.len()).map(|column| columns.contains(&column)).collect();
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = &str> {
        self.header.cells.iter().take(self.wanted.len())
    }

    /// The rows below the header, without the empty ones.
    pub(crate) fn rows(&self) -> impl Iterator<Item = Result<Row>> {
        let is_above = |row: &Result<Row>| row.as_ref().is_ok_and(|row| row.line <= self.header.line);
        let mut below = self.all_rows().skip_while(is_above).peekable();
        std::iter::from_fn(move || {
            Some(below.next()?.and_then(|row| {
                let verdict = self.check(&row, below.peek().is_none());
                verdict
                    .map_err(|failure| failure.at(format!("{}, line {}", self.file, row.line)))
                    .map(|()| row)
            }))
        })
    }

    /// The rows from the top of the file, up to the first failure.
    fn all_rows(&self) -> impl Iterator<Item = Result<Row>> {
        let (mut pieces, mut lines_above, mut after_gap) = (Some(self.source.pieces()), 0, false);
        let mut carried = String::new();
        let stretches = std::iter::from_fn(move || {
            let mut text = match self.stretch(pieces.as_mut()?, &mut carried, lines_above).transpose()? {
                Ok(text) => text,
                Err(failure) => return pieces.take().map(|_| vec![Err(failure)]),
            };
            // A row that stands in for the next stretch's first learns its line, and of a gap above it.
            text += "0";
            let mut rows = Vec::from_iter(rows(&text, self.separator));
            rows[0].follows_gap |= after_gap;
            rows.iter_mut().for_each(|row| row.line += lines_above);
            (lines_above, after_gap) = rows.pop().map(|next| (next.line - 1, next.follows_gap))?;
            Some(rows.into_iter().map(Ok).collect())
        });
        stretches.flatten()
    }

    /// The next whole rows. A row whose quotes are still open is `carried` over to the next call.
    fn stretch(&self, pieces: &mut Pieces, carried: &mut String, lines_above: u64) -> Result<Option<String>> {
        let mut next = || pieces.next().map_err(|failure| failure.at(&self.file));
        let mut text = std::mem::take(carried) + &next()?.unwrap_or_default();
        if lines_above == 0 {
            text = without_declaration(&text).into();
        }
        while text.contains('"') {
            let (tidy, rest) = tidy_quotes(&text, self.separator);
            if !tidy.is_empty() {
                *carried = rest.into();
                return Ok(Some(tidy));
            }
            let before = text.len();
            while text.len() < MAX_LINE_BYTES.min(2 * before)
                && let Some(piece) = next()?
            {
                text += &piece;
            }
            if text.len() == before {
                let cause = "a quotation mark opens a cell and is never closed";
                return Err(Failure::new(format!("{}, line {}: {cause}", self.file, lines_above + 1)));
            }
        }
        Ok((!text.is_empty()).then_some(text))
    }

    /// Where a cell is, for a message.
    pub(crate) fn place(&self, row: &Row, column: usize) -> String {
        format!("{}, line {}, column {}", self.file, row.line, quoted(self.header.cell(column)))
    }

    fn check(&self, row: &Row, is_last: bool) -> Result<()> {
        // A surplus empty cell is harmless only if it cannot be the last column's, pushed along.
        let may_be_shifted = row.cells.len() > self.header.cells.len() && self.wanted.last() == Some(&false);
        if row.width() > self.wanted.len() || may_be_shifted {
            let cells: Vec<&str> = row.cells.iter().collect();
            return Err(Failure::new(format!(
                "{} has {}, and the header names {}",
                quoted(&cells.join(&char::from(self.separator).to_string())),
                count(cells.len(), "cell"),
                count(self.wanted.len(), "column"),
            ))
            .hint("write numbers without commas, like 1234, and put a list in quotes, like \"1,2,3\""));
        }
        match is_last.then(|| self.summary_label(row)).flatten() {
            Some(label) => {
                Err(Failure::new(format!("the last row, {}, looks like a summary", quoted(label)))
                    .hint("delete it, or label it otherwise if it is data"))
            }
            None => Ok(()),
        }
    }

    fn summary_label<'r>(&self, row: &'r Row) -> Option<&'r str> {
        let mut labels =
            row.cells.iter().zip(&self.wanted).filter_map(|(cell, wanted)| (!wanted).then_some(cell));
        labels.find(|label| {
            SUMMARY_LABELS.iter().any(|word| word.eq_ignore_ascii_case(label.trim_end_matches(':')))
        })
    }
}

/// Excel's first line `sep=;`.
fn declared_separator(text: &str) -> Option<u8> {
    match text.lines().next()?.trim_matches(['"', ' ']).as_bytes() {
        [word @ .., b'=', separator] if word.eq_ignore_ascii_case(b"sep") => Some(*separator),
        _ => None,
    }
}

/// The declaration's line end stays, so that the lines keep their numbers.
fn without_declaration(text: &str) -> &str {
    if declared_separator(text).is_some() { text.trim_start_matches(|c| c != '\n') } else { text }
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Row> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    // Rows of any length, read from valid text in memory, leave the reader nothing to fail on.
    let records = reader.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
    let mut after_empty = false;
    records.filter_map(move |cells| {
        // The position is the one before the blank lines that the reader skipped.
        let (line, byte) = cells.position().map_or((1, 0), |at| (at.line(), at.byte() as usize));
        let blank_lines = text.as_bytes()[byte..].iter().take_while(|&&byte| byte == b'\n').count();
        let row = Row { line: line + blank_lines as u64, follows_gap: after_empty || blank_lines > 0, cells };
        after_empty = row.width() == 0;
        (!after_empty).then_some(row)
    })
}

/// Drops spaces before a cell's opening quote, which would make the quote plain text. It stops before a
/// row with a quote that is not closed, which would silently swallow every row after it, and returns the rest.
fn tidy_quotes(text: &str, separator: u8) -> (String, &str) {
    let mut tidy = String::with_capacity(text.len());
    let (mut rest, mut row, mut tidy_rows) = (text, text, 0);
    while !rest.is_empty() {
        let cell = rest.trim_start_matches(' ');
        let mut end = 0;
        // A doubled quote reads as one quoted stretch that follows another.
        while cell[end..].starts_with('"') {
            let Some(length) = cell[end + 1..].find('"') else {
                tidy.truncate(tidy_rows);
                return (tidy, row);
            };
            end += 2 + length;
        }
        let after = cell[end..].split([char::from(separator), '\n']).next().unwrap_or_default();
        // Then the last quote closes nothing: it belongs to a cell of a later row.
        if !after.trim().is_empty() && cell[..end].contains('\n') {
            tidy.truncate(tidy_rows);
            return (tidy, row);
        }
        end = cell.len().min(end + after.len() + 1);
        tidy.push_str(&cell[..end]);
        rest = &cell[end..];
        if tidy.ends_with('\n') {
            (row, tidy_rows) = (rest, tidy.len());
        }
    }
    (tidy, rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row's line, and its cells under `a` and `b`.
    fn read(text: &str) -> Result<Vec<(u64, String)>> {
        let table = Table::parse("t.csv".into(), Text::Held(text.into()), |name| ["a", "b"].contains(&name))?;
        let [a, b] = ["a", "b"].map(|name| table.columns().position(|column| column == name).unwrap());
        table
            .rows()
            .map(|row| row.map(|row| (row.line, format!("{}/{}", row.cell(a), row.cell(b)))))
            .collect()
    }

    #[test]
    fn untidy_tables_read_like_the_clean_one() {
        for text in [
            "a,b\n1,\"2,3\"\n4,5\n",
            "a;b\n1;2,3\n4;5",
            "a\tb\n1\t2,3\n4\t5\n",
            "sep=:\na:b\n1:2,3\n4:5\n",
            "\"b\", \"a\"\n \"2,3\", \"1\"\n5 , 4\n",
            "Report; a, first draft\n\n# exported today\na,b,\n1,\"2,3\",\n,,\n   \n4,5,\n,,\n",
            ",a,note,b\n0,1,\"5\"\" disk\nand more\",\"2,3\"\n1,4,3\" disk,5\n",
            "a,b\n1,\"2,3\",\n4,5,,\n",
        ] {
            let cells: Vec<String> = read(text).unwrap().into_iter().map(|(_, cells)| cells).collect();
            assert_eq!(cells, ["1/2,3", "4/5"], "{text:?}");
        }
    }

    #[test]
    fn data_that_looks_like_a_name_is_not_taken_for_the_header() {
        let table = Table::parse("t.csv".into(), Text::Held("id,1,2\n1,1,1\n".into()), |name| {
            ["1", "2"].contains(&name)
        })
        .unwrap();
        assert_eq!(Vec::from_iter(table.columns()), ["id", "1", "2"]);
    }

    #[test]
    fn rows_know_their_lines() {
        let rows = read("sep=,\ntitle\n\na,b,c\n\n\n1,2,\"x\ny\"\n\n3,4\n").unwrap();
        assert_eq!(rows, [(7, "1/2".into()), (10, "3/4".into())]);
    }

    #[test]
    fn rows_and_quotes_carry_on_from_piece_to_piece() {
        let long = "x\n".repeat(100_000);
        let text = format!("a,b,c\n{}5,6,\"{long}\"\n7,8\n", "1,2,\"x\ny\"\n\n".repeat(20_000));
        let rows = read(&text).unwrap();
        assert!(rows[..20_000].iter().map(|row| row.0).eq((2..60_002).step_by(3)));
        assert_eq!(rows[20_000..], [(60_002, "5/6".into()), (160_003, "7/8".into())]);
        assert!(read(&(text + "\"9,9\n")).unwrap_err().message.starts_with("t.csv, line 160004: a quot"));
    }

    #[test]
    fn pieces_that_always_end_inside_quotes_do_not_pile_up() {
        let text = format!("a,b,c\n{}", format!("1,2,\"{}\"\n", "word\n".repeat(500)).repeat(1000));
        let table = Table::parse("t.csv".into(), Text::Held(text.into()), |name| name == "a").unwrap();
        let (mut pieces, mut carried) = (table.source.pieces(), String::new());
        let stretches = std::iter::from_fn(|| table.stretch(&mut pieces, &mut carried, 1).unwrap());
        assert!(stretches.map(|stretch| stretch.len()).max().unwrap() < 200_000);
        assert!(table.rows().map(|row| row.unwrap().line).eq((2..501_002).step_by(501)));
    }

    #[test]
    fn doubtful_tables_are_refused_at_their_line() {
        for (text, message) in [
            ("a,b\n1,234,5\n", "t.csv, line 2: '1,234,5' has 3 cells, and the header names 2 columns"),
            ("a,b,\n1,234,5\n", "t.csv, line 2: '1,234,5' has 3 cells"),
            ("a,b,note\n1,234,5,\n", "t.csv, line 2: '1,234,5,' has 4 cells"),
            ("a,b,note\n1,2,\"oops\n3,4,x\n", "t.csv, line 2: a quotation mark"),
            ("who,a,b\n\"Ann,1,2\n\"Bob\",3,4\n", "t.csv, line 2: a quotation mark"),
            ("a\tb\tnote\n1\t2\tx\n3\t4\t\"best\n5\t6\tsaid \"no\"\n", "t.csv, line 3: a quotation mark"),
            ("who,a,b\nx,1,2\nTotal:,1,2\n", "t.csv, line 3: the last row, 'Total:', looks like a summary"),
            (" \n\n", "t.csv is empty"),
        ] {
            let found = read(text).unwrap_err().message;
            assert!(found.starts_with(message), "{text:?}: {found}");
        }
    }
}
