//! Each party's side of a room.

mod outcome;
mod status;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::stream::{self, Stream};
use glovebox_attest::Signer;
use glovebox_tfhe::CompactBits;
use glovebox_wire::room::{Denial, Input, Invitation, RoomFile, RoomId, RoomResult, Terms};
use glovebox_wire::rpc::room_request::Message;
use glovebox_wire::rpc::rooms_client::RoomsClient;
use glovebox_wire::rpc::{self, Declaration, OpenRoom, RoomQuery, RoomRequest, RunRoom, chunks};
use glovebox_wire::{CloudKeyFile, Digest, JobResult, Kind, SecretKeyFile};
use tonic::{Request, Response, Status};

pub use self::outcome::RoomOutcome;
pub use self::status::{RoomStage, RoomStatus};
use crate::remote::Remote;
use crate::session::{Channel, download};
use crate::submit::RECEIPT_BYTES;
use crate::{Error, Event, Options, verify};

/// Far above the circuits that a server takes by default, and well within a guest's memory.
const MAX_ROOM_BYTES: usize = 256 << 20;

/// A seat in an open room, on a server that has passed its checks. Every call is tried again if the
/// connection is lost, and goes to no server but the one that opened the room.
///
/// ```
/// use glovebox_attest::Verifier;
/// use glovebox_circuit::{Builder, Type};
/// use glovebox_client::{Options, room::Room};
/// use glovebox_wire::CircuitFile;
/// use glovebox_wire::room::{Input, RoomFile};
/// use rand_chacha::{ChaCha20Rng, rand_core::SeedableRng};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let server = glovebox_server::Server::start(glovebox_server::Settings::local())?;
/// # let (url, certificate) = (format!("https://{}", server.address()), server.certificate().clone());
/// let (options, rng) = (Options::new(Verifier::new().pin(certificate)), &mut ChaCha20Rng::from_os_rng());
/// let mut builder = Builder::new(RoomFile::PARAMS.budget());
/// let [a, b] = ["a", "b"].map(|name| builder.input(name, Type::Bool)[0]);
/// let both = builder.and(a, b);
/// builder.output("both", Type::Bool, &[both]);
/// let circuit = CircuitFile::new(builder.finish()?);
///
/// let (file, secret, cloud) = RoomFile::new(circuit.clone(), &[("alice", 0..1), ("bob", 1..2)], rng)?;
/// let owner = Room::open(&url, options.clone(), file, &secret, None).await?;
/// let mut sent = Vec::new();
/// for seat in [1, 2] {
///     let guest = Room::enter(&url, options.clone(), owner.invite(&secret, seat)).await?;
///     assert_eq!(guest.file().circuit().digest(), circuit.digest());
///     let input = Input::encrypt(guest.file(), guest.invitation(), &[true], rng)?;
///     guest.join(&input).await?;
///     sent.push(input.digest());
/// }
/// let outcome = owner.run(&secret, &cloud, drop).await?;
/// assert_eq!(outcome.verified.decrypt(&secret)?[0].outputs, [true]);
/// assert_eq!(outcome.verified.check_input(&outcome.file, sent[1])?, 2);
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Room {
    seat: Seat,
    file: RoomFile,
    signer: Signer,
}

impl Room {
    /// Opens a room as its owner, for `lifetime` or else for as long as the server allows.
    pub async fn open(
        url: &str,
        options: Options,
        file: RoomFile,
        secret: &SecretKeyFile,
        lifetime: Option<Duration>,
    ) -> Result<Self, Error> {
        check_key(&file, secret.name())?;
        let (remote, bytes) = (Remote::connect(url, options).await?, Arc::from(file.to_bytes()));
        let seconds = lifetime.map_or(0, |lifetime| lifetime.as_secs().max(1));
        let open = |room| Message::Open(OpenRoom { room: Some(room), seconds });
        let (address, bytes) = (&remote.address, &bytes);
        let opening = remote.retry(|channel, signer| async move {
            let opened =
                RoomsClient::with_origin(channel, address.origin.clone()).open(upload(open, bytes)).await;
            Ok((opened.map_err(|status| Error::from_status(&address.url, &status))?.into_inner(), signer))
        });
        let (status, signer) = opening.await?;
        let nonce = status.nonce.try_into().map_err(|_| remote.broke_protocol("the room has no nonce"))?;
        let id = RoomId { server: signer.certificate().fingerprint(), terms: file.terms().digest(), nonce };
        let invitation = Invitation::new(secret, &address.url, id, Terms::OWNER);
        Ok(Self { seat: Seat { remote, invitation }, file, signer })
    }

