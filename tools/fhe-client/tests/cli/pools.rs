//! A pool's parties, each in a process and a folder of its own.

use glovebox_server::Server;
use serde_json::json;

use crate::sandbox::Sandbox;

const OPEN: &str = "pool open dose=0.0..9.9 --target 'pulse rate=-5..200' --min-count 4 --keys analyst";
const ENCRYPT: &str = "pool encrypt pool --pin server.pem";

/// An aggregator, and the options that reach it.
fn aggregator(sandbox: &Sandbox, name: &str) -> (Server, String) {
    let (server, url) = sandbox.server(&format!("{name}.pem"), |settings| {
        *settings = glovebox_aggregator::mount(settings.clone(), &sandbox.path(name)).unwrap();
    });
    (server, format!("--aggregator {url} --pin {name}.pem"))
}

/// A sandbox with the file `pool`, its server, and the options that reach that.
fn opened() -> (Sandbox, Server, String) {
    let sandbox = Sandbox::empty();
    let (server, url) = sandbox.server("server.pem", |_| {});
    let at = format!("--server {url} --pin server.pem");
    sandbox.ok(&format!("{OPEN} -o pool {at}"));
    (sandbox, server, at)
}

#[test]
fn contributors_reach_one_fit_through_two_aggregators() {
    let (sandbox, _server, at) = opened();
    let [(north, at_north), (_south, at_south)] = ["north", "south"].map(|name| aggregator(&sandbox, name));
    for at in [&at_north, &at_south] {
        sandbox.fails(&format!("pool register pool --keys other {at}"), 1, "only its analyst");
        sandbox.ok(&format!("pool register pool --keys analyst {at}"));
    }
    sandbox.ok(&format!("{ENCRYPT} dose=1.5 'Pulse Rate=66' -o mine")).says("at least 4 contributions");
    for (added, repeated) in [(1, 0), (0, 1)] {
        let sent = sandbox.ok(&format!("pool submit mine --json {at_north}")).json();
        assert_eq!(sent, json!({ "added": added, "repeated": repeated }));
    }
    assert!(north.metrics().contains("glovebox_contributions_repeated_total 1\n"));
    sandbox.write("ward.csv", "who;pulse rate;dose\nA;60;0\nB;70;2,5\nC;80;5,0\n");
    sandbox.ok(&format!("{ENCRYPT} --csv ward.csv -o ward"));
    sandbox.fails(&format!("{ENCRYPT} --csv ward.csv -o ward --force"), 1, "count twice");
    sandbox.ok(&format!("pool submit ward {at_south}"));
    assert_eq!(
        sandbox.ok(&format!("pool count pool --json {at_south}")).json(),
        json!({ "count": 3, "open": true })
    );

    sandbox.ok(&format!("pool collect pool --keys analyst -o a {at_north}"));
    sandbox.ok(&format!("pool collect pool --keys analyst -o b {at_south}"));
    let close = format!("pool close pool --keys analyst --json -o fit {at}");
    sandbox.fails(&format!("{close} b"), 1, "count is 3...it stays open");
    sandbox.fails(&format!("{close} b b"), 1, "b: two of the sums hold the same aggregator's contributions");
    sandbox.fails(&format!("{close} mine"), 1, "is a contribution, and a sum is needed");
    let fit = sandbox.ok(&format!("{close} a b")).json();
    assert_eq!(
        json!([fit["rows"], fit["intercept"], fit["coefficients"]]),
        json!([4, 60.0, { "dose": 4.0 }])
    );

    sandbox.ok("pool merge b a -o both");
    assert_eq!(sandbox.ok(&format!("{close} both --force")).json(), fit);
    assert_eq!(sandbox.ok("pool show fit --pin server.pem --json").json(), fit);
    assert_eq!(sandbox.ok("inspect both --json").json()["sum"], fit["sum"]);
    sandbox.fails("pool show fit --pin north.pem", 3, "refused");
    sandbox.ok(&format!("pool status pool --json {at}")).prints("{\"open\":false}\n");

    let key = format!("analyst/pools/{}.key", fit["pool"].as_str().unwrap());
    for (file, kind) in [("pool", "pool"), ("mine", "contribution"), ("fit", "fit"), (&key, "analyst-key")] {
        let facts = sandbox.ok(&format!("inspect {file} --json")).json();
        assert_eq!((&facts["kind"], &facts["pool"]), (&json!(kind), &fit["pool"]));
    }
    sandbox.fails(&format!("pool merge a -o {key} --force"), 1, "holds a key");
    sandbox.ok(&format!("pool remove pool --keys analyst {at_south}"));
    sandbox.fails(&format!("pool submit ward {at_south}"), 1, "is not registered here");
    sandbox.ok(&format!("pool discard pool --keys analyst {at}"));
    sandbox.fails(&format!("pool status pool {at}"), 1, "it was discarded");
}

#[test]
fn a_contributor_encrypts_nothing_for_a_stranger_or_outside_the_terms() {
    let (sandbox, _server, _) = opened();
    let _stranger = sandbox.server("stranger.pem", |_| {});
    sandbox.write("rows.csv", "dose,pulse rate\n1,60\n10,60\n");
    let before = sandbox.files();
    sandbox.fails("pool encrypt pool dose=1 'pulse rate=1' -o out", 2, "--policy or --pin is needed");
    sandbox.fails(
        "pool encrypt pool dose=1 'pulse rate=1' -o out --pin stranger.pem",
        3,
        "the pool is refused",
    );
    for (values, status, cause) in [
        ("dose=10 'pulse rate=1'", 2, "column 'dose': the value is outside the range 0.0 to 9.9"),
        ("dose=1.25 'pulse rate=1'", 2, "finer than the pool's steps of 0.1"),
        ("dose=1,500 'pulse rate=1'", 2, "'1,500' is not a number"),
        ("dose=1", 2, "there is no value for 'pulse rate'"),
        ("dose=1 dose=1", 2, "given twice"),
        ("dos=1", 2, "did you mean 'dose'"),
        ("--csv rows.csv", 1, "line 3, column 'dose' (row 2): the value is outside the range"),
        ("dose=1 'pulse rate=1' --at 99999999999", 1, "the pool has expired"),
    ] {
        sandbox.fails(&format!("{ENCRYPT} {values} -o out"), status, cause);
    }
    assert_eq!(sandbox.files(), before);
}

#[test]
fn one_column_of_a_file_does_not_fill_two_of_a_pool() {
    let (sandbox, _server, at) = opened();
    sandbox
        .ok(&format!("pool open t=0..9 --target T=0..9 --min-count 4 --keys analyst -o pool --force {at}"));
    sandbox.write("rows.csv", "t\n1\n");
    sandbox.fails(&format!("{ENCRYPT} --csv rows.csv -o out"), 1, "one column stands for 'T'");
}

#[test]
fn terms_that_cannot_work_are_refused_before_any_server_is_asked() {
    let sandbox = Sandbox::empty();
    for (terms, cause) in [
        ("x=1-9 --min-count 9", "'x=1-9' is not of the form NAME=LEAST..GREATEST"),
        ("x=9..1 --min-count 9", "its range is backwards"),
        ("y=0..1 --min-count 9", "two columns are named \"y\""),
        ("x=0..1e40 --min-count 9", "could overflow"),
        ("x=0..1 --min-count 2", "--min-count: 2 rows are too few"),
        (
            "x=0..1 --min-count 9 --max-count 20000000",
            "--max-count: a sum of 20000000 contributions could overflow",
        ),
    ] {
        sandbox.fails(&format!("pool open {terms} --target y=0..1 -o pool --server unused"), 2, cause);
    }
}
