//! Rooms: what each party is refused, lost replies, tokens, expiry, limits and receipts.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use glovebox_attest::{Verifier, now};
use glovebox_circuit::{Builder, Type};
use glovebox_client::room::{Room, RoomStage};
use glovebox_client::{Error, verify};
use glovebox_server::{Limit, Server};
use glovebox_wire::room::{Denial, Input, Invitation, RoomFile, RoomResult};
use glovebox_wire::rpc::room_request::Message;
use glovebox_wire::rpc::rooms_client::RoomsClient;
use glovebox_wire::rpc::{Declaration, RoomQuery, RoomRequest, RunRoom, chunks};
use glovebox_wire::{CircuitFile, CloudKeyFile, SecretKeyFile, Token};
use rand::SeedableRng;
use rand_chacha::ChaCha20Rng;
use sha2::{Digest, Sha256};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tonic::codegen::tokio_stream;
use tonic::{Code, Request};

use crate::support::{KEYS, Raw, ending, metric, options, origin, server, settings, until, until_at_rest};

type Plan = (RoomFile, SecretKeyFile, CloudKeyFile);

/// a AND NOT b, between alice and bob. The tests share its keys only to save the time of making more.
static PLAN: LazyLock<Plan> = LazyLock::new(|| {
    let mut builder = Builder::new(RoomFile::PARAMS.budget());
    let [a, b] = ["a", "b"].map(|name| builder.input(name, Type::Bool)[0]);
    let out = builder.and(a, !b);
    builder.output("out", Type::Bool, &[out]);
    let circuit = CircuitFile::new(builder.finish().unwrap());
    RoomFile::new(circuit, &[("alice", 0..1), ("bob", 1..2)], &mut ChaCha20Rng::seed_from_u64(7)).unwrap()
});

/// Minutes of work, which no test waits for.
static LONG: LazyLock<Plan> = LazyLock::new(|| {
    let mut builder = Builder::new(RoomFile::PARAMS.budget());
    let x = builder.input("x", Type::Unsigned(64));
    let out = (1..30_000).fold(x[0], |last, step| builder.and(!last, x[step % 64]));
    builder.output("out", Type::Bool, &[out]);
    let circuit = builder.finish().unwrap();
    RoomFile::new(CircuitFile::new(circuit), &[("alice", 0..64)], &mut ChaCha20Rng::seed_from_u64(8)).unwrap()
});

async fn open(server: &Server, plan: &Plan, seconds: Option<u64>) -> Result<Room, Error> {
    let lifetime = seconds.map(Duration::from_secs);
    Room::open(&server.address(), options(server), plan.0.clone(), &plan.1, lifetime).await
}

async fn guest(server: &Server, owner: &Room, seat: usize) -> Room {
    Room::enter(&server.address(), options(server), owner.invite(&PLAN.1, seat)).await.unwrap()
}

fn input(room: &Room, bits: &[bool], seed: u64) -> Input {
    Input::encrypt(room.file(), room.invitation(), bits, &mut ChaCha20Rng::seed_from_u64(seed)).unwrap()
}

async fn run(room: &Room) -> Result<Vec<bool>, Error> {
    Ok(room.run(&PLAN.1, &PLAN.2, drop).await?.verified.decrypt(&PLAN.1)?.remove(0).outputs)
}

#[track_caller]
fn denial<T: std::fmt::Debug>(outcome: Result<T, Error>, words: &str) -> Denial {
    match outcome.unwrap_err() {
        Error::Room { denial, message, .. } if message.contains(words) => denial,
        other => panic!("expected a denial with {words:?}: {other:?}"),
    }
}

/// Changes a file and mends its checksum.
fn forge(file: &[u8], at: usize, flip: u8) -> Vec<u8> {
    let mut forged = file[..file.len() - 32].to_vec();
    forged[at] ^= flip;
    forged.extend(Sha256::digest(&forged));
    forged
}

fn with_pass<M>(invitation: &Invitation, message: M) -> Request<M> {
    let mut request = Request::new(message);
    invitation.pass().attach(request.metadata_mut());
    request
}

fn requests(first: Message, file: &[u8]) -> impl tokio_stream::Stream<Item = RoomRequest> + use<> {
    let all = [first].into_iter().chain(chunks(file).map(Message::Chunk));
    tokio_stream::iter(Vec::from_iter(all.map(|message| RoomRequest { message: Some(message) })))
}

