//! Rooms, with each party in a process and a folder of its own.

use std::fs;
use std::time::Duration;

use glovebox_attest::mock::Pki;
use glovebox_server::{Server, Settings};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::sandbox::{A_IS_RICHER, Outcome, Sandbox};

const BOTH: &str = "pub fn both(a: bool, b: bool) -> bool { a && b }";

const AUCTION: &str = "
pub struct Sale { pub winner: u8, pub price: u8 }
pub fn auction(bids: [u8; 5], reserve: u8) -> Sale {
    let (mut winner, mut highest, mut second) = (5, reserve, reserve);
    for (bidder, &bid) in bids.iter().enumerate() {
        if bid > highest {
            (winner, highest, second) = (bidder as u8, bid, highest);
        } else {
            second = second.max(bid);
        }
    }
    Sale { winner, price: second }
}";

/// A server under `pin`, and the command that opens `room` there for `both.rs`, between alice and bob.
fn small_room() -> (Sandbox, Server, String) {
    let sandbox = Sandbox::empty();
    let (server, url) = sandbox.server("pin", |_| {});
    sandbox.write("both.rs", BOTH);
    (
        sandbox,
        server,
        format!("room open both.rs --guest alice=a --guest bob=b -o room --server {url} --pin pin"),
    )
}

fn join(guest: &str, rest: &str) -> String {
    format!("room join room/{guest}.invitation --keys {guest} --pin pin {rest}")
}

fn at_once<const N: usize>(sandbox: &Sandbox, lines: [String; N]) -> [Outcome; N] {
    let children = lines.map(|line| (sandbox.command(&line).spawn().unwrap(), line));
    children.map(|(child, line)| Outcome::new(&line, child.wait_with_output().unwrap()).exits(0))
}

#[test]
fn two_millionaires_meet_in_an_enclave_that_each_checks_for_itself() {
    let (sandbox, pki) = (Sandbox::empty(), Pki::new());
    let server = Server::start_as(Settings::local(), pki.identity([1; 32])).unwrap();
    sandbox.write("policy", pki.policy_text([1; 32]));
    sandbox.write("other", pki.policy_text([2; 32]));
    let open =
        "room open millionaire --optimize size --guest alice=a --guest bob=b -o room --policy policy --json";
    let opened = sandbox.ok(&format!("{open} --server {}", server.address())).json();
    let invitation = opened["invitations"]["alice"].as_str().unwrap();
    sandbox.fails(&format!("room join {invitation} a=1 --keys alice --policy other"), 3, "MRENCLAVE");

    let agreed = "--policy policy --program millionaire --optimize size --json";
    let shown = sandbox.ok(&format!("room show {invitation} --keys alice {agreed}")).json();
    assert_eq!(shown["circuit"], sandbox.ok("compile millionaire --optimize size --json").json()["circuit"]);
    assert_eq!((&shown["trust"], &shown["stage"]), (&json!("simulated"), &json!("waiting")));
    assert_eq!(shown["roster"][2], json!({ "name": "bob", "supplies": ["b"], "input": null }));

    let [ran, alice, _] = at_once(
        &sandbox,
        [
            "room run room --wait --policy policy".into(),
            format!("room join room/alice.invitation a=1000000 --keys alice {agreed}"),
            format!("room join room/bob.invitation b=999999 --keys bob {agreed}"),
        ],
    );
    ran.prints(A_IS_RICHER).says("a simulated enclave");
    drop(server);

    sandbox.ok("room result room").prints(A_IS_RICHER);
    for guest in ["alice", "bob"] {
        let verified = sandbox.ok(&format!("room verify room/room.result --keys {guest} --json")).json();
        assert_eq!((&verified["you"], &verified["trust"]), (&json!([guest]), &json!("simulated")));
        assert_eq!(
            (&verified["room"], &verified["roster"][1]["input"]),
            (&opened["room"], &alice.json()["roster"][1]["input"])
        );
    }
    sandbox.fails("room verify room/room.result --keys alice --policy other", 3, "MRENCLAVE");
    sandbox.fails("room verify room/room.result --keys carol --policy policy", 3, "has not joined");
    let kept = sandbox.files().into_iter().filter(|file| file.starts_with("alice"));
    assert!(kept.map(|file| sandbox.read(file).len()).sum::<usize>() < 100, "a guest keeps no ciphertext");
}

