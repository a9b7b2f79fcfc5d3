//! What each party keeps.
//!
//! The owner's folder has the room's keys, under names that no other command looks for: they are for this
//! room alone. A guest keeps only its input's digest, since the owner could decrypt the input itself.

use std::path::{Path, PathBuf};
use std::{fs, io};

use glovebox_attest::Signer;
use glovebox_wire::room::{Invitation, RoomId, RoomResult};
use glovebox_wire::{CloudKeyFile, Digest, SecretKeyFile};
use tempfile::TempDir;

use crate::args::Common;
use crate::failure::{Failure, Result};
use crate::files::{self, Readers};
use crate::keys::{KeyFolder, private_folder};
use crate::stored;

const SECRET_KEY: &str = "room.key";
const CLOUD_KEY: &str = "cloud.key";
const PASS: &str = "owner.pass";
const RESULT: &str = "room.result";

fn write(path: &Path, bytes: &[u8], readers: Readers) -> io::Result<()> {
    files::stage(path, bytes, readers)?.persist(path)?;
    files::sync_folder_of(path);
    Ok(())
}

fn remember(folder: &Path, signer: &Signer) -> Result<()> {
    KeyFolder::locate(Some(folder))?.remember(signer.certificate().fingerprint(), signer.trust())
}

/// An owner's folder in the making. It appears whole, or not at all.
pub(super) struct Draft<'a> {
    path: &'a Path,
    staged: TempDir,
}

impl<'a> Draft<'a> {
    pub(super) fn begin(path: &'a Path) -> Result<Self> {
        let is_empty = fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
        if files::is_dash(path) || path.file_name().is_none() || path.symlink_metadata().is_ok() && !is_empty
        {
            return Err(Failure::new(format!(
                "{} cannot be the room's folder: that name is taken",
                path.display()
            ))
            .hint("every room has keys of its own; give -o the name of a new folder"));
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let parent = files::folder_of(path);
        let staged = fs::read_dir(parent).and_then(|_| {
            builder
                .prefix("glovebox-")
                .suffix(".part")
                .tempdir_in(parent)
                .map_err(|error| error.kind().into())
        });
        Ok(Self { path, staged: staged.map_err(|error| Failure::io("write", path, &error))? })
    }

    pub(super) fn add_keys(&self, secret: &SecretKeyFile, cloud: &CloudKeyFile) -> Result<()> {
        self.add(SECRET_KEY, &secret.to_bytes())?;
        self.add(CLOUD_KEY, &cloud.to_bytes())
    }

    /// Returns where the file will be.
    pub(super) fn add_invitation(&self, guest: &str, invitation: &Invitation) -> Result<PathBuf> {
        let name = format!("{guest}.invitation");
        self.add(&name, &invitation.to_bytes()).map(|()| self.path.join(name))
    }

    pub(super) fn finish(mut self, pass: &Invitation, signer: &Signer) -> Result<()> {
        self.add(PASS, &pass.to_bytes())?;
        remember(self.staged.path(), signer)?;
        // Not every system renames over an empty folder.
        let _ = fs::remove_dir(self.path);
        fs::rename(&self.staged, self.path).map_err(|error| Failure::io("write", self.path, &error))?;
        self.staged.disable_cleanup(true);
        files::sync_folder_of(self.path);
        Ok(())
    }

    fn add(&self, name: &str, bytes: &[u8]) -> Result<()> {
        write(&self.staged.path().join(name), bytes, Readers::Owner)
            .map_err(|error| Failure::io("write", &self.path.join(name), &error))
    }
}

/// The folder that `room open` made.
pub(super) struct OwnerFolder<'a>(&'a Path);

impl<'a> OwnerFolder<'a> {
    pub(super) fn at(path: &'a Path) -> Result<Self> {
        if !path.is_dir() || path.join(PASS).try_exists().is_ok_and(|exists| !exists) {
            return Err(Failure::new(format!("{} is not a room's folder: it has no {PASS}", path.display()))
                .hint("name the folder that 'fhe-client room open' made; only a room's owner has one"));
        }
        Ok(Self(path))
    }

    pub(super) fn pass(&self) -> Result<Invitation> {
        stored::load(&self.0.join(PASS), Invitation::from_bytes)
    }

    pub(super) fn secret_key(&self) -> Result<SecretKeyFile> {
        stored::load(&self.0.join(SECRET_KEY), SecretKeyFile::from_bytes)
    }

    pub(super) fn cloud_key(&self) -> Result<CloudKeyFile> {
        stored::load(&self.0.join(CLOUD_KEY), CloudKeyFile::from_bytes)
    }

    pub(super) fn signers(&self) -> Result<KeyFolder> {
        KeyFolder::locate(Some(self.0))
    }

    pub(super) fn result_path(&self) -> PathBuf {
        self.0.join(RESULT)
    }

    pub(super) fn store(&self, result: &RoomResult) -> Result<()> {
        let path = self.result_path();
        write(&path, &result.to_bytes(), Readers::Usual).map_err(|error| {
            Failure::io("write", &path, &error)
                .hint("'fhe-client room result' fetches it again, until it expires")
        })
    }
}

/// What a guest's key folder knows of one room: its server, and a file named for each input sent to it.
pub(super) struct GuestFolder(PathBuf);

impl GuestFolder {
    pub(super) fn of(common: &Common, room: RoomId) -> Result<Self> {
        Ok(Self(
            KeyFolder::locate(common.keys.as_deref())?.path().join("rooms").join(room.name().to_string()),
        ))
    }

    /// Comes before the input is sent, so that a lost reply leaves the guest able to check the receipt.
    pub(super) fn record(&self, input: Digest, signer: &Signer) -> Result<()> {
        let path = self.0.join(input.to_string());
        let written = private_folder(&self.0).and_then(|()| write(&path, &[], Readers::Owner));
        written
            .map_err(|error| Failure::io("write", &path, &error).hint("name another folder with --keys"))?;
        remember(&self.0, signer)
    }

    pub(super) fn has_sent(&self, input: Digest) -> bool {
        self.0.join(input.to_string()).is_file()
    }

    /// The room's server counts for this room only, and not for the results of the guest's own jobs.
    pub(super) fn signers(&self) -> Result<KeyFolder> {
        KeyFolder::locate(Some(&self.0))
    }

    pub(super) fn exists(&self) -> bool {
        self.0.is_dir()
    }
}
