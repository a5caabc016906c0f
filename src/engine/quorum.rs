//! Clients that wait until enough copies hold their writes, as WAIT and WAITAOF ask.

use super::{ClientKey, Context, Engine, Targets, Unblock, Wait};
use crate::resp::{Error, Reply};

/// How much of the replication stream a replica has applied, and how much its log has synced.
#[derive(Clone, Copy, PartialEq)]
pub struct Ack {
    pub applied: u64,
    pub synced: Option<u64>,
}

#[derive(Clone, Copy)]
pub struct Quorum {
    /// A copy counts only once it would survive a power cut.
    pub needs_sync: bool,
    pub needs_own_log: bool,
    pub replica_count: usize,
}

#[derive(Default)]
pub struct Quorums {
    acks: Vec<Ack>,
    waiters: Vec<(ClientKey, Quorum)>,
    /// A client has begun to wait, so the replicas should be asked how far they are.
    pub wants_acks: bool,
}

/// The copies that hold a client's writes.
pub(super) struct Tally {
    /// `None` if syncs do not matter.
    is_in_own_log: Option<bool>,
    replica_count: usize,
}

impl Tally {
    fn meets(&self, quorum: Quorum) -> bool {
        self.replica_count >= quorum.replica_count
            && (!quorum.needs_own_log || self.is_in_own_log == Some(true))
    }

    pub(super) fn write(&self, reply: &mut Reply) {
        if let Some(is_in_own_log) = self.is_in_own_log {
            reply.array(2);
            reply.integer(is_in_own_log);
        }
        reply.integer(self.replica_count);
    }
}

impl Context<'_> {
    /// Replies with the tally: at once if that meets the quorum, and otherwise when the wait ends.
    pub fn await_quorum(
        &mut self,
        quorum: Quorum,
        request: &[&[u8]],
        deadline_ms: Option<i64>,
        reply: &mut Reply,
    ) {
        // Its last write may belong to a history that a full sync has since replaced.
        let effects = &self.engine.effects;
        let end =
            if effects.is_wanted_by(Targets::REPLICAS) { effects.replication_offset() } else { 0 };
        self.caller().replication_offset = self.caller().replication_offset.min(end);
        let tally = self.engine.tally(self.client, quorum);
        let wait = Wait { request, keys: &[], type_name: "", wakes_on_loss: false, deadline_ms };
        if !tally.meets(quorum) && self.block(wait) {
            self.engine.quorums.waiters.push((self.client, quorum));
            self.engine.quorums.wants_acks |= quorum.replica_count > 0;
        } else {
            tally.write(reply);
        }
    }
}

impl Engine {
    /// Takes the latest word of every replica.
    pub fn set_acks(&mut self, acks: impl Iterator<Item = Ack> + Clone) {
        if !acks.clone().eq(self.quorums.acks.iter().copied()) {
            self.quorums.acks.clear();
            self.quorums.acks.extend(acks);
            self.release_met_quorums();
        }
    }

    pub fn has_sync_waiters(&self) -> bool {
        self.quorums.waiters.iter().any(|(_, quorum)| quorum.needs_own_log)
    }

    pub(super) fn release_met_quorums(&mut self) {
        for (key, quorum) in self.quorums.waiters.clone() {
            if quorum.needs_own_log && !self.config.appendonly {
                self.unblock(key, Unblock::Error(Error::NO_LOG_TO_WAIT_FOR));
            } else if self.tally(key, quorum).meets(quorum) {
                self.unblock(key, Unblock::Timeout);
            }
        }
    }

    pub(super) fn tally_of_waiter(&self, key: ClientKey) -> Option<Tally> {
        let (_, quorum) = self.quorums.waiters.iter().find(|(waiter, _)| *waiter == key)?;
        Some(self.tally(key, *quorum))
    }

    pub(super) fn forget_quorum(&mut self, key: ClientKey) {
        self.quorums.waiters.retain(|(waiter, _)| *waiter != key);
    }

    fn tally(&self, key: ClientKey, quorum: Quorum) -> Tally {
        let client = &self.clients[key];
        let held = |ack: &Ack| if quorum.needs_sync { ack.synced } else { Some(ack.applied) };
        let holders =
            self.quorums.acks.iter().filter(|ack| held(ack) >= Some(client.replication_offset));
        let is_synced = self.durability.synced_offset >= Some(client.write_offset);
        Tally {
            is_in_own_log: quorum.needs_sync.then_some(is_synced),
            replica_count: holders.count(),
        }
    }
}
