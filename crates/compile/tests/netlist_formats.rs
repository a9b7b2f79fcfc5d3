//! Each format's specification, and files as people save them.

mod common;

use common::{GOALS, options, run, try_compile};
use glovebox_circuit::{Circuit, Optimize, Port};
use glovebox_compile::compile;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A half adder in each text format. All take two bits and give the sum, then the carry.
const HALF_ADDERS: [&str; 6] = [
    "2 4\n2 1 1\n2 1 1\n\n2 1 0 1 2 XOR\n2 1 0 1 3 AND\n",
    "aag 5 2 0 2 3\n2\n4\n10\n6\n6 2 4\n8 3 5\n10 7 9\ni0 a\ni1 b\no0 s\no1 c\nc\nA comment\n",
    "# By Jos\u{e9}\n.model half\n.inputs a \\\n b\n.outputs s c\n.names a b s\n01 1\n10 1\n.names a b c\n11 1\n.end\n",
    "# half\nINPUT(a)\nINPUT(b)\nOUTPUT(s)\nOUTPUT(c)\ns = XOR(a, b)\nc = AND(a, b)\n",
    "s=xor( a,b ) # sum\nc = lut 0x8 (a, b)\ninput (a)\ninput(b)\noutput(s)\noutput(c)",
    r#"{"modules": {"half": {
        "ports": {"a": {"direction": "input", "bits": [2]}, "b": {"direction": "input", "bits": [3]},
                  "s": {"direction": "output", "bits": [4]}, "c": {"direction": "output", "bits": [5]}},
        "cells": {"sum": {"type": "$add", "parameters": {"A_SIGNED": 0},
                          "connections": {"A": [2], "B": [3, "x"], "Y": [4, 5]}}}}}}"#,
];

fn names(ports: &[Port]) -> Vec<(&str, usize)> {
    ports.iter().map(|port| (port.name.as_str(), port.ty.bits())).collect()
}

fn assert_half_adder(circuit: &Circuit) {
    for (a, b) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        assert_eq!(run(circuit, &[a, b]), [a ^ b, a & b]);
    }
    assert_eq!(circuit.bootstraps(), 1);
}

#[test]
fn every_format_is_told_from_its_content_however_it_was_saved() {
    for text in HALF_ADDERS {
        let clean = try_compile(text, None).unwrap();
        assert_half_adder(&clean);
        let windows = text.replace('\n', "\r\n");
        let marked = format!("\u{feff}{windows}");
        let variants = [
            marked.clone().into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            windows.chars().map(|character| character as u8).collect(),
            text.replace('\n', "\r").into_bytes(),
            format!("\n{}", text.replace('\n', " \t\n\n")).into_bytes(),
            text.replace(' ', "\t").trim_end().into(),
        ];
        for (index, bytes) in variants.iter().enumerate() {
            let circuit = try_compile(bytes, None).unwrap_or_else(|error| panic!("{index}: {error}\n{text}"));
            assert_eq!(circuit, clean, "variant {index} of {text}");
        }
    }
}

#[test]
fn bristol_has_constants_copies_parallel_ands_and_an_older_header() {
    let fashion = "4 9\n1 4\n2 2 3\n4 2 0 1 2 3 4 5 MAND\n1 1 1 6 EQ\n1 1 0 7 EQ\n1 1 3 8 EQW";
    let circuit = try_compile(fashion, None).unwrap();
    for x in 0..16 {
        assert_eq!(run(&circuit, &[x]), [x & x >> 2, 1 | (x >> 3) << 2]);
    }
    let old = try_compile("1 3\n2 0 1\n2 1 0 1 2 OR\n", None).unwrap();
    assert_eq!((names(old.inputs()), run(&old, &[2])), (vec![("in0", 2)], vec![1]));
}

#[test]
fn binary_aiger_has_long_deltas_and_bytes_that_look_like_line_ends() {
    // 142 = 132 AND 2, then 144 = 131 AND 1.
    let circuit =
        try_compile(b"aig 72 70 0 2 2\n142\n145\n\x0a\x82\x01\x0d\x82\x01o1 y\nc\n\0\xff", None).unwrap();
    assert_eq!(names(circuit.outputs()), [("out", 1), ("y", 1)]);
    assert_eq!(run(&circuit, &[1 << 65 | 1]), [1, 0]);
    assert_eq!(run(&circuit, &[1 << 65 | 1 << 64]), [0, 1]);
}

#[test]
fn aiger_latches_start_as_declared_and_properties_are_read() {
    let text = "aag 4 1 3 0 0 3 1 1 1\n2\n4 2\n6 4 1\n8 9 8\n4\n6\n8\n3\n2\n4\n6\n2\nb2 odd\nj0 live\n";
    let after = |cycles| run(&try_compile(text, Some(cycles)).unwrap(), &[1]);
    assert_eq!(
        names(try_compile(text, Some(0)).unwrap().outputs()),
        [("bad", 2), ("odd", 1), ("constraint", 1)]
    );
    assert_eq!([0, 1, 2].map(after), [[0b10, 0, 0], [0b01, 1, 0], [0b11, 0, 0]]);
}

