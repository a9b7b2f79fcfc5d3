//! The JSON that Yosys's `write_json` makes, with gate-level and word-level cells.

mod cell;
mod flip_flops;
mod gates;
mod json;
mod words;

use std::collections::HashSet;

pub(super) use cell::Parameters;
use cell::Pins;
use json::{Direction, Lines, Wire};

use super::module::{Bus, Instance, Module, Signal};
use super::problem::Fault;

/// Checks, messages and notes, which drive nothing.
const IGNORED: &str =
    "$assert $assume $check $cover $fair $live $print $scopeinfo $specify2 $specify3 $specrule";

pub(super) fn read(text: &str) -> Result<Vec<Module>, Fault> {
    let lines = Lines::new(text);
    let mut modules = json::parse(text)?.modules.0;
    let is_abstract = |key: &json::Key| key.name.starts_with("$abstract");
    if let Some((key, _)) = modules.first().filter(|_| modules.iter().all(|(key, _)| is_abstract(key))) {
        let reason = "was read but never elaborated; start the Yosys script with `hierarchy -auto-top`";
        return Err(Fault::invalid(&key.name, reason, lines.of(key)));
    }
    modules.retain(|(key, module)| !is_abstract(key) && !module.has("blackbox"));
    let defined: HashSet<&str> = modules.iter().map(|(key, _)| key.name.as_str()).collect();
    modules
        .iter()
        .map(|(key, source)| read_module(Module::new(&key.name, lines.of(key)), source, &defined, &lines))
        .collect()
}

fn read_module(
    mut module: Module,
    source: &json::Module,
    defined: &HashSet<&str>,
    lines: &Lines,
) -> Result<Module, Fault> {
    module.is_top = source.has("top");
    for (key, port) in &source.ports.0 {
        let bus = Bus { name: key.name.clone(), bits: signals(&mut module, &port.bits), line: lines.of(key) };
        match port.direction {
            Direction::Input => module.inputs.push(bus),
            Direction::Output => module.outputs.push(bus),
            Direction::Inout => {
                let reason =
                    "is an inout port; make it an input or an output, as Yosys's `deminout` tries to";
                return Err(Fault::invalid(&bus.name, reason, bus.line));
            }
        }
    }
    let mut starts_set = HashSet::new();
    for (key, net) in &source.netnames.0 {
        let bits = signals(&mut module, &net.bits);
        if let Some(initial) = net.attributes.get("init") {
            starts_set
                .extend(bits.iter().zip(initial.bits()).filter(|(_, set)| *set).map(|(bit, _)| bit.net()));
        }
        for (index, &bit) in bits.iter().enumerate().filter(|_| net.hide_name == 0) {
            module.call(bit, net.bit_name(&key.name, index));
        }
    }
    for (key, cell) in &source.cells.0 {
        let line = lines.of(key);
        let is_unequal = cell.compares_unequal_words();
        let connect = |(pin, bits): &(json::Key, Vec<Wire>)| Bus {
            name: pin.name.clone(),
            bits: match pin.name.as_str() {
                side @ ("A" | "B") if is_unequal => vec![Signal::FALSE ^ (side == "A")],
                _ => signals(&mut module, bits),
            },
            line,
        };
        let connections = cell.connections.0.iter().map(connect).collect();
        let instance = Instance { module: cell.kind.clone(), connections, line };
        let is_defined = defined.contains(cell.kind.as_str());
        if !is_defined && cell.kind.starts_with('$') {
            let values = cell.parameters.0.iter().map(|(key, value)| (key.name.as_str(), value.bits()));
            lower(&mut module, &instance, &values.collect(), &starts_set)?;
        } else if is_defined && !cell.parameters.0.is_empty() {
            return Err(Fault::invalid(
                &key.name,
                "sets a module's parameters; run Yosys's `hierarchy`",
                line,
            ));
        } else {
            module.instances.push(instance);
        }
    }
    Ok(module)
}

fn signals(module: &mut Module, wires: &[Wire]) -> Vec<Signal> {
    let signal = |wire: &Wire| match *wire {
        Wire::Net(number) => module.numbered(number),
        Wire::Constant(value) => Signal::FALSE ^ value,
        Wire::Undefined | Wire::Floating => Signal::FALSE,
    };
    wires.iter().map(signal).collect()
}

/// Adds one of Yosys's own cells to a module. Flip-flops start at 1 on the nets in `starts_set`.
pub(super) fn lower(
    module: &mut Module,
    instance: &Instance,
    parameters: &Parameters,
    starts_set: &HashSet<usize>,
) -> Result<(), Fault> {
    let kind = instance.module.as_str();
    let pins = &mut Pins { module, instance, parameters };
    if IGNORED.split(' ').any(|ignored| ignored == kind)
        || gates::lower(pins)?
        || flip_flops::lower(pins, starts_set)?
        || words::lower(pins)?
    {
        Ok(())
    } else {
        Err(Fault::unknown_cell(kind, advice(kind), instance.line))
    }
}

/// How to get rid of a cell that is not known.
pub(super) fn advice(kind: &str) -> &'static str {
    let kind = kind.to_ascii_lowercase();
    let has = |parts: &[&str]| parts.iter().any(|part| kind.contains(part));
    if !kind.starts_with('$') {
        "define it in this file, or give Yosys its definition and run `flatten`"
    } else if has(&["$mem"]) {
        "run Yosys's `memory_map` to turn it into flip-flops"
    } else if has(&["$fsm"]) {
        "run Yosys's `fsm_map`"
    } else if has(&["latch", "$sr", "$_sr_"]) {
        "no clock edge steps a latch, so assign its value on every path"
    } else if has(&["tribuf", "tbuf"]) {
        "run Yosys's `tribuf -logic`"
    } else if has(&["$any", "$all", "$initstate"]) {
        "it only has a meaning in proofs, so make it an input"
    } else {
        "run Yosys's `techmap` to turn it into gates"
    }
}