    /// Checks the server at `url`, reads the room there, and checks that it is the one in the invitation.
    /// Whether its circuit and parties are the agreed ones is for the caller to judge.
    pub async fn enter(url: &str, options: Options, invitation: Invitation) -> Result<Self, Error> {
        let seat = Seat { remote: Remote::connect(url, options).await?, invitation };
        let reading = seat.call(|mut rooms| {
            let (seat, query) = (&seat, seat.request(RoomQuery {}));
            async move { download(seat.url(), rooms.read(query).await, MAX_ROOM_BYTES, |_| {}).await }
        });
        let file =
            RoomFile::from_bytes(&reading.await?).map_err(|error| seat.remote.broke_protocol(error))?;
        let (expected, found) = (seat.invitation.room().terms, file.terms().digest());
        if expected != found {
            return Err(seat.remote.broke_protocol("it sent another room than the one in the invitation"));
        } else if file.terms().seat_of(&seat.invitation.pass()) != Some(seat.invitation.seat()) {
            let (kind, reason) = (Kind::Invitation, "its secret is another seat's");
            return Err(glovebox_wire::Error::Malformed { kind, reason }.into());
        }
        Ok(Self { signer: seat.remote.signer().await, seat, file })
    }

    /// The room's terms, public key and circuit.
    pub fn file(&self) -> &RoomFile {
        &self.file
    }

    /// This party's own invitation.
    pub fn invitation(&self) -> &Invitation {
        &self.seat.invitation
    }

    /// The server that holds the room, and the grounds on which it was accepted.
    pub fn signer(&self) -> &Signer {
        &self.signer
    }

    /// The invitation for a seat. Only the room's secret key makes one that works.
    pub fn invite(&self, secret: &SecretKeyFile, seat: usize) -> Invitation {
        Invitation::new(secret, self.seat.url(), self.invitation().room(), seat)
    }

    /// Who has joined, and how far the room has come.
    pub async fn status(&self) -> Result<RoomStatus, Error> {
        let seat = &self.seat;
        self.ask(|mut rooms| async move { rooms.look(seat.request(RoomQuery {})).await }).await
    }

    /// Sends this seat's one input. Keep its digest first, to check the receipt with.
    pub async fn join(&self, input: &Input) -> Result<RoomStatus, Error> {
        let (seat, bytes) = (&self.seat, &Arc::from(input.to_bytes()));
        let status = self
            .ask(|mut rooms| async move { rooms.join(seat.request(upload(Message::Input, bytes))).await });
        let status = status.await?;
        if status.roster[seat.invitation.seat()] != Some(input.digest()) {
            return Err(seat.remote.broke_protocol("it took the input, and does not list it"));
        }
        Ok(status)
    }

    /// Runs the circuit, as the owner, and checks the receipt. Dropping the future cancels the run, and leaves
    /// the room as it was.
    pub async fn run(
        &self,
        secret: &SecretKeyFile,
        cloud: &CloudKeyFile,
        on_event: impl FnMut(Event),
    ) -> Result<RoomOutcome, Error> {
        check_key(&self.file, secret.name()).and(check_key(&self.file, cloud.name()))?;
        // The tag covers the roster, which is final only once it is full.
        let (seat, roster) = (&self.seat, self.status().await?.roster);
        if let missing @ [_, ..] = &*self.file.terms().missing(&roster) {
            return Err(seat.failed(&Denial::waiting(missing)));
        }
        let tag = self.file.tag(secret, seat.invitation.room(), &roster);
        let run = |key| Message::Run(RunRoom { cloud_key: Some(key), tag: tag.to_vec() });
        let circuit = self.file.circuit().circuit();
        let total = (circuit.bootstraps() + circuit.input_bits()) as u64;
        // Each attempt shares it, and none is under way while another is.
        let on_event = &Mutex::new(on_event);
        let report = |done: u64| {
            on_event.lock().unwrap_or_else(PoisonError::into_inner)(Event::Progress {
                done: done.min(total),
                total,
            });
        };

        let (key, tried) = (&Arc::from(cloud.to_bytes()), &AtomicBool::new(false));
        let running = seat.call(|mut rooms| async move {
            let is_retry = tried.swap(true, Relaxed);
            let answers = rooms.run(seat.request(upload(run, key))).await;
            match download(seat.url(), answers, self.max_result_bytes(), report).await {
                // The call that was lost has gone on without us.
                Err(Error::Room { denial: Denial::SecondRun, .. }) if is_retry => {
                    self.download_result(rooms).await
                }
                Err(Error::Room { denial: Denial::Running, url, .. }) if is_retry => {
                    Err(Error::Lost { url, cause: "the server has not yet given up that call's run".into() })
                }
                outcome => outcome,
            }
        });
        self.check(&running.await?, roster)
    }

