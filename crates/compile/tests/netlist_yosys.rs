//! From Verilog to a result through Yosys. Word-level cells are checked against Yosys's own gates.

mod common;

use std::process::Command;

use common::{GOALS, options, run};
use glovebox_circuit::Circuit;
use glovebox_compile::{Error, compile};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const MANUAL: &str = include_str!("netlists.md");

/// Runs a script that writes `design.json`, and returns that file.
fn yosys(verilog: &str, script: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("design.v"), verilog).unwrap();
    let output = Command::new("yosys")
        .args(["-q", "-p", script, "design.v"])
        .current_dir(&folder)
        .output()
        .expect("yosys");
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    std::fs::read(folder.path().join("design.json")).unwrap()
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).unwrap().1.split_once(end).unwrap().0
}

fn documented_script() -> &'static str {
    between(MANUAL, "yosys -q -p '", "'")
}

fn documented_script_for_gates() -> &'static str {
    between(MANUAL.split_once("for gates").unwrap().1, "yosys -q -p '", "'")
}

fn compiled(file: &[u8], case: usize, cycles: u32) -> Circuit {
    compile("design", file, &options(GOALS[case % 2], Some(cycles))).unwrap_or_else(|error| panic!("{error}"))
}

/// Compares what each script makes of a design with Yosys's plainest gates.
fn check_scripts(verilog: &str, scripts: &[&str], cycles: &[u32]) {
    let plainest = "prep -auto-top -flatten; memory; async2sync; techmap; dffunmap; aigmap; opt_clean; write_json design.json";
    let reference = yosys(verilog, plainest);
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let files = Vec::from_iter(scripts.iter().map(|script| (script, yosys(verilog, script))));
    for &cycles in cycles {
        let expected = compiled(&reference, 0, cycles);
        for (case, (script, file)) in files.iter().enumerate() {
            let found = compiled(file, case, cycles);
            assert_eq!((found.inputs(), found.outputs()), (expected.inputs(), expected.outputs()));
            for _ in 0..500 {
                let inputs = Vec::from_iter(
                    found.inputs().iter().map(|port| rng.random_range(0..1 << port.ty.bits())),
                );
                assert_eq!(
                    run(&found, &inputs),
                    run(&expected, &inputs),
                    "{script}: {inputs:?}, {cycles} cycles"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs yosys"]
fn the_manual_leads_from_verilog_to_its_result() {
    let verilog = between(MANUAL, "```verilog\n", "```");
    let refusal = compile("design.v", verilog.as_bytes(), &options(GOALS[0], None)).unwrap_err();
    assert!(matches!(refusal, Error::Verilog { .. }) && refusal.to_string().contains(documented_script()));

    assert!(MANUAL.contains("design.json --cycles 3 rate=250 fee=7\n# balance = 2019"));
    assert_eq!(run(&compiled(&yosys(verilog, documented_script()), 1, 3), &[250, 7]), [2019]);
}

#[test]
#[ignore = "needs yosys"]
fn word_level_cells_agree_with_their_gates() {
    let operators = "+ - * & | ^ ~^ << >> <<< >>> < <= > >= == != === !== && ||".split(' ');
    let mut expressions = Vec::from_iter(operators.map(|operator| format!("A {operator} B")));
    expressions.extend("- ~ ! & | ^ ~^".split(' ').map(|operator| format!("{operator}A")));
    let others = [
        "B == 0 ? 1'sb0 : A / B",
        "B == 0 ? 1'sb0 : A % B",
        "A[0] ? A : B",
        "wide[B[1:0] * 2 +: 3]",
        "wide[B + 4 +: 2]",
    ];
    expressions.extend(others.map(String::from));
    let mut body = String::new();
    let mut outputs = String::new();
    for (index, expression) in expressions.iter().enumerate() {
        for (variant, (a, b, top)) in
            [("a", "b", 7), ("s", "t", 7), ("s", "b", 2), ("t", "s", 2)].into_iter().enumerate()
        {
            if !expression.starts_with("wide") || variant == 0 {
                outputs += &format!(", output [{top}:0] y{index}_{variant}");
                body +=
                    &format!("assign y{index}_{variant} = {};\n", expression.replace('A', a).replace('B', b));
            }
        }
    }
    let verilog = format!(
        "module top(input [4:0] a, input [2:0] b, input signed [4:0] s, input signed [2:0] t,
                    output reg [4:0] chosen, output [5:0] chain, output reg [15:0] poked {outputs});
           wire [15:0] wide = {{a, b, s, t}};
           assign chain = {{a | s & chain[4:0], b[0]}};
           always @* case (b) 0: chosen = a; 1, 2: chosen = s; 5: chosen = ~a; default: chosen = 9; endcase
           always @* begin poked = wide; poked[b +: 2] = t; end
           {body}
         endmodule"
    );
    let scripts = [
        documented_script(),
        "hierarchy -auto-top; proc; write_json -compat-int design.json",
        "prep -auto-top; alumacc; maccmap; write_json design.json",
        "synth -auto-top -run :fine; techmap; abc -g gates,cmos4,NMUX; write_json design.json",
        "synth -auto-top -run :fine; techmap; muxcover -mux4 -mux8; write_json design.json",
        "synth -auto-top -lut 4; write_json design.json",
    ];
    check_scripts(&verilog, &scripts, &[0]);
}

#[test]
#[ignore = "needs yosys"]
fn flip_flops_and_memories_agree_with_their_gates() {
    let verilog = "
        module stage(input clk, input [2:0] d, output reg [2:0] q = 5);
          always @(posedge clk) q <= d;
        endmodule
        module top(input clk, input r, input e, input s, input [2:0] d, output [2:0] late, output [2:0] read,
                   output reg [2:0] a, b, c, f, g, h, i, output reg j);
          initial {a, b, c, f, g, h, i} = 'o1234567;
          wire [2:0] middle;
          stage first(clk, d + a, middle), second(clk, middle, late);
          reg [2:0] cells [0:3];
          integer k;
          initial for (k = 0; k < 4; k = k + 1) cells[k] = k + 3;
          assign read = cells[d[1:0]];
          always @(posedge clk) begin
            if (e) cells[a[1:0]] <= read + 1;
            if (!e) a <= a + d;
            if (r) b <= 5; else b <= b + a;
            if (!r) c <= 6; else if (e) c <= c + d;
            if (e) begin if (r) f <= 1; else f <= f + g; end
          end
          always @(posedge clk, negedge r) if (!r) g <= 3; else g <= g + d;
          always @(posedge clk, posedge r) if (r) h <= 4; else if (s) h <= h + g;
          always @(posedge clk, posedge s) if (s) i <= d; else i <= i + h;
          always @(posedge clk, posedge r, posedge s) if (r) j <= 0; else if (s) j <= 1; else j <= ~j;
        endmodule";
    let scripts = [
        documented_script(),
        "prep -auto-top; memory; opt; write_json design.json",
        "synth -auto-top; write_json design.json",
        documented_script_for_gates(),
    ];
    check_scripts(verilog, &scripts, &[0, 1, 2, 5]);
}

#[test]
#[ignore = "needs yosys"]
fn the_documented_scripts_start_registers_and_memories_at_zero() {
    let verilog = "
        module top(input clk, input hit, input [2:0] at, output seen, output reg found, output reg [3:0] entry);
          reg marks [0:7];
          reg [3:0] count;
          assign seen = marks[at];
          always @(posedge clk) begin
            if (hit) marks[count] <= 1;
            if (hit) found <= 1;
            count <= count + 1;
          end
          always @* case (count)
            0: entry = 7; 1: entry = 3; 2: entry = 9; 3: entry = 1; 4: entry = 2; 5: entry = 14; 6: entry = 5;
            7: entry = 8; 8: entry = 0; 9: entry = 11; 10: entry = 4; 11: entry = 6; default: entry = 15;
          endcase
        endmodule";
    for script in [documented_script(), documented_script_for_gates()] {
        let file = yosys(verilog, script);
        assert_eq!(run(&compiled(&file, 0, 0), &[1, 0]), [0, 0, 7], "{script}");
        let stepped = compiled(&file, 0, 2);
        let found = [[0, 1], [1, 1], [1, 2]].map(|inputs| run(&stepped, &inputs));
        assert_eq!(found, [[0, 0, 9], [1, 1, 9], [0, 1, 9]], "{script}");
    }
}

#[test]
#[ignore = "needs yosys"]
fn cases_and_comparisons_follow_verilog_where_yosys_leaves_them_open() {
    let verilog = "
        module top(input [2:0] s, output known, output floats, output reg taken, output reg [2:0] first);
          assign known = s !== 3'bxxx;
          assign floats = s[0] === 1'bz;
          always @* case (s) 3'b01x: taken = 1; default: taken = 0; endcase
          always @* (* parallel_case *) case (1'b1)
            s[0]: first = 5; s[1]: first = 3; s[2]: first = 6; default: first = 7;
          endcase
        endmodule";
    let circuit = compiled(&yosys(verilog, documented_script()), 0, 0);
    for (s, first) in (0..).zip([7, 5, 3, 5, 6, 5, 3, 5]) {
        assert_eq!(run(&circuit, &[s]), [1, 0, 0, first], "{s}");
    }
}

#[test]
#[ignore = "needs yosys"]
fn powers_agree_with_native_integers() {
    let verilog = "module top(input signed [3:0] a, input signed [2:0] b, output [7:0] y); assign y = a ** b; endmodule";
    let circuit = compiled(&yosys(verilog, documented_script()), 0, 0);
    for (a, b) in (-8_i32..8).flat_map(|a| (-4_i32..4).map(move |b| (a, b))) {
        let expected = if b >= 0 || a.abs() == 1 { a.pow(b.unsigned_abs()) } else { 0 };
        assert_eq!(run(&circuit, &[a as u128 & 15, b as u128 & 7]), [expected as u128 & 255], "{a} ** {b}");
    }
}
