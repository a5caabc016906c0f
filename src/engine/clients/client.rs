//! What the engine knows of one client.

use std::{net::SocketAddr, rc::Rc};

use super::ClientClass;
use crate::{
    config::{Audience, OutputLimit, OutputLimits},
    engine::{
        CommandId, Slot, SyncWishes, Tracker, Transaction,
        acl::{Clearance, STRANGER_BUFFER_SIZE, User},
        blocking::Blocked,
        command::Command,
        pubsub::Subscriptions,
        transaction::Watch,
    },
    net::Link,
    resp::Reply,
};

/// The two ends of a connection.
#[derive(Clone, Copy)]
pub enum Peer {
    Tcp {
        remote: SocketAddr,
        local: SocketAddr,
    },
    Unix,
    /// No connection: the server runs commands on its own behalf.
    Internal,
}

impl Peer {
    pub fn is_local(&self) -> bool {
        match self {
            Self::Tcp { remote, .. } => remote.ip().to_canonical().is_loopback(),
            Self::Unix | Self::Internal => true,
        }
    }

    pub fn is_among(&self, audience: Audience) -> bool {
        audience == Audience::Everybody || (audience == Audience::LocalClients && self.is_local())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closing {
    AfterReply,
    Now,
}

/// Set by CLIENT REPLY.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum ReplyMode {
    #[default]
    On,
    Off,
    /// No reply to the running command, nor to the next.
    SkipNext,
    SkipThis,
}

/// Kept up to date by the server.
#[derive(Default)]
pub struct Traffic {
    pub received_size: u64,
    pub sent_size: u64,
    pub read_count: u64,
    /// Input that is not yet run, and the memory that holds it.
    pub input_len: usize,
    pub input_heap_size: usize,
    pub input_len_max: usize,
    /// Output that the socket would not yet take.
    pub backlog_size: usize,
    pub backlog_chunk_count: usize,
    /// Of a replica: the stream that waits for its snapshot to end, and how much of its output does
    /// not count toward the limit.
    pub held_size: usize,
    pub spared_size: usize,
}

pub struct Client {
    pub id: u64,
    pub peer: Peer,
    pub descriptor: i32,
    /// The thread that serves its socket; 0 is the command thread.
    pub io_thread: usize,
    pub name: Box<[u8]>,
    pub library_name: Box<[u8]>,
    pub library_version: Box<[u8]>,
    pub db: usize,
    /// The server's own clients have none, and may do everything.
    pub(in crate::engine) user: Option<Rc<User>>,
    pub is_authenticated: bool,
    pub(in crate::engine) clearance: Clearance,
    pub reply_mode: ReplyMode,
    pub no_touch: bool,
    pub no_evict: bool,
    /// Set by READONLY.
    pub accepts_replicas: bool,
    /// In a cluster, the slot of its running request's keys.
    pub slot: Option<Slot>,
    /// While the client's own commands run, their replies are written elsewhere, and whatever is
    /// put here follows the running command's reply.
    pub output: Reply,
    pub transaction: Option<Box<Transaction>>,
    pub tracking: Option<Box<Tracker>>,
    pub is_monitor: bool,
    pub closing: Option<Closing>,
    pub created_ms: i64,
    pub active_ms: i64,
    pub last_command: Option<CommandId>,
    pub command_count: u64,
    pub traffic: Traffic,
    /// Where its last write ends in the stream of effects.
    pub write_offset: u64,
    /// The same as replicas count it.
    pub replication_offset: u64,
    /// Whether it is a replica or the primary of this server.
    pub partner: Option<ClientClass>,
    pub sync_wishes: Option<Box<SyncWishes>>,
    /// The connection that its last MIGRATE used, kept for the next.
    pub migration_link: Option<Box<Link>>,
    pub(in crate::engine) watch: Watch,
    pub(in crate::engine) subscriptions: Option<Box<Subscriptions>>,
    pub(in crate::engine) blocked: Option<Box<Blocked>>,
    /// Its next command waits for a pause to end.
    pub(in crate::engine) is_postponed: bool,
    pub(in crate::engine) is_running: bool,
    pub(super) counted_size: usize,
    pub(super) has_queued_output: bool,
    pub(super) has_queued_messages: bool,
    pub(in crate::engine) over_soft_limit_since_ms: Option<i64>,
}

impl Client {
    pub(super) fn new(id: u64, peer: Peer, now_ms: i64) -> Self {
        Self {
            id,
            peer,
            descriptor: -1,
            io_thread: 0,
            name: Box::default(),
            library_name: Box::default(),
            library_version: Box::default(),
            db: 0,
            user: None,
            is_authenticated: false,
            clearance: Clearance::Full,
            reply_mode: ReplyMode::On,
            no_touch: false,
            no_evict: false,
            accepts_replicas: false,
            slot: None,
            output: Reply::default(),
            transaction: None,
            tracking: None,
            is_monitor: false,
            closing: None,
            created_ms: now_ms,
            active_ms: now_ms,
            last_command: None,
            command_count: 0,
            traffic: Traffic::default(),
            write_offset: 0,
            replication_offset: 0,
            partner: None,
            sync_wishes: None,
            migration_link: None,
            watch: Watch::default(),
            subscriptions: None,
            blocked: None,
            is_postponed: false,
            is_running: false,
            counted_size: 0,
            has_queued_output: false,
            has_queued_messages: false,
            over_soft_limit_since_ms: None,
        }
    }

    pub fn is_blocked(&self) -> bool {
        self.blocked.is_some() || self.is_postponed
    }

    /// The queued transaction, if `command` is the EXEC that runs it.
    #[inline]
    pub fn transaction_run_by(&self, command: &Command) -> Option<&Transaction> {
        self.transaction.as_deref().filter(|_| command.name == "exec")
    }

    /// Whether its next request may run.
    #[inline]
    pub fn is_runnable(&self) -> bool {
        !self.is_blocked() && self.closing.is_none()
    }

    pub fn output_limit(&self, limits: &OutputLimits) -> OutputLimit {
        if self.clearance == Clearance::None {
            return OutputLimit { hard_size: STRANGER_BUFFER_SIZE, ..OutputLimit::default() };
        }
        match self.class() {
            ClientClass::Subscriber => limits.pubsub,
            ClientClass::Replica => limits.replica,
            ClientClass::Normal | ClientClass::Primary => limits.normal,
        }
    }

    /// `unqueued_size` is output that is neither in `output` nor in the server's backlog.
    pub fn exceeds_output_limit(
        &mut self,
        limits: &OutputLimits,
        unqueued_size: usize,
        now_ms: i64,
    ) -> bool {
        let Traffic { backlog_size, held_size, spared_size, .. } = self.traffic;
        let output_size =
            (backlog_size + self.output.len() + unqueued_size).saturating_sub(spared_size);
        let (limit, size) = (self.output_limit(limits), output_size + held_size);
        let reaches = |limit: usize| limit != 0 && size >= limit;
        self.over_soft_limit_since_ms =
            reaches(limit.soft_size).then(|| self.over_soft_limit_since_ms.unwrap_or(now_ms));
        let seconds_over =
            self.over_soft_limit_since_ms.map(|since_ms| (now_ms - since_ms).max(0) as u64 / 1000);
        reaches(limit.hard_size) || seconds_over.is_some_and(|seconds| seconds > limit.soft_seconds)
    }
}