    /// Gets the result again, as the owner, and checks the receipt.
    pub async fn result(&self) -> Result<RoomOutcome, Error> {
        let file = self.seat.call(|rooms| self.download_result(rooms)).await?;
        self.check(&file, self.status().await?.roster)
    }

    /// Has the server drop the room, as the owner. Returns how it stood.
    pub async fn discard(&self) -> Result<RoomStatus, Error> {
        let seat = &self.seat;
        self.ask(|mut rooms| async move { rooms.discard(seat.request(RoomQuery {})).await }).await
    }

    async fn ask<F: Future<Output = Result<Response<rpc::RoomStatus>, Status>>>(
        &self,
        call: impl Fn(RoomsClient<Channel>) -> F,
    ) -> Result<RoomStatus, Error> {
        let (seat, call) = (&self.seat, &call);
        let answer =
            seat.call(|rooms| async move { call(rooms).await.map_err(|status| seat.failed(&status)) });
        RoomStatus::new(answer.await?.into_inner(), self.file.terms())
            .ok_or_else(|| seat.remote.broke_protocol("its roster does not fit the room"))
    }

    async fn download_result(&self, mut rooms: RoomsClient<Channel>) -> Result<Vec<u8>, Error> {
        let answers = rooms.fetch(self.seat.request(RoomQuery {})).await;
        download(self.seat.url(), answers, self.max_result_bytes(), |_| {}).await
    }

    fn max_result_bytes(&self) -> usize {
        let bits = self.file.circuit().circuit().results().len();
        bits * CompactBits::bytes_per_bit(RoomFile::PARAMS) + self.file.memory() + RECEIPT_BYTES
    }

    fn check(&self, file: &[u8], roster: Vec<Option<Digest>>) -> Result<RoomOutcome, Error> {
        let Seat { remote, invitation } = &self.seat;
        let result = JobResult::from_bytes(file).map_err(|error| remote.broke_protocol(error))?;
        let verified = verify(result.clone(), &remote.options.verifier, glovebox_attest::now())?;
        let file = RoomResult::new(invitation.room(), self.file.terms().clone(), roster, result);
        verified.check_room(&file).map(|()| RoomOutcome { file, verified })
    }
}

/// A server, and the right to a seat there.
#[derive(Debug)]
struct Seat {
    remote: Remote,
    invitation: Invitation,
}

impl Seat {
    /// No other server is shown the pass or an input, whatever the verifier thinks of it.
    async fn call<T, F: Future<Output = Result<T, Error>>>(
        &self,
        call: impl Fn(RoomsClient<Channel>) -> F,
    ) -> Result<T, Error> {
        let call = &call;
        let attempt = |channel, signer: Signer| async move {
            if signer.certificate().fingerprint() != self.invitation.room().server {
                return Err(self.failed(&Denial::lost()));
            }
            call(RoomsClient::with_origin(channel, self.remote.address.origin.clone())).await
        };
        self.remote.retry(attempt).await
    }

    fn request<M>(&self, message: M) -> Request<M> {
        let mut request = Request::new(message);
        self.invitation.pass().attach(request.metadata_mut());
        request
    }

    fn url(&self) -> &str {
        &self.remote.address.url
    }

    fn failed(&self, status: &Status) -> Error {
        Error::from_status(self.url(), status)
    }
}

fn upload<D: Fn(Declaration) -> Message>(declare: D, file: &Arc<[u8]>) -> Upload {
    let all = [declare(Declaration::of(file))].into_iter().chain(chunks(file.clone()).map(Message::Chunk));
    Box::pin(stream::iter(all.map(|message| RoomRequest { message: Some(message) })))
}

type Upload = std::pin::Pin<Box<dyn Stream<Item = RoomRequest> + Send>>;

fn check_key(file: &RoomFile, expected: Digest) -> Result<(), Error> {
    match file.terms().key() {
        found if found == expected => Ok(()),
        found => Err(glovebox_wire::Error::WrongKey { kind: Kind::Room, expected, found }.into()),
    }
}
