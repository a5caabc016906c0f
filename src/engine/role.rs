//! What replication asks of the dispatch path: which requests a primary or a replica refuses, and
//! how a replica runs what its primary has run.

use super::{
    ClientKey, Closing, Context, Engine, Host, Listed, Origin, Unblock,
    command::{Flag, Stale, Write},
};
use crate::{
    keyspace::ExpiryMode,
    resp::{Error, Reply, Result, Words},
};

const READ_ONLY: Error = Error::new("READONLY You can't write against a read only replica.");
const TOO_FEW_REPLICAS: Error = Error::new("NOREPLICAS Not enough good replicas to write.");
pub const PRIMARY_DOWN: Error =
    Error::new("MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'.");
const DEMOTED: Error = Error::new(
    "UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)",
);

/// Kept up to date by replication.
#[derive(Default)]
pub struct Standing {
    pub is_link_up: bool,
    /// The database that the primary's stream has selected.
    pub stream_db: usize,
    /// How many replicas have been heard from within `min-replicas-max-lag`.
    pub good_replica_count: usize,
    /// Of the backlog, and of what is on its way to replicas.
    pub heap_size: usize,
}

/// What a client has said with REPLCONF, before it asks to be a replica.
#[derive(Clone, Default)]
pub struct SyncWishes {
    /// The snapshot may end with a delimiter, rather than start with its length.
    pub takes_delimiter: bool,
    /// It can go on with a history that has changed its id.
    pub takes_new_id: bool,
    pub omits_keys: bool,
    pub omits_functions: bool,
    pub omits_stream: bool,
    /// Where others can reach it.
    pub host: Option<String>,
    pub port: i64,
}

impl Engine {
    #[inline]
    pub fn is_replica(&self) -> bool {
        self.config.replicaof.is_some()
    }

    /// Whether this is a replica that must not answer from its data.
    #[inline]
    pub fn is_stale(&self) -> bool {
        self.is_replica() && !self.standing.is_link_up && !self.config.replica_serve_stale_data
    }

    /// Whether `min-replicas-to-write` is in force.
    #[inline]
    pub fn needs_replicas(&self) -> bool {
        self.config.min_replicas_to_write > 0 && self.config.min_replicas_max_lag > 0
    }

    /// Fails if the server's place in replication forbids clients to write.
    #[inline]
    pub fn check_writable(&self) -> Result {
        if self.is_replica() {
            return if self.config.replica_read_only { Err(READ_ONLY) } else { Ok(()) };
        }
        let lacks_replicas = self.needs_replicas()
            && self.standing.good_replica_count < self.config.min_replicas_to_write;
        if lacks_replicas { Err(TOO_FEW_REPLICAS) } else { Ok(()) }
    }

    pub(super) fn check_role(&self, key: ClientKey, command: Listed, words: &[&[u8]]) -> Result {
        let flags = self.request_flags(&command, words);
        let queued = self.clients[key].transaction_run_by(&command);
        if flags & Flag::bits(&[Write]) != 0 || queued.is_some_and(|it| it.has_any(&[Write])) {
            self.check_writable()?;
        }
        let may_be_stale = || {
            flags & Flag::bits(&[Stale]) != 0
                && queued.iter().flat_map(|it| &it.requests).all(|(each, _)| each.has(Stale))
        };
        if self.is_stale() && !may_be_stale() { Err(PRIMARY_DOWN) } else { Ok(()) }
    }

    /// Call it whenever a pause starts or ends, or the role changes.
    pub fn update_expiry_mode(&mut self) {
        let own_mode = if self.pause.is_on() { ExpiryMode::Hide } else { ExpiryMode::Remove };
        let is_replica = self.is_replica();
        self.keyspace.state.expiry_mode = if is_replica { ExpiryMode::Hide } else { own_mode };
        self.keyspace.set_own_expiry_mode(is_replica.then_some(own_mode));
    }

    /// Sends away the clients that wait for what only a primary can give.
    pub fn dismiss_blocked_clients(&mut self) {
        let keys: Vec<_> = self.clients.iter().map(|(key, _)| key).collect();
        for key in keys {
            if self.unblock(key, Unblock::Error(DEMOTED)) {
                self.close_client(key, Closing::AfterReply);
            }
        }
    }

    /// Runs a unit of the primary's stream, in which nothing expires, blocks or is refused. It
    /// ends at a command that shows the copy to have gone wrong.
    #[inline]
    pub fn obey<'a>(
        &mut self,
        host: &mut dyn Host,
        primary: ClientKey,
        unit: impl IntoIterator<Item = (Listed, Words<'a>)>,
        scratch: &mut Reply,
    ) -> std::result::Result<(), (Listed, Error)> {
        self.keyspace.state.expiry_mode = ExpiryMode::Ignore;
        self.keyspace.state.access.is_suspended = false;
        let mut context = Context::new(self, host, primary);
        let outcome = unit.into_iter().try_for_each(|(command, words)| {
            context.caller().last_command = Some(command.id);
            context.replay(command, &words, scratch).map_err(|error| (command, error))
        });
        context.caller().db = context.db;
        self.effects.commit();
        self.is_writing = false;
        self.update_expiry_mode();
        if self.blocking.has_ready_keys() {
            self.serve_blocked_clients(host);
        }
        outcome
    }
}

impl Context<'_> {
    /// Runs a command from a log or a primary. Only commands that changed data are recorded there,
    /// so it is an error if one fails with no effect: the data is no longer being rebuilt.
    #[inline]
    pub fn replay(&mut self, command: Listed, words: &[&[u8]], reply: &mut Reply) -> Result {
        let change_count = self.engine.keyspace.state.change_count;
        reply.clear();
        let outcome = self.call_from(Origin::Transaction, command, words, reply);
        if self.engine.keyspace.state.change_count == change_count { outcome } else { Ok(()) }
    }
}
