//! gRPC calls to a server and an aggregator in this process.
//!
//! An input is a byte that chooses the method, and then its requests, each behind a 16-bit length.
//! Files inside them are mended, and declared as they then are. Calls to a room come with a pass to one that
//! was just opened.

use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use glovebox_attest::Verifier;
use glovebox_circuit::{Builder, Type};
use glovebox_client::room::Room;
use glovebox_client::{Client, Options};
use glovebox_server::{Limit, Server, Settings};
use glovebox_tfhe::Params;
use glovebox_wire::pool::{AnalystKey, PoolFile};
use glovebox_wire::room::{Invitation, RoomFile};
use glovebox_wire::rpc::{self, Declaration, RoomRequest, RunRequest, room_request, run_request};
use glovebox_wire::{
    CircuitFile, CloudKeyFile, Job, Kind, SecretKeyFile, generate_keys, generate_masked_keys,
};
use http_body_util::{BodyExt, Full};
use hyper::Request;
use hyper::body::Bytes;
use hyper::client::conn::http2::{SendRequest, handshake};
use hyper_util::rt::{TokioExecutor, TokioIo};
use prost::Message;
use rand::SeedableRng;
use rand_chacha::ChaCha20Rng;
use tokio::runtime::Runtime;
use tonic::metadata::MetadataMap;

use crate::samples::{self, JOBS, POOLS, mend};

const METHODS: [&str; 19] = [
    "Evaluator/Run",
    "Evaluator/HasKey",
    "Rooms/Open",
    "Rooms/Join",
    "Rooms/Run",
    "Attestation/Attest",
    "Pools/OpenPool",
    "Pools/GetPool",
    "Pools/ClosePool",
    "Pools/DiscardPool",
    "Aggregator/Register",
    "Aggregator/Contribute",
    "Aggregator/Count",
    "Aggregator/Collect",
    "Aggregator/Remove",
    "Rooms/Read",
    "Rooms/Look",
    "Rooms/Fetch",
    "Rooms/Discard",
];

/// A full adder's jobs by bootstraps and by masked refresh, with their keys, the same in every process.
fn jobs() -> (Job, CloudKeyFile, Job, Vec<u8>) {
    let mut builder = Builder::new(Params::DEFAULT.budget());
    let x = builder.input("x", Type::Unsigned(3));
    let (sum, carry) = builder.full_adder(x[0], x[1], x[2]);
    builder.output("ones", Type::Unsigned(2), &[sum, carry]);
    let circuit = CircuitFile::new(builder.finish().expect("an adder is a circuit"));
    let rng = &mut ChaCha20Rng::seed_from_u64(0);
    let ((secret, cloud), (masked, shared)) =
        (generate_keys(Params::DEFAULT, rng), generate_masked_keys(Params::DEFAULT, rng));
    let [job, masked] = [secret, masked]
        .map(|key| Job::encrypt(&key, circuit.clone(), &[true; 6], 2, rng).expect("the inputs fit"));
    (job, cloud, masked, shared.to_bytes().to_vec())
}

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    use {room_request::Message as Room, run_request::Message as Run};
    let (job, cloud, masked, shared) = jobs();
    let run = |message| RunRequest { message: Some(message) }.encode_to_vec();
    let upload = |file| [run(Run::Job(Declaration::default())), run(Run::Chunk(file))];
    let key = [run(Run::RefreshKey(Declaration::default())), run(Run::Chunk(shared))];
    let room = |first, name| {
        [first, Room::Chunk(samples::read(JOBS, name))]
            .map(|it| RoomRequest { message: Some(it) }.encode_to_vec())
    };
    let [pool, sum, row] = ["line.pool", "line.sum", "first.contribution"].map(|it| samples::read(POOLS, it));
    let proposal = PoolFile::from_bytes(&pool).expect("a sample is whole").terms().proposal.to_request();
    let (name, analyst) = AnalystKey::from_bytes(&samples::read(POOLS, "analyst.key")).expect("it is whole");
    let (name, pass) = (name.as_bytes().to_vec(), analyst.collector().expose().to_vec());
    let named = rpc::CollectRequest { name, pass: pass.clone(), keep_open: true }.encode_to_vec();

    let mut calls = vec![
        (0, upload(job.to_bytes()).to_vec()),
        (0, upload(job.part_to_bytes(1..2)).to_vec()),
        (0, [key, upload(masked.to_bytes())].concat()),
        (1, vec![rpc::HasKeyRequest { name: cloud.name().as_bytes().to_vec() }.encode_to_vec()]),
        (2, room(Room::Open(rpc::OpenRoom { room: None, seconds: 1 }), "room/both.room").to_vec()),
        (3, room(Room::Input(Declaration::default()), "room/alice.input").to_vec()),
        (6, vec![proposal.encode_to_vec()]),
        (8, vec![rpc::ClosePoolRequest { sum, pass: pass.clone() }.encode_to_vec()]),
        (10, vec![rpc::RegisterRequest { pool, pass }.encode_to_vec()]),
        (11, vec![rpc::ContributeRequest { contributions: vec![row] }.encode_to_vec()]),
    ];
    calls.extend([4, 5, 7, 9, 12, 13, 14].map(|method| (method, vec![named.clone()])));
    calls.extend((15..19).map(|method| (method, vec![vec![]])));
    let framed = |request: &Vec<u8>| [&(request.len() as u16).to_le_bytes(), &request[..]].concat();
    let input = |(method, requests): (u8, Vec<_>)| {
        [method].into_iter().chain(requests.iter().flat_map(framed)).collect()
    };
    calls.into_iter().map(input).collect()
}

