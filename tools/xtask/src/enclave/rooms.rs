//! A room in the image, with each party in a folder of its own.

use anyhow::{Result, ensure};

use super::rig::{Rig, Server, contains};

/// `server` must be the one that `first.toml` accepts.
pub(super) fn millionaires(rig: &Rig, server: &Server) -> Result<()> {
    let open = "room open millionaire --guest alice=a --guest bob=b";
    rig.client(&format!("{open} -o room {}", server.attested()))?;
    let join = |guest: &str, value: &str| {
        format!(
            "room join room/{guest}.invitation {value} --program millionaire --keys {guest} --policy first.toml"
        )
    };
    let run = "room run room --json --policy first.toml";

    contains(&rig.client(&join("alice", "a=999999"))?.out, "simulated")?;
    rig.client_fails(1, &join("alice", "a=1"), "invitation has been used")?;
    rig.client_fails(1, run, "waiting for bob")?;
    rig.client(&join("bob", "b=1000000"))?;
    contains(&rig.client(run)?.out, "{\"a_richer\":false,\"b_richer\":true,\"equal\":false}")?;
    rig.client_fails(1, run, "no second run")?;
    for guest in ["alice", "bob"] {
        let verified =
            rig.client(&format!("room verify room/room.result --keys {guest} --policy first.toml"))?;
        contains(&verified.out, &format!("the input that {guest} sent"))?;
    }
    rig.client("room discard room --policy first.toml")?;
    ensure!(server.metric("rooms_open")? == 0, "the discarded room is still there");
    Ok(())
}