#[test]
fn indexed_wires_form_buses_from_their_lowest_index() {
    let text = ".inputs x[10] y[0] x[-1] y x[2]\n.outputs x[-1] x[2] x[10] x[10] k[0][1] k[0][0]\n\
                .names k[0][1]\n1\n.names k[0][0]\n";
    let circuit = try_compile(text, None).unwrap();
    assert_eq!(names(circuit.inputs()), [("x", 3), ("y[0]", 1), ("y", 1)]);
    assert_eq!(names(circuit.outputs()), [("x", 3), ("k[0]", 2)]);
    assert_eq!((run(&circuit, &[6, 0, 1]), circuit.bootstraps()), (vec![6, 2], 0));
}

#[test]
fn blif_has_models_latches_and_yosys_gates() {
    let text = ".model top\n.inputs clk d e\n.outputs q r\n.clock clk\n\
                .subckt delay c=clk in=d out=m\n.subckt delay c=clk in=m out=q\n\
                .subckt $_DFFE_PN_ C=clk D=d E=e Q=r\n.cname r\n.exdc\n.names q\n.end\n\
                .model delay\n.inputs c in\n.outputs out\n.latch in held re c 1\n.conn held out\n.end\n";
    let after = |cycles, d, e| run(&try_compile(text, Some(cycles)).unwrap(), &[0, d, e]);
    assert_eq!(
        [after(1, 0, 0), after(2, 0, 0), after(1, 1, 0), after(1, 1, 1)],
        [[1, 0], [0, 0], [1, 1], [1, 0]]
    );

    let mut options = options(Optimize::Size, Some(1));
    options.entry = Some("delay".into());
    assert_eq!(names(compile("test", text.as_bytes(), &options).unwrap().outputs()), [("out", 1)]);
}

#[test]
fn what_yosys_and_abc_write_for_flip_flops_is_read() {
    let inverted_clock = ".inputs clk \\\n\n.inputs d\n.outputs q\n.names clk n\n0 1\n.names q d t\n10 1\n01 1\n.latch t q re n 2";
    let bench = "INPUT(clk)\nINPUT(d)\nOUTPUT(q)\nq = DFFRSE( t, gnd, gnd, gnd, gnd )\nt = LUT 0x6 ( d, q )";
    for text in [inverted_clock, bench] {
        let after = |cycles| run(&try_compile(text, Some(cycles)).unwrap(), &[0, 1]);
        assert_eq!([0, 1, 2].map(after), [[0], [1], [0]], "{text}");
    }
}

#[test]
fn random_covers_and_tables_keep_their_truth_tables() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    for case in 0..300 {
        let (width, output) = (1 + case % 9, u8::from(rng.random::<bool>()));
        let symbols = &b"01---"[..rng.random_range(2..=5)];
        let mut cubes = vec![String::new(); rng.random_range(1..25)];
        for cube in &mut cubes {
            cube.extend((0..width).map(|_| char::from(symbols[rng.random_range(0..symbols.len())])));
        }
        let holds =
            |cube: &String, x: usize| cube.bytes().enumerate().all(|(i, c)| c != b'1' - (x >> i & 1) as u8);
        let value = |x: usize| u128::from(cubes.iter().any(|cube| holds(cube, x)) == (output == 1));

        let wires = Vec::from_iter((0..width).map(|index| format!("x[{index}]")));
        let rows: String = cubes.iter().map(|cube| format!("{cube} {output}\n")).collect();
        let blif = format!(".inputs {0}\n.outputs y\n.names {0} y\n{rows}", wires.join(" "));
        let digit = |first: usize| format!("{:x}", (0..4).map(|row| value(first + row) << row).sum::<u128>());
        let digits: String = (0..1 << width).step_by(4).rev().map(digit).collect();
        let bench = format!("INPUT({0})\nOUTPUT(y)\ny = LUT 0x{digits} ({0})", wires.join(", "));
        for text in [blif, bench] {
            let circuit = try_compile(&text, None).unwrap();
            (0..1 << width).for_each(|x| assert_eq!(run(&circuit, &[x as u128]), [value(x)], "{text}"));
        }
    }
}

