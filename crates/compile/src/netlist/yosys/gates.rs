//! The cells that are taken apart into gates at once, since Verilog often feeds one bit of such a word
//! into another.

use super::cell::Pins;
use crate::netlist::module::{Function, Signal};
use crate::netlist::problem::Fault;

/// False if the cell is not one of these.
pub(super) fn lower(pins: &mut Pins) -> Result<bool, Fault> {
    let value = match pins.kind().strip_prefix("$_").and_then(|kind| kind.strip_suffix('_')) {
        Some(kind) => gate(pins, kind)?.map(|output| vec![output]),
        None => word(pins)?,
    };
    value.map_or(Ok(false), |value| pins.drive("Y", &value).map(|()| true))
}

fn bits(pins: &Pins, names: &str) -> Result<Vec<Signal>, Fault> {
    (0..names.len()).map(|index| pins.bit(&names[index..=index])).collect()
}

fn binary(pins: &mut Pins, kind: &str, a: Signal, b: Signal) -> Signal {
    match kind {
        "AND" | "NAND" => pins.and(a, b) ^ (kind == "NAND"),
        "OR" | "NOR" => pins.or(a, b) ^ (kind == "NOR"),
        "ANDNOT" => pins.and(a, !b),
        "ORNOT" => pins.or(a, !b),
        _ => pins.gate(Function::Xor, &[a, b]) ^ (kind != "XOR"),
    }
}

fn gate(pins: &mut Pins, kind: &str) -> Result<Option<Signal>, Fault> {
    Ok(Some(match kind {
        "BUF" | "NOT" => pins.bit("A")? ^ (kind == "NOT"),
        "AND" | "NAND" | "OR" | "NOR" | "XOR" | "XNOR" | "ANDNOT" | "ORNOT" => {
            binary(pins, kind, pins.bit("A")?, pins.bit("B")?)
        }
        "AOI3" | "OAI3" | "AOI4" | "OAI4" => {
            let (inner, outer) = if kind.starts_with('A') { ("AND", "NOR") } else { ("OR", "NAND") };
            let first = binary(pins, inner, pins.bit("A")?, pins.bit("B")?);
            let c = pins.bit("C")?;
            let second = if kind.ends_with('4') { binary(pins, inner, c, pins.bit("D")?) } else { c };
            binary(pins, outer, first, second)
        }
        "MUX" | "NMUX" | "MUX4" | "MUX8" | "MUX16" => {
            let levels =
                ["MUX4", "MUX8", "MUX16"].iter().position(|&wide| wide == kind).map_or(1, |place| place + 2);
            let (data, selector) =
                (bits(pins, &"ABCDEFGHIJKLMNOP"[..1 << levels])?, bits(pins, &"STUV"[..levels])?);
            choose(pins, data, &selector)[0] ^ (kind == "NMUX")
        }
        _ => return Ok(None),
    }))
}

/// The part of `data` with the index `selector`.
fn choose(pins: &mut Pins, data: Vec<Signal>, selector: &[Signal]) -> Vec<Signal> {
    selector.iter().rev().fold(data, |data, &bit| {
        let (low, high) = data.split_at(data.len() / 2);
        low.iter().zip(high).map(|(&low, &high)| pins.mux(bit, high, low)).collect()
    })
}

fn word(pins: &mut Pins) -> Result<Option<Vec<Signal>>, Fault> {
    let kind = pins.kind();
    let Ok(width) = pins.word("Y").map(<[Signal]>::len) else { return Ok(None) };
    let parts = |count: usize| u32::try_from(count).ok().and_then(|count| 1_usize.checked_shl(count));
    Ok(Some(match kind {
        "$pos" | "$buf" | "$not" => {
            let a = pins.resized("A", width, pins.sign(&["A_SIGNED"]))?;
            a.into_iter().map(|bit| bit ^ (kind == "$not")).collect()
        }
        "$and" | "$or" | "$xor" | "$xnor" | "$bweqx" => {
            let (sign, gate) = (pins.sign(&["A_SIGNED", "B_SIGNED"]), kind[1..].to_ascii_uppercase());
            let (a, b) = (pins.resized("A", width, sign)?, pins.resized("B", width, sign)?);
            a.into_iter().zip(b).map(|(a, b)| binary(pins, &gate, a, b)).collect()
        }
        "$reduce_and" => vec![pins.gate(Function::And, pins.word("A")?)],
        "$reduce_or" | "$reduce_bool" | "$logic_not" => {
            vec![pins.any(pins.word("A")?) ^ (kind == "$logic_not")]
        }
        "$reduce_xor" | "$reduce_xnor" => {
            vec![pins.gate(Function::Xor, pins.word("A")?) ^ (kind != "$reduce_xor")]
        }
        "$logic_and" | "$logic_or" => {
            let (a, b) = (pins.any(pins.word("A")?), pins.any(pins.word("B")?));
            vec![if kind == "$logic_and" { pins.and(a, b) } else { pins.or(a, b) }]
        }
        "$concat" => [pins.word("A")?, pins.word("B")?].concat(),
        "$slice" => {
            let digits = pins.parameter("OFFSET")?.iter().rev();
            let offset = digits.fold(0, |sum: usize, &bit| sum.saturating_mul(2) | usize::from(bit));
            pins.word("A")?.get(offset..).unwrap_or_default().to_vec()
        }
        "$mux" => {
            choose(pins, [pins.sized("A", width)?, pins.sized("B", width)?].concat(), pins.sized("S", 1)?)
        }
        "$bwmux" => {
            let (a, b, s) = (pins.sized("A", width)?, pins.sized("B", width)?, pins.sized("S", width)?);
            (0..width).map(|index| pins.mux(s[index], b[index], a[index])).collect()
        }
        "$bmux" => {
            let selector = pins.word("S")?;
            let all = parts(selector.len()).map_or(usize::MAX, |parts| parts.saturating_mul(width));
            choose(pins, pins.sized("A", all)?.to_vec(), selector)
        }
        "$demux" => {
            let (a, selector) = (pins.word("A")?, pins.word("S")?);
            pins.sized("Y", parts(selector.len()).map_or(usize::MAX, |parts| parts.saturating_mul(a.len())))?;
            selector.iter().fold(a.to_vec(), |data, &bit| {
                let both =
                    [!bit, bit].into_iter().flat_map(|bit| data.iter().map(move |&value| (bit, value)));
                both.map(|(bit, value)| pins.and(bit, value)).collect()
            })
        }
        "$pmux" => first_choice(pins, width)?,
        _ => return Ok(None),
    }))
}

/// Yosys leaves the output undefined where two selector bits are set, as in a `unique case` whose items overlap.
/// Verilog takes the first item, which is the highest bit. With one case chosen, XOR joins them for free.
fn first_choice(pins: &mut Pins, width: usize) -> Result<Vec<Signal>, Fault> {
    let (default, selector) = (pins.sized("A", width)?, pins.word("S")?);
    let cases = pins.sized("B", width.saturating_mul(selector.len()))?;
    let (mut selector, mut none) = (selector.to_vec(), !Signal::FALSE);
    for bit in selector.iter_mut().rev() {
        *bit = pins.and(*bit, none);
        none = pins.gate(Function::Xor, &[none, *bit]);
    }
    let bit = |index: usize| {
        let chosen =
            selector.iter().zip(cases.iter().skip(index).step_by(width)).chain([(&none, &default[index])]);
        let terms = Vec::from_iter(chosen.map(|(&condition, &value)| pins.and(condition, value)));
        pins.gate(Function::Xor, &terms)
    };
    Ok((0..width).map(bit).collect())
}
