//! The primary's side: the history, and the replicas that are sent it. A replica has a feed too,
//! through which it relays its primary's bytes.

use std::time::{Duration, Instant};

use super::history::{History, Position, random_id};
use crate::{
    config::Address,
    engine::{Ack, ClientClass, ClientKey, Closing, Engine, Peer, ReplyMode, SyncWishes, Targets},
};

const TICK_PERIOD: Duration = Duration::from_secs(1);
/// So much of a snapshot may wait for the socket without counting toward the output limit: the
/// walk runs ahead by a little, however small that limit is.
const SNAPSHOT_LEAD_SIZE: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// It has been sent nothing of its snapshot yet.
    Waiting,
    Receiving,
    /// It has been sent all. Whatever followed the delimiter would hide it, so the stream waits
    /// for its first acknowledgement.
    Loading,
    Streaming,
}

pub struct Replica {
    pub client_id: u64,
    pub wishes: SyncWishes,
    /// It asked with PSYNC; those that ask with SYNC never acknowledge.
    pub sends_acks: bool,
    pub stage: Stage,
    /// How much of the history it has been sent, or will find in its snapshot.
    pub offset: Option<u64>,
    pub ack: Option<Ack>,
    pub acked: Instant,
    /// Its traffic when it last showed a sign of life, and when that was.
    life: (u64, Instant),
}

impl Replica {
    /// `None` once its connection is closing.
    pub fn client(&self, engine: &Engine) -> Option<ClientKey> {
        engine.clients.key_of(self.client_id).filter(|key| engine.clients[*key].closing.is_none())
    }

    pub fn is_online(&self) -> bool {
        matches!(self.stage, Stage::Loading | Stage::Streaming)
    }

    pub fn address(&self) -> Address {
        let host = self.wishes.host.clone().unwrap_or_default();
        Address { host, port: self.wishes.port.try_into().unwrap_or(0) }
    }

    /// Once a second.
    fn check_life(&mut self, engine: &mut Engine) {
        let Some(key) = self.client(engine) else { return };
        let traffic = &engine.clients[key].traffic;
        let (sign, is_excused) = match self.stage {
            Stage::Waiting => (0, true),
            Stage::Receiving => (traffic.sent_size, traffic.backlog_size == 0),
            Stage::Loading => (traffic.sent_size + traffic.received_size, false),
            Stage::Streaming => (traffic.received_size, !self.sends_acks),
        };
        if is_excused || sign != self.life.0 {
            self.life = (sign, Instant::now());
        } else if self.life.1.elapsed().as_secs() >= engine.config.repl_timeout {
            tracing::warn!("Replica {} closed for being silent past repl-timeout", self.address());
            engine.close_client(key, Closing::Now);
        }
        if self.stage == Stage::Waiting && self.sends_acks {
            engine.clients.output(key).encoded(b"\n");
        }
    }
}

pub struct Feed {
    pub history: History,
    pub replicas: Vec<Replica>,
    /// How far the stream of effects has been taken.
    taken_offset: u64,
    ticked: Instant,
    pinged: Instant,
    /// When there was last a replica.
    used: Instant,
}

impl Feed {
    pub fn new() -> Self {
        let now = Instant::now();
        let history = History::unrelated(0);
        Self { history, replicas: Vec::new(), taken_offset: 0, ticked: now, pinged: now, used: now }
    }

    pub fn replica(&mut self, client_id: u64) -> Option<&mut Replica> {
        self.replicas.iter_mut().find(|replica| replica.client_id == client_id)
    }

    /// Those that INFO and ROLE show.
    pub fn listed<'a>(&'a self, engine: &'a Engine) -> impl Iterator<Item = &'a Replica> {
        self.replicas.iter().filter(|it| !it.wishes.omits_stream && it.client(engine).is_some())
    }

    /// Makes a client a replica. Given an offset it is sent the history from there on; otherwise
    /// it waits for a snapshot.
    pub fn add(
        &mut self,
        engine: &mut Engine,
        key: ClientKey,
        sends_acks: bool,
        offset: Option<u64>,
    ) {
        let (client, now) = (&mut engine.clients[key], Instant::now());
        let mut wishes = client.sync_wishes.take().map(|it| *it).unwrap_or_default();
        if let Peer::Tcp { remote, .. } = client.peer {
            wishes.host.get_or_insert_with(|| remote.ip().to_canonical().to_string());
        }
        // A reply would land inside the snapshot or the stream.
        (client.partner, client.reply_mode) = (Some(ClientClass::Replica), ReplyMode::Off);
        client.traffic.spared_size = if offset.is_none() { SNAPSHOT_LEAD_SIZE } else { 0 };
        let client_id = client.id;
        engine.release_client(key);
        if !wishes.omits_stream && !self.history.is_recorded() {
            let start = Position { id: random_id(), offset: self.history.offset };
            self.history = History::recorded_from(start);
            self.record_effects(engine);
        }
        if self.replicas.is_empty() {
            (self.pinged, self.ticked) = (now, now);
        }
        self.replicas.push(Replica {
            client_id,
            wishes,
            sends_acks,
            stage: if offset.is_some() { Stage::Streaming } else { Stage::Waiting },
            offset,
            ack: None,
            acked: now,
            life: (0, now),
        });
    }

