//! Remote servers: pins, tokens, replicas, and enclaves under a test root.

use std::collections::HashSet;

use glovebox_attest::{mock, now};
use glovebox_server::{Server, Settings};
use glovebox_wire::Token;
use tokio::net::TcpSocket;

use crate::sandbox::{A_IS_RICHER, Sandbox, workspace};

const RUN: &str = "run circuit a=2 b=1 --keys keys";

/// A port that this test holds and does not listen on.
fn dead_server() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("https://{}", socket.local_addr().unwrap());
    (socket, url)
}

#[test]
fn only_a_pinned_server_is_accepted_and_it_is_not_called_attested() {
    let sandbox = Sandbox::with_result();
    let (_server, url) = sandbox.server("right", |_| {});
    let (_other, _) = sandbox.server("wrong", |_| {});
    sandbox.write("policy", format!("mrenclave = [\"{}\"]", "07".repeat(32)));
    sandbox.fails(&format!("{RUN} --server {url} --pin wrong"), 3, "expected...found");
    sandbox.fails(&format!("{RUN} --server {url} --policy policy"), 3, "not an enclave");

    let submit = format!("submit job --keys keys -o pinned --server {url} --pin wrong --pin right");
    assert!(!sandbox.ok(&submit).says("a pinned server").stderr.contains("attested"));
    sandbox.ok("decrypt pinned --keys keys").prints(A_IS_RICHER).says("a pinned server");
    assert_eq!(sandbox.ok("verify job pinned --pin right --json").json()["trust"], "pinned");
    assert_eq!(sandbox.ok(&format!("attest --server {url} --pin right --json")).json()["trust"], "pinned");
    sandbox.fails("verify job pinned --pin wrong --keys keys", 3, "not an accepted one");
}

#[test]
fn a_local_result_is_trusted_only_by_the_folder_that_submitted_it() {
    let sandbox = Sandbox::with_result();
    assert_eq!(sandbox.ok("verify job result --keys keys --json").json()["trust"], "local");
    sandbox.ok("encrypt circuit a=2 b=1 --keys keys -o twin");
    sandbox.fails("verify twin result --keys keys", 3, "job");

    std::fs::remove_dir_all(sandbox.path("keys/signers")).unwrap();
    sandbox.fails("decrypt result --keys keys", 3, "not one that submit has accepted...--policy");
    sandbox.fails("verify job result", 3, "not one that submit has accepted");
}

#[test]
fn a_server_that_cannot_be_reached_is_named() {
    let sandbox = Sandbox::with_result();
    let (_server, live) = sandbox.server("pin", |_| {});
    let (_socket, dead) = dead_server();
    sandbox.fails(&format!("submit job --keys keys -o out --pin pin --server {dead}"), 1, &dead);
    assert!(!sandbox.path("out").exists());
    sandbox.fails(&format!("attest --pin pin --server {live} --server {dead}"), 1, &dead);
    sandbox.ok(&format!("{RUN} --pin pin --server {dead} --server {live}")).prints(A_IS_RICHER).says(&dead);
}

#[test]
fn a_token_is_sent_and_never_shown() {
    let sandbox = Sandbox::with_result();
    let (right, wrong) = ("0123456789abcdef0123456789abcdef", "fedcba9876543210fedcba9876543210");
    let (_server, url) = sandbox.server("pin", |settings| settings.tokens.push(Token::parse(right).unwrap()));
    sandbox.write("right", format!("\u{feff}{right}\r\n"));
    sandbox.write("wrong", wrong);
    let line = format!("{RUN} --server {url} --pin pin");
    sandbox.fails(&line, 1, "token");
    assert!(!sandbox.fails(&format!("{line} --token-file wrong"), 1, "token").stderr.contains(wrong));
    assert!(!sandbox.ok(&format!("{line} --token-file right")).prints(A_IS_RICHER).stderr.contains(right));
}

#[test]
fn a_job_past_its_timeout_gives_no_answer() {
    let sandbox = Sandbox::with_result();
    // Minutes of work for any one core.
    sandbox.write("rows.csv", format!("a,b\n{}", "7,3\n".repeat(200)));
    sandbox.fails(
        "run divide --csv rows.csv --optimize size --threads 1 --timeout 1 --keys keys",
        1,
        "deadline",
    );
}

