//! The header and checksum around every file. No format version changes them.

use std::fmt;

use postcard::ser_flavors::Size;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::{Digest, Error};

const MAGIC: &[u8; 8] = b"GLOVEBOX";
const LENGTH_AT: usize = 44;
const HEADER_BYTES: usize = 52;
const CHECKSUM_BYTES: usize = 32;
const NO_KEY: [u8; 32] = [0; 32];

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A [`SecretKeyFile`](crate::SecretKeyFile).
    SecretKey = 1,
    /// A [`CloudKeyFile`](crate::CloudKeyFile).
    CloudKey = 2,
    /// A [`CircuitFile`](crate::CircuitFile).
    Circuit = 3,
    /// A [`Job`](crate::Job), or a [`JobPart`](crate::JobPart).
    Job = 4,
    /// A [`JobResult`](crate::JobResult).
    Result = 5,
    /// A [`SecretKeyFile`](crate::SecretKeyFile) for masked refresh.
    MaskedSecretKey = 6,
    /// A [`RefreshKeyFile`](crate::RefreshKeyFile).
    RefreshKey = 7,
    /// A [`PublicKeyFile`](crate::PublicKeyFile).
    PublicKey = 8,
    /// A [`RoomFile`](crate::room::RoomFile).
    Room = 9,
    /// An [`Invitation`](crate::room::Invitation).
    Invitation = 10,
    /// An [`Input`](crate::room::Input).
    RoomInput = 11,
    /// A [`RoomResult`](crate::room::RoomResult).
    RoomResult = 12,
    /// A [`PoolFile`](crate::pool::PoolFile).
    Pool = 16,
    /// A [`Contribution`](crate::pool::Contribution).
    Contribution = 17,
    /// A [`Sum`](crate::pool::Sum).
    Sum = 18,
    /// A [`FitFile`](crate::pool::FitFile).
    Fit = 19,
    /// An [`AnalystKey`](crate::pool::AnalystKey).
    AnalystKey = 20,
    /// A [`SealedPool`](crate::pool::SealedPool).
    SealedPool = 21,
}

impl Kind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::SecretKey,
        Self::CloudKey,
        Self::Circuit,
        Self::Job,
        Self::Result,
        Self::MaskedSecretKey,
        Self::RefreshKey,
        Self::PublicKey,
        Self::Room,
        Self::Invitation,
        Self::RoomInput,
        Self::RoomResult,
        Self::Pool,
        Self::Contribution,
        Self::Sum,
        Self::Fit,
        Self::AnalystKey,
        Self::SealedPool,
    ];

    /// What a file claims to be, from its first ten bytes or more. Nothing else is checked.
    pub fn of(start: &[u8]) -> Option<Self> {
        let code = start.strip_prefix(MAGIC)?.first_chunk()?;
        Self::ALL.iter().copied().find(|&kind| kind as u16 == u16::from_le_bytes(*code))
    }

    /// Whether such a file names a pool where others name a key.
    pub const fn is_of_pool(self) -> bool {
        matches!(self as u16, 16..32)
    }

    /// The name for programs to go by, such as `cloud-key`. Unlike the kind's `Display`, it never changes.
    pub const fn name(self) -> &'static str {
        match self {
            Self::SecretKey => "secret-key",
            Self::CloudKey => "cloud-key",
            Self::Circuit => "circuit",
            Self::Job => "job",
            Self::Result => "result",
            Self::MaskedSecretKey => "masked-secret-key",
            Self::RefreshKey => "refresh-secret",
            Self::PublicKey => "public-key",
            Self::Room => "room",
            Self::Invitation => "room-invitation",
            Self::RoomInput => "room-input",
            Self::RoomResult => "room-result",
            Self::Pool => "pool",
            Self::Contribution => "contribution",
            Self::Sum => "sum",
            Self::Fit => "fit",
            Self::AnalystKey => "analyst-key",
            Self::SealedPool => "sealed-pool",
        }
    }

    /// The version of this kind's format that this release writes.
    pub const fn version(self) -> u16 {
        1
    }

    pub(crate) fn require(self, holds: bool, reason: &'static str) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(Error::Malformed { kind: self, reason }) }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::SecretKey => "secret key",
            Self::CloudKey => "cloud key",
            Self::Circuit => "compiled circuit",
            Self::Job => "job",
            Self::Result => "result",
            Self::PublicKey => "public key",
            Self::MaskedSecretKey => "masked-refresh secret key",
            Self::RefreshKey => "refresh secret",
            Self::Room => "room",
            Self::Invitation => "room invitation",
            Self::RoomInput => "room input",
            Self::RoomResult => "room result",
            Self::Pool => "pool",
            Self::Contribution => "contribution",
            Self::Sum => "sum",
            Self::Fit => "fit",
            Self::AnalystKey => "pool analyst's key",
            Self::SealedPool => "sealed pool",
        })
    }
}

