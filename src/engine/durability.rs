//! What persistence asks of the dispatch path: which requests are refused or must wait, and which
//! replies may leave only once the log has their writes.

use std::ops::Range;

use super::{
    ClientKey, Engine, Targets,
    command::{KeyFlag, Write},
    command_table::Listed,
};
use crate::resp::{Error, Mark, Result};

#[derive(Default)]
pub struct Durability {
    /// What writes are refused with, while the disk fails.
    pub refusal: Option<Error>,
    /// Clients are let in from inside a load.
    pub is_loading: bool,
    /// How much of the stream of effects a power cut would spare, if there is a whole log.
    pub synced_offset: Option<u64>,
    /// The replies to writes that the log does not have yet.
    unlogged: Vec<(ClientKey, Range<Mark>)>,
    walk_waiters: Vec<ClientKey>,
}

impl Engine {
    /// Refuses a write while the disk fails.
    #[inline]
    pub(super) fn check_disk(&self, key: ClientKey, command: Listed) -> Result {
        let Some(refusal) = &self.durability.refusal else { return Ok(()) };
        let queued = self.clients[key].transaction_run_by(&command);
        let writes = command.has(Write) || queued.is_some_and(|queued| queued.has_any(&[Write]));
        if writes { Err(refusal.clone()) } else { Ok(()) }
    }

    /// Makes one client wait for the snapshot walk, where running its request would make all wait.
    pub(super) fn postpone_for_walk(
        &mut self,
        key: ClientKey,
        command: Listed,
        words: &[&[u8]],
    ) -> bool {
        let (client, keyspace) = (&mut self.clients[key], &mut self.keyspace);
        let mut must_wait = |command: Listed, words: &[&[u8]]| {
            command.find_keys(words).iter().flatten().any(|used| {
                let is_write = used.flags & KeyFlag::bits(&[KeyFlag::Ro]) == 0;
                keyspace.must_wait_for_walk(client.db, words[used.position], is_write)
            })
        };
        client.is_postponed = match &client.transaction {
            None => must_wait(command, words),
            Some(queued) if command.name == "exec" => {
                queued.requests.iter().any(|(command, words)| must_wait(*command, &words.words()))
            }
            Some(_) => false,
        };
        if client.is_postponed {
            self.durability.walk_waiters.push(key);
        }
        client.is_postponed
    }

    /// Lets the clients that wait for the walk try again.
    pub fn resume_walk_waiters(&mut self) {
        for key in std::mem::take(&mut self.durability.walk_waiters) {
            self.resume_postponed(key);
        }
    }

    /// The wait is the server's own affair, so the request runs even if its client hangs up.
    pub fn waits_for_walk(&self, key: ClientKey) -> bool {
        self.clients[key].is_postponed && self.durability.walk_waiters.contains(&key)
    }

    pub fn has_walk_waiters(&self) -> bool {
        !self.durability.walk_waiters.is_empty()
    }

    /// A request of this client has just had effects, and this reply.
    #[inline]
    pub(super) fn note_write(&mut self, key: ClientKey, reply: Range<Mark>) {
        let client = &mut self.clients[key];
        client.write_offset = self.effects.offset();
        if self.effects.is_wanted_by(Targets::REPLICAS) {
            client.replication_offset = self.effects.replication_offset();
        }
        if client.reply_mode == super::ReplyMode::On {
            self.durability.unlogged.push((key, reply));
        }
    }

    /// The log has every write so far, or there is no log.
    pub fn acknowledge_writes(&mut self) {
        self.durability.unlogged.clear();
    }

    /// Puts an error in the place of each reply to a write that the log does not have.
    pub fn withhold_acknowledgements(&mut self, error: &Error) {
        // The output of a client in mid-command is out of reach, and is not about to be sent.
        let is_idle = |(key, _): &mut (ClientKey, _)| !self.clients[*key].is_running;
        let replies: Vec<_> = self.durability.unlogged.extract_if(.., is_idle).collect();
        for (key, reply) in replies.into_iter().rev() {
            self.stats.count_error(error);
            self.clients[key].output.replace_with_error(reply, error);
        }
    }

    pub fn set_synced_offset(&mut self, offset: Option<u64>) {
        let has_moved = std::mem::replace(&mut self.durability.synced_offset, offset) != offset;
        if has_moved || (!self.config.appendonly && self.has_sync_waiters()) {
            self.release_met_quorums();
        }
    }
}

impl Error {
    pub const NO_LOG_TO_WAIT_FOR: Self =
        Self::new("ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled.");
    pub const LOADING: Self = Self::new("LOADING Redis is loading the dataset in memory");
}
