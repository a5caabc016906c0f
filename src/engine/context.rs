//! What a handler works with: the engine, and who is calling in which database.

use super::{Client, ClientKey, Engine, Host, Targets};
use crate::{
    config::Config,
    keyspace::{Entry, Event, ExpiryMode, Need, OpenKey, Probe, Stored, StringRef, Writer},
    resp::{Error, Result, Word},
};

/// How many keys of one command are prefetched together.
const KEY_BATCH_LEN: usize = 32;

/// How a command reached the dispatch path.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Client,
    Transaction,
    Script,
}

pub struct Context<'a> {
    pub engine: &'a mut Engine,
    pub host: &'a mut dyn Host,
    pub client: ClientKey,
    /// The selected database. It becomes the client's when the request ends.
    pub db: usize,
    pub origin: Origin,
    /// Who is told of the commands. A script may choose; of keys that expire, all are told.
    pub targets: Targets,
    /// The running command has said what to log in its place.
    pub(super) has_logged: bool,
    /// The running command waits, and will be run again.
    pub(super) has_blocked: bool,
}

impl<'a> Context<'a> {
    #[inline]
    pub fn new(engine: &'a mut Engine, host: &'a mut dyn Host, client: ClientKey) -> Self {
        let db = engine.clients[client].db;
        Self {
            engine,
            host,
            client,
            db,
            origin: Origin::Client,
            targets: Targets::ALL,
            has_logged: false,
            has_blocked: false,
        }
    }

    #[inline]
    pub fn config(&self) -> &Config {
        &self.engine.config
    }

    #[inline]
    pub fn caller(&mut self) -> &mut Client {
        &mut self.engine.clients[self.client]
    }

    /// Unix time. It stands still during a command, a transaction or a script.
    #[inline]
    pub fn now_ms(&self) -> i64 {
        self.engine.keyspace.state.now_ms
    }

    #[inline]
    pub fn field_horizon_ms(&self) -> i64 {
        self.engine.keyspace.state.field_horizon_ms()
    }

    /// Whether the command comes from a log or a primary, which has accepted it already.
    #[inline]
    pub fn is_replaying(&self) -> bool {
        self.engine.keyspace.state.expiry_mode == ExpiryMode::Ignore
    }

    /// How long a command may make a string. What is replayed ran under a limit that may have
    /// been higher, so it gets the highest there is.
    #[inline]
    pub fn string_len_max(&self) -> usize {
        if self.is_replaying() { u32::MAX as usize } else { self.config().proto_max_bulk_len }
    }

    pub fn database_index(&self, index: i64) -> Result<usize> {
        usize::try_from(index)
            .ok()
            .filter(|index| *index < self.config().databases)
            .ok_or(Error::NO_SUCH_DATABASE)
    }

    /// Reads a key of any type.
    #[inline]
    pub fn entry(&mut self, key: &[u8]) -> Option<&Entry> {
        self.engine.keyspace.read(self.db, key)
    }

    /// Reads what there is to know about a key, without counting as a use of it.
    pub fn inspect(&mut self, key: &[u8]) -> Option<&Entry> {
        self.engine.keyspace.inspect(self.db, key)
    }

    #[inline]
    pub fn read<T: Stored>(&mut self, key: &[u8]) -> Result<Option<&T>> {
        self.entry(key).map(Entry::get).transpose()
    }

    #[inline]
    pub fn read_string(&mut self, key: &[u8]) -> Result<Option<StringRef<'_>>> {
        self.entry(key).map(Entry::string).transpose()
    }

    /// Reads several keys of any type, to be used together.
    pub fn entries(&mut self, keys: &[&[u8]]) -> impl Iterator<Item = Option<&Entry>> + use<'_> {
        keys.chunks(KEY_BATCH_LEN)
            .for_each(|batch| _ = self.prefetch(batch.iter().copied(), false));
        self.engine.keyspace.read_all(self.db, keys)
    }

    /// Opens a key in order to replace, remove or edit it.
    #[inline]
    pub fn open<'k>(&'k mut self, key: &'k [u8]) -> OpenKey<'k> {
        self.engine.keyspace.open(self.db, key)
    }

    #[inline(always)]
    pub fn write<'k, T: Stored>(
        &'k mut self,
        key: &'k [u8],
        event: Event,
    ) -> Result<Option<Writer<'k, T>>> {
        self.open(key).edit(event)
    }

    #[inline(always)]
    pub fn write_or_create<'k, T: Stored + Default>(
        &'k mut self,
        key: &'k [u8],
        event: Event,
    ) -> Result<Writer<'k, T>> {
        self.open(key).edit_or_else(event, T::default)
    }

    /// Loads keys that the command is about to use one by one.
    #[inline(always)]
    fn prefetch<'k>(
        &self,
        keys: impl Iterator<Item = &'k [u8]>,
        expects_strings: bool,
    ) -> [Probe<'k>; KEY_BATCH_LEN] {
        let (keyspace, mut probes, mut len) = (&self.engine.keyspace, [Probe::default(); _], 0);
        for (probe, key) in probes.iter_mut().zip(keys) {
            *probe = keyspace.probe(self.db, Need::whole(key, expects_strings));
            len += 1;
        }
        keyspace.finish_probes(&mut probes[..len]);
        probes
    }

    /// Calls `each` for every item, prefetching the items' keys a batch at a time.
    #[inline]
    pub fn for_each_key<'k, T>(
        &mut self,
        items: &'k [T],
        key_of: impl Fn(&'k T) -> &'k [u8],
        mut each: impl FnMut(&mut Self, &'k T),
    ) {
        if let [item] = items {
            return each(self, item);
        }
        for batch in items.chunks(KEY_BATCH_LEN) {
            let probes = self.prefetch(batch.iter().map(&key_of), true);
            for (item, probe) in batch.iter().zip(&probes) {
                self.engine.keyspace.expect(probe);
                each(self, item);
            }
        }
    }

    /// Gives up the running request because the server stops. What it wrote is neither logged
    /// nor acknowledged.
    #[cold]
    pub fn abandon_request(&mut self) {
        self.engine.effects.abandon();
        self.engine.effects.wanted = Targets::NONE;
        self.engine.close_client(self.client, super::Closing::Now);
    }

    /// Logs this command instead of the running one, whose effect depends on chance or the clock.
    /// Call it after the change, once for each command to log.
    #[inline]
    pub fn log_as(&mut self, words: &[&dyn Word]) {
        self.log_as_many(words, &[] as &[&[u8]]);
    }

    /// Like [`Self::log_as`], for a command that ends in a list.
    #[inline]
    pub fn log_as_many(&mut self, head: &[&dyn Word], tail: &[impl Word]) {
        self.has_logged = true;
        self.tell(self.targets, head, tail);
    }

    /// Passes on a request that changes no data, and so has no place in the log.
    #[inline]
    pub fn tell_replicas(&mut self, request: &[&[u8]]) {
        self.tell(self.targets.among(Targets::REPLICAS), &[], request);
    }

    #[inline]
    fn tell(&mut self, targets: Targets, head: &[&dyn Word], tail: &[impl Word]) {
        if self.engine.effects.is_wanted_by(targets) {
            // Keys that expired on the way must be deleted first.
            self.engine.apply_changes();
            self.engine.effects.push(self.db, targets, head, tail);
        }
    }
}
