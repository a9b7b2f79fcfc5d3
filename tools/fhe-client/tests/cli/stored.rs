//! Whole folders that earlier releases left behind still work. Never regenerate them; add a folder.
//!
//! The keys are throwaway ones. The signer is the enclave under the simulator, whose root is in `root.pem`.

use std::fs;

use serde_json::json;

use crate::sandbox::{Sandbox, workspace};

/// When version 1's evidence was fresh.
const THEN: &str = "--policy policy.toml --at 1798229072";

/// `every.job` has every kind of type, and a trap:
///
/// ```text
/// pub fn every(p: Point, xs: [bool; 2], s: Shape, o: Option<bool>) -> … {
///     assert!(p.y != 0, "y is zero");
///     (p.x.wrapping_add(p.y as i8), [xs[0] ^ xs[1], xs[0] & xs[1]], s, (p.x < 0, o.map(|it| !it)))
/// }
/// ```
const ANSWERS: &str = r#"{"out0":-3,"out1":[true,false],"out2":{"Line":true},"out3":[true,null]}
{"$error":"every.rs:4:5: y is zero"}
{"out0":127,"out1":[false,true],"out2":{"Dot":{"on":false,"lit":true}},"out3":[false,true]}
"#;

fn version_1() -> Sandbox {
    let (sandbox, folder) = (Sandbox::empty(), workspace().join("tools/fhe-client/tests/files/v1"));
    for file in crate::sandbox::files_in(&folder) {
        sandbox.write(&file, fs::read(folder.join(&file)).unwrap());
    }
    sandbox
}

#[test]
fn version_1_of_a_job_runs_and_its_result_is_accepted() {
    let sandbox = version_1();
    sandbox.run("decrypt every.result --keys keys --json").exits(1).prints(ANSWERS);
    let verified = sandbox.ok(&format!("verify every.job every.result {THEN} --json")).json();
    assert_eq!((&verified["trust"], &verified["rows"]), (&json!("simulated"), &json!(3)));
    let inputs = "p: {x: i8, y: u8}, xs: [bool; 2], s: Empty | Line(bool) | Dot {on: bool, lit: bool}, o: Option<bool>";
    assert!(sandbox.ok("inspect every.job").stdout.contains(inputs));

    sandbox.ok("submit every.job --local --keys keys -o again");
    sandbox.run("decrypt again --keys keys --json").exits(1).prints(ANSWERS);
}

#[test]
fn version_1_of_the_older_parameter_sets_is_decrypted() {
    let sandbox = version_1();
    for set in ["tfhe-2016", "tfhe-2020"] {
        sandbox.ok(&format!("decrypt {set}/and.result --keys {set} --json")).prints("{\"c\":1}\n");
    }
}

/// `max(a, b)`, where ann sent -7, bob 41, and the owner nothing.
#[test]
fn version_1_of_a_rooms_folders_is_read() {
    let sandbox = version_1();
    sandbox.ok("room result room").prints("out = 41\n");
    assert_eq!(sandbox.ok("room verify room/room.result --keys keys --json").json()["you"], json!(["ann"]));
}

/// Six rows from two aggregators, in which `same` is constant and `twice` is 2·`x`.
#[test]
fn version_1_of_a_pools_files_is_read() {
    let sandbox = version_1();
    let fit = sandbox.ok(&format!("pool show odd.fit {THEN} --json")).json();
    assert_eq!((&fit["rows"], fit["coefficients"]["x"].as_f64()), (&json!(6), Some(10.0)));
    assert_eq!(Vec::from_iter(fit["omitted"].as_object().unwrap().keys()), ["same", "twice"]);
    let sum = sandbox.ok("inspect odd.sum --json").json();
    assert_eq!((&sum["sum"], &sum["sources"]), (&fit["sum"], &json!(2)));

    sandbox.ok(&format!("pool encrypt odd.pool x=1 same=3 twice=2 y=9 -o row --accept-sealed {THEN}"));
    let name = fit["pool"].as_str().unwrap();
    assert_eq!(sandbox.ok(&format!("inspect sealed/{name}.sealed --json")).json()["kind"], "sealed-pool");
    // The analyst's key is found, and it is the server that lacks the pool.
    let (_server, url) = sandbox.server("pin", |_| {});
    sandbox.fails(
        &format!("pool discard odd.pool --keys keys --server {url} --pin pin"),
        1,
        "does not have pool",
    );
}
