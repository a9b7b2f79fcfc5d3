//! What all calls share, and the refusals that guard it.

use std::fmt::Display;
use std::num::NonZeroUsize;

use glovebox_attest::Identity;
use glovebox_circuit::Workers;
use glovebox_tfhe::Backend;
use glovebox_wire::rpc::{LIMIT_METADATA, RETRY_METADATA};
use tokio::sync::{Semaphore, watch};
use tonic::metadata::MetadataValue;
use tonic::{Code, Status};

use crate::keys::KeyCache;
use crate::lane::Lanes;
use crate::limits::MIB;
use crate::log::Log;
use crate::meter::Share;
use crate::metrics::Metrics;
use crate::platform::Vault;
use crate::rooms::Table;
use crate::tenants::Tenants;
use crate::{Error, Limit, Limits, Mount, Settings};

/// The part of `max-memory` that no client's work may take: the runtime, the log's queue, the metrics,
/// and the connections that are taken only to be refused.
pub(crate) const OWN_MEMORY: u64 = 32 * MIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    Serving,
    /// No new work is taken.
    Draining,
    /// Jobs are cut short.
    Stopped,
}

pub(crate) struct State {
    pub(crate) limits: Limits,
    pub(crate) identity: Identity,
    pub(crate) backend: Backend,
    pub(crate) threads: NonZeroUsize,
    pub(crate) workers: Workers,
    pub(crate) lanes: Lanes,
    /// A permit for each job that may run, handed out in order of arrival.
    pub(crate) turns: Semaphore,
    pub(crate) keys: KeyCache,
    pub(crate) masked_refresh: bool,
    pub(crate) rooms: Table,
    pub(crate) tenants: Tenants,
    pub(crate) metrics: Metrics,
    pub(crate) log: Log,
    /// Where pools are sealed, if the operator has asked for that.
    pub(crate) vault: Option<Vault>,
    pub(crate) mount: Option<Mount>,
    phase: watch::Sender<Phase>,
}

impl State {
    pub(crate) fn new(settings: &Settings, identity: Identity) -> Result<Self, Error> {
        Ok(Self {
            limits: settings.limits.clone(),
            identity,
            backend: Backend::detect()?,
            threads: settings.threads,
            workers: Workers::new(if settings.mount.is_some() {
                NonZeroUsize::MIN
            } else {
                settings.threads
            })?,
            lanes: Lanes::new(),
            turns: Semaphore::new(settings.limits.get(Limit::Running) as usize),
            keys: KeyCache::default(),
            masked_refresh: settings.masked_refresh,
            rooms: Table::default(),
            tenants: Tenants::new(&settings.tokens),
            metrics: Metrics::default(),
            log: Log::start(settings.quiet)?,
            vault: settings.seal_pools.then(Vault::open).transpose().map_err(Error::Sealing)?,
            mount: settings.mount.clone(),
            phase: watch::Sender::new(Phase::Serving),
        })
    }

    pub(crate) fn phase(&self) -> Phase {
        *self.phase.borrow()
    }

    pub(crate) fn advance(&self, phase: Phase) {
        self.phase.send_modify(|current| *current = phase.max(*current));
    }

    pub(crate) async fn reached(&self, phase: Phase) {
        let _ = self.phase.subscribe().wait_for(|&current| current >= phase).await;
    }

    /// Takes memory from the budget, evicting idle keys if that makes enough room.
    pub(crate) fn try_reserve(&self, bytes: u64) -> Option<Share> {
        let (memory, capacity) = (&self.metrics.memory, self.capacity());
        loop {
            let share = memory.take(bytes, capacity);
            if share.is_some()
                || !self.keys.evict(memory.used().saturating_add(bytes).saturating_sub(capacity))
            {
                return share;
            }
        }
    }

    /// Takes memory for a call that already `holds` some, and so can tell whether waiting would help.
    pub(crate) fn reserve(&self, bytes: u64, holds: u64, purpose: &str) -> Result<Share, Status> {
        let mebibytes = bytes.div_ceil(MIB);
        if bytes.saturating_add(holds) > self.capacity() {
            let besides = (holds + OWN_MEMORY).div_ceil(MIB);
            let cause = format!("{purpose} needs {mebibytes} MiB, on top of {besides} MiB");
            return Err(self.refuse(Limit::Memory, cause));
        }
        let cause = || format!("{purpose} needs {mebibytes} MiB, which other work is using");
        self.try_reserve(bytes).ok_or_else(|| self.refuse_for_now(Limit::Memory, cause()))
    }

    fn capacity(&self) -> u64 {
        self.limits.get(Limit::Memory) - OWN_MEMORY
    }

    pub(crate) fn check_size(&self, limit: Limit, what: &str, bytes: u64) -> Result<(), Status> {
        if bytes <= self.limits.get(limit) {
            Ok(())
        } else {
            Err(self.refuse(limit, format!("{what} has {bytes} bytes")))
        }
    }

    /// Refuses what this server will never take.
    pub(crate) fn refuse(&self, limit: Limit, cause: impl Display) -> Status {
        self.at_limit(Code::ResourceExhausted, limit, cause, "ask for less, or ask the operator to raise it")
    }

    /// Refuses what this server may take later.
    pub(crate) fn refuse_for_now(&self, limit: Limit, cause: impl Display) -> Status {
        with_retry(self.at_limit(Code::ResourceExhausted, limit, cause, "try again shortly"))
    }

    /// Ends a call that took too long.
    pub(crate) fn time_out(&self, limit: Limit, cause: impl Display) -> Status {
        self.at_limit(Code::DeadlineExceeded, limit, cause, "the operator can change it")
    }

    fn at_limit(&self, code: Code, limit: Limit, cause: impl Display, advice: &str) -> Status {
        self.metrics.refusals[limit as usize].add(1);
        let (name, value) = (limit.name(), limit.unit().show(self.limits.get(limit)));
        let mut status = Status::new(code, format!("{cause}, and the server's {name} is {value}; {advice}"));
        status.metadata_mut().insert(LIMIT_METADATA, MetadataValue::from_static(name));
        status
    }
}

pub(crate) fn stopping() -> Status {
    with_retry(Status::unavailable("the server is stopping; try another replica, or this one later"))
}

fn with_retry(mut status: Status) -> Status {
    status.metadata_mut().insert(RETRY_METADATA, MetadataValue::from_static("1000"));
    status
}