pub(crate) fn run(input: &[u8]) {
    static RIG: LazyLock<Mutex<Rig>> = LazyLock::new(|| Mutex::new(Rig::start()));
    let Some((method, mut rest)) = input.split_first() else { return };
    let Some(method) = METHODS.get(usize::from(*method)) else { return };
    let mut requests = Vec::new();
    while let Some((length, after)) = rest.split_first_chunk() {
        let request;
        (request, rest) = after.split_at(after.len().min(u16::from_le_bytes(*length).into()));
        requests.push(request.to_vec());
    }
    let mut rig = RIG.lock().expect("a panic ends the process");
    let seat = (method.starts_with("Rooms") && *method != "Rooms/Open").then(|| rig.open_room(method));
    let invitation = seat.as_ref().map(|(_, invitation)| invitation);
    requests.iter_mut().for_each(|request| mend_file(request, invitation));
    for at in 1..requests.len() {
        if let Some(declared) = declare(method, &requests[at - 1], &requests[at]) {
            requests[at - 1] = declared;
        }
    }
    let frame = |request: &Vec<u8>| [&[0], &(request.len() as u32).to_be_bytes()[..], request].concat();
    rig.call(method, invitation, requests.iter().flat_map(frame).collect());
    if let Some((room, _)) = seat {
        let _ = rig.runtime.block_on(room.discard());
    }
}

/// Mends a file that is the first field of its request, behind a tag and a length. An input is made out to the
/// invitation's room, whose name no mutation could guess.
fn mend_file(request: &mut [u8], invitation: Option<&Invitation>) {
    let Some(start) = request.windows(8).position(|bytes| bytes == b"GLOVEBOX") else { return };
    if let Some(Ok(length)) = request.get(1..start).map(prost::decode_length_delimiter)
        && let Some(file) = request[start..].get_mut(..length)
    {
        if let (Some(Kind::RoomInput), Some(name), Some(invitation)) =
            (Kind::of(file), file.get_mut(52..84), invitation)
        {
            name.copy_from_slice(invitation.room().name().as_bytes());
        }
        mend(file);
    }
}

/// Fills in a declaration that was left empty, for the chunk that follows it.
fn declare(method: &str, request: &[u8], next: &[u8]) -> Option<Vec<u8>> {
    use {room_request::Message as Room, run_request::Message as Run};
    let fill = |declaration: &mut Declaration, file: &[u8]| {
        (*declaration == Declaration::default()).then(|| *declaration = Declaration::of(file))
    };
    if method.starts_with("Rooms") {
        let mut request = RoomRequest::decode(request).ok()?;
        match (request.message.as_mut()?, RoomRequest::decode(next).ok()?.message?) {
            (Room::Open(open), Room::Chunk(file)) => fill(open.room.get_or_insert_default(), &file)?,
            (Room::Input(declaration), Room::Chunk(file)) => fill(declaration, &file)?,
            _ => return None,
        }
        return Some(request.encode_to_vec());
    }
    let mut request = RunRequest::decode(request).ok()?;
    match (request.message.as_mut()?, RunRequest::decode(next).ok()?.message?) {
        (Run::Job(it) | Run::CloudKey(it) | Run::RefreshKey(it), Run::Chunk(file)) => fill(it, &file)?,
        _ => return None,
    }
    Some(request.encode_to_vec())
}

