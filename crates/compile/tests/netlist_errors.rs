//! A bad netlist is refused with its line and the cause, and never with a panic.

mod common;

use common::try_compile;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A Yosys module with inputs 2 and 3 and output 4, whose cells start on line 3.
fn json(cells: &[&str]) -> String {
    let cells = Vec::from_iter(
        cells.iter().enumerate().map(|(index, cell)| format!("\n\"cell{index}\": {{{cell}}}")),
    );
    format!(
        r#"{{"modules": {{"top": {{"netnames": {{"n": {{"bits": [5, 6], "offset": 4}}}},
        "ports": {{"a": {{"direction": "input", "bits": [2, 3]}}, "y": {{"direction": "output", "bits": [4]}}}}, "cells": {{{}}}}}}}}}"#,
        cells.join(",")
    )
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, start: &str) {
    let message = try_compile(file, Some(2)).expect_err(start).to_string();
    assert!(message.starts_with(start), "{message}");
}

#[test]
fn loops_are_named() {
    assert_refused("2 3\n1 1\n1 1\n2 1 0 2 1 AND\n2 1 0 1 2 XOR", r#"test:4: wire "2" depends on itself"#);
    assert_refused("aag 2 1 0 1 1\n2\n4\n4 2 5", r#"test:4: wire "4" depends on itself"#);
    assert_refused("INPUT(a)\nOUTPUT(y)\ny = OR(a, z)\nz = NOT(y)", r#"test:4: wire "y" depends on itself"#);
    assert_refused(".inputs a\n.outputs y\n.names a y y\n11 1", r#"test:3: wire "y" depends on itself"#);
    let cells = [
        r#""type": "$_BUF_", "connections": {"A": [6], "Y": [4]}"#,
        r#""type": "$_OR_", "connections": {"A": [2], "B": [6], "Y": [6]}"#,
    ];
    assert_refused(json(&cells), r#"test:4: wire "n[5]" depends on itself"#);
    let sum = r#""type": "$add", "connections": {"A": [2, 5], "B": [3, 3], "Y": [5, 4]}"#;
    assert_refused(json(&[sum]), r#"test:3: "n[4]" depends on itself through a word-level cell"#);
}

#[test]
fn undriven_and_twice_driven_wires_are_named() {
    assert_refused("1 4\n1 1\n1 1\n2 1 0 2 3 AND", r#"test:4: wire "2" is undriven"#);
    assert_refused("aag 3 1 0 1 0\n2\n7", r#"test:3: wire "6" is undriven"#);
    assert_refused(".inputs a\n.outputs y\n\n.names a b y\n11 1", r#"test:4: wire "b" is undriven"#);
    assert_refused("INPUT(a)\nOUTPUT(y)", r#"test:2: wire "y" is undriven"#);
    assert_refused(
        json(&[r#""type": "$_NOT_", "connections": {"A": [5], "Y": [4]}"#]),
        r#"test:3: wire "n[4]" is undriven"#,
    );
    assert_refused("INPUT(a)\nOUTPUT(y)\ny = NOT(a)\ny = BUFF(a)", r#"test:4: wire "y" has two drivers"#);
    assert_refused("1 2\n1 2\n1 1\n1 1 0 1 INV", r#"test:4: wire "1" has two drivers"#);
    let open = ".outputs y\n.subckt m o=y\n.end\n.model m\n.inputs i\n.outputs o\n.names i o\n0 1";
    assert_refused(open, r#"test:7: wire "i" is undriven"#);
}

#[test]
fn unknown_cells_are_named_with_the_pass_that_removes_them() {
    assert_refused("1 3\n1 2\n1 1\n2 1 0 1 2 IMPLY", r#"test:4: unknown cell "IMPLY""#);
    assert_refused("INPUT(a)\nOUTPUT(y)\ny = NOT(a, a)", r#"test:3: unknown cell "NOT""#);
    assert_refused(".inputs a\n.outputs y\n.gate inv1 A=a Y=y", r#"test:3: unknown cell "inv1"; define it"#);
    for (kind, pass) in
        [("$mem_v2", "memory_map"), ("$macc", "techmap"), ("$fsm", "fsm_map"), ("$_DFF_Q_", "techmap")]
    {
        let start = format!("test:3: unknown cell {kind:?}; run Yosys's `{pass}`");
        assert_refused(json(&[&format!("\"type\": {kind:?}")]), &start);
    }
    assert_refused(
        json(&[r#""type": "$_AND_", "connections": {"A": [2], "Y": [4]}"#]),
        r#"test:3: "B" is a pin"#,
    );
}

#[test]
fn headers_that_lie_are_refused_before_anything_large_is_made() {
    let huge = 1_u64 << 60;
    assert_refused(
        format!("{huge} 3\n1 2\n1 1\n2 1 0 1 2 AND"),
        &format!("test:1: the header declares {huge} gates"),
    );
    assert_refused(
        format!("1 {huge}\n1 2\n1 1\n2 1 0 1 2 AND"),
        &format!("test:1: the header declares {huge} wires"),
    );
    assert_refused(format!("1 {huge}\n1 {huge}\n1 1\n2 1 0 1 2 AND"), "test:2: the netlist has more than");
    assert_refused("1 3\n2 2\n1 1\n2 1 0 1 2 AND", "test:2: the header declares 2 ports, but the file has 1");
    assert_refused("1 3\n1 2\n1 1\n2 1 0 1 3 AND", r#"test:4: "3" is beyond the wires"#);
    assert_refused(format!("aag {huge} 0 0 1 {huge}\n2\n"), "test:1: the header declares");
    assert_refused(format!("aig {huge} {huge} 0 1 0\n2\n"), "test:1: the netlist has more than");
    assert_refused(
        "aig 9 2 0 1 1\n6\n\x02\x02",
        "test:1: the header declares 9 variables, but the file has 3",
    );
    assert_refused("aag 3 2 0 1 0\n2\n4\n6\n6 2 4", "test:5: expected a symbol");
    assert_refused("aig 3 2 0 1 1\n6\n\x07\x02", r#"test:3: "6" is a literal whose binary gate is damaged"#);
}

#[test]
fn designs_that_unfold_beyond_the_limit_are_refused_at_once() {
    let model = |i: usize| format!(".model m{i}\n.outputs y\n.subckt m{0} y=y\n.subckt m{0}\n.end\n", i + 1);
    let doubling = String::from_iter((0..80).map(model));
    assert_refused(doubling.clone() + ".model m80\n.outputs y\n.names y", "test: the netlist has more than");
    assert_refused(doubling + ".model m80\n.subckt m3", r#"test:402: "m3" contains itself"#);

    let toggle = "aag 1 0 1 1 0\n2 3\n2";
    assert!(try_compile(toggle, Some(u32::MAX)).unwrap_err().to_string().contains("over all cycles"));
    let wide = Vec::from_iter(4..50_000);
    let product = format!(r#""type": "$mul", "connections": {{"A": [2], "B": [3], "Y": {wide:?}}}"#);
    assert_refused(json(&[&product]), "test: the netlist has more than");
}

#[test]
fn flip_flops_need_cycles_and_one_clock() {
    let message = try_compile("OUTPUT(q)\nq = DFF(d)\nd = NOT(q)", None).unwrap_err().to_string();
    assert!(message.starts_with("test:2: ") && message.contains("--cycles"), "{message}");
    let ports = ".inputs a b\n.outputs q\n.latch p q re a\n";
    assert_refused(format!("{ports}.latch q p re b"), r#"test:4: "b" is a second clock"#);
    assert_refused(format!("{ports}.latch q p fe a"), r#"test:4: "a" is a second clock, or a second edge"#);
    assert_refused(format!("{ports}.latch q p re q"), r#"test:4: "q" is a clock that logic makes"#);
    assert_refused(format!("{ports}.latch q p ah a"), r#"test:4: "p" is a latch"#);
    let clocked = |clock| {
        json(&[&format!(r#""type": "$_DFF_P_", "connections": {{"C": [{clock}], "D": [2], "Q": [4]}}"#)])
    };
    assert_refused(clocked("5"), r#"test:3: wire "n[4]" is undriven"#);
    assert_refused(clocked(r#""0""#), r#"test:3: "a constant" is a clock that has no edges"#);
}

#[test]
fn other_files_are_refused_by_name() {
    assert_refused("", "test is empty");
    assert_refused(b"\x7fELF\x02\x01\x01\0\0", "test is not a program");
    assert_refused("// A wire\nmodule m(input a, output y);\nassign y = a;\nendmodule", "test is Verilog");
    assert_refused("{\n\"circuits\": []}", "test:2: this is not JSON as Yosys");
    assert_refused(&json(&[])[..100], "test:2: the file ends");
    assert_refused(r#"{"modules": {"a": {}, "b": {}}}"#, "test: cannot tell which module");
    assert_refused(
        r#"{"modules": {"$abstract": {}}}"#,
        r#"test:1: "$abstract" was read but never elaborated"#,
    );
    assert_refused(".model m\n.inputs a\n.end", "test: the netlist has no outputs");
    assert_refused(".inputs a\n.outputs y\n.names a y\n1 1\n0 0", "test:5: expected a row");
    assert_refused("INPUT(a)\nOUTPUT(\u{1b}[2J)", r#"test:2: wire "\u{1b}[2J" is undriven"#);
}

#[test]
fn no_damage_to_a_file_causes_a_panic() {
    let cells = [
        r#""type": "$shift", "parameters": {"B_SIGNED": "1"}, "connections": {"A": [2, 3], "B": [3, 7], "Y": [5, 6]}"#,
        r#""type": "$pmux", "connections": {"A": [2], "B": [5, 6], "S": [3, "0"], "Y": [4]}"#,
        r#""type": "$_SDFFE_PN1P_", "connections": {"C": [2], "D": [4], "E": [3], "R": [5], "Q": [7]}"#,
    ];
    let files = [
        b"3 6\n2 1 1\n1 2\n\n1 1 1 2 EQ\n4 2 0 1 1 2 3 4 MAND\n2 1 3 4 5 XOR\n".to_vec(),
        b"aag 4 2 1 1 1 1\n2\n4\n6 9 1\n6\n8\n8 6 3\ni0 a[1]\no0 y\nc\n".to_vec(),
        b"aig 4 2 1 1 1\n9 1\n6\n\x02\x03i0 a\n".to_vec(),
        b".model t\n.inputs a b\n.outputs y\n.subckt m i=a o=n\n.latch n y re b 1\n.end\n\
          .model m\n.inputs i\n.outputs o\n.names i i \\\no\n0- 1\n"
            .to_vec(),
        b"INPUT(a)\nOUTPUT(y)\nq = DFF(y)\nz = vdd\ny = LUT 0x96 (a, q, z)\n".to_vec(),
        json(&cells).into_bytes(),
    ];
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    for file in files {
        try_compile(&file, Some(2)).unwrap();
        let cut = (0..file.len()).map(|length| file[..length].to_vec());
        let changed = (0..1500).map(|_| {
            let (mut copy, at) = (file.clone(), rng.random_range(0..file.len()));
            let byte =
                if rng.random_ratio(1, 8) { rng.random() } else { file[rng.random_range(0..file.len())] };
            copy.splice(
                at..file.len().min(at + rng.random_range(0..4)),
                rng.random::<bool>().then_some(byte),
            );
            copy
        });
        let errors = Vec::from_iter(cut.chain(changed).filter_map(|bytes| try_compile(bytes, Some(2)).err()));
        assert!(errors.len() > 500 && errors.iter().all(|error| error.to_string().contains("test")));
    }
}
