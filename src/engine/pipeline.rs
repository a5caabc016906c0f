//! Runs a client's requests a window at a time: parse them, prefetch their keys, dispatch them.

use std::panic::{AssertUnwindSafe, catch_unwind};

use smallvec::SmallVec;

use super::{ClientKey, Closing, Engine, Host, Listed, ReplyMode, TIME_SLICE};
use crate::{
    keyspace::{Need, Probe},
    resp::{Inbox, Limits, Reply, Request, Result, WordList},
};

const WINDOW_LEN: usize = 64;
/// Shorter pipelines hide too little latency on their own, and are prefetched with other clients'.
const SHORT_PIPELINE_LEN: usize = 4;

/// After every few requests, the probes of those that follow take a step.
const STRIDE: usize = 8;
const LOOKAHEAD: usize = 3 * STRIDE;

#[derive(PartialEq)]
pub enum Progress {
    /// Nothing more can run until input arrives or the client is resumed.
    Idle,
    /// The client has used its time slice and has more requests.
    Yielded,
}

impl Engine {
    /// Starts loading the keys of clients that have sent only a request or a few.
    pub fn prefetch_across<'a>(&self, inboxes: impl Iterator<Item = (ClientKey, &'a Inbox)>) {
        let mut probes = SmallVec::<[Probe; WINDOW_LEN]>::new();
        for (key, inbox) in inboxes.filter(|(_, inbox)| inbox.waiting() < SHORT_PIPELINE_LEN) {
            for index in 0..inbox.waiting() {
                probes.push(self.look_ahead(self.clients[key].db, inbox.request(index)));
            }
        }
        self.keyspace.finish_probes(&mut probes);
    }

    /// Parses the client's next window of requests, unless some are waiting, and counts them.
    pub fn parse_ahead(&self, key: ClientKey, inbox: &mut Inbox) -> Result<usize> {
        let limits = Limits {
            word_len_max: self.config.proto_max_bulk_len,
            authenticated: !self.needs_authentication(key),
        };
        // The request after AUTH must be parsed under the limits that AUTH leaves.
        inbox.parse(if limits.authenticated { WINDOW_LEN } else { 1 }, limits)
    }

    /// Runs what the client has sent, and leaves the replies in its output.
    pub fn serve(&mut self, host: &mut dyn Host, key: ClientKey, inbox: &mut Inbox) -> Progress {
        let was_busy = self.busy.is_some();
        let outcome = self.with_own_output(key, |engine, reply| {
            catch_unwind(AssertUnwindSafe(|| engine.run_windows(host, key, inbox, reply)))
        });
        outcome.unwrap_or_else(|_| {
            self.recover_from_panic(key, was_busy);
            Progress::Idle
        })
    }

    /// Lends out a client's output, so that a handler can write to it while it uses the engine.
    #[inline]
    pub(super) fn with_own_output<T>(
        &mut self,
        key: ClientKey,
        run: impl FnOnce(&mut Self, &mut Reply) -> T,
    ) -> T {
        let client = &mut self.clients[key];
        let stand_in = Reply::new(client.output.protocol);
        let mut reply = std::mem::replace(&mut client.output, stand_in);
        client.is_running = true;
        let outcome = run(self, &mut reply);
        let client = &mut self.clients[key];
        reply.append(&mut client.output);
        (client.output, client.is_running) = (reply, false);
        self.clients.queue_output(key);
        outcome
    }

    fn run_windows(
        &mut self,
        host: &mut dyn Host,
        key: ClientKey,
        inbox: &mut Inbox,
        reply: &mut Reply,
    ) -> Progress {
        let started = self.clock.last_tick();
        while self.clients[key].is_runnable() && !self.is_stopping {
            match self.parse_ahead(key, inbox) {
                Ok(0) => break,
                Ok(_) => {}
                Err(malformed) => {
                    self.report(&malformed, reply);
                    self.close_client(key, Closing::AfterReply);
                    break;
                }
            }
            let (run_count, progress) = self.run_window(host, key, inbox, reply, started);
            inbox.advance(run_count);
            if progress == Progress::Yielded && !inbox.is_empty() {
                return progress;
            }
        }
        Progress::Idle
    }

    #[inline(never)]
    fn run_window(
        &mut self,
        host: &mut dyn Host,
        key: ClientKey,
        inbox: &Inbox,
        reply: &mut Reply,
        started: super::clock::Tick,
    ) -> (usize, Progress) {
        let (db, len) = (self.clients[key].db, inbox.waiting().min(WINDOW_LEN));
        let (mut commands, mut probes) =
            ([None; WINDOW_LEN], SmallVec::<[Probe; WINDOW_LEN]>::new());
        probes.resize(len, Probe::default());
        let probes = &mut probes[..];
        let mut probed = None;
        for (index, (command, probe)) in commands.iter_mut().zip(&mut *probes).enumerate() {
            let request = inbox.request(index);
            *command = self.command_of(request);
            // A lone request has nothing to overlap with, beyond what `prefetch_across` has done.
            if len == 1 {
                break;
            }
            let Some(need) = command.and_then(|command| need_of(&command, request)) else {
                continue;
            };
            // Requests often follow each other to one key, as INCR and EXPIRE do.
            if !probed.is_some_and(|probed| need.is_met_by(probed)) {
                *probe = self.keyspace.probe(db, need);
                probed = Some(need);
            }
        }

        let limit = self.clients[key].output_limit(&self.config.client_output_buffer_limit);
        let (mut list, mut admits_data_commands) =
            (WordList::default(), self.admits_data_commands(key, db));
        for (index, command) in commands[..len].iter().enumerate() {
            if index % STRIDE == 0 {
                self.prefetch_stride(&mut probes[index..len.min(index + LOOKAHEAD)]);
            }
            if self.clock.is_stale() {
                self.read_clock();
                if index > 0 && self.clock.since(started) > TIME_SLICE {
                    return (index, Progress::Yielded);
                }
            }
            self.keyspace.expect(&probes[index]);
            let words = inbox.request(index).words(&mut list);
            match *command {
                Some(command) if admits_data_commands && self.is_routine(db, &command, words) => {
                    self.dispatch_admitted(host, key, command, words, reply);
                }
                command => {
                    if !self.dispatch(host, key, command, words, reply) {
                        return (index, Progress::Idle);
                    }
                    admits_data_commands = self.admits_data_commands(key, db);
                }
            }
            if limit.hard_size != 0 {
                self.enforce_output_limit(key, reply.len());
            }
            if !self.clients[key].is_runnable() || self.is_stopping {
                return (index + 1, Progress::Idle);
            }
        }
        (
            len,
            if self.clock.since(started) > TIME_SLICE { Progress::Yielded } else { Progress::Idle },
        )
    }

    #[inline]
    fn admits_data_commands(&self, key: ClientKey, db: usize) -> bool {
        let client = &self.clients[key];
        client.db == db && client.reply_mode == ReplyMode::On && !self.restricts(key)
    }

    #[inline(always)]
    fn is_routine(&self, db: usize, command: &Listed, words: &[&[u8]]) -> bool {
        command.is_data_command
            && command.accepts_word_count(words.len())
            && self.is_known_to_have_room(db)
    }

    /// Finishes the probes of the next stride. Later ones advance too, and their memory arrives
    /// while that stride runs.
    #[inline]
    fn prefetch_stride(&mut self, probes: &mut [Probe]) {
        if probes.len() > 1 {
            self.keyspace.advance_probes(probes);
            while !probes.iter().take(STRIDE).all(Probe::is_done) {
                self.keyspace.advance_probes(probes);
            }
        }
        // That was no command's time.
        self.clock.tick();
    }

    /// Starts to load what a request will touch.
    pub fn look_ahead<'a>(&self, db: usize, request: Request<'a>) -> Probe<'a> {
        let need = self.command_of(request).and_then(|command| need_of(&command, request));
        need.map(|need| self.keyspace.probe(db, need)).unwrap_or_default()
    }

    #[inline(always)]
    fn command_of(&self, request: Request) -> Option<Listed> {
        self.commands.find(request.word(0)?, || request.word(1))
    }

    /// Disconnects a client that has more unsent output than its class may have.
    pub fn enforce_output_limit(&mut self, key: ClientKey, unqueued_size: usize) {
        let client = &mut self.clients[key];
        if client.closing != Some(Closing::Now)
            && client.exceeds_output_limit(
                &self.config.client_output_buffer_limit,
                unqueued_size,
                self.clock.now_ms(),
            )
        {
            tracing::warn!("Client {} closed for exceeding its output buffer limit", client.id);
            self.stats.output_limit_disconnections += 1;
            self.close_client(key, Closing::Now);
        } else if client.over_soft_limit_since_ms.is_some() {
            self.schedule_client_sweep();
        }
    }

    /// A panic costs its client the connection. In a write it may have left the data half changed,
    /// so the server stops, and starts again from the commands that were completed.
    #[cold]
    fn recover_from_panic(&mut self, key: ClientKey, was_busy: bool) {
        self.close_client(key, Closing::Now);
        if was_busy {
            return;
        }
        (self.busy, self.caller) = (None, None);
        if self.is_writing {
            tracing::error!("A write failed halfway; stopping so that the damage goes no further");
            self.effects.abandon();
            (self.is_stopping, self.is_damaged) = (true, true);
        } else {
            self.apply_changes();
            self.effects.commit();
        }
    }
}

/// What a request will touch first, if it has a key.
#[inline(always)]
fn need_of<'a>(command: &Listed, request: Request<'a>) -> Option<Need<'a>> {
    let key = request.word(command.key_position.into()).filter(|_| command.key_position != 0)?;
    let member = command.member.and_then(|position| {
        let origin = if position < 0 { request.len() } else { 0 };
        request.word(origin.wrapping_add_signed(position.into()))
    });
    Some(Need { key, member, expects_string: command.reads_no_collection })
}