#[test]
fn a_silent_server_is_given_up_at_the_timeout() {
    let (sandbox, silent) = (Sandbox::empty(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    sandbox.write("policy", "");
    let line =
        format!("attest --server https://{} --policy policy --timeout 1", silent.local_addr().unwrap());
    sandbox.fails(&line, 1, "the deadline passed while connecting");
}

#[test]
fn replicas_share_the_rows_and_keep_their_order() {
    let sandbox = Sandbox::with_result();
    let [(_first, one), (_second, two)] = ["one", "two"].map(|pin| sandbox.server(pin, |_| {}));
    let rows = || -4..4;
    sandbox.write("rows.csv", rows().fold("a\n".to_owned(), |text, a| format!("{text}{a}\n")));
    sandbox.ok("encrypt max --csv rows.csv b=0 --keys keys -o rows --optimize size");
    sandbox.ok(&format!("submit rows --keys keys -o out --server {one} --server {two} --pin one --pin two"));

    let expected = rows().fold("out\n".to_owned(), |text, a| format!("{text}{}\n", a.max(0)));
    sandbox.ok("decrypt out --keys keys").prints(&expected);
    let report = sandbox.ok("verify rows out --pin one --pin two --json").json();
    let signers =
        report["signers"].as_array().unwrap().iter().map(|signer| signer["certificate"].to_string());
    assert_eq!(signers.collect::<HashSet<_>>().len(), 2);
    sandbox.fails("verify rows out --pin one", 3, "not an accepted one");
}

#[test]
fn an_enclave_under_a_test_root_is_called_simulated_everywhere() {
    let (sandbox, pki) = (Sandbox::with_result(), mock::Pki::new());
    let server = Server::start_as(Settings::local(), pki.identity([7; 32])).unwrap();
    let server_flags = format!("--server https://{} --policy policy", server.address());
    let mrenclave = "07".repeat(32);

    sandbox.write("policy", pki.policy_text([8; 32]));
    sandbox.fails(
        &format!("attest {server_flags} --export-cert pem"),
        3,
        &format!("mrenclave = ...{mrenclave}"),
    );
    sandbox.write("policy", format!("mrenclave = [\"{mrenclave}\"]"));
    sandbox.fails(&format!("submit job --keys keys -o out {server_flags}"), 3, "not genuine");
    assert!(!sandbox.path("pem").exists() && !sandbox.path("out").exists());

    sandbox.write("policy", pki.policy_text([7; 32]));
    let report = sandbox.ok(&format!("attest {server_flags} --export-cert pem --json")).json();
    assert_eq!([&report["trust"], &report["mrenclave"]], ["simulated", &mrenclave]);
    assert_eq!(sandbox.read("pem"), server.certificate().to_pem().as_bytes());
    for line in [
        &format!("attest {server_flags}"),
        &format!("submit job --keys keys -o out {server_flags}"),
        "decrypt out --keys keys",
        "verify job out --policy policy",
    ] {
        let outcome = sandbox.ok(line);
        let text = outcome.stdout + &outcome.stderr;
        assert!(text.contains("simulated") && !text.contains("attested"), "{line}: {text}");
    }

    let next_year = now() + 365 * 24 * 60 * 60;
    sandbox.fails(&format!("verify job out --policy policy --at {next_year}"), 3, "expired");
    assert_eq!(
        sandbox.ok("verify job out --policy policy --json").json()["signers"][0]["mrenclave"],
        *mrenclave
    );
}

#[test]
#[ignore = "needs ../shared"]
fn a_real_quote_is_judged_by_the_policy_and_the_time() {
    let sandbox = Sandbox::empty();
    let data = workspace().join("../shared/attestation/data");
    sandbox.write("quote", std::fs::read(data.join("quotes/phala-sgx.bin")).unwrap());
    sandbox.write("collateral", std::fs::read(data.join("collateral/phala-sgx.json")).unwrap());
    sandbox.write("policy", format!("mrenclave = [\"{}\"]", "00".repeat(32)));
    let line = "attest --quote quote --collateral collateral --policy policy --json";

    // The lines that a refusal offers must be all that is needed.
    let refusal = sandbox.fails(&format!("{line} --at 1751328000"), 3, "accept_tcb");
    let offered = refusal.stderr.lines().filter_map(|line| Some(line.split_once("would allow it: ")?.1));
    sandbox.write("policy", Vec::from_iter(offered).join("\n"));
    assert_eq!(sandbox.ok(&format!("{line} --at 1751328000")).json()["trust"], "attested");
    sandbox.fails(&format!("{line} --at 1851328000"), 3, "expired");
}

#[test]
fn a_replica_that_is_down_and_a_policy_that_had_no_say_are_mentioned() {
    let sandbox = Sandbox::with_result();
    let ((_server, url), (stopped, down)) = (sandbox.server("pin", |_| {}), sandbox.server("old", |_| {}));
    drop(stopped);
    let submit =
        format!("submit job --keys keys -o again --server {url} --server {down} --pin pin --timeout 5m");
    sandbox.ok(&submit).says(&format!("warning: ...{down}...going on with the other servers"));

    sandbox.write("policy", "");
    sandbox.ok("decrypt again --keys keys --policy policy").says("warning: no --policy or --pin accepts");
    assert!(!sandbox.ok("decrypt again --keys keys --pin pin").stderr.contains("warning"));
}
