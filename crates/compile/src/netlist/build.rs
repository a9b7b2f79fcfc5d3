//! Orders a flat netlist's cells, and builds them once for each clock cycle.
//!
//! The order comes from a walk back from the outputs, so the order of the file has no effect.

use glovebox_circuit::{Bit, Builder, Type};

use super::module::{Bus, Cell, Function, Signal};
use super::problem::{Fault, NetlistProblem};
use super::table::Planner;
use super::{MAX_SIZE, Netlist};

/// What cells are built with.
pub(super) struct Context<'a> {
    pub(super) builder: &'a mut Builder,
    pub(super) planner: Planner,
}

#[derive(Clone, Copy, PartialEq)]
enum Driver {
    None,
    /// An input, or the constant.
    Outside,
    Cell(u32),
    FlipFlop(u32),
}

/// What the outputs depend on.
struct Order {
    cells: Vec<usize>,
    flip_flops: Vec<usize>,
    is_read: Vec<bool>,
}

impl Netlist {
    /// Inputs stay constant, and outputs are read after `cycles` clock edges.
    pub(crate) fn build(&self, cycles: Option<u32>, builder: &mut Builder) -> Result<(), Fault> {
        let flat = &self.flat;
        if flat.outputs.iter().all(|port| port.bits.is_empty()) {
            return Err(NetlistProblem::NoOutputs.into());
        }
        let drivers = self.drivers()?;
        let order = self.order(&drivers)?;
        let clock = self.clock(&drivers, &order)?;
        let cycles = match order.flip_flops.first() {
            Some(&first) => cycles.ok_or(NetlistProblem::NeedsCycles.at(flat.flip_flops[first].line))?,
            None => 0,
        };
        if flat.size.saturating_mul(cycles as usize + 1) > MAX_SIZE {
            return Err(
                NetlistProblem::TooLarge { what: "connections over all cycles", limit: MAX_SIZE }.into()
            );
        }

        let mut values = Values(vec![Bit::FALSE; flat.nets + 1]);
        // BLIF lists its clock as one more input, and it stays one.
        let only_clocks = |port: &Bus| {
            !flat.has_wire_ports
                && port.bits.iter().all(|bit| Some(bit.net()) == clock && !order.is_read[bit.net()])
        };
        for port in flat.inputs.iter().filter(|port| !port.bits.is_empty() && !only_clocks(port)) {
            values.set(&port.bits, builder.input(&port.name, Type::Unsigned(port.bits.len() as u32)));
        }
        let flip_flops = || order.flip_flops.iter().map(|&index| &flat.flip_flops[index]);
        let (states, nexts): (Vec<_>, Vec<_>) = flip_flops().map(|one| (one.state, one.next)).unzip();
        let mut state = Vec::from_iter(flip_flops().map(|one| Bit::from(one.initial)));
        let mut context = Context { builder, planner: Planner::default() };
        for _ in 0..=cycles {
            values.set(&states, state);
            for cell in order.cells.iter().map(|&index| &flat.cells[index]) {
                values.set(&cell.outputs, context.cell(cell, &values.get(&cell.inputs)));
                if context.builder.nodes() > MAX_SIZE / 2 {
                    return Err(NetlistProblem::TooLarge { what: "gates", limit: MAX_SIZE / 2 }.at(cell.line));
                }
            }
            state = values.get(&nexts);
        }
        for port in flat.outputs.iter().filter(|port| !port.bits.is_empty()) {
            builder.output(&port.name, Type::Unsigned(port.bits.len() as u32), &values.get(&port.bits));
        }
        Ok(())
    }

    fn wire(&self, net: usize) -> String {
        self.label(net).unwrap_or_else(|| if net == 0 { "a constant" } else { "without a name" }.into())
    }

    fn drivers(&self) -> Result<Vec<Driver>, Fault> {
        let mut drivers = vec![Driver::None; self.flat.nets + 1];
        drivers[0] = Driver::Outside;
        let mut drive = |signals: &[Signal], driver: Driver, line: usize| {
            signals.iter().try_for_each(|signal| {
                match std::mem::replace(&mut drivers[signal.net()], driver) {
                    Driver::None => Ok(()),
                    _ => Err(NetlistProblem::DrivenTwice { wire: self.wire(signal.net()) }.at(line)),
                }
            })
        };
        for port in &self.flat.inputs {
            drive(&port.bits, Driver::Outside, port.line)?;
        }
        for (index, flip_flop) in (0..).zip(&self.flat.flip_flops) {
            drive(&[flip_flop.state], Driver::FlipFlop(index), flip_flop.line)?;
        }
        for (index, cell) in (0..).zip(&self.flat.cells) {
            drive(&cell.outputs, Driver::Cell(index), cell.line)?;
        }
        Ok(drivers)
    }

