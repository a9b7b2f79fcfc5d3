//! The rooms that are open, and their expiry.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use glovebox_wire::Digest;
use glovebox_wire::room::Denial;
use tokio::task::AbortHandle;
use tokio::time::sleep_until;
use tonic::Status;

use super::room::Room;
use crate::Limit;
use crate::metrics::Counter;
use crate::state::State;

#[derive(Default)]
pub(crate) struct Table {
    /// By name, each with the timer that ends it.
    rooms: Mutex<BTreeMap<Digest, (Arc<Room>, AbortHandle)>>,
    pub(crate) opened: Counter,
    pub(crate) inputs: Counter,
    pub(crate) run: Counter,
    pub(crate) expired: Counter,
}

impl Table {
    pub(crate) fn len(&self) -> usize {
        self.rooms().len()
    }

    /// Opens the room, unless its tenant has one open with the same terms: that call's reply was lost.
    pub(super) fn open(state: &Arc<State>, room: Room) -> Result<Arc<Room>, Status> {
        let mut rooms = state.rooms.rooms();
        let tenants = rooms.values().map(|(open, _)| open).filter(|open| open.tenant == room.tenant);
        if let Some(twin) = tenants.clone().find(|open| open.id.terms == room.id.terms) {
            return Ok(twin.clone());
        } else if tenants.count() as u64 >= state.limits.get(Limit::Rooms) {
            return Err(state.refuse_for_now(Limit::Rooms, "this tenant has too many rooms open"));
        }
        let (room, shared) = (Arc::new(room), state.clone());
        let (name, expires) = (room.id.name(), room.expires);
        let timer = tokio::spawn(async move {
            sleep_until(expires).await;
            if Self::remove(&shared, name, "expired") {
                shared.rooms.expired.add(1);
            }
        });
        rooms.insert(name, (room.clone(), timer.abort_handle()));
        state.rooms.opened.add(1);
        log(state, &room, "opened");
        Ok(room)
    }

    /// Names are digests of a nonce, so only a party of a room that was once here can ask for a missing one.
    pub(super) fn find(&self, name: Digest) -> Result<Arc<Room>, Status> {
        self.rooms().get(&name).map(|(room, _)| room.clone()).ok_or_else(|| {
            Denial::Expired.status("too late: the room has expired, or its owner has discarded it")
        })
    }

    pub(super) fn discard(state: &State, room: &Room) {
        Self::remove(state, room.id.name(), "discarded");
    }

    fn remove(state: &State, name: Digest, how: &str) -> bool {
        let Some((room, timer)) = state.rooms.rooms().remove(&name) else { return false };
        timer.abort();
        log(state, &room, how);
        true
    }

    fn rooms(&self) -> MutexGuard<'_, BTreeMap<Digest, (Arc<Room>, AbortHandle)>> {
        self.rooms.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn log(state: &State, room: &Room, step: &str) {
    let (name, key) = (room.id.name().short(), room.file.terms().key().short());
    state.log.info("room", &[("step", &step), ("room", &name), ("key", &key), ("tenant", &room.tenant.0)]);
}
