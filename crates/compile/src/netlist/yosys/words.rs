//! Arithmetic cells, built by the word library with the widths and signs that Verilog gives them.

use std::rc::Rc;

use glovebox_circuit::word::resize;
use glovebox_circuit::{Bit, Builder, Sign};

use super::cell::Pins;
use crate::netlist::build::Context;
use crate::netlist::module::{Function, Signal};
use crate::netlist::problem::Fault;

/// Computes Y, or its lowest bits, from A and B.
type Operation = fn(&mut Builder, &[Bit], &[Bit], Sign) -> Vec<Bit>;

/// False if the cell is not one of these.
pub(super) fn lower(pins: &mut Pins) -> Result<bool, Fault> {
    match pins.kind() {
        "$shl" | "$sshl" | "$shr" | "$sshr" | "$shift" | "$shiftx" => shift(pins)?,
        "$neg" => {
            let outputs = pins.word("Y")?;
            let a = pins.resized("A", outputs.len(), pins.sign(&["A_SIGNED"]))?;
            add(pins, &a, outputs, 0, |context, a| context.builder.negate(a));
        }
        "$pow" => power(pins)?,
        "$alu" | "$fa" | "$lcu" => adder(pins)?,
        "$lut" => {
            let (inputs, rows) = (pins.word("A")?, pins.parameter("LUT")?.to_vec());
            if inputs.len() > 16 {
                return Ok(false);
            }
            let gates = (1 << inputs.len()) / 8;
            add(pins, inputs, pins.sized("Y", 1)?, gates, move |context, inputs| {
                vec![context.lookup(&rows, inputs)]
            });
        }
        _ => return binary(pins),
    }
    Ok(true)
}

/// Adds a cell of about this many gates. Outputs beyond what the recipe returns are zero.
fn add(
    pins: &mut Pins,
    inputs: &[Signal],
    outputs: &[Signal],
    gates: usize,
    recipe: impl Fn(&mut Context, &[Bit]) -> Vec<Bit> + 'static,
) {
    let width = outputs.len();
    let recipe =
        Function::Other(Rc::new(move |context, bits| resize(&recipe(context, bits), width, Sign::Unsigned)));
    pins.module.size = pins.module.size.saturating_add(gates.saturating_mul(3));
    pins.module.add(recipe, inputs, outputs, pins.instance.line);
}

fn binary(pins: &mut Pins) -> Result<bool, Fault> {
    let kind = pins.kind();
    let operation: Operation = match kind {
        "$add" => |builder, a, b, _| builder.add(a, b),
        "$sub" => |builder, a, b, _| builder.subtract(a, b),
        "$mul" => |builder, a, b, _| builder.multiply(a, b),
        "$div" => |builder, a, b, sign| builder.divide(a, b, sign).0,
        "$mod" => |builder, a, b, sign| builder.divide(a, b, sign).1,
        "$divfloor" => |builder, a, b, sign| divide_down(builder, a, b, sign).0,
        "$modfloor" => |builder, a, b, sign| divide_down(builder, a, b, sign).1,
        "$lt" => |builder, a, b, sign| vec![builder.less(a, b, sign)],
        "$le" => |builder, a, b, sign| vec![builder.less_or_equal(a, b, sign)],
        "$gt" => |builder, a, b, sign| vec![builder.less(b, a, sign)],
        "$ge" => |builder, a, b, sign| vec![builder.less_or_equal(b, a, sign)],
        "$eq" | "$eqx" => |builder, a, b, _| vec![builder.equal(a, b)],
        "$ne" | "$nex" => |builder, a, b, _| vec![!builder.equal(a, b)],
        _ => return Ok(false),
    };
    let (outputs, sign) = (pins.word("Y")?, pins.sign(&["A_SIGNED", "B_SIGNED"]));
    let operands = pins.word("A")?.len().max(pins.word("B")?.len());
    let divides = kind.starts_with("$div") || kind.starts_with("$mod");
    let width = match kind {
        "$add" | "$sub" | "$mul" => outputs.len(),
        _ if divides => operands.max(outputs.len()),
        _ => operands,
    };
    let gates = if divides || kind == "$mul" { width.saturating_mul(width) } else { width };
    let inputs = [pins.resized("A", width, sign)?, pins.resized("B", width, sign)?].concat();
    add(pins, &inputs, outputs, gates, move |context, bits| {
        operation(context.builder, &bits[..width], &bits[width..], sign)
    });
    Ok(true)
}

/// Division that rounds towards −∞.
fn divide_down(builder: &mut Builder, a: &[Bit], b: &[Bit], sign: Sign) -> (Vec<Bit>, Vec<Bit>) {
    let (quotient, remainder) = builder.divide(a, b, sign);
    let (Sign::Signed, Some((&a_top, &b_top))) = (sign, a.last().zip(b.last())) else {
        return (quotient, remainder);
    };
    let (signs_differ, inexact) = (builder.xor(a_top, b_top), builder.any(&remainder));
    let rounded_up = builder.and(signs_differ, inexact);
    let correction = Vec::from_iter(b.iter().map(|&bit| builder.and(rounded_up, bit)));
    (builder.add(&quotient, &vec![rounded_up; a.len()]), builder.add(&remainder, &correction))
}