    /// Logic that no output depends on is left unchecked: published files have loose ends there.
    fn order(&self, drivers: &[Driver]) -> Result<Order, Fault> {
        let flat = &self.flat;
        let mut order =
            Order { cells: Vec::new(), flip_flops: Vec::new(), is_read: vec![false; drivers.len()] };
        let (mut entered, mut placed) = (vec![false; flat.cells.len()], vec![false; flat.cells.len()]);
        let outputs = flat.outputs.iter().flat_map(|port| port.bits.iter().map(|&bit| (bit, port.line)));
        let mut roots = std::collections::VecDeque::from_iter(outputs);
        // The cells on the way from a root, each with the number of its inputs that were visited.
        let mut path: Vec<(usize, usize)> = Vec::new();
        loop {
            let (signal, line) = match path.last_mut() {
                Some((cell, visited)) if *visited < flat.cells[*cell].inputs.len() => {
                    *visited += 1;
                    (flat.cells[*cell].inputs[*visited - 1], flat.cells[*cell].line)
                }
                Some(&mut (cell, _)) => {
                    placed[cell] = true;
                    order.cells.push(cell);
                    path.pop();
                    continue;
                }
                None => match roots.pop_front() {
                    Some(root) => root,
                    None => return Ok(order),
                },
            };
            let was_read = std::mem::replace(&mut order.is_read[signal.net()], true);
            match drivers[signal.net()] {
                Driver::None => {
                    return Err(NetlistProblem::Undriven { wire: self.wire(signal.net()) }.at(line));
                }
                Driver::FlipFlop(index) if !was_read => {
                    let flip_flop = &flat.flip_flops[index as usize];
                    order.flip_flops.push(index as usize);
                    roots.push_back((flip_flop.next, flip_flop.line));
                }
                Driver::Cell(cell) if !entered[cell as usize] => {
                    entered[cell as usize] = true;
                    path.push((cell as usize, 0));
                }
                Driver::Cell(cell) if !placed[cell as usize] => {
                    let start = path.iter().position(|step| step.0 == cell as usize).unwrap_or(0);
                    return Err(self.name_loop(signal, &path[start..], line));
                }
                _ => {}
            }
        }
    }

    /// A loop may close at a net that a reader made up, so this looks back for one with a name.
    fn name_loop(&self, closing: Signal, path: &[(usize, usize)], line: usize) -> Fault {
        let read = path.iter().rev().map(|&(cell, visited)| self.flat.cells[cell].inputs[visited - 1]);
        let wire = read.take(8).find_map(|signal| self.label(signal.net()));
        let wire = wire.unwrap_or_else(|| self.wire(closing.net()));
        if path.iter().any(|&(cell, _)| self.flat.cells[cell].outputs.len() > 1) {
            let reason = "depends on itself through a word-level cell; if no single bit does, run Yosys's \
                          `techmap`, and otherwise break the loop with a flip-flop";
            return Fault::invalid(&wire, reason, line);
        }
        NetlistProblem::Loop { wire }.at(line)
    }

    /// The net on one of whose edges all flip-flops step, if they name one.
    fn clock(&self, drivers: &[Driver], order: &Order) -> Result<Option<usize>, Fault> {
        // The source of each net that was followed back through buffers and inverters.
        let mut sources: Vec<Option<Signal>> = vec![None; drivers.len()];
        let mut common = None;
        let needed = order.flip_flops.iter().map(|&index| &self.flat.flip_flops[index]);
        for flip_flop in needed {
            let Some(mut clock) = flip_flop.clock else { continue };
            let mut way = Vec::new();
            while let Driver::Cell(cell) = drivers[clock.net()]
                && let Cell { function: Function::And, inputs, outputs, .. } = &self.flat.cells[cell as usize]
                && inputs.len() == 1
                && way.len() < drivers.len()
            {
                way.push(clock);
                let before = sources[clock.net()].unwrap_or(inputs[0] ^ outputs[0].is_negated());
                clock = before ^ clock.is_negated();
            }
            way.into_iter().for_each(|signal| sources[signal.net()] = Some(clock ^ signal.is_negated()));
            // BLIF may declare its clock with `.clock`, and not as an input.
            if drivers[clock.net()] == Driver::None && !self.flat.has_wire_ports {
                return Err(NetlistProblem::Undriven { wire: self.wire(clock.net()) }.at(flip_flop.line));
            }
            let reason = if clock.net() == 0 {
                "is a clock that has no edges; clock every flip-flop from one input, with enables"
            } else if matches!(drivers[clock.net()], Driver::Cell(_) | Driver::FlipFlop(_)) {
                "is a clock that logic makes; clock every flip-flop from one input, with enables"
            } else if *common.get_or_insert(clock) != clock {
                "is a second clock, or a second edge; clock every flip-flop from one input, with enables"
            } else {
                continue;
            };
            return Err(Fault::invalid(&self.wire(clock.net()), reason, flip_flop.line));
        }
        Ok(common.map(Signal::net))
    }
}

impl Context<'_> {
    fn cell(&mut self, cell: &Cell, inputs: &[Bit]) -> Vec<Bit> {
        match &cell.function {
            Function::And => vec![self.builder.all(inputs)],
            Function::Xor => vec![self.builder.parity(inputs)],
            Function::Mux => vec![self.builder.mux(inputs[0], inputs[1], inputs[2])],
            Function::Other(recipe) => recipe(self, inputs),
        }
    }
}

/// The bit on each net.
struct Values(Vec<Bit>);

impl Values {
    fn get(&self, signals: &[Signal]) -> Vec<Bit> {
        signals.iter().map(|signal| self.0[signal.net()] ^ signal.is_negated()).collect()
    }

    fn set(&mut self, signals: &[Signal], bits: Vec<Bit>) {
        signals.iter().zip(bits).for_each(|(signal, bit)| self.0[signal.net()] = bit ^ signal.is_negated());
    }
}
