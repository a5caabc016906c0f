//! Clients that wait for a key.
//!
//! A blocking command that finds nothing asks to wait. When one of its keys changes, the whole
//! command runs again, right after the request that changed it; if it asks to wait once more, it
//! keeps its place and its deadline. Waiters on a key are served first come, first served.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{
    ClientKey, Context, Engine, Host, Origin, ReplyMode, command_table::Listed, key_map::KeyMap,
};
use crate::resp::{Error, OwnedRequest};

/// What a command waits for.
pub struct Wait<'a> {
    /// The request to run again.
    pub request: &'a [&'a [u8]],
    pub keys: &'a [&'a [u8]],
    /// Only a key of this type wakes it.
    pub type_name: &'static str,
    /// It also wakes when a key is deleted or changes its type.
    pub wakes_on_loss: bool,
    pub deadline_ms: Option<i64>,
}

/// How a wait ends without its command running again.
pub enum Unblock {
    Timeout,
    Error(Error),
}

pub struct Blocked {
    command: Listed,
    request: OwnedRequest,
    db: usize,
    keys: OwnedRequest,
    wakes_on_loss: bool,
    deadline_ms: Option<i64>,
    retry_ms: Option<i64>,
    arrival: u64,
    was_retried: bool,
}

impl super::Client {
    /// Whether its running command is one that has waited.
    pub(super) fn is_retrying(&self) -> bool {
        self.blocked.as_ref().is_some_and(|blocked| blocked.was_retried)
    }
}

#[derive(Default)]
struct Queue {
    /// By arrival, with the type that each waits for and whether a loss wakes it.
    waiters: BTreeMap<u64, (ClientKey, &'static str, bool)>,
    loss_waiter_count: usize,
    is_ready: bool,
}

#[derive(Default)]
pub struct Blocking {
    queues: KeyMap<Queue>,
    ready_keys: VecDeque<(usize, Box<[u8]>)>,
    deadlines: BTreeSet<(i64, u64, ClientKey)>,
    retries: BTreeSet<(i64, ClientKey)>,
    arrival_count: u64,
    loss_key_count: usize,
}

impl Blocking {
    pub fn has_waiters(&self) -> bool {
        !self.queues.is_empty()
    }

    #[inline]
    pub fn has_ready_keys(&self) -> bool {
        !self.ready_keys.is_empty()
    }

    pub fn next_deadline_ms(&self) -> Option<i64> {
        let deadline_ms = self.deadlines.first().map(|(deadline_ms, ..)| *deadline_ms);
        deadline_ms.into_iter().chain(self.retries.first().map(|(retry_ms, _)| *retry_ms)).min()
    }

    pub fn signal(&mut self, db: usize, key: &[u8]) {
        if self
            .queues
            .get_mut(db, key)
            .is_some_and(|queue| !std::mem::replace(&mut queue.is_ready, true))
        {
            self.ready_keys.push_back((db, key.into()));
        }
    }

    pub fn signal_database(&mut self, db: usize) {
        let keys: Vec<Box<[u8]>> = self.queues.in_database(db).map(|(key, _)| key.into()).collect();
        keys.iter().for_each(|key| self.signal(db, key));
    }
}

impl Context<'_> {
    /// Makes the client wait, in which case the handler must write no reply. Returns false inside
    /// a transaction or a script, where a command cannot wait and replies as if it had timed out.
    #[must_use]
    pub fn block(&mut self, wait: Wait) -> bool {
        self.has_blocked = self.origin == Origin::Client;
        if self.has_blocked && self.caller().blocked.is_none() {
            self.engine.start_waiting(self.client, self.db, wait);
        }
        self.has_blocked
    }

    /// Has the command that has just blocked run again at this time, even if no key changes.
    pub fn retry_at(&mut self, time_ms: i64) {
        let Some(blocked) = &mut self.engine.clients[self.client].blocked else { return };
        if let Some(earlier_ms) = blocked.retry_ms.replace(time_ms) {
            self.engine.blocking.retries.remove(&(earlier_ms, self.client));
        }
        self.engine.blocking.retries.insert((time_ms, self.client));
    }
}

impl Engine {
    /// Has the waiters on a key look again, after a change that the journal does not show.
    pub fn signal_key(&mut self, db: usize, key: &[u8]) {
        self.blocking.signal(db, key);
    }

    pub fn blocking_key_count(&self) -> usize {
        self.blocking.queues.len()
    }

    /// How many of those keys have a waiter that their deletion would wake.
    pub fn loss_blocking_key_count(&self) -> usize {
        self.blocking.loss_key_count
    }

    /// Ends a client's wait with a reply. Returns whether it was waiting.
    pub fn unblock(&mut self, key: ClientKey, how: Unblock) -> bool {
        let tally = self.tally_of_waiter(key);
        let is_silent = self.clients[key].reply_mode != ReplyMode::On;
        let Some(command) = self.stop_waiting(key) else { return false };
        self.stats.count_call(command.id, 0, self.config.latency_tracking);
        self.clients[key].command_count += 1;
        self.use_up_caching_choice(key, Some(command));
        let reply = self.clients.output(key);
        let start = reply.mark();
        match how {
            Unblock::Timeout => match tally {
                Some(tally) => tally.write(reply),
                None => reply.null_array(),
            },
            Unblock::Error(error) => {
                self.stats.command(command.id).failed_count += 1;
                self.stats.count_error(&error);
                reply.error(&error);
            }
        }
        if is_silent {
            reply.roll_back(start);
        }
        true
    }

