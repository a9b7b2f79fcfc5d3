//! Rows of input bits, from `name=value` arguments and a CSV file.

mod slots;

use std::ops::Range;
use std::path::Path;

use glovebox_circuit::{Circuit, Port};
use glovebox_wire::Job;

use self::slots::{Filled, Slot, Slots};
use crate::args::Values;
use crate::failure::{Failure, Result, Status};
use crate::table::{Oddities, Table};
use crate::wording::{closest, count, list, quoted};
use crate::{terminal, value};

/// Encrypted, this many bits take a gigabyte.
const MAX_BITS: usize = 250_000_000;

pub(crate) struct Inputs {
    pub(crate) rows: usize,
    /// Row after row.
    pub(crate) bits: Vec<bool>,
}

impl Inputs {
    pub(crate) fn gather(circuit: &Circuit, values: &Values) -> Result<Self> {
        Self::for_ports(circuit.inputs(), "the program takes", values)
    }

    /// For some of a program's inputs. A hint lists them after `lead_in`.
    pub(crate) fn for_ports(ports: &[Port], lead_in: &str, values: &Values) -> Result<Self> {
        let width = ports.iter().map(|port| port.ty.bits()).sum();
        let (slots, filled) = (Slots::new(ports), Filled::new(width));
        let mut template = Template { ports, lead_in, slots, filled, bits: vec![false; width] };
        for assignment in &values.assignments {
            template.assign(assignment).map_err(|failure| failure.status(Status::Usage))?;
        }
        if let Some(path) = &values.csv {
            return template.repeat_over(path);
        }
        match template.filled.missing(ports).as_slice() {
            [] => Ok(Self { rows: 1, bits: template.bits }),
            missing => Err(Failure::usage(format!("there is no value for {}", list(missing)))
                .hint(format!("give each input as NAME=VALUE, or use --csv; {}", template.signature()))),
        }
    }

    pub(crate) fn row(&self, index: usize) -> &[bool] {
        let width = self.bits.len() / self.rows;
        &self.bits[index * width..][..width]
    }
}

/// Finds the bits of a row that a name stands for: an input, or a part of one.
pub(crate) fn finder(ports: &[Port]) -> impl Fn(&str) -> Option<Range<usize>> {
    let slots = Slots::new(ports);
    move |name| Some(slots.find(name)?.bits)
}

/// One row, as far as it is known.
struct Template<'a> {
    ports: &'a [Port],
    lead_in: &'a str,
    slots: Slots<'a>,
    filled: Filled,
    bits: Vec<bool>,
}

impl Template<'_> {
    fn assign(&mut self, assignment: &str) -> Result<()> {
        // No value holds an equals sign, but the name of a netlist's port may.
        let (name, text) =
            assignment.rsplit_once('=').filter(|(name, _)| !name.is_empty()).ok_or_else(|| {
                let hint = if Path::new(assignment).is_file() {
                    format!("to take the inputs from that file, write --csv {assignment}")
                } else {
                    format!("leave no spaces in it; {}", self.signature())
                };
                Failure::new(format!("{} is not of the form NAME=VALUE", quoted(assignment))).hint(hint)
            })?;
        let slot = self.slots.find(name).ok_or_else(|| {
            let hint = match closest(name, self.ports.iter().map(|port| port.name.as_str())) {
                Some(meant) if !name.contains(['[', '.']) => format!("did you mean {}?", quoted(meant)),
                _ => self.signature(),
            };
            Failure::new(format!("the program has no input named {}", quoted(name))).hint(hint)
        })?;
        if !self.filled.claim(&slot) {
            return Err(Failure::new(format!("the input {} is given twice", quoted(name))));
        }
        value::parse(text, slot.ty, &mut self.bits[slot.bits])
            .map_err(|failure| failure.at(format!("input {}", quoted(name))))
    }

    fn repeat_over(mut self, path: &Path) -> Result<Inputs> {
        let file = path.display();
        let table = Table::read(path, |name| self.slots.find(name).is_some())?;
        let mut columns: Vec<(usize, Slot)> = Vec::new();
        let mut ignored = Vec::new();
        for (column, name) in table.columns().enumerate() {
            match self.slots.find(name) {
                Some(slot) if self.filled.claim(&slot) => columns.push((column, slot)),
                Some(_) => {
                    return Err(Failure::new(format!("{file}: the input {} is given twice", quoted(name)))
                        .hint("give each input in one column, or as NAME=VALUE, not both"));
                }
                None => ignored.push(quoted(name)),
            }
        }
        let missing = self.filled.missing(self.ports);
        if columns.is_empty() || !missing.is_empty() {
            let lacking = if missing.is_empty() { "any input".into() } else { list(missing) };
            let found = list(table.columns().map(quoted));
            return Err(Failure::new(format!("{file} has no column for {lacking}; its header has {found}"))
                .hint(format!("the header names the inputs; {}", self.signature())));
        }

        let mut inputs = Inputs { rows: 0, bits: Vec::new() };
        let mut oddities = Oddities::default();
        for row in table.rows() {
            let row = row?;
            oddities.take(&table, &row);
            if inputs.rows == Job::MAX_ROWS || inputs.bits.len() + self.bits.len() > MAX_BITS {
                let limit = format!("{} rows and {MAX_BITS} input bits", Job::MAX_ROWS);
                return Err(Failure::new(format!("{file} is over the limit of {limit} for one job"))
                    .hint(format!("split it into files of at most {}", count(inputs.rows, "row"))));
            }
            for (column, slot) in &columns {
                value::parse(row.cell(*column), slot.ty, &mut self.bits[slot.bits.clone()])
                    .map_err(|failure| failure.at(table.place(&row, *column)))?;
            }
            inputs.bits.extend_from_slice(&self.bits);
            inputs.rows += 1;
        }
        if inputs.rows == 0 {
            return Err(Failure::new(format!("{file} has a header and no rows")));
        }
        oddities.tell(&table);
        if !ignored.is_empty() {
            terminal::note(format!("{file}: skipped the columns that name no input: {}", list(ignored)));
        }
        Ok(inputs)
    }

    fn signature(&self) -> String {
        match self.ports {
            [] => format!("{} no inputs", self.lead_in),
            ports => format!("{} {}", self.lead_in, list(ports.iter().map(value::declaration))),
        }
    }
}