#[test]
fn random_gates_keep_their_meaning_and_their_order_changes_nothing() {
    for seed in 0..60 {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let column = |input: usize| (0..128).map(|row: u128| (row >> input & 1) << row).sum::<u128>();
        let (mut tables, mut gates) = (Vec::from_iter((0..7).map(column)), Vec::new());
        while tables.len() < 100 {
            let count = tables.len();
            let inputs = Vec::from_iter(
                (0..rng.random_range(2..4)).map(|_| rng.random_range(count.saturating_sub(20)..count)),
            );
            let values = inputs.iter().map(|&input| tables[input]);
            let (kind, table) = match rng.random_range(0..4) {
                0 => ("NAND", !values.fold(!0, |a, b| a & b)),
                1 => ("NOR", !values.fold(0, |a, b| a | b)),
                2 => ("OR", values.fold(0, |a, b| a | b)),
                _ => ("XNOR", !values.fold(0, |a, b| a ^ b)),
            };
            let inputs = Vec::from_iter(inputs.iter().map(|input| format!("w[{input}]")));
            gates.push(format!("w[{count}] = {kind}({})\n", inputs.join(", ")));
            tables.push(table);
        }
        let inputs = (0..7).map(|wire| format!("INPUT(w[{wire}])\n"));
        let ports: String = inputs.chain((90..100).map(|wire| format!("OUTPUT(w[{wire}])\n"))).collect();
        let options = options(GOALS[seed as usize % 2], None);
        let circuit = compile("test", (ports.clone() + &gates.concat()).as_bytes(), &options).unwrap();
        for row in 0..128 {
            let expected = (0..10).map(|bit| (tables[90 + bit] >> row & 1) << bit).sum::<u128>();
            assert_eq!(run(&circuit, &[row]), [expected], "seed {seed}");
        }
        gates.shuffle(rng);
        assert_eq!(compile("test", (ports + &gates.concat()).as_bytes(), &options).unwrap(), circuit);
    }
}

#[test]
fn a_ripple_of_nand_gates_is_one_node_a_bit_or_shallow() {
    let mut text = String::from("INPUT(c0)\n");
    for i in 0..32 {
        text += &format!(
            "INPUT(a[{i}], b[{i}])\nOUTPUT(s[{i}])\n\
             n{i} = NAND(a[{i}], b[{i}])\no{i} = NAND(a[{i}], n{i})\np{i} = NAND(b[{i}], n{i})\nx{i} = NAND(o{i}, p{i})\n\
             m{i} = NAND(x{i}, c{i})\nq{i} = NAND(x{i}, m{i})\nr{i} = NAND(c{i}, m{i})\ns[{i}] = NAND(q{i}, r{i})\n\
             c{} = NAND(n{i}, m{i})\n",
            i + 1
        );
    }
    let [small, fast] = GOALS.map(|goal| compile("test", text.as_bytes(), &options(goal, None)).unwrap());
    assert_eq!(small.bootstraps(), 32);
    assert!(fast.depth() <= 17 && fast.bootstraps() <= 80, "{} in {}", fast.bootstraps(), fast.depth());
    for circuit in [small, fast] {
        assert_eq!(run(&circuit, &[1, 0x7fff_0000, 0xffff]), [0x8000_0000]);
    }
}

#[test]
fn a_long_chain_needs_little_stack() {
    let gates = (0..10_000)
        .rev()
        .map(|i| format!("w{} = {}(w{i}, x[{i}])\nINPUT(x[{i}])\n", i + 1, ["XOR", "NAND"][i % 2]));
    let text = format!("INPUT(w0)\nOUTPUT(w10000)\n{}", String::from_iter(gates));
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(|| try_compile(text, None).unwrap());
    assert!(thread.unwrap().join().unwrap().bootstraps() <= 5_001);
}

#[test]
fn the_order_of_blif_and_yosys_cells_changes_nothing() {
    let rng = &mut ChaCha8Rng::seed_from_u64(0);
    // Wires 2 to 5 are the inputs, and each later one is the AND or the XOR of two before it.
    let mut gates =
        Vec::from_iter((6..40).map(|y| (rng.random::<bool>(), rng.random_range(2..y - 1), y - 1, y)));
    let mut compiled = Vec::new();
    for _ in 0..5 {
        let names = String::from_iter(gates.iter().map(|&(xor, a, b, y)| {
            format!(".names w{a} w{b} w{y}\n{}", if xor { "01 1\n10 1\n" } else { "11 1\n" })
        }));
        let cells = Vec::from_iter(gates.iter().map(|&(xor, a, b, y)| {
            let ty = if xor { "$_XOR_" } else { "$_AND_" };
            format!(r#""c{y}": {{"type": "{ty}", "connections": {{"A": [{a}], "B": [{b}], "Y": [{y}]}}}}"#)
        }));
        let ports = r#""x": {"direction": "input", "bits": [2, 3, 4, 5]}, "y": {"direction": "output", "bits": [20, 39]}"#;
        let files = [
            format!(".model m\n.inputs w2 w3 w4 w5\n.outputs w20 w39\n{names}.end\n"),
            format!(r#"{{"modules": {{"m": {{"ports": {{{ports}}}, "cells": {{{}}}}}}}}}"#, cells.join(", ")),
        ];
        compiled.push(files.map(|file| try_compile(&file, None).unwrap()));
        gates.shuffle(rng);
    }
    assert!(compiled.iter().all(|pair| *pair == compiled[0]));
}
