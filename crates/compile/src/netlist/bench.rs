//! The ISCAS `.bench` format, with ABC's `LUT`, `gnd` and `vdd`.

use std::rc::Rc;

use super::module::{FlipFlop, Function, Module, Signal};
use super::problem::Fault;
use super::statements;

pub(super) fn read(text: &str) -> Result<Module, Fault> {
    let mut module = Module::default();
    module.has_wire_ports = true;
    for (line, statement) in statements(text) {
        let malformed = || Fault::expected("`INPUT(a)`, `OUTPUT(y)` or `y = GATE(a, b)`", statement, line);
        let (target, call) =
            statement.split_once('=').map_or((None, statement), |(y, call)| (Some(y.trim()), call));
        let (kind, arguments) = match call.split_once('(') {
            Some((kind, rest)) => (kind.trim(), rest.strip_suffix(')').ok_or_else(malformed)?.trim()),
            None => (call.trim(), ""),
        };
        let arguments = Vec::from_iter(arguments.split(',').map(str::trim).filter(|_| !arguments.is_empty()));
        if arguments.iter().chain(&target).any(|name| name.is_empty()) {
            return Err(malformed());
        }
        match (target, kind.to_ascii_uppercase().as_str()) {
            (Some(target), _) => gate(&mut module, target, kind, &arguments, line)?,
            (None, side @ ("INPUT" | "OUTPUT")) if !arguments.is_empty() => {
                let ports = Vec::from_iter(arguments.iter().map(|name| module.wire_port(name, line)));
                if side == "INPUT" { &mut module.inputs } else { &mut module.outputs }.extend(ports);
            }
            _ => return Err(malformed()),
        }
    }
    Ok(module)
}

fn gate(module: &mut Module, target: &str, name: &str, arguments: &[&str], line: usize) -> Result<(), Fault> {
    let (kind, arguments) = match (name.to_ascii_uppercase(), arguments) {
        // ABC's way to write a plain flip-flop.
        (kind, [_, "gnd", "gnd", "gnd", "gnd"]) if kind == "DFFRSE" => ("DFF".into(), &arguments[..1]),
        other => other,
    };
    let output = module.named(target);
    let inputs = Vec::from_iter(arguments.iter().map(|name| module.named(name)));
    match (kind.as_str(), &inputs[..]) {
        ("GND" | "VDD", []) => module.connect(Signal::FALSE ^ (kind == "VDD"), output, line),
        ("DFF", &[next]) => {
            module.flip_flops.push(FlipFlop { state: output, next, initial: false, clock: None, line })
        }
        _ if kind.starts_with("LUT") => {
            let expected = "`LUT 0x…`, with one bit for each value of up to 16 inputs";
            let rows =
                lut_rows(&kind[3..], inputs.len()).ok_or_else(|| Fault::expected(expected, name, line))?;
            module.size += (1 << inputs.len()) / 8;
            let recipe = Function::Other(Rc::new(move |context, inputs| vec![context.lookup(&rows, inputs)]));
            module.add(recipe, &inputs, &[output], line);
        }
        _ if module.add_named(&kind, &inputs, output, line) => {}
        _ => {
            let advice =
                "the gates are AND, NAND, OR, NOR, XOR, XNOR, LUT, and with one input NOT, BUFF and DFF";
            return Err(Fault::unknown_cell(name, advice, line));
        }
    }
    Ok(())
}

/// The truth table in a hexadecimal number: the first input is the lowest bit of a row's index.
fn lut_rows(number: &str, inputs: usize) -> Option<Vec<bool>> {
    let digits = number.trim().strip_prefix("0X").filter(|digits| !digits.is_empty() && inputs <= 16)?;
    let mut rows = Vec::new();
    for digit in digits.chars().rev() {
        let digit = digit.to_digit(16)?;
        rows.extend((0..4).map(|bit| digit >> bit & 1 == 1));
    }
    // ABC fills a whole digit even for a table of one or two rows.
    let fits = !rows.iter().skip(4.max(1 << inputs)).any(|&row| row);
    fits.then_some(rows)
}