/// Whether the bytes start as a Glovebox file does.
pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// The start of a file: `GLOVEBOX`, the kind and the version in two bytes each, the key's name, and the
/// body's length in eight bytes, all little-endian. The body follows, then SHA-256 of all before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Header {
    /// What the file holds.
    pub kind: Kind,
    /// The version of that kind's format.
    pub version: u16,
    /// The name of the key that the file belongs to. A circuit has none.
    pub key: Option<Digest>,
}

impl Header {
    /// Reads the header of a whole file, once its length and checksum are found right.
    pub fn read(file: &[u8]) -> Result<Self, Error> {
        check_integrity(file)?;
        let [code, version] = [8, 10].map(|at| u16::from_le_bytes(field(file, at)));
        let kind = Kind::of(file).ok_or(Error::UnknownKind { found: code })?;
        if version != kind.version() {
            return Err(Error::Version { kind, found: version, newest: kind.version() });
        }
        let key = field(file, 12);
        Ok(Self { kind, version, key: (key != NO_KEY).then(|| key.into()) })
    }
}

fn field<const N: usize>(file: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|index| file[at + index])
}

fn check_integrity(file: &[u8]) -> Result<(), Error> {
    const OVERHEAD: u64 = (HEADER_BYTES + CHECKSUM_BYTES) as u64;
    let found = file.len() as u64;
    if file.is_empty() {
        return Err(Error::Empty);
    } else if !has_magic(file) && !MAGIC.starts_with(file) {
        return Err(Error::NotGlovebox);
    } else if found < OVERHEAD {
        return Err(Error::Truncated { expected: OVERHEAD, found });
    }
    let expected = u64::from_le_bytes(field(file, LENGTH_AT)).saturating_add(OVERHEAD);
    // Hashing the true length, not the stated one, tells a damaged length from a file that was cut.
    let (content, checksum) = file.split_at(file.len() - CHECKSUM_BYTES);
    let hasher = Sha256::new().chain_update(&content[..LENGTH_AT]);
    let hasher = hasher.chain_update((found - OVERHEAD).to_le_bytes()).chain_update(&content[HEADER_BYTES..]);
    let whole = hasher.finalize()[..] == *checksum;
    match (whole, found.cmp(&expected)) {
        (true, std::cmp::Ordering::Equal) => Ok(()),
        (false, std::cmp::Ordering::Less) => Err(Error::Truncated { expected, found }),
        (false, std::cmp::Ordering::Greater) => Err(Error::TrailingBytes { extra: found - expected }),
        _ => Err(Error::Damaged),
    }
}

pub(crate) fn encoded_size(value: &impl Serialize) -> usize {
    postcard::serialize_with_flavor(value, Size::default()).expect("every stored type has an encoding")
}

/// The size of a file whose body has this many bytes.
pub(crate) fn file_size(body: usize) -> usize {
    HEADER_BYTES + body + CHECKSUM_BYTES
}

/// Makes a file in one allocation of the exact size, so that no copy of a secret is left behind.
pub(crate) fn seal(kind: Kind, key: Option<Digest>, body: &impl Serialize) -> Vec<u8> {
    let length = encoded_size(body);
    let mut file = Vec::with_capacity(file_size(length));
    file.extend(MAGIC);
    file.extend((kind as u16).to_le_bytes());
    file.extend(kind.version().to_le_bytes());
    file.extend(key.map_or(NO_KEY, |key| *key.as_bytes()));
    file.extend((length as u64).to_le_bytes());
    file.resize(HEADER_BYTES + length, 0);
    postcard::to_slice(body, &mut file[HEADER_BYTES..]).expect("the body was just measured");
    file.extend(Sha256::digest(&file));
    file
}

/// Returns the key's name, all zeros for a circuit, and the body.
pub(crate) fn open(kind: Kind, file: &[u8]) -> Result<(Digest, &[u8]), Error> {
    let header = Header::read(file)?;
    if header.kind != kind {
        return Err(Error::WrongKind { expected: kind, found: header.kind });
    }
    kind.require(header.key.is_none() == (kind == Kind::Circuit), "its key's name is out of place")?;
    Ok((header.key.unwrap_or(NO_KEY.into()), &file[HEADER_BYTES..file.len() - CHECKSUM_BYTES]))
}

/// Reads a value from the start of the bytes, and returns the rest.
pub(crate) fn take<'a, T: Deserialize<'a>>(kind: Kind, bytes: &'a [u8]) -> Result<(T, &'a [u8]), Error> {
    postcard::take_from_bytes(bytes)
        .or(Err(Error::Malformed { kind, reason: "its contents fail their checks" }))
}

/// Reads a value that fills the bytes.
pub(crate) fn decode<'a, T: Deserialize<'a>>(kind: Kind, bytes: &'a [u8]) -> Result<T, Error> {
    let (value, rest) = take(kind, bytes)?;
    kind.require(rest.is_empty(), "it has bytes left over").map(|()| value)
}