#[tokio::test]
async fn each_step_out_of_turn_is_refused_by_name_and_spoils_nothing() {
    let server = server(&[]);
    let owner = open(&server, &PLAN, None).await.unwrap();
    let (alice, bob) = (guest(&server, &owner, 1).await, guest(&server, &owner, 2).await);
    let first = input(&alice, &[true], 1);

    assert_eq!(denial(bob.join(&first).await, "alice's to supply"), Denial::SecondInput);
    assert_eq!(denial(owner.join(&first).await, "no second input from owner"), Denial::SecondInput);
    // The circuit's digest follows the header and the room's name.
    let altered = |at| Input::from_bytes(&forge(&first.to_bytes(), at, 1)).unwrap();
    assert_eq!(denial(alice.join(&altered(52 + 32)).await, "another circuit"), Denial::AnotherCircuit);
    assert!(alice.join(&altered(52)).await.unwrap_err().to_string().contains("another room"));

    for _ in 0..2 {
        assert_eq!(alice.join(&first).await.unwrap().roster, [None, Some(first.digest()), None]);
    }
    let second = input(&alice, &[false], 2);
    assert_eq!(denial(alice.join(&second).await, "alice's invitation has been used"), Denial::InvitationUsed);
    assert_eq!(denial(run(&owner).await, "waiting for bob"), Denial::Waiting);
    assert_eq!(denial(owner.result().await, "has not run"), Denial::NoResult);

    assert_eq!(bob.join(&input(&bob, &[false], 3)).await.unwrap().stage, RoomStage::Ready);
    assert_eq!(denial(run(&bob).await, "only the room's owner"), Denial::OwnerOnly);
    assert_eq!(denial(bob.discard().await, "only the room's owner"), Denial::OwnerOnly);
    assert_eq!(run(&owner).await.unwrap(), [true]);

    assert_eq!(denial(run(&owner).await, "no second run"), Denial::SecondRun);
    assert_eq!(denial(alice.join(&second).await, "too late"), Denial::LateGuest);
    assert_eq!(denial(alice.result().await, "only the room's owner"), Denial::OwnerOnly);
    assert_eq!(alice.join(&first).await.unwrap().stage, RoomStage::Done);
    let counts = ["bootstraps_total", "rooms_run_total", "room_inputs_total", "keys"];
    assert_eq!(counts.map(|name| metric(&server, name)), [3, 1, 2, 0]);

    owner.discard().await.unwrap();
    assert_eq!(denial(alice.status().await, "discarded"), Denial::Expired);
    drop((owner, alice, bob));
    until_at_rest(&server).await;
}

#[tokio::test]
async fn a_client_with_no_manners_gets_no_further() {
    let (server, other) = (server(&[]), server(&[]));
    let owner = open(&server, &PLAN, None).await.unwrap();
    let (raw, elsewhere) = (Raw::to(&server).await, Raw::to(&other).await);
    let [mut rooms, mut elsewhere] =
        [&raw, &elsewhere].map(|raw| RoomsClient::with_origin(raw.channel.clone(), origin()));
    let (ours, alices) = (owner.invitation(), owner.invite(&PLAN.1, 1));
    let named = |status: tonic::Status| Denial::of(&status);

    assert_eq!(named(rooms.look(RoomQuery {}).await.unwrap_err()), Some(Denial::UnknownPass));
    let guessed = with_pass(&owner.invite(&KEYS.0, 1), RoomQuery {});
    assert_eq!(named(rooms.read(guessed).await.unwrap_err()), Some(Denial::UnknownPass));
    assert_eq!(named(elsewhere.look(with_pass(ours, RoomQuery {})).await.unwrap_err()), Some(Denial::Lost));

    let wrong_key = KEYS.1.to_bytes();
    let run_with = |file: &[u8]| {
        let start = RunRoom { cloud_key: Some(Declaration::of(file)), tag: vec![0; 32] };
        with_pass(ours, requests(Message::Run(start), file))
    };
    assert_eq!(named(rooms.run(run_with(&[0])).await.unwrap_err()), Some(Denial::Waiting));

    for (first, file, words) in [
        (Message::Input(Declaration { length: 1 << 20, sha256: vec![0; 32] }), &[][..], "larger than"),
        (Message::Input(Declaration::of(&[0; 200])), &[0; 100], "cut short"),
        (Message::Input(Declaration::of(b"text")), b"text", "not a Glovebox file"),
        (Message::Chunk(vec![1]), &[], "declare"),
    ] {
        let status = rooms.join(with_pass(&alices, requests(first, file))).await.unwrap_err();
        assert!(status.message().contains(words), "{status}");
    }

    for seat in [1, 2] {
        let guest = guest(&server, &owner, seat).await;
        guest.join(&input(&guest, &[true], seat as u64)).await.unwrap();
    }
    let status = ending(rooms.run(run_with(&wrong_key)).await.map(|it| it.into_inner())).await.unwrap_err();
    assert!(status.message().contains("belongs to key"), "{status}");
    assert_eq!(owner.status().await.unwrap().stage, RoomStage::Ready);
}

