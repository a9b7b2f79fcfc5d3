//! The Berkeley Logic Interchange Format: models of covers, latches and instances.

use std::collections::HashSet;
use std::iter::Peekable;
use std::rc::Rc;

use super::cover::Cover;
use super::module::{Bus, FlipFlop, Function, Instance, Module};
use super::problem::{Fault, NetlistProblem};
use super::yosys::{self, Parameters};

/// Timing, area, and Yosys's notes on cells: none of them changes what a model computes.
const IGNORED: &str = ".area .attr .clock .clock_event .cname .cycle .default_input_arrival .default_input_drive \
    .default_max_input_load .default_output_load .default_output_required .delay .input_arrival .input_drive \
    .latch_order .max_input_load .output_load .output_required .param .wire .wire_load_slope .and_gate_delay";

/// A line and those that `\` joins to it.
struct Statement<'a> {
    line: usize,
    words: Vec<&'a str>,
    /// Whether the file ends after a `\`.
    is_cut: bool,
}

pub(super) fn read(text: &str) -> Result<Vec<Module>, Fault> {
    let mut statements = statements(text).peekable();
    let mut modules = Vec::new();
    while let Some(first) = statements.peek() {
        let mut module = Module::new("", first.line);
        if let Some(model) = statements.next_if(|first| first.is(".model")) {
            module.name = model.words[1..].join(" ");
        }
        (module.is_top, module.has_wire_ports) = (modules.is_empty(), true);
        let mut is_black_box = false;
        while let Some(statement) = statements.next_if(|next| !next.is(".model")) {
            if statement.is(".end") {
                break;
            } else if statement.is(".exdc") {
                // The rest of the model tells where outputs do not matter, and they may as well be right.
                while statements.next_if(|next| !next.is(".end") && !next.is(".model")).is_some() {}
            } else if statement.is(".blackbox") {
                is_black_box = true;
            } else {
                command(&mut module, &statement, &mut statements)?;
            }
        }
        if let Some(stray) = statements.next_if(|next| !next.is(".model")) {
            return Err(Fault::expected("`.model` after `.end`", &stray.words.join(" "), stray.line));
        }
        modules.extend((!is_black_box).then_some(module));
    }
    lower_yosys_gates(&mut modules)?;
    Ok(modules)
}

fn statements(text: &str) -> impl Iterator<Item = Statement<'_>> {
    let mut lines = super::statements(text).peekable();
    std::iter::from_fn(move || {
        let mut statement = Statement { line: 0, words: Vec::new(), is_cut: true };
        while let Some((line, text)) = lines.next() {
            if statement.words.is_empty() {
                statement.line = line;
            }
            statement.words.extend(text.trim_end_matches('\\').split_whitespace());
            // A `\` before an empty line joins no command that comes after it.
            let is_parted =
                lines.peek().is_some_and(|&(next, text)| next > line + 1 && text.starts_with('.'));
            if !text.ends_with('\\') || is_parted && !statement.words.is_empty() {
                statement.is_cut = false;
                break;
            }
        }
        (!statement.words.is_empty()).then_some(statement)
    })
}

impl Statement<'_> {
    fn is(&self, command: &str) -> bool {
        self.words[0].eq_ignore_ascii_case(command)
    }
}

