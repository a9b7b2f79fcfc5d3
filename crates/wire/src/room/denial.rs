//! The names under which a room refuses a call.

use tonic::{Code, Status};

/// Why a room refused a call. `rooms.proto` lists the names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Denial {
    /// This is not the server that opened the room: it has restarted, or is another replica.
    Lost,
    /// The room's time has run out, or its owner has discarded it.
    Expired,
    /// The pass is not one of the room's.
    UnknownPass,
    /// A guest asked for what only the owner may.
    OwnerOnly,
    /// Another input has come under this invitation.
    InvitationUsed,
    /// The input is for another party's ports.
    SecondInput,
    /// The input was made for another circuit.
    AnotherCircuit,
    /// The input came after the run began.
    LateGuest,
    /// Not everyone has joined.
    Waiting,
    /// The circuit is running.
    Running,
    /// The circuit has run.
    SecondRun,
    /// The circuit has not run, so there is no result.
    NoResult,
}

const METADATA: &str = "glovebox-denial";

const TABLE: [(Denial, &str, Code); 12] = [
    (Denial::Lost, "lost", Code::NotFound),
    (Denial::Expired, "expired", Code::NotFound),
    (Denial::UnknownPass, "unknown-pass", Code::PermissionDenied),
    (Denial::OwnerOnly, "owner-only", Code::PermissionDenied),
    (Denial::InvitationUsed, "invitation-used", Code::AlreadyExists),
    (Denial::SecondInput, "second-input", Code::PermissionDenied),
    (Denial::AnotherCircuit, "another-circuit", Code::FailedPrecondition),
    (Denial::LateGuest, "late-guest", Code::FailedPrecondition),
    (Denial::Waiting, "waiting", Code::FailedPrecondition),
    (Denial::Running, "running", Code::FailedPrecondition),
    (Denial::SecondRun, "second-run", Code::AlreadyExists),
    (Denial::NoResult, "no-result", Code::FailedPrecondition),
];

impl Denial {
    /// The name, such as `invitation-used`.
    pub fn name(self) -> &'static str {
        TABLE[self as usize].1
    }

    /// The status that carries this denial.
    #[doc(hidden)]
    pub fn status(self, message: impl Into<String>) -> Status {
        let mut status = Status::new(TABLE[self as usize].2, message);
        status.metadata_mut().insert(METADATA, tonic::metadata::MetadataValue::from_static(self.name()));
        status
    }

    /// The status for [`Denial::Lost`]. A client can tell that by itself, from the server's certificate.
    #[doc(hidden)]
    pub fn lost() -> Status {
        Self::Lost.status(
            "the room is lost: the server has restarted since it was opened, or this is another replica; \
             its owner must open a new one",
        )
    }

    /// The status for [`Denial::Waiting`], which names the first few of those who are `missing`.
    #[doc(hidden)]
    pub fn waiting(missing: &[&str]) -> Status {
        let (named, more) = missing.split_at(missing.len().min(8));
        let more = if more.is_empty() { String::new() } else { format!(" and {} more", more.len()) };
        Self::Waiting.status(format!("the room is still waiting for {}{more}", named.join(", ")))
    }

    /// The denial that a status carries.
    #[doc(hidden)]
    pub fn of(status: &Status) -> Option<Self> {
        let found = status.metadata().get(METADATA)?;
        TABLE.iter().find(|(_, name, _)| found == name).map(|row| row.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_denial_survives_its_status_and_is_in_the_definitions() {
        for (denial, name, _) in TABLE {
            assert_eq!(Denial::of(&denial.status("no")), Some(denial));
            assert!(include_str!("../../proto/glovebox/v1/rooms.proto").contains(&format!("  {name} ")));
        }
    }
}
