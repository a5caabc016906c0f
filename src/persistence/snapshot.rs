//! Turns the keyspace's walk into an RDB file, and feeds it to any number of sinks at the pace of
//! the slowest.

use std::time::Duration;

use bytes::Bytes;

use crate::{
    engine::{Engine, REDIS_VERSION},
    keyspace::Walk,
    rdb::{Checksum, Encoder, Version},
};

/// Marks a snapshot as Cinnabar's.
pub(super) const OWN_VERSION_FACT: &str = "cinnabar-ver";
/// How long the walk runs before clients get their turn.
const SLICE: Duration = Duration::from_micros(500);
/// The walk pauses while a sink has this much left to write.
const BACKLOG_SIZE_MAX: usize = 2 << 20;
/// Writers to unsaved keys add to the backlog even then, and wait once it is this large.
const CONGESTED_SIZE: usize = 16 << 20;

/// Where a snapshot goes.
pub trait Sink {
    /// Called at the moment that the snapshot shows, with a version that will hold it.
    fn begin(&mut self, engine: &mut Engine, version: Version);

    /// Takes more of the records that go between header and footer. It must not wait.
    fn write(&mut self, engine: &mut Engine, chunk: Bytes);

    /// How much it has yet to pass on, or `None` if it has given up. It wakes the loop when the
    /// figure falls.
    fn backlog_size(&mut self, engine: &mut Engine) -> Option<usize>;

    /// Writers wait for a file if need be. A socket must limit its own backlog.
    fn is_file(&self) -> bool;

    /// Without an `ending`, the file will never be complete.
    fn end(self: Box<Self>, engine: &mut Engine, ending: Option<Ending>);
}

#[derive(Clone)]
pub struct Ending {
    /// The oldest that holds the records, for a sink that can still change its header.
    pub version: Version,
    pub checksum: Checksum,
}

/// What a file holds beside its header.
#[derive(Clone, Copy, PartialEq)]
pub struct Contents {
    pub has_functions: bool,
    pub has_keys: bool,
}

impl Contents {
    pub const ALL: Self = Self { has_functions: true, has_keys: true };
}

pub struct Snapshot {
    sinks: Vec<Box<dyn Sink>>,
    /// Of the records so far.
    checksum: Checksum,
}

impl Snapshot {
    /// Returns `None` if there is nothing to walk, and the file is complete already. Otherwise no
    /// other snapshot may be running.
    pub fn begin(
        engine: &mut Engine,
        mut sinks: Vec<Box<dyn Sink>>,
        contents: Contents,
    ) -> Option<Self> {
        let (mut encoder, mut records) = (Encoder::new(engine.config.rdbcompression), Vec::new());
        let facts = [
            ("redis-ver", REDIS_VERSION.into()),
            ("redis-bits", usize::BITS.to_string()),
            ("ctime", (engine.clock.now_ms() / 1000).to_string()),
            ("used-mem", engine.keyspace.heap_size().to_string()),
            (OWN_VERSION_FACT, env!("CARGO_PKG_VERSION").into()),
        ];
        let stream_db = ("repl-stream-db", engine.standing.stream_db.to_string());
        for (name, value) in facts.into_iter().chain(engine.is_replica().then_some(stream_db)) {
            encoder.aux(&mut records, name, value.as_bytes());
        }
        for source in engine.scripts.library_sources().iter().filter(|_| contents.has_functions) {
            encoder.function(&mut records, source);
        }
        let has_keys = contents.has_keys && engine.keyspace.has_keys();
        let version = if has_keys { engine.keyspace.rdb_version() } else { Version::BASE };
        sinks.iter_mut().for_each(|sink| sink.begin(engine, version.max(encoder.version())));
        let mut snapshot = Self { sinks, checksum: Checksum::default() };
        snapshot.send_records(engine, records);
        if !has_keys {
            snapshot.finish(engine, encoder.version());
            return None;
        }
        engine.keyspace.begin_walk(encoder);
        Some(snapshot)
    }

    /// Whether [`Self::advance`] would get anywhere.
    pub fn can_advance(&mut self, engine: &mut Engine) -> bool {
        let (mut backlog_size, mut holding_size) = (0, 0);
        self.sinks.retain_mut(|sink| {
            let Some(size) = sink.backlog_size(engine) else { return false };
            backlog_size = backlog_size.max(size);
            holding_size = holding_size.max(if sink.is_file() { size } else { 0 });
            true
        });
        if let Some(walk) = engine.keyspace.walk() {
            walk.set_congested(holding_size + walk.pending_size() > CONGESTED_SIZE);
            if self.sinks.is_empty() {
                walk.abandon();
            }
            if walk.take_relief() {
                engine.resume_walk_waiters();
            }
        }
        // A slow socket may hold up the walk, but not the clients that wait for it.
        (if engine.has_walk_waiters() { holding_size } else { backlog_size }) < BACKLOG_SIZE_MAX
    }

    /// Walks for one slice of time. Returns `None` once the file is complete.
    pub fn advance(mut self, engine: &mut Engine) -> Option<Self> {
        let (started, may_walk) = (engine.clock.tick(), self.can_advance(engine));
        loop {
            if let Some(chunk) = engine.keyspace.walk().and_then(|walk| walk.take_chunk(false)) {
                self.send_records(engine, chunk);
            } else if !may_walk {
                return Some(self);
            } else if let Some(walk) = engine.keyspace.step_walk() {
                self.finish_walk(engine, *walk);
                return None;
            }
            engine.clock.tick();
            if engine.clock.since(started) > SLICE {
                return Some(self);
            }
        }
    }

    /// Only the loop can empty their backlogs, so they cannot stay while it stands still.
    pub fn drop_sockets(&mut self, engine: &mut Engine) {
        let sockets = self.sinks.extract_if(.., |sink| !sink.is_file());
        sockets.for_each(|sink| sink.end(engine, None));
    }

    fn finish_walk(mut self, engine: &mut Engine, mut walk: Walk) {
        while let Some(chunk) = walk.take_chunk(true) {
            self.send_records(engine, chunk);
        }
        engine.resume_walk_waiters();
        self.finish(engine, walk.version());
    }

    fn finish(self, engine: &mut Engine, version: Version) {
        let ending = Ending { version, checksum: self.checksum };
        self.sinks.into_iter().for_each(|sink| sink.end(engine, Some(ending.clone())));
    }

    fn send_records(&mut self, engine: &mut Engine, records: Vec<u8>) {
        self.checksum.update(&records);
        let chunk = Bytes::from(records);
        self.sinks.iter_mut().for_each(|sink| sink.write(engine, chunk.clone()));
    }
}
