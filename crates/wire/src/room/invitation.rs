//! An open room's name, and what admits each party to it.

use std::fmt;

use serde::{Deserialize, Serialize};
use tonic::metadata::{MetadataMap, MetadataValue};
use zeroize::Zeroizing;

use super::Terms;
use crate::envelope::{decode, open, seal};
use crate::{Digest, Error, Kind, SecretKeyFile};

const METADATA: &str = "glovebox-pass-bin";

type Secret = Zeroizing<[u8; 32]>;

/// One opening of a room's terms. The server's nonce makes each opening another room, so an owner cannot
/// use one set of invitations, or of inputs, for two runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RoomId {
    /// SHA-256 of the server's certificate, which is new at each start.
    pub server: [u8; 32],
    /// The digest of the terms.
    pub terms: Digest,
    /// Random bytes from the server.
    pub nonce: [u8; 32],
}

impl RoomId {
    /// The room's name.
    pub fn name(&self) -> Digest {
        Digest::of("glovebox room", self)
    }
}

/// A party's seat in an open room. Whoever holds it can take that seat, so it is a secret.
pub struct Invitation {
    key: Digest,
    url: String,
    room: RoomId,
    seat: usize,
    secret: Secret,
}

impl Invitation {
    /// The invitation for `seat`. The owner's own also runs and discards the room.
    pub fn new(key: &SecretKeyFile, url: &str, room: RoomId, seat: usize) -> Self {
        Self { key: key.name(), url: url.into(), room, seat, secret: secret_of(key, seat) }
    }

    /// Reads and checks the file.
    pub fn from_bytes(file: &[u8]) -> Result<Self, Error> {
        let (key, body) = open(Kind::Invitation, file)?;
        let (url, room, seat, secret) = decode(Kind::Invitation, body)?;
        let secret = Zeroizing::new(secret);
        Kind::Invitation.require(seat <= Terms::MAX_GUESTS, "its seat is out of range")?;
        Ok(Self { key, url, room, seat, secret })
    }

    /// The file, which is wiped when dropped.
    pub fn to_bytes(&self) -> Zeroizing<Vec<u8>> {
        let body = (&self.url, self.room, self.seat, &*self.secret);
        Zeroizing::new(seal(Kind::Invitation, Some(self.key), &body))
    }

    /// Where the owner found the server. That is no reason to trust what answers there.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The room.
    pub fn room(&self) -> RoomId {
        self.room
    }

    /// The party's place in the terms.
    pub fn seat(&self) -> usize {
        self.seat
    }

    /// What a call shows to the server.
    pub fn pass(&self) -> Pass {
        Pass { server: self.room.server, room: self.room.name(), secret: self.secret.clone() }
    }
}

impl fmt::Debug for Invitation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut fields = f.debug_struct("Invitation");
        fields.field("room", &self.room.name()).field("seat", &self.seat).finish_non_exhaustive()
    }
}

/// A call's claim to a seat, in its metadata.
pub struct Pass {
    server: [u8; 32],
    room: Digest,
    secret: Secret,
}

impl Pass {
    /// The pass of a call, if it has a whole one.
    #[doc(hidden)]
    pub fn of(metadata: &MetadataMap) -> Option<Self> {
        match metadata.get_bin(METADATA)?.to_bytes().ok()?.as_chunks() {
            (&[server, room, secret], []) => Some(Self { server, room: room.into(), secret: secret.into() }),
            _ => None,
        }
    }

    /// Puts the pass on a call.
    #[doc(hidden)]
    pub fn attach(&self, metadata: &mut MetadataMap) {
        let bytes = Zeroizing::new([&self.server[..], self.room.as_bytes(), &*self.secret].concat());
        let mut value = MetadataValue::from_bytes(&bytes);
        value.set_sensitive(true);
        metadata.insert_bin(METADATA, value);
    }

    /// SHA-256 of the certificate of the server that opened the room.
    pub fn server(&self) -> [u8; 32] {
        self.server
    }

    /// The room's name.
    pub fn room(&self) -> Digest {
        self.room
    }

    pub(super) fn lock(&self) -> Digest {
        lock(&self.secret)
    }
}

impl fmt::Debug for Pass {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Pass").field("room", &self.room).finish_non_exhaustive()
    }
}

pub(super) fn secret_of(key: &SecretKeyFile, seat: usize) -> Secret {
    Zeroizing::new(key.mac(Digest::of("glovebox room seat", &seat)))
}

pub(super) fn lock(secret: &Secret) -> Digest {
    Digest::of("glovebox room lock", &**secret)
}