/// A way to the server that hangs up, once for each counter, on the first bytes after it has become 1.
async fn lossy(server: Arc<Server>, counters: Arc<Mutex<VecDeque<&'static str>>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let (server, counters) = (server.clone(), counters.clone());
            tokio::spawn(async move {
                let mut far = TcpStream::connect(server.address()).await?;
                let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
                    (near.split(), far.split());
                let answers = async {
                    let mut buffer = [0; 4096];
                    while let length @ 1.. = from_server.read(&mut buffer).await? {
                        if counters.lock().unwrap().pop_front_if(|name| metric(&server, name) == 1).is_some()
                        {
                            break;
                        }
                        to_client.write_all(&buffer[..length]).await?;
                    }
                    Ok(0)
                };
                tokio::select! {
                    ended = tokio::io::copy(&mut from_client, &mut to_server) => ended,
                    ended = answers => ended,
                }
            });
        }
    });
    address
}

#[tokio::test]
async fn a_lost_reply_to_any_step_is_made_good() {
    let server = Arc::new(server(&[]));
    let cuts = Arc::new(Mutex::new(["rooms_opened_total", "room_inputs_total", "rooms_run_total"].into()));
    let url = lossy(server.clone(), cuts.clone()).await;
    let patient = options(&server).patience(Duration::from_secs(60));
    let owner = Room::open(&url, patient.clone(), PLAN.0.clone(), &PLAN.1, None).await.unwrap();
    for (seat, bit) in [(1, true), (2, false)] {
        let guest = Room::enter(&url, patient.clone(), owner.invite(&PLAN.1, seat)).await.unwrap();
        guest.join(&input(&guest, &[bit], seat as u64)).await.unwrap();
    }
    assert_eq!(run(&owner).await.unwrap(), [true]);
    assert!(cuts.lock().unwrap().is_empty());
    assert_eq!(
        ["rooms_open", "room_inputs_total", "bootstraps_total"].map(|name| metric(&server, name)),
        [1, 2, 3]
    );
}

#[tokio::test]
async fn a_run_keeps_others_out_and_when_cancelled_leaves_the_room_as_it_was() {
    let server = server(&[]);
    let owner = open(&server, &LONG, None).await.unwrap();
    let alice = Room::enter(&server.address(), options(&server), owner.invite(&LONG.1, 1)).await.unwrap();
    let roster = alice.join(&input(&alice, &[true; 64], 1)).await.unwrap().roster;
    let meanwhile = async {
        until("the run has begun", || metric(&server, "jobs_running") == 1).await;
        assert_eq!(denial(owner.run(&LONG.1, &LONG.2, drop).await, "is running"), Denial::Running);
        assert_eq!(denial(alice.join(&input(&alice, &[false; 64], 2)).await, "too late"), Denial::LateGuest);
    };
    tokio::select! {
        outcome = owner.run(&LONG.1, &LONG.2, drop) => panic!("the run ended first: {:?}", outcome.map(drop)),
        () = meanwhile => {}
    }
    until("the run is cancelled", || metric(&server, "calls") == 0).await;
    let status = alice.status().await.unwrap();
    assert_eq!((status.stage, status.roster), (RoomStage::Ready, roster));
}