#[test]
fn five_bidders_and_the_owners_reserve_make_an_auction() {
    let sandbox = Sandbox::empty();
    let (_server, url) = sandbox.server("pin", |_| {});
    sandbox.write("auction.rs", AUCTION);
    sandbox.ok("compile auction.rs --optimize size -o auction");
    let guests: String = (0..5).map(|index| format!(" --guest bidder{index}=bids[{index}]")).collect();
    let open = format!("room open auction {guests} -o room --server {url} --pin pin");
    sandbox.fails(&open, 2, "no value for reserve");
    sandbox.fails(&format!("{open} reserve=100 bids[4]=0"), 2, "is bidder4's to supply");
    sandbox.ok(&format!("{open} reserve=100"));

    sandbox.write("two.csv", "Bids[0]\r\n120\r\n121\r\n");
    sandbox.write("one.csv", "\u{feff}Bids[0];note\r\n120;mine\r\n");
    sandbox.fails(&join("bidder0", "--csv two.csv"), 1, "2 rows, and a room takes one");
    sandbox.fails(&join("bidder1", "bids=1,2,3,4,5"), 2, "bidder0's to supply");
    let values = ["--csv one.csv", "bids[1]=90", "bids[2]=201", "bids[3]=250", "bids[4]=7"];
    at_once(
        &sandbox,
        [0, 1, 2, 3, 4]
            .map(|index| join(&format!("bidder{index}"), &format!("--program auction {}", values[index]))),
    );
    sandbox.ok("room run room --pin pin --json").prints("{\"winner\":3,\"price\":201}\n");
    for index in 0..5 {
        sandbox.ok(&format!("room verify room/room.result --keys bidder{index}"));
    }
}

#[test]
fn each_refusal_is_named() {
    let (sandbox, _server, open) = small_room();
    sandbox.ok(&open);
    sandbox.write("either.rs", BOTH.replace("&&", "||"));
    sandbox.fails("room join room/alice.invitation a=1", 2, "--policy or --pin");
    sandbox.fails(&join("alice", "a=1 --program either.rs"), 1, "another circuit...nothing was sent");
    sandbox.fails(&join("alice", "a=1 b=1"), 2, "'b' is bob's to supply, and takes no second input");
    sandbox.fails(&join("alice", ""), 2, "no value for a...alice supplies a: bool");
    sandbox.fails("room run room/alice.invitation --pin pin", 1, "only a room's owner");
    sandbox.ok(&join("alice", "a=1")).says("was not compared");
    sandbox.fails(&join("alice", "a=0"), 1, "alice's invitation has been used...sent then stands");
    sandbox.fails("room run room --pin pin", 1, "waiting for bob...--wait");
    sandbox.fails("room run room --pin pin --wait --timeout 1", 1, "waiting for bob");
    sandbox.fails("room result room --pin pin", 1, "has not run");

    // The owner has made bob's invitation, and so can use it. Bob finds out at each of his steps.
    sandbox.ok("room join room/bob.invitation b=1 --keys impostor --pin pin");
    sandbox
        .ok("room show room/bob.invitation --keys bob --pin pin")
        .says("someone else holds your invitation");
    sandbox.fails(&join("bob", "b=0"), 1, "bob's invitation has been used...someone else holds");
    sandbox.ok("room run room --pin pin").prints("out = true\n");
    sandbox.fails(&join("bob", "b=0"), 1, "too late to join");
    sandbox.fails("room verify room/room.result --keys bob", 3, "did not run on this key folder's input");
    sandbox.fails("room run room --pin pin", 1, "no second run...room result");

    // A result that never reached the disk is fetched again, at the latest when the room is discarded.
    for step in ["result", "discard"] {
        fs::remove_file(sandbox.path("room/room.result")).unwrap();
        sandbox.ok(&format!("room {step} room --pin pin")).says("Wrote");
    }
    sandbox.fails("room show room --pin pin", 1, "its owner has discarded it");
    sandbox.ok("room result room --json").prints("{\"out\":true}\n");
    sandbox.fails("run both.rs a=1 b=1 --keys room", 1, "there is no secret.key");

    let mut file = sandbox.read("room/room.result");
    file.truncate(file.len() - 32);
    let name_at = file.windows(3).position(|window| window == b"bob").unwrap();
    file[name_at] = b'r';
    file.extend(Sha256::digest(&file));
    sandbox.write("room/room.result", file);
    sandbox.fails("room verify room/room.result --keys alice", 3, "a receipt for the terms");
    sandbox.fails("room result room", 3, "a receipt for the terms");
}

