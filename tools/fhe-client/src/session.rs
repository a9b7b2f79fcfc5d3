//! A checked connection to the servers that the user named, or to one inside this process.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use glovebox_attest::{Trust, Verifier};
use glovebox_client::{Client, Event, Options, Replica, ServerKey, Verified};
use glovebox_server::{Server, Settings};
use glovebox_wire::{Job, Mode, Token};
use tokio::runtime::Runtime;
use zeroize::Zeroizing;

use crate::args::{Custody, Servers};
use crate::failure::{Failure, Result};
use crate::terminal::{self, Progress};
use crate::wording::{count, duration, list, printable};
use crate::{files, trust};

const MAX_TOKEN_BYTES: u64 = 1_000_000;

pub(crate) fn cores(threads: Option<NonZeroUsize>) -> NonZeroUsize {
    threads.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
}

pub(crate) fn read_token(path: &Path) -> Result<Token> {
    let bytes = Zeroizing::new(files::read(path, MAX_TOKEN_BYTES)?);
    Token::parse(&*bytes).map_err(|error| Failure::new(error).at(path.display()))
}

pub(crate) fn runtime() -> Result<Runtime> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| Failure::new(format!("cannot start networking: {error}")))
}

/// Where to connect. It is settled before any long work, so that a slip in it costs nothing.
pub(crate) struct Plan<'a> {
    servers: &'a Servers,
    verifier: Verifier,
    token: Option<Token>,
}

impl Servers {
    /// The files that the options name.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.signers.policy.iter().chain(&self.signers.pin).chain(&self.token_file).map(PathBuf::as_path)
    }

    pub(crate) fn plan(&self) -> Result<Plan<'_>> {
        if self.server.is_empty() && (!self.signers.is_empty() || self.token_file.is_some()) {
            return Err(Failure::usage("--policy, --pin and --token-file need --server")
                .hint("add --server https://HOST:PORT, or leave them out to run on this machine"));
        }
        if !self.server.is_empty() && self.signers.is_empty() {
            return Err(Failure::usage(
                "--server needs --policy or --pin, to tell the right server from an impostor",
            )
            .hint("give --policy FILE for an enclave, or --pin FILE with the server's certificate"));
        }
        let token = self.token_file.as_deref().map(read_token);
        Ok(Plan { servers: self, verifier: self.signers.verifier()?, token: token.transpose()? })
    }
}

impl Plan<'_> {
    pub(crate) fn with(mut self, custody: &Custody) -> Self {
        if custody.trust_pin_with_key {
            self.verifier = self.verifier.trust_pins_with_keys();
        }
        self
    }

    /// The addresses and how to reach them. If the user named none, a local server is started.
    pub(crate) fn resolve(self) -> Result<(Vec<String>, Options, Option<Server>)> {
        let Self { servers, mut verifier, token } = self;
        let mut urls = servers.server.clone();
        let local = urls.is_empty().then(|| start_local(cores(servers.threads))).transpose()?;
        if let Some(server) = &local {
            urls.push(format!("https://{}", server.address()));
            verifier = verifier.known(server.certificate().fingerprint(), Trust::Local);
        }
        let mut options = Options::new(verifier);
        if let Some(token) = token {
            options = options.token(token);
        }
        if let Some(timeout) = servers.timeout {
            options = options.deadline(timeout);
        }
        Ok((urls, options, local))
    }

    pub(crate) fn connect(self) -> Result<Session> {
        if self.servers.threads.is_some() && !self.servers.server.is_empty() {
            terminal::warn("--threads is for a local server; a remote one keeps its own");
        }
        let patience = self.servers.timeout.unwrap_or(Duration::MAX);
        let ((urls, options, local), runtime) = (self.resolve()?, runtime()?);
        let _progress = Progress::start("Connecting");
        let connecting = async { tokio::time::timeout(patience, Client::connect(&urls, options)).await };
        let client = runtime.block_on(connecting).map_err(|_| {
            Failure::new(format!("the deadline passed while connecting to {}", list(&urls)))
                .hint("check the address, or give a longer --timeout")
        })??;
        Ok(Session { client, runtime, local, urls: urls.len() })
    }
}

fn start_local(threads: NonZeroUsize) -> Result<Server> {
    let mut settings = Settings::local();
    settings.threads = threads;
    Server::start(settings).map_err(|error| Failure::new(error).at("cannot start the local server"))
}

pub(crate) struct Session {
    client: Client,
    runtime: Runtime,
    local: Option<Server>,
    urls: usize,
}

impl Session {
    /// Every server, or why one of them did not answer.
    pub(crate) fn all_replicas(&self) -> Result<Vec<Replica>> {
        self.client
            .unreachable()
            .into_iter()
            .next()
            .map_or(Ok(self.client.replicas()), |error| Err(error.into()))
    }

    /// Runs the job under a progress bar, and then says where it ran.
    pub(crate) fn submit(&self, job: &Job, key: ServerKey) -> Result<Verified> {
        let (start, progress) = (Instant::now(), Progress::start("Sending the job"));
        let (mode, mut told) = (job.manifest().mode, HashSet::new());
        // The others may finish the job before a replica that is down has been tried again.
        for reason in self.client.unreachable().iter().map(ToString::to_string) {
            progress.warn(format!("{reason}; going on with the other servers"));
            told.insert(reason);
        }
        let (one, many) = match mode {
            Mode::Bootstrap => ("bootstrap", "bootstraps"),
            _ => ("masked refresh", "masked refreshes"),
        };
        let verified = self.runtime.block_on(self.client.submit(job, key, |event| match event {
            Event::Progress { done, total } => progress.counted(done, total, many),
            Event::Retrying { reason, .. } if told.insert(reason.clone()) => {
                progress.warn(format!("{reason}; trying again"));
            }
            Event::GaveUp { url, .. } if self.urls > 1 => progress.warn(format!("giving up on {url}")),
            _ => {}
        }))?;
        drop(progress);

        let nodes = job.circuit().circuit().bootstraps() * job.manifest().rows;
        let unit = if nodes == 1 { one } else { many };
        terminal::note(format!("Ran {nodes} {unit} in {} on:", duration(start.elapsed())));
        let replicas = self.client.replicas();
        for signer in trust::distinct(&verified) {
            let replica =
                replicas.iter().find(|replica| replica.signer.certificate() == signer.certificate());
            let details = replica.map(|replica| {
                let url = if self.local.is_some() { String::new() } else { format!("{}, ", replica.url) };
                let backend = format!("{} back end, ", printable(&replica.backend));
                let backend = if mode == Mode::Bootstrap { &backend } else { "" };
                format!(" ({url}{backend}{})", count(replica.threads, "thread"))
            });
            terminal::note(format!("  {}{}", trust::describe(signer), details.unwrap_or_default()));
        }
        trust::note_mode(mode);
        Ok(verified)
    }
}
