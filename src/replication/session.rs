//! A replica's open link: applies the primary's stream, and says how far it has come.
//!
//! The offset moves by whole units. A transaction is held back until its EXEC, so a link that
//! breaks inside one goes on from its MULTI, and neither readers nor further replicas see half.

use std::{
    collections::VecDeque,
    task::Waker,
    time::{Duration, Instant},
};

use smallvec::SmallVec;

use super::handshake::{Failure, Joined};
use crate::{
    engine::{
        Argument, ClientClass, ClientKey, Engine, Host, Listed, TIME_SLICE,
        command::{MayReplicate, RunsScript, Write},
    },
    keyspace::Probe,
    net::Socket,
    resp::{Inbox, Limits, OwnedRequest, Reply, Request, Words, encode_request},
    text::Quoted,
};

/// How many commands have their keys prefetched together.
const WINDOW_LEN: usize = 32;
const ACK_PERIOD: Duration = Duration::from_secs(1);
const LIMITS: Limits = Limits { word_len_max: u32::MAX as usize, authenticated: true };
const KEPT_CAPACITY_MAX: usize = 4 << 20;
const UNSYNCED_LEN_MAX: usize = 1024;

pub struct Session {
    pub client: ClientKey,
    pub started: Instant,
    pub heard: Instant,
    socket: Socket,
    has_ended: bool,
    /// The time slice ran out before the input did.
    has_more: bool,
    inbox: Inbox,
    transaction: Option<Vec<(Listed, OwnedRequest)>>,
    /// The bytes that are not yet in the history, and how many of them have been applied.
    relay: Vec<u8>,
    applied_len: usize,
    scratch: Reply,
    next_ack: Instant,
    /// Offsets in the stream of effects that the log has yet to sync, each with the offset in the
    /// history that it stands for.
    unsynced: VecDeque<(u64, u64)>,
    synced_offset: Option<u64>,
}

impl Session {
    pub fn new(engine: &mut Engine, joined: Joined, waker: Waker) -> Self {
        let key = engine.clients.add(joined.peer, engine.clock.now_ms());
        let client = &mut engine.clients[key];
        (client.partner, client.descriptor) = (Some(ClientClass::Primary), joined.descriptor);
        client.db = engine.standing.stream_db;
        let (mut inbox, now) = (Inbox::default(), Instant::now());
        inbox.buffer().extend_from_slice(joined.stream.buffer());
        Self {
            client: key,
            started: now,
            heard: now,
            socket: Socket::new(joined.stream.into_inner(), waker),
            has_ended: false,
            has_more: true,
            inbox,
            transaction: None,
            relay: Vec::new(),
            applied_len: 0,
            scratch: Reply::default(),
            next_ack: now,
            unsynced: VecDeque::new(),
            synced_offset: None,
        }
    }

    /// Received, and not yet applied.
    pub fn waiting_size(&self) -> usize {
        self.inbox.len() + self.relay.len()
    }

    pub fn next_work(&self, engine: &Engine) -> Instant {
        if self.has_more && !must_hold(engine) { self.started } else { self.next_ack }
    }

    /// Applies what has arrived, for one time slice at most, and hands its bytes to `record`.
    pub fn work(
        &mut self,
        engine: &mut Engine,
        host: &mut dyn Host,
        record: impl FnOnce(&[u8]),
    ) -> Result<(), Failure> {
        if engine.clients[self.client].closing.is_some() {
            return Err(Failure::passing("the link was closed here"));
        }
        if must_hold(engine) {
            (self.has_more, self.heard) = (true, Instant::now());
            return Ok(());
        }
        let outcome = self.apply_for_a_slice(engine, host);
        record(&self.relay[..self.applied_len]);
        self.relay.drain(..std::mem::take(&mut self.applied_len));
        engine.standing.stream_db = engine.clients[self.client].db;
        outcome?;
        if self.waiting_size() == 0 && self.inbox.heap_size() > KEPT_CAPACITY_MAX {
            (self.inbox, self.relay, self.scratch) = Default::default();
        }
        if self.has_ended && !self.has_more {
            Err(Failure::passing("the primary closed the connection"))
        } else if !self.has_more && self.heard.elapsed().as_secs() >= engine.config.repl_timeout {
            Err(Failure::passing("the primary was silent past repl-timeout"))
        } else {
            Ok(())
        }
    }

    /// Tells the primary the offset, if it is time to. The log has been written.
    pub fn acknowledge(&mut self, engine: &mut Engine, offset: u64) {
        let (mut output, now) = (Reply::default(), Instant::now());
        if self.note_syncs(engine, offset) || self.next_ack <= now {
            let mut words = vec!["REPLCONF".to_owned(), "ACK".into(), offset.to_string()];
            words.extend(self.synced_offset.iter().flat_map(|it| ["FACK".into(), it.to_string()]));
            let mut request = Vec::new();
            encode_request(&mut request, &words);
            output.encoded(&request);
            self.next_ack = now + ACK_PERIOD;
        }
        // A socket that cannot be written is found out when it is read.
        let size = self.socket.send(&mut output).unwrap_or(0);
        engine.clients[self.client].traffic.sent_size += size as u64;
    }