type Connection = SendRequest<Full<Bytes>>;

/// A server that has the seeds' cloud key, and an aggregator.
struct Rig {
    runtime: Runtime,
    ends: [(Server, Option<Connection>); 2],
}

impl Rig {
    fn start() -> Self {
        let mut settings = Settings::default();
        (settings.listen, settings.quiet) = ("127.0.0.1:0".into(), true);
        settings.threads = std::num::NonZeroUsize::MIN;
        let aggregator = glovebox_aggregator::mount(settings.clone(), samples::scratch()).expect("no store");
        // Half of the fuzzer's own cap, so that a server that passes its budget is a finding.
        settings.limits.set(Limit::Memory, 1 << 30);
        // Or the first few rooms and pools would keep all others out.
        settings.limits.set(Limit::Rooms, 4096);
        [Limit::RoomTime, Limit::PoolTime].into_iter().for_each(|limit| settings.limits.set(limit, 1));
        let ends = [settings, aggregator].map(|it| (Server::start(it).expect("no server"), None));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("no runtime");
        let ((job, cloud, ..), server) = (jobs(), &ends[0].0);
        let options = Options::new(Verifier::new().pin(server.certificate().clone()));
        let upload =
            async { Client::connect(&[server.address()], options).await?.submit(&job, &cloud, drop).await };
        runtime.block_on(upload).expect("an honest job runs");
        Self { runtime, ends }
    }

    /// The sample room, and the invitation of the party that makes this call.
    fn open_room(&self, method: &str) -> (Room, Invitation) {
        let file = RoomFile::from_bytes(&samples::read(JOBS, "room/both.room")).expect("a sample is whole");
        let secret = SecretKeyFile::from_bytes(&samples::read(JOBS, "room/room.key")).expect("it is whole");
        let (server, seat) = (&self.ends[0].0, usize::from(method == "Rooms/Join"));
        let (address, options) =
            (server.address(), Options::new(Verifier::new().pin(server.certificate().clone())));
        let room =
            self.runtime.block_on(Room::open(&address, options, file, &secret, None)).expect("no room");
        let invitation = room.invite(&secret, seat);
        (room, invitation)
    }

    /// Any status will do, but there must be one.
    fn call(&mut self, method: &str, invitation: Option<&Invitation>, body: Vec<u8>) {
        let (server, connection) = &mut self.ends[usize::from(method.starts_with("Aggregator"))];
        let mut request = Request::post(format!("https://localhost/glovebox.v1.{method}"))
            .header("content-type", "application/grpc")
            .header("grpc-timeout", "500m")
            .body(Full::new(body.into()))
            .expect("the request is well formed");
        let mut metadata = MetadataMap::new();
        invitation.inspect(|invitation| invitation.pass().attach(&mut metadata));
        request.headers_mut().extend(metadata.into_headers());
        let exchange = async {
            if connection.as_ref().is_none_or(Connection::is_closed) {
                *connection = Some(connect(server).await);
            }
            let response = connection.as_mut()?.send_request(request).await.ok()?;
            response.into_body().collect().await.ok()
        };
        let answered =
            self.runtime.block_on(async { tokio::time::timeout(Duration::from_secs(30), exchange).await });
        answered.expect("the server did not answer");
    }
}

async fn connect(server: &Server) -> Connection {
    let socket = tokio::net::TcpStream::connect(server.address()).await.expect("the server is gone");
    socket.set_nodelay(true).expect("the socket is open");
    let verifier = Verifier::new().pin(server.certificate().clone());
    let (stream, _) = verifier.connect(socket, "localhost").await.expect("the server is gone");
    let (sender, connection) =
        handshake(TokioExecutor::new(), TokioIo::new(stream)).await.expect("no HTTP/2");
    tokio::spawn(connection);
    sender
}
