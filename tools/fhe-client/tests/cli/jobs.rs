//! Jobs from end to end, under encryption.

use std::fs;

use glovebox_circuit::{Bit, Port, Type, word};
use glovebox_tfhe::Backend;
use serde_json::json;

use crate::sandbox::{A_IS_RICHER, Sandbox};

#[test]
fn the_first_run_makes_keys_and_the_second_reuses_them() {
    let sandbox = Sandbox::empty();
    let backend = Backend::detect().unwrap();
    let first = sandbox.ok("run millionaire a=1000000 b=999999").prints(A_IS_RICHER);
    first.says("Made key").says("not an enclave").says(&format!("{backend} back end"));

    let files = sandbox.files();
    let second = sandbox.ok("run millionaire a=-5 b=-5 --json --threads 1").says("1 thread");
    assert!(!second.stderr.contains("Made key"));
    second.prints("{\"a_richer\":false,\"b_richer\":false,\"equal\":true}\n");
    assert_eq!(sandbox.files(), files);
}

#[test]
fn each_step_needs_only_its_own_key() {
    let sandbox = Sandbox::with_result();
    sandbox.write("cloud/cloud.key", sandbox.read("keys/cloud.key"));
    fs::remove_file(sandbox.path("keys/cloud.key")).unwrap();
    let (_server, url) = sandbox.server("pin", |_| {});

    sandbox.ok("encrypt add a=0xffff_ffff b=43 --keys keys -o sum.job").prints("");
    sandbox.ok(&format!("submit sum.job --server {url} --pin pin --keys cloud -o sum")).prints("");
    sandbox.ok("decrypt sum --keys keys --pin pin").prints("out = 42\n");
    sandbox.ok("decrypt sum --keys keys --pin pin --hex").prints("out = 0x0000002a\n");
}

#[test]
fn rows_come_back_in_order_and_agree_with_the_plain_run() {
    let sandbox = Sandbox::with_result();
    sandbox.write(
        "rows.csv",
        "\u{feff}Wealth\r\n\r\nName;A \r\nlow;-2147483648\r\n;\r\nsame;7\r\nhigh;2147483647\r\n",
    );
    let table = "a_richer,b_richer,equal\nfalse,true,false\nfalse,false,true\ntrue,false,false\n";
    sandbox.ok("run circuit --csv rows.csv b=7 --plain").prints(table).says("without encryption");

    let encrypt = sandbox.ok("encrypt circuit --csv rows.csv b=7 --keys keys -o job --force");
    encrypt
        .says("skipped 1 row above the header")
        .says("name no input: 'Name'")
        .says("empty rows...above line 6");
    sandbox.ok("submit job --local --keys keys -o result --force");
    sandbox.ok("decrypt result --keys keys").prints(table).says("not an enclave");
    assert_eq!(sandbox.ok("decrypt result --keys keys --json").stdout.lines().count(), 3);
}

#[test]
fn constants_wires_and_aggregates_survive_a_circuit_without_gates() {
    let sandbox = Sandbox::with_result();
    let grid = Type::Array(Box::new(Type::Array(Box::new(Type::Signed(4)), 2)), 2);
    let maybe =
        Type::Enum(vec![Port::new("None", Type::Tuple(vec![])), Port::new("Some", Type::Unsigned(33))]);
    let record = Type::Struct(vec![Port::new("grid", grid), Port::new("maybe", maybe)]);
    sandbox.write_circuit("wires", |builder| {
        let bits = builder.input("record", record.clone());
        builder.input("unused", Type::Bool);
        builder.output("same", record, &bits);
        builder.output("constant", Type::Signed(8), &word::constant(-97i8 as u128, 8));
        builder.output("twice", Type::Tuple(vec![Type::Bool; 3]), &[bits[0], bits[0], !bits[0]]);
    });
    let line = "run wires record.grid=1,-8,7,0 'record.maybe=Some(5)' unused=no --keys keys";
    let expected = json!({
        "same": { "grid": [[1, -8], [7, 0]], "maybe": "5" }, "constant": -97, "twice": [true, true, false],
    });
    assert_eq!(sandbox.ok(&format!("{line} --json")).json(), expected);
    sandbox.ok(line).prints(
        "same = {grid: [[1, -8], [7, 0]], maybe: Some(5)}\nconstant = -97\ntwice = (true, true, false)\n",
    );

    sandbox.write_circuit("nullary", |builder| builder.output("out", Type::Bool, &[Bit::TRUE]));
    sandbox.ok("run nullary --keys keys").prints("out = true\n");
}