    pub(super) fn time_out_blocked_clients(&mut self) {
        while let Some((_, _, key)) = self
            .blocking
            .deadlines
            .first()
            .filter(|(deadline, ..)| *deadline <= self.clock.now_ms())
        {
            self.unblock(*key, Unblock::Timeout);
        }
        let now_ms = self.clock.now_ms();
        while let Some(&(retry_ms, key)) = self.blocking.retries.first()
            && retry_ms <= now_ms
        {
            self.blocking.retries.pop_first();
            self.signal_keys_of(key);
        }
    }

    pub(super) fn signal_keys_of(&mut self, client: ClientKey) {
        if let Some(blocked) = &self.clients[client].blocked {
            blocked.keys.words().iter().for_each(|key| self.blocking.signal(blocked.db, key));
        }
    }

    /// Serving one waiter may make further keys ready, as BLMOVE does.
    pub(super) fn serve_blocked_clients(&mut self, host: &mut dyn Host) {
        // Time stood still during the request, and a key may have expired by its end.
        self.read_clock();
        while let Some((db, key)) = self.blocking.ready_keys.pop_front() {
            let Some(queue) = self.blocking.queues.get_mut(db, &key) else { continue };
            queue.is_ready = false;
            let mut next_arrival = 0;
            while let Some((arrival, client)) = self.next_waiter(db, &key, next_arrival) {
                self.retry(host, client);
                next_arrival = arrival + 1;
            }
        }
    }

    fn next_waiter(
        &mut self,
        db: usize,
        key: &[u8],
        from_arrival: u64,
    ) -> Option<(u64, ClientKey)> {
        let queue = self.blocking.queues.get(db, key)?;
        let held = self.keyspace.databases()[db].entries().get(key).map(|entry| entry.type_name());
        if held.is_none() && queue.loss_waiter_count == 0 {
            return None;
        }
        let mut waiters = queue.waiters.range(from_arrival..);
        let (arrival, (client, ..)) = waiters
            .find(|(_, (_, wanted, wakes_on_loss))| held == Some(wanted) || *wakes_on_loss)?;
        Some((*arrival, *client))
    }

    fn retry(&mut self, host: &mut dyn Host, key: ClientKey) {
        // A client whose own command has just blocked has nothing new to see.
        if self.clients[key].is_running || self.clients[key].is_postponed {
            return;
        }
        let Some(blocked) = &mut self.clients[key].blocked else { return };
        blocked.was_retried = true;
        let (command, request) = (blocked.command, blocked.request.clone());
        let words = request.words();
        if self.pause.is_on() && self.postpone_if_paused(key, command, &words) {
            return;
        }
        let is_served = self.with_own_output(key, |engine, reply| {
            let start = reply.mark();
            let is_served = match engine.admit_again(key, command, &words) {
                Ok(()) => engine.execute(host, key, command, &words, reply),
                Err(refusal) => {
                    engine.reject(key, Some(command), refusal, reply);
                    true
                }
            };
            if engine.clients[key].reply_mode != ReplyMode::On {
                reply.roll_back(start);
            }
            is_served
        });
        if is_served {
            self.stop_waiting(key);
        }
    }

    fn start_waiting(&mut self, client: ClientKey, db: usize, wait: Wait) {
        let Wait { request, keys, type_name, wakes_on_loss, deadline_ms } = wait;
        let command =
            self.commands.resolve_original(request).expect("a command waits with a valid request");
        self.blocking.arrival_count += 1;
        let arrival = self.blocking.arrival_count;
        for key in keys {
            let queue = self.blocking.queues.get_or_default(db, key);
            if queue.waiters.insert(arrival, (client, type_name, wakes_on_loss)).is_none() {
                queue.loss_waiter_count += usize::from(wakes_on_loss);
                self.blocking.loss_key_count +=
                    usize::from(wakes_on_loss && queue.loss_waiter_count == 1);
            }
        }
        self.blocking
            .deadlines
            .extend(deadline_ms.map(|deadline_ms| (deadline_ms, arrival, client)));
        let (request, keys) = (OwnedRequest::new(request), OwnedRequest::new(keys));
        self.clients[client].blocked = Some(Box::new(Blocked {
            command,
            request,
            db,
            keys,
            wakes_on_loss,
            deadline_ms,
            retry_ms: None,
            arrival,
            was_retried: false,
        }));
        self.update_observers();
    }

    /// Returns the command that was waiting, if any.
    pub(super) fn stop_waiting(&mut self, client: ClientKey) -> Option<Listed> {
        let blocked = self.clients[client].blocked.take()?;
        self.forget_quorum(client);
        let waiter = &mut self.clients[client];
        waiter.is_postponed = false;
        if waiter.reply_mode == ReplyMode::SkipThis {
            waiter.reply_mode = ReplyMode::On;
        }
        for key in blocked.keys.words() {
            self.blocking.queues.update(blocked.db, key, |queue| {
                if queue.waiters.remove(&blocked.arrival).is_some() && blocked.wakes_on_loss {
                    queue.loss_waiter_count -= 1;
                    self.blocking.loss_key_count -= usize::from(queue.loss_waiter_count == 0);
                }
                !queue.waiters.is_empty()
            });
        }
        if let Some(deadline_ms) = blocked.deadline_ms {
            self.blocking.deadlines.remove(&(deadline_ms, blocked.arrival, client));
        }
        if let Some(retry_ms) = blocked.retry_ms {
            self.blocking.retries.remove(&(retry_ms, client));
        }
        self.clients.resume(client);
        self.update_observers();
        Some(blocked.command)
    }
}