fn command<'a>(
    module: &mut Module,
    statement: &Statement,
    rest: &mut Peekable<impl Iterator<Item = Statement<'a>>>,
) -> Result<(), Fault> {
    let Statement { line, ref words, is_cut } = *statement;
    if is_cut {
        return Err(NetlistProblem::Truncated { expected: "the rest of this line" }.at(line));
    }
    match (words[0].to_ascii_lowercase().as_str(), &words[1..]) {
        (side @ (".inputs" | ".outputs"), names) => {
            let ports = Vec::from_iter(names.iter().map(|name| module.wire_port(name, line)));
            if side == ".inputs" { &mut module.inputs } else { &mut module.outputs }.extend(ports);
        }
        (".names", [inputs @ .., output]) => {
            let mut cover = Cover::new(inputs.len());
            while let Some(row) = rest.next_if(|next| !next.words[0].starts_with('.')) {
                let expected = "a row with 0, 1 or - for each input, and the same output as the other rows";
                cover
                    .push(&row.words)
                    .ok_or_else(|| Fault::expected(expected, &row.words.join(" "), row.line))?;
            }
            let inputs = Vec::from_iter(inputs.iter().map(|name| module.named(name)));
            let output = module.named(output);
            // A clock is followed back through these.
            if let Some(inverts) = cover.as_wire() {
                module.connect(inputs[0] ^ inverts, output, line);
                return Ok(());
            }
            module.size += cover.literals().saturating_sub(inputs.len());
            let recipe = Function::Other(Rc::new(move |context, inputs| vec![cover.build(context, inputs)]));
            module.add(recipe, &inputs, &[output], line);
        }
        (".latch", arguments) => latch(module, arguments, line)?,
        (".subckt" | ".gate", [name, pins @ ..]) => {
            let connection = |pin: &&str| match pin.split_once('=') {
                Some((formal, actual)) => Ok(Bus { name: formal.into(), ..module.wire_port(actual, line) }),
                None => Err(Fault::expected("a connection such as `port=wire`", pin, line)),
            };
            let connections = pins.iter().map(connection).collect::<Result<_, _>>()?;
            module.instances.push(Instance { module: (*name).into(), connections, line });
        }
        (".conn" | ".barbuf", [from, to]) => {
            let (from, to) = (module.named(from), module.named(to));
            module.connect(from, to, line);
        }
        (name, _) if IGNORED.split_whitespace().any(|ignored| ignored == name) => {}
        (".search" | ".mlatch" | ".start_kiss", _) => {
            let reason = "is not supported; write the design as one file of .names, .latch and .subckt";
            return Err(Fault::invalid(words[0], reason, line));
        }
        _ => return Err(Fault::expected("a BLIF command such as `.names a b y`", &words.join(" "), line)),
    }
    Ok(())
}

/// `.latch input output [type clock] [first value]`, where the values 2 and 3 mean unknown.
fn latch(module: &mut Module, arguments: &[&str], line: usize) -> Result<(), Fault> {
    let malformed = || Fault::expected("a latch such as `.latch d q re clock 0`", &arguments.join(" "), line);
    let (initial, arguments) = match arguments {
        [rest @ .., value @ ("0" | "1" | "2" | "3")] if rest.len() % 2 == 0 => (*value == "1", rest),
        _ => (false, arguments),
    };
    let (next, state, clock) = match *arguments {
        [next, state] | [next, state, _, "NIL"] => (next, state, None),
        [next, state, kind, clock] => match kind.to_ascii_lowercase().as_str() {
            edge @ ("re" | "fe") => (next, state, Some(module.named(clock) ^ (edge == "fe"))),
            "ah" | "al" | "as" => {
                return Err(Fault::invalid(
                    state,
                    "is a latch that no clock edge steps; make it a flip-flop",
                    line,
                ));
            }
            _ => return Err(malformed()),
        },
        _ => return Err(malformed()),
    };
    let (next, state) = (module.named(next), module.named(state));
    module.flip_flops.push(FlipFlop { state, next, initial, clock, line });
    Ok(())
}

/// Yosys writes the gates that BLIF lacks, such as flip-flops with an enable, as instances.
fn lower_yosys_gates(modules: &mut [Module]) -> Result<(), Fault> {
    let defined: HashSet<String> = modules.iter().map(|module| module.name.clone()).collect();
    for module in modules {
        for instance in std::mem::take(&mut module.instances) {
            if instance.module.starts_with("$_") && !defined.contains(&instance.module) {
                yosys::lower(module, &instance, &Parameters::new(), &HashSet::new())?;
            } else {
                module.instances.push(instance);
            }
        }
    }
    Ok(())
}