#[test]
fn a_room_that_cannot_be_opened_leaves_nothing_behind() {
    let sandbox = Sandbox::empty();
    let (_server, url) = sandbox.server("pin", |_| {});
    let open = |rest: &str| format!("room open millionaire --server {url} --pin pin {rest}");
    for (guests, cause) in [
        ("--guest alice=a --guest bob=a,b", "'a' is given to 'alice' already, and takes no second input"),
        ("--guest alice=c", "no input named 'c'"),
        ("--guest alice", "NAME=INPUTS"),
        ("--guest ../alice=a,b", "cannot name a guest"),
        ("--guest Owner=a,b", "two parties are named"),
        ("--guest alice=a,b --expires soon", "90s"),
    ] {
        sandbox.fails(&open(&format!("{guests} -o room")), 2, cause);
    }
    sandbox.fails(&open("--guest alice=a,b -o pin --force"), 1, "is taken...new folder");
    sandbox.fails(&open("--guest alice=a,b -o room --expires 400d"), 1, "max-room-time");
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}

#[test]
fn a_room_says_when_a_restart_has_lost_it() {
    let (sandbox, server, open) = small_room();
    sandbox.ok(&open);
    drop(server);
    // Another test may have taken the port meanwhile, so the new server has one of its own.
    let (_server, again) = sandbox.server("new", |_| {});
    sandbox.fails(
        &join("alice", &format!("a=1 --server {again}")),
        3,
        "if the server has restarted, the room is lost",
    );
    for line in [join("alice", "a=1"), "room run room".into()] {
        sandbox.fails(
            &format!("{line} --server {again} --pin new"),
            1,
            "the room is lost: the server has restarted",
        );
    }
}

#[test]
fn a_late_guest_is_told_that_the_room_has_expired() {
    let (sandbox, server, open) = small_room();
    // On a loaded machine, a brief room can expire while it is being opened.
    assert!(
        [1, 4, 30].iter().any(|time| sandbox.run(&format!("{open} --expires {time}s")).status == Some(0))
    );
    while !server.metrics().contains("glovebox_rooms_open 0") {
        std::thread::sleep(Duration::from_millis(50));
    }
    sandbox.fails(&join("alice", "a=1"), 1, "too late: the room has expired...a new room");
}

#[test]
fn inspect_knows_each_file_and_shows_no_secret() {
    let (sandbox, stored) =
        (Sandbox::empty(), crate::sandbox::workspace().join("crates/client/tests/files/v1/room"));
    for (file, kind, field) in [
        ("public.key", "public-key", "params"),
        ("both.room", "room", "roster"),
        ("alice.invitation", "room-invitation", "server"),
        ("alice.input", "room-input", "input"),
        ("room.result", "room-result", "unchecked_receipts"),
    ] {
        let bytes = fs::read(stored.join(file)).unwrap();
        sandbox.write(file, &bytes);
        let shown = sandbox.ok(&format!("inspect {file} --json"));
        assert!(shown.json()["kind"] == kind && !shown.json()[field].is_null(), "{}", shown.stdout);
        // An invitation's secret is the end of its body.
        assert!(!shown.stdout.contains(&hex::encode(&bytes[bytes.len() - 64..][..8])));
    }
}

#[test]
fn a_copy_of_the_source_under_another_name_is_the_same_program() {
    let sandbox = Sandbox::empty();
    let (_server, url) = sandbox.server("pin", |_| {});
    let source = "pub fn f(a: bool, b: bool) -> bool { assert!(a | b); a & b }";
    sandbox.write("own.rs", source);
    sandbox.write("copy.rs", format!("// from the owner\n{source}"));
    sandbox.write("laxer.rs", source.replace("a | b", "a | !b"));
    sandbox.ok(&format!("room open own.rs --guest ann=a b=1 -o room --server {url} --pin pin"));
    let show = |program| format!("room show room/ann.invitation --program {program} --pin pin");
    assert!(sandbox.ok(&show("copy.rs")).stdout.contains("your own compile, but for the wording"));
    sandbox.fails(&show("laxer.rs"), 1, "another circuit");
}
