//! The `Rooms` service.
//!
//! A room lives in memory, under a name that no restart can repeat. The host's clock decides only how long
//! it keeps that memory: that it runs once, on one input from each seat, does not depend on the time.

mod room;
mod run;
mod table;

use std::sync::Arc;
use std::time::Duration;

use glovebox_wire::room::{Denial, Input, Pass, Terms};
use glovebox_wire::rpc::room_request::Message;
use glovebox_wire::rpc::rooms_server::{Rooms, RoomsServer};
use glovebox_wire::rpc::{OpenRoom, RoomQuery, RoomRequest, RoomStatus};
use tonic::{Request, Response, Status, Streaming};

use self::room::Room;
pub(crate) use self::table::Table;
use crate::Limit;
use crate::connection::Connection;
use crate::evaluator::{Answers, INBOX_MEMORY};
use crate::job::invalid;
use crate::router::{Access, CHUNK_MESSAGE, Route, SMALL_MESSAGE, extension};
use crate::state::State;
use crate::transfer::{Chunked, Upload};

type Answer<T> = Result<Response<T>, Status>;

/// Only the calls that take a room's memory, or the threads, need a tenant. An invitation admits to the rest.
pub(crate) fn routes(state: &Arc<State>) -> [Route; 4] {
    let route = |method, bytes, access| {
        Route::new(
            RoomsServer::new(RoomsService(state.clone())).max_decoding_message_size(bytes),
            method,
            access,
        )
    };
    [
        route("Open", CHUNK_MESSAGE, Access::Tenants).costing(INBOX_MEMORY),
        route("Join", CHUNK_MESSAGE, Access::Anyone).costing(INBOX_MEMORY),
        route("Run", CHUNK_MESSAGE, Access::Tenants),
        route("", SMALL_MESSAGE, Access::Anyone),
    ]
}

struct RoomsService(Arc<State>);

impl RoomsService {
    /// The room and the seat that the call's pass opens. Nothing of a call is read before this.
    fn admit<M>(&self, request: &Request<M>) -> Result<(Arc<Room>, usize), Status> {
        let unknown =
            |cause| Denial::UnknownPass.status(format!("{cause}; ask the room's owner for an invitation"));
        let pass =
            Pass::of(request.metadata()).ok_or_else(|| unknown("the call has no `glovebox-pass-bin`"))?;
        if pass.server() != self.0.identity.certificate().fingerprint() {
            return Err(Denial::lost());
        }
        let room = self.0.rooms.find(pass.room())?;
        let seat = room.file.terms().seat_of(&pass);
        Ok((room, seat.ok_or_else(|| unknown("the invitation is not one of this room's"))?))
    }

    fn admit_owner<M>(&self, request: &Request<M>) -> Result<Arc<Room>, Status> {
        match self.admit(request)? {
            (room, Terms::OWNER) => Ok(room),
            _ => {
                Err(Denial::OwnerOnly
                    .status("only the room's owner may run it, fetch its result or discard it"))
            }
        }
    }
}

#[tonic::async_trait]
impl Rooms for RoomsService {
    type ReadStream = Answers;
    type RunStream = Answers;
    type FetchStream = Answers;

    async fn open(&self, request: Request<Streaming<RoomRequest>>) -> Answer<RoomStatus> {
        let (state, tenant) = (&self.0, extension(&request)?);
        let holds = extension::<Arc<Connection>, _>(&request)?.memory + INBOX_MEMORY;
        let mut upload = Upload::new(state, request.into_inner(), holds);
        let Some(Message::Open(OpenRoom { room: Some(declared), seconds })) = upload.next().await? else {
            return Err(RoomRequest::out_of_order());
        };
        let most = state.limits.get(Limit::RoomTime);
        if seconds > most {
            return Err(state.refuse(Limit::RoomTime, format!("the room would last {seconds} seconds")));
        }
        let lifetime = Duration::from_secs(if seconds == 0 { most } else { seconds });
        let file = upload.last_file(declared, "the room", Limit::CircuitSize).await?;

        let shared = state.clone();
        let room = state.lanes.files.run(move || Room::new(&shared, tenant, file, lifetime, holds)).await?;
        Ok(Response::new(Table::open(state, room)?.status()))
    }

    async fn read(&self, request: Request<RoomQuery>) -> Answer<Answers> {
        Answers::download(&self.0, &request, self.admit(&request)?.0.download.clone())
    }

    async fn look(&self, request: Request<RoomQuery>) -> Answer<RoomStatus> {
        Ok(Response::new(self.admit(&request)?.0.status()))
    }

    async fn join(&self, request: Request<Streaming<RoomRequest>>) -> Answer<RoomStatus> {
        let (state, (room, seat)) = (&self.0, self.admit(&request)?);
        let holds = extension::<Arc<Connection>, _>(&request)?.memory + INBOX_MEMORY;
        let mut upload = Upload::new(state, request.into_inner(), holds);
        let Some(Message::Input(declared)) = upload.next().await? else {
            return Err(RoomRequest::out_of_order());
        };
        // A guest has no token, so it gets no more memory than an input of this room can need.
        if declared.length > room.file.input_size() as u64 {
            return Err(invalid("the input", "it is larger than all of the circuit's inputs"));
        }
        let file = upload.last_file(declared, "the input", Limit::JobSize).await?;

        let decoding =
            state.reserve(3 * file.memory.amount(), holds + file.memory.amount(), "decoding the input")?;
        let shared = state.clone();
        let joining = move || {
            let (file, _decoding) = (file, decoding);
            room.join(
                &shared,
                seat,
                Input::from_bytes(&file.bytes).map_err(|error| invalid("the input", error))?,
            )?;
            Ok((room.id.name(), room.status()))
        };
        let (name, status) = state.lanes.files.run(joining).await?;
        // A guest who was slow must not be told that it has joined a room that is gone.
        state.rooms.find(name).map(|_| Response::new(status))
    }

    async fn run(&self, request: Request<Streaming<RoomRequest>>) -> Answer<Answers> {
        let turn = self.admit_owner(&request)?.begin_run()?;
        Answers::job(&self.0, request, |call, inbox| Box::pin(run::run(call, inbox, turn)))
    }

    async fn fetch(&self, request: Request<RoomQuery>) -> Answer<Answers> {
        Answers::download(&self.0, &request, self.admit_owner(&request)?.result()?)
    }

    async fn discard(&self, request: Request<RoomQuery>) -> Answer<RoomStatus> {
        let room = self.admit_owner(&request)?;
        Table::discard(&self.0, &room);
        Ok(Response::new(room.status()))
    }
}

impl Chunked for RoomRequest {
    type Message = Message;

    fn message(self) -> Option<Message> {
        self.message
    }

    fn chunk(message: Message) -> Option<Vec<u8>> {
        if let Message::Chunk(chunk) = message { Some(chunk) } else { None }
    }

    fn out_of_order() -> Status {
        Status::invalid_argument("declare the call's one file, then send it, then close the stream")
    }
}