#[tokio::test]
async fn the_owner_needs_a_token_and_a_guest_only_its_invitation() {
    let (mut settings, token) = (settings(&[]), Token::parse("0123456789abcdef").unwrap());
    settings.tokens.push(token.clone());
    let server = Server::start(settings).unwrap();
    let is_unauthenticated = |error| matches!(error, Error::Server { code: Code::Unauthenticated, .. });
    assert!(is_unauthenticated(open(&server, &PLAN, None).await.unwrap_err()));

    let tenant = options(&server).token(token);
    let owner = Room::open(&server.address(), tenant, PLAN.0.clone(), &PLAN.1, None).await.unwrap();
    for seat in [1, 2] {
        let guest = guest(&server, &owner, seat).await;
        guest.join(&input(&guest, &[true], seat as u64)).await.unwrap();
    }
    assert!(is_unauthenticated(run(&guest(&server, &owner, 0).await).await.unwrap_err()));
    assert_eq!(run(&owner).await.unwrap(), [false]);
}

#[tokio::test]
async fn rooms_count_against_the_limits_until_they_expire() {
    let server = server(&[(Limit::Rooms, 1), (Limit::RoomTime, 3600)]);
    let limit = |outcome: Result<Room, Error>| match outcome.unwrap_err() {
        Error::Server { limit: Some(limit), retry, .. } => (limit, retry.is_some()),
        other => panic!("{other}"),
    };
    assert_eq!(limit(open(&server, &PLAN, Some(3601)).await), ("max-room-time".into(), false));
    let first = open(&server, &PLAN, None).await.unwrap();
    assert!((3000..3600).contains(&first.status().await.unwrap().time_left.as_secs()));
    assert_eq!(limit(open(&server, &LONG, None).await), ("max-rooms".into(), true));
    let old = first.invite(&PLAN.1, 1);
    drop(first);
    until("the owner has left", || metric(&server, "connections") == 0).await;
    assert!(metric(&server, "memory_bytes") > (32 << 20) + 3 * 6144, "the key and both inputs are paid for");

    // The same terms make another room, in which the old invitations mean nothing.
    open(&server, &PLAN, None).await.unwrap().discard().await.unwrap();
    let brief = open(&server, &PLAN, Some(1)).await.unwrap();
    assert_ne!(brief.invitation().room(), old.room());
    assert_eq!(
        denial(Room::enter(&server.address(), options(&server), old).await, "discarded"),
        Denial::Expired
    );

    let late =
        Input::encrypt(&PLAN.0, &brief.invite(&PLAN.1, 1), &[true], &mut ChaCha20Rng::seed_from_u64(1));
    until("the room has expired", || metric(&server, "rooms_expired_total") == 1).await;
    assert_eq!(denial(brief.join(&late.unwrap()).await, "too late: the room has expired"), Denial::Expired);
    drop(brief);
    until_at_rest(&server).await;

    for small in [Limit::CircuitSize, Limit::JobSize, Limit::ResultSize] {
        let server = self::server(&[(small, 800)]);
        assert_eq!(limit(open(&server, &PLAN, None).await), (small.name().into(), false));
    }
}

#[tokio::test]
async fn no_byte_of_a_rooms_result_can_change_and_no_other_input_is_in_it() {
    let server = server(&[]);
    let verifier = Verifier::new().pin(server.certificate().clone());
    let owner = open(&server, &PLAN, None).await.unwrap();
    let (alice, bob) = (guest(&server, &owner, 1).await, guest(&server, &owner, 2).await);
    let (hers, unsent) = (input(&alice, &[false], 1), input(&alice, &[false], 2));
    alice.join(&hers).await.unwrap();
    bob.join(&input(&bob, &[false], 3)).await.unwrap();
    let file = owner.run(&PLAN.1, &PLAN.2, drop).await.unwrap().file.to_bytes();

    let check = |file: &[u8], input: &Input| -> Result<usize, Error> {
        let room = RoomResult::from_bytes(file)?;
        verify(room.result.clone(), &verifier, now())?.check_input(&room, input.digest())
    };
    assert_eq!(check(&file, &hers).unwrap(), 1);
    assert!(check(&file, &unsent).unwrap_err().is_refusal());
    // The job's result inside has a checksum, and tests, of its own.
    let inner = 8 + file[8..].windows(8).position(|magic| magic == b"GLOVEBOX").unwrap();
    for at in 0..inner + 60 {
        assert!(check(&forge(&file, at, 1 << (at % 8)), &hers).is_err(), "byte {at}");
    }
}