    pub fn acknowledge(&mut self, engine: &mut Engine, key: ClientKey, ack: Ack) {
        let client = &mut engine.clients[key];
        let Some(replica) = self.replica(client.id).filter(|it| it.is_online()) else { return };
        if std::mem::replace(&mut replica.stage, Stage::Streaming) == Stage::Loading {
            tracing::info!("Replica {} has loaded its snapshot", replica.address());
        }
        client.traffic.spared_size = 0;
        (replica.ack, replica.acked) = (Some(ack), Instant::now());
        self.publish(engine);
    }

    /// They come back, and learn what has become of the history.
    pub fn drop_replicas(&mut self, engine: &mut Engine) {
        for replica in self.replicas.drain(..) {
            replica
                .client(engine)
                .into_iter()
                .for_each(|key| engine.close_client(key, Closing::Now));
        }
        self.publish(engine);
    }

    /// Ends all relation between the data and the history so far.
    pub fn forget_history(&mut self, engine: &mut Engine) {
        self.history = History::unrelated(self.history.offset);
        self.record_effects(engine);
        self.drop_replicas(engine);
    }

    /// Has this server's own effects go on with the history from now on, if it is a primary that
    /// keeps one; and otherwise not.
    pub fn record_effects(&mut self, engine: &mut Engine) {
        let is_wanted = self.history.is_recorded() && !engine.is_replica();
        engine.effects.set_wanted(Targets::REPLICAS, is_wanted);
        engine.effects.forget_database();
        engine.effects.set_replication_offset(self.history.offset);
        (self.taken_offset, self.used) = (engine.effects.offset(), Instant::now());
    }

    pub fn take_effects(&mut self, engine: &Engine) {
        if self.history.is_recorded() && !engine.is_replica() {
            self.history.append(&engine.effects.since(self.taken_offset, Targets::REPLICAS));
            self.taken_offset = engine.effects.offset();
        }
    }

    /// Ends the turn: hands every replica what is new.
    pub fn send(&mut self, engine: &mut Engine) {
        self.take_effects(engine);
        self.replicas.retain(|replica| replica.client(engine).is_some());
        let end = self.history.offset;
        let mut needed = end.saturating_sub(engine.config.repl_backlog_size as u64);
        for replica in &mut self.replicas {
            let (Some(key), Some(offset)) = (replica.client(engine), replica.offset) else {
                continue;
            };
            if replica.stage == Stage::Streaming && offset < end {
                self.history.send_from(offset, engine.clients.output(key));
                replica.offset = Some(end);
            }
            let unsent = replica.offset.unwrap_or(end);
            needed = needed.min(unsent);
            engine.clients[key].traffic.held_size = (end - unsent) as usize;
            if unsent < end {
                engine.enforce_output_limit(key, 0);
            }
        }
        self.history.trim_to(needed);
        self.publish(engine);
    }

    pub fn next_tick(&self) -> Option<Instant> {
        (self.history.is_recorded() || !self.replicas.is_empty()).then(|| self.ticked + TICK_PERIOD)
    }

    /// Adds pings and questions to the stream, unless it must stand still, and drops what has timed
    /// out. No command may be in progress.
    pub fn tend(&mut self, engine: &mut Engine, stands_still: bool) {
        let may_speak = !stands_still && !self.replicas.is_empty();
        if std::mem::take(&mut engine.quorums.wants_acks) && may_speak {
            engine.effects.tell_replicas(&["REPLCONF", "GETACK", "*"]);
        }
        if self.next_tick().is_none_or(|time| time > Instant::now()) {
            return;
        }
        self.ticked = Instant::now();
        self.replicas.iter_mut().for_each(|replica| replica.check_life(engine));
        if may_speak && self.pinged.elapsed().as_secs() >= engine.config.repl_ping_replica_period {
            engine.effects.tell_replicas(&["PING"]);
            self.pinged = self.ticked;
        }
        if !self.replicas.is_empty() || engine.is_replica() {
            self.used = self.ticked;
        } else if (1..=self.used.elapsed().as_secs()).contains(&engine.config.repl_backlog_ttl) {
            tracing::info!("No replica has come within repl-backlog-ttl; freeing the backlog");
            self.forget_history(engine);
        }
    }

    fn publish(&self, engine: &mut Engine) {
        let lag_max = engine.config.min_replicas_max_lag;
        let is_good = |it: &&Replica| it.is_online() && it.acked.elapsed().as_secs() <= lag_max;
        engine.standing.good_replica_count = self.listed(engine).filter(is_good).count();
        // The replicas share their blocks, so the slowest holds all that the others do.
        let clients = self.replicas.iter().filter_map(|replica| replica.client(engine));
        let unsent_size = clients.map(|key| engine.clients[key].traffic.backlog_size).max();
        engine.standing.heap_size = self.history.kept_size().max(unsent_size.unwrap_or(0));
        engine.set_acks(self.replicas.iter().filter_map(|replica| replica.ack));
    }
}