fn shift(pins: &mut Pins) -> Result<(), Fault> {
    let (kind, outputs, amount) = (pins.kind(), pins.word("Y")?, pins.word("B")?);
    let sign = if kind == "$shiftx" { Sign::Unsigned } else { pins.sign(&["A_SIGNED"]) };
    let width = pins.word("A")?.len().max(outputs.len());
    let goes_left = kind.ends_with('l');
    let may_turn = kind.starts_with("$shift") && pins.sign(&["B_SIGNED"]) == Sign::Signed;
    let fill = if kind == "$sshr" { sign } else { Sign::Unsigned };
    let inputs = [&pins.resized("A", width, sign)?, amount].concat();
    let gates = 2 * width * amount.len().min(usize::BITS as usize);
    add(pins, &inputs, outputs, gates, move |Context { builder, .. }, bits| {
        let (a, amount) = bits.split_at(width);
        if goes_left {
            return builder.shift_left(a, amount);
        }
        let right = builder.shift_right(a, amount, fill);
        let (true, Some(&negative)) = (may_turn, amount.last()) else { return right };
        let distance = builder.negate(amount);
        let left = builder.shift_left(a, &distance);
        builder.select(negative, &left, &right)
    });
    Ok(())
}

/// Squares and multiplies. A negative exponent gives 0, except that ±1 keeps its magnitude.
fn power(pins: &mut Pins) -> Result<(), Fault> {
    let (outputs, exponent) = (pins.word("Y")?, pins.word("B")?);
    let (sign, may_be_negative) = (pins.sign(&["A_SIGNED"]), pins.sign(&["B_SIGNED"]) == Sign::Signed);
    let width = (pins.word("A")?.len() + 2).max(outputs.len());
    let used = exponent.iter().rposition(|&bit| bit != Signal::FALSE).map_or(0, |top| top + 1);
    let inputs = [&pins.resized("A", width, sign)?, exponent].concat();
    let gates = width.saturating_mul(width).saturating_mul(2 * used);
    add(pins, &inputs, outputs, gates, move |Context { builder, .. }, bits| {
        let (base, exponent) = bits.split_at(width);
        let one = resize(&[Bit::TRUE], width, Sign::Unsigned);
        let mut power = one.clone();
        for &bit in exponent[..used].iter().rev() {
            let (square, factor) = (builder.multiply(&power, &power), builder.select(bit, base, &one));
            power = builder.multiply(&square, &factor);
        }
        let (true, Some(&negative)) = (may_be_negative, exponent.last()) else { return power };
        let kept = [!negative, builder.equal(base, &one), builder.all(base)];
        let kept = builder.any(&kept);
        power.into_iter().map(|bit| builder.and(kept, bit)).collect()
    });
    Ok(())
}

/// The parts that `alumacc` and `techmap` make adders of.
fn adder(pins: &mut Pins) -> Result<(), Fault> {
    let width = pins.word(if pins.kind() == "$lcu" { "CO" } else { "Y" })?.len();
    let pairs = |a: Vec<Signal>, b: Vec<Signal>| a.into_iter().zip(b);
    let (a, b) = match pins.kind() {
        "$fa" => {
            let [a, b, c, x, y] = ["A", "B", "C", "X", "Y"].map(|pin| pins.sized(pin, width));
            let (a, b, c, x, y) = (a?, b?, c?, x?, y?);
            for i in 0..width {
                add(pins, &[a[i], b[i], c[i]], &[y[i], x[i]], 0, |context, bits| {
                    <[Bit; 2]>::from(context.builder.full_adder(bits[0], bits[1], bits[2])).to_vec()
                });
            }
            return Ok(());
        }
        // g + p·c = maj(g, g + p, c).
        "$lcu" => {
            let (generate, propagate) = (pins.sized("G", width)?.to_vec(), pins.sized("P", width)?.to_vec());
            (generate.clone(), pairs(generate, propagate).map(|(g, p)| pins.or(g, p)).collect())
        }
        _ => {
            let (sign, invert) = (pins.sign(&["A_SIGNED", "B_SIGNED"]), pins.bit("BI")?);
            let b = pins
                .resized("B", width, sign)?
                .into_iter()
                .map(|bit| pins.gate(Function::Xor, &[bit, invert]));
            let b = Vec::from_iter(b);
            (pins.resized("A", width, sign)?, b)
        }
    };
    let carries = [&[pins.bit("CI")?], pins.sized("CO", width)?].concat();
    add(pins, &[&a, &b, &carries[..1]].concat(), &carries[1..], 0, move |context, bits| {
        context.builder.carries(&bits[..width], &bits[width..2 * width], bits[2 * width]).split_off(1)
    });
    if pins.kind() == "$alu" {
        let halves = Vec::from_iter((0..width).map(|i| pins.gate(Function::Xor, &[a[i], b[i]])));
        let sums = Vec::from_iter((0..width).map(|i| pins.gate(Function::Xor, &[a[i], b[i], carries[i]])));
        pins.drive("X", &halves)?;
        pins.drive("Y", &sums)?;
    }
    Ok(())
}
