//! CLIENT PAUSE: requests stay in their inboxes, and no key expires, until the pause ends.

use super::{
    ClientKey, Engine,
    command::{Flag, MayReplicate, Write},
    command_table::Listed,
};

#[derive(Default)]
pub struct Pause {
    end_ms: Option<i64>,
    /// Otherwise only writes wait.
    stops_reads: bool,
    /// A failover holds the writes for as long as it takes.
    is_held: bool,
    postponed: Vec<ClientKey>,
}

impl Pause {
    #[inline]
    pub fn is_on(&self) -> bool {
        self.end_ms.is_some() || self.is_held
    }

    pub fn end_ms(&self) -> Option<i64> {
        self.end_ms
    }
}

impl Engine {
    /// A pause on top of another lasts as long, and stops as much, as either.
    pub fn pause(&mut self, end_ms: i64, stops_reads: bool) {
        self.pause.end_ms = self.pause.end_ms.max(Some(end_ms));
        self.pause.stops_reads |= stops_reads;
        self.update_expiry_mode();
    }

    pub fn unpause(&mut self) {
        (self.pause.end_ms, self.pause.stops_reads) = (None, false);
        self.review_pause();
    }

    pub fn hold_writes(&mut self, is_held: bool) {
        self.pause.is_held = is_held;
        self.review_pause();
    }

    pub fn is_paused(&self) -> bool {
        self.pause.is_on()
    }

    /// Those that must still wait are postponed again.
    fn review_pause(&mut self) {
        self.update_expiry_mode();
        for key in std::mem::take(&mut self.pause.postponed) {
            self.resume_postponed(key);
        }
    }

    /// The client may be gone by now.
    pub(super) fn resume_postponed(&mut self, key: ClientKey) {
        if let Some(client) = self.clients.get_mut(key) {
            client.is_postponed = false;
            self.clients.resume(key);
            self.signal_keys_of(key);
        }
    }

    pub(super) fn end_pause_if_over(&mut self) {
        if self.pause.end_ms.is_some_and(|end_ms| end_ms <= self.clock.now_ms()) {
            self.unpause();
        }
    }

    pub(super) fn postpone_if_paused(
        &mut self,
        key: ClientKey,
        command: Listed,
        words: &[&[u8]],
    ) -> bool {
        let may_write =
            self.request_flags(&command, words) & Flag::bits(&[Write, MayReplicate]) != 0;
        let client = &mut self.clients[key];
        let executes_writes = client
            .transaction_run_by(&command)
            .is_some_and(|queued| queued.has_any(&[Write, MayReplicate]));
        client.is_postponed =
            client.partner.is_none() && (self.pause.stops_reads || may_write || executes_writes);
        if client.is_postponed {
            self.pause.postponed.push(key);
        }
        client.is_postponed
    }
}