    /// Returns whether the log has synced more of the history.
    fn note_syncs(&mut self, engine: &Engine, offset: u64) -> bool {
        let Some(log_offset) = engine.durability.synced_offset else {
            self.unsynced.clear();
            self.synced_offset = None;
            return false;
        };
        let before = self.synced_offset;
        if self.unsynced.back().map(|(_, latest)| *latest).or(before) != Some(offset) {
            self.unsynced.truncate(UNSYNCED_LEN_MAX);
            self.unsynced.push_back((engine.effects.offset(), offset));
        }
        while let Some((_, offset)) = self.unsynced.pop_front_if(|(it, _)| *it <= log_offset) {
            self.synced_offset = Some(offset);
        }
        self.synced_offset != before
    }

    fn apply_for_a_slice(
        &mut self,
        engine: &mut Engine,
        host: &mut dyn Host,
    ) -> Result<(), Failure> {
        let started = engine.clock.tick();
        loop {
            let parsed = self.inbox.parse(WINDOW_LEN, LIMITS);
            match parsed
                .map_err(|error| Failure::Lasting(format!("the primary's stream: {error}")))?
            {
                0 if self.receive(engine) => {}
                0 => {
                    self.has_more = false;
                    return Ok(());
                }
                _ => self.apply_window(engine, host)?,
            }
            engine.clock.tick();
            if engine.clock.since(started) > TIME_SLICE {
                self.has_more = true;
                return Ok(());
            }
        }
    }

    /// Returns whether anything came.
    fn receive(&mut self, engine: &mut Engine) -> bool {
        if self.has_ended {
            return false;
        }
        let received = self.socket.receive(self.inbox.buffer(), usize::MAX);
        self.has_ended = received.has_ended;
        if received.size > 0 {
            let client = &mut engine.clients[self.client];
            (client.active_ms, self.heard) = (engine.clock.now_ms(), Instant::now());
            client.traffic.received_size += received.size as u64;
            engine.stats.received_size += received.size as u64;
        }
        received.size > 0
    }

    fn apply_window(&mut self, engine: &mut Engine, host: &mut dyn Host) -> Result<(), Failure> {
        let mut inbox = std::mem::take(&mut self.inbox);
        let (db, len) = (engine.clients[self.client].db, inbox.waiting());
        let probe = |index| engine.look_ahead(db, inbox.request(index));
        let mut probes: SmallVec<[Probe; WINDOW_LEN]> = (0..len).map(probe).collect();
        engine.keyspace.finish_probes(&mut probes);
        drop(probes);
        engine.read_clock();
        for index in 0..len {
            self.relay.extend_from_slice(inbox.bytes_of(index));
            self.apply(engine, host, inbox.request(index))?;
            if self.transaction.is_none() {
                self.applied_len = self.relay.len();
            }
        }
        inbox.advance(len);
        self.inbox = inbox;
        Ok(())
    }

    #[inline]
    fn apply(
        &mut self,
        engine: &mut Engine,
        host: &mut dyn Host,
        request: Request,
    ) -> Result<(), Failure> {
        let mut list = crate::resp::WordList::default();
        let words = Words::from_slice(request.words(&mut list));
        let name = words[0];
        let command = engine.commands.resolve_original(&words).map_err(|_| {
            Failure::Lasting(format!("the primary sent {}, which Cinnabar lacks", Quoted(name)))
        })?;
        let is_effect =
            (command.has(Write) || command.has(MayReplicate)) && !command.has(RunsScript);
        let outcome = match (&mut self.transaction, is_effect || command.name == "select") {
            (None, true) => engine.obey(host, self.client, [(command, words)], &mut self.scratch),
            (Some(queued), true) => {
                queued.push((command, OwnedRequest::new(&words)));
                Ok(())
            }
            (_, false) => return self.apply_control(engine, host, command, &words),
        };
        outcome.map_err(failed)
    }

    fn apply_control(
        &mut self,
        engine: &mut Engine,
        host: &mut dyn Host,
        command: Listed,
        words: &[&[u8]],
    ) -> Result<(), Failure> {
        match (command.name, self.transaction.is_some()) {
            ("ping", _) => {}
            ("replconf", _) if words.get(1).is_some_and(|option| option.is("GETACK")) => {
                self.next_ack = self.started;
            }
            ("multi", false) => self.transaction = Some(Vec::new()),
            ("exec", true) => {
                let queued = self.transaction.take().unwrap_or_default();
                let unit = queued.iter().map(|(command, request)| (*command, request.words()));
                engine.obey(host, self.client, unit, &mut self.scratch).map_err(failed)?;
            }
            (name, _) => {
                return Err(Failure::Lasting(format!(
                    "the primary sent {name}, which is out of place"
                )));
            }
        }
        Ok(())
    }
}

/// The data must not change during a pause, nor run ahead of a failing disk.
fn must_hold(engine: &Engine) -> bool {
    engine.is_paused()
        || (engine.durability.refusal.is_some() && !engine.config.replica_ignore_disk_write_errors)
}

#[cold]
fn failed((command, error): (Listed, crate::resp::Error)) -> Failure {
    Failure::Lasting(format!("the primary's {} fails here: {error}", command.name))
}