#[test]
fn a_failed_row_gives_no_number_and_keeps_its_place() {
    let sandbox = Sandbox::with_result();
    sandbox.write_circuit("checked", |builder| {
        let x = builder.input("x", Type::Unsigned(2));
        let nonzero = builder.any(&x);
        builder.output("out", Type::Unsigned(2), &x);
        builder.trap("zero at f.rs:3", !nonzero);
    });
    sandbox.write("rows.csv", "x\n3\n0\n1\n");
    for mode in ["--plain", "--keys keys"] {
        sandbox.fails(&format!("run checked x=0 --json {mode}"), 1, "failed on these inputs: zero at f.rs:3");
        let rows = sandbox.run(&format!("run checked --csv rows.csv --json {mode}")).exits(1);
        rows.prints("{\"out\":3}\n{\"$error\":\"zero at f.rs:3\"}\n{\"out\":1}\n")
            .says("1 of 3 rows\n  row 2: zero");
    }
    sandbox.run("run checked --csv rows.csv --plain").exits(1).prints("out\n3\n\"\"\n1\n");
}

#[test]
fn files_stay_under_their_ceilings_and_their_sizes_are_printed() {
    let sandbox = Sandbox::empty();
    sandbox.ok("keygen --keys keys").says("cloud.key (... MB)");
    sandbox.ok("encrypt millionaire a=2 b=1 --keys keys -o job").says("Wrote job (... kB)");
    sandbox.ok("submit job --local --keys keys -o result").says("Wrote result (... kB)");
    sandbox.write("rows.csv", format!("a,b\n{}", "2,1\n".repeat(1000)));
    sandbox.ok("encrypt millionaire --csv rows.csv --keys keys -o rows");

    // An input bit takes 4 bytes, and a result bit under 900.
    for (file, ceiling) in [
        ("keys/cloud.key", 8_000_000),
        ("job", 8_000),
        ("rows", 8_000 + 1000 * 64 * 4),
        ("result", 2_000 + 3 * 900),
    ] {
        assert!(sandbox.read(file).len() <= ceiling, "{file} has {} bytes", sandbox.read(file).len());
    }
}

#[test]
fn a_job_whose_result_could_not_be_read_is_refused_at_once() {
    let sandbox = Sandbox::with_result();
    sandbox.write_circuit("fan", |builder| {
        let x = builder.input("x", Type::Bool);
        builder.output("out", Type::Unsigned(100_000), &x.repeat(100_000));
    });
    sandbox.write("rows.csv", format!("x\n{}", "1\n".repeat(200)));
    sandbox.fails("encrypt fan --csv rows.csv --keys keys -o out", 1, "would take 16.8 GB...at most 94 rows");
}

#[test]
fn inspect_names_every_kind_and_ties_the_files_together() {
    let sandbox = Sandbox::with_result();
    let files = ["keys/secret.key", "keys/cloud.key", "circuit", "job", "result"];
    let reports = files.map(|file| sandbox.ok(&format!("inspect {file} --json")).json());
    let kinds = reports.each_ref().map(|report| report["kind"].as_str().unwrap());
    assert_eq!(kinds, ["secret-key", "cloud-key", "circuit", "job", "result"]);

    let [secret, cloud, circuit, job, result] = &reports;
    assert_eq!(cloud["key"].as_str().unwrap().len(), 64);
    assert!([secret, job, result].iter().all(|report| report["key"] == cloud["key"]));
    assert_eq!((&job["circuit"], &job["job"]), (&circuit["circuit"], &result["job"]));
    assert_eq!(circuit["inputs"][1], json!({ "name": "b", "bits": 32, "type": "i32" }));

    // Of a secret key, nothing is said that the cloud key does not say too.
    let shared = |report: &serde_json::Value| {
        let mut fields = report.as_object().unwrap().clone();
        fields.retain(|name, _| name != "kind" && name != "bytes");
        fields
    };
    assert_eq!(shared(secret), shared(cloud));
}
