//! How much memory the server uses, and what it does at `maxmemory` and `maxmemory-clients`.

use std::time::{Duration, Instant};

use super::{
    Client, ClientClass, ClientKey, Closing, Engine, Listed, TIME_SLICE,
    command::{DenyOom, Flag},
};
use crate::{
    config::Ranking,
    keyspace::ExpiryMode,
    resp::{Error, Result},
};

pub const OUT_OF_MEMORY: Error =
    Error::new("OOM command not allowed when used memory > 'maxmemory'.");

/// The allocator returns free pages only while it is in use, so it is asked to once a change of
/// this size is over. Growth counts too: it leaves the tables' outgrown segments behind.
const RELEASE_CHANGE_MIN: usize = 2 << 20;
const RELEASE_DELAY: Duration = Duration::from_millis(300);

/// Counted from the sizes of the server's own structures, as the allocator rounds them.
pub struct Usage {
    pub keyspace: usize,
    pub clients: usize,
    pub scripts: usize,
    /// Writes on their way to the log or to replicas. Evicting keys would only add to them.
    pub effects: usize,
}

impl Usage {
    pub fn total(&self) -> usize {
        self.keyspace + self.clients + self.scripts + self.effects
    }
}

#[derive(Default)]
pub struct Memory {
    pub peak_size: usize,
    /// The last command was admitted with memory over the limit and no key to evict.
    pub is_full: bool,
    /// A database, and all that counts toward the limit outside it, as last measured. Checking a
    /// command against the limit then reads only that database's totals.
    rest: Option<(usize, usize)>,
    /// Eviction ran out of time, and goes on in the next turns.
    is_evicting: bool,
    /// How far below `maxmemory` eviction aims, and the uptime at which that was decided.
    margin: usize,
    margin_decided: Duration,
    evicted_count: u64,
    /// The container's limit, while `maxmemory` is the one that follows from it.
    container_size: Option<usize>,
    /// The process is about to outgrow its container, however little the data takes.
    is_cramped: bool,
    next_warning: Duration,
    size_at_last_change: usize,
    release_at: Option<Instant>,
}

impl Memory {
    #[inline]
    pub(super) fn forget_measurement(&mut self) {
        self.rest = None;
    }

    pub(super) fn time_to_next_timer(&self) -> Option<Duration> {
        let release = self.release_at.map(|time| time.saturating_duration_since(Instant::now()));
        if self.is_evicting { Some(Duration::ZERO) } else { release }
    }
}

impl Client {
    pub fn heap_size(&self) -> usize {
        let transaction_size = self.transaction.as_ref().map_or(0, |transaction| transaction.size);
        let output_size = match self.partner {
            None => self.output.capacity().max(self.output.len()) + self.traffic.backlog_size,
            // What goes to replicas is counted among the effects.
            Some(_) => 0,
        };
        let listening_size = self.subscriptions.as_ref().map_or(0, |names| names.heap_size)
            + self.tracking.as_ref().map_or(0, |tracker| tracker.heap_size);
        size_of::<Self>()
            + self.traffic.input_heap_size
            + transaction_size
            + output_size
            + listening_size
    }
}

impl Engine {
    pub fn memory_usage(&self) -> Usage {
        Usage {
            keyspace: self.keyspace.heap_size(),
            clients: self.clients.heap_size() + self.tracking.readers.heap_size(),
            scripts: self.scripts.heap_size(),
            effects: self.effects.heap_size() + self.standing.heap_size,
        }
    }

    /// A server that outgrows its container is killed; one that reaches `maxmemory` refuses writes.
    /// The last quarter is for fragmentation, snapshots and the kernel's buffers.
    pub(super) fn limit_memory_to_cgroup(&mut self) {
        if let Some(limit) =
            super::system::cgroup_memory_limit().filter(|_| !self.config.is_given("maxmemory"))
        {
            self.fit_container(limit);
            tracing::info!(
                "maxmemory is {}, three quarters of the cgroup's memory limit",
                self.config.maxmemory
            );
        }
    }

    pub fn fit_container(&mut self, size: usize) {
        (self.config.maxmemory, self.memory.container_size) = (size / 4 * 3, Some(size));
    }

    pub(super) fn apply_memory_config(&mut self) {
        let (config, access) = (&self.config, &mut self.keyspace.state.access);
        access.counts_frequency = config.maxmemory_policy.ranking == Some(Ranking::Frequency);
        access.ranks_by_idle_time =
            matches!(config.maxmemory_policy.ranking, Some(Ranking::LastUse | Ranking::LastChange));
        access.ignores_reads = config.maxmemory_policy.ranking == Some(Ranking::LastChange);
        (access.log_factor, access.decay_minutes) = (config.lfu_log_factor, config.lfu_decay_time);
        (self.memory.margin, self.memory.is_cramped) = (0, false);
        self.memory.container_size.take_if(|size| *size / 4 * 3 != config.maxmemory);
        (self.memory.is_full, self.memory.is_evicting) = (false, config.maxmemory != 0);
    }

    /// With memory full, refuses a command that may need more.
    #[inline]
    pub(super) fn admit_to_memory(
        &mut self,
        key: ClientKey,
        command: Listed,
        words: &[&[u8]],
    ) -> Result {
        self.make_room(self.clients[key].db);
        let needs_memory = || match self.clients[key].transaction_run_by(&command) {
            Some(queued) => queued.has_any(&[DenyOom]),
            None => self.request_flags(&command, words) & Flag::bits(&[DenyOom]) != 0,
        };
        if self.memory.is_full && needs_memory() { Err(OUT_OF_MEMORY) } else { Ok(()) }
    }

    /// Before a command in `db`: evicts keys if memory is over the limit, and notes whether it still is.
    #[inline]
    fn make_room(&mut self, db: usize) {
        self.memory.is_full = !self.is_known_to_have_room(db) && !self.evict_to_limit(db);
    }

    #[inline]
    pub(super) fn is_known_to_have_room(&self, db: usize) -> bool {
        let has_room = |(measured_db, rest): (usize, usize)| {
            measured_db == db
                && rest + self.keyspace.databases()[db].heap_size() <= self.config.maxmemory
        };
        self.config.maxmemory == 0 || self.memory.rest.is_some_and(has_room)
    }

    /// Returns false if memory is over the limit and nothing more can be done about it.
    fn evict_to_limit(&mut self, db: usize) -> bool {
        let usage = self.memory_usage();
        let outside_keyspace = usage.total() - usage.effects - usage.keyspace;
        let (started, mut size) = (self.clock.tick(), usage.keyspace);
        // A pause, a running script or a primary's authority over the data all forbid eviction.
        let may_evict =
            self.keyspace.state.expiry_mode == ExpiryMode::Remove && self.busy.is_none();
        let (policy, sample_count) = (self.config.maxmemory_policy, self.config.maxmemory_samples);
        self.memory.is_evicting = false;
        while outside_keyspace + size + self.memory.margin > self.config.maxmemory
            && !self.memory.is_evicting
        {
            if !(may_evict && self.keyspace.evict(policy, sample_count)) {
                self.memory.rest = None;
                return outside_keyspace + size <= self.config.maxmemory && !self.memory.is_cramped;
            }
            self.apply_changes();
            self.effects.commit_separately();
            size = self.keyspace.heap_size();
            self.clock.tick();
            self.memory.is_evicting = self.clock.since(started) > TIME_SLICE;
        }
        let rest = outside_keyspace + self.memory.margin + size
            - self.keyspace.databases()[db].heap_size();
        self.memory.rest = Some((db, rest));
        true
    }

    /// When the sizes of values change, surviving keys pin pages that new values cannot use, and the
    /// process grows although the data does not. Evicting somewhat more empties those pages.
    /// Near the container's limit, memory counts as full until the process has shrunk.
    fn decide_margin(&mut self, usage: &Usage) {
        const INTERVAL: Duration = Duration::from_millis(5);
        const GAIN: usize = 8;
        let (limit, uptime) = (self.config.maxmemory, self.clock.uptime());
        let evicts = limit != 0 && self.config.maxmemory_policy.ranking.is_some();
        let is_wanted = evicts || self.memory.container_size.is_some();
        if !(is_wanted && self.config.owns_process())
            || uptime < self.memory.margin_decided + INTERVAL
        {
            return;
        }
        // The program itself takes some megabytes.
        let tolerated = limit.saturating_add((limit / 14).max(16 << 20) + usage.effects);
        let resident_size = super::system::resident_size().unwrap_or(0);
        let is_cramped =
            self.memory.container_size.is_some_and(|size| resident_size > size / 16 * 15);
        let margin = match resident_size.saturating_sub(tolerated) {
            _ if is_cramped => limit,
            excess if evicts => (GAIN * excess).min(limit / 3),
            _ => 0,
        };
        if is_cramped != std::mem::replace(&mut self.memory.is_cramped, is_cramped) {
            self.memory.rest = None;
            self.log_cramp(resident_size, usage);
        }
        (self.memory.margin, self.memory.margin_decided) = (margin, uptime);
        // Pages that eviction has emptied go back while it is still going on.
        if margin > 0 && self.keyspace.state.counters.evicted_keys != self.memory.evicted_count {
            let soon = Instant::now() + 4 * INTERVAL;
            self.memory.release_at =
                Some(self.memory.release_at.map_or(soon, |time| time.min(soon)));
        }
        self.memory.evicted_count = self.keyspace.state.counters.evicted_keys;
    }

    fn log_cramp(&mut self, resident_size: usize, usage: &Usage) {
        const PERIOD: Duration = Duration::from_secs(60);
        let uptime = self.clock.uptime();
        if self.memory.is_cramped && uptime >= self.memory.next_warning {
            self.memory.next_warning = uptime + PERIOD;
            tracing::warn!(
                "The process takes {resident_size} bytes for {} in use, which is near its \
                 container's limit; memory counts as full until it has shrunk",
                usage.total()
            );
        }
    }

    /// Once a turn.
    pub(super) fn manage_memory(&mut self) {
        if self.memory.is_evicting {
            self.evict_to_limit(0);
        }
        self.evict_clients();
        let usage = self.memory_usage();
        self.decide_margin(&usage);
        let (size, memory) = (usage.total(), &mut self.memory);
        memory.peak_size = memory.peak_size.max(size);
        let is_changing = memory.size_at_last_change.abs_diff(size) >= RELEASE_CHANGE_MIN
            || self.keyspace.state.reclaimer().pending_count() > 0;
        if is_changing && (memory.margin == 0 || memory.release_at.is_none()) {
            (memory.size_at_last_change, memory.release_at) =
                (size, Some(Instant::now() + RELEASE_DELAY));
        } else if memory.release_at.take_if(|time| *time <= Instant::now()).is_some() {
            // This thread's own empty pages go to the pool, from which the other thread returns them.
            mimalloc::collect(false);
            self.keyspace.state.release_free_memory();
        }
    }

    /// Disconnects the largest clients until the rest fit `maxmemory-clients`.
    fn evict_clients(&mut self) {
        /// A smaller limit would leave no room for the client that could raise it.
        const LIMIT_MIN: usize = 128 * 1024;
        let limit = self.config.maxmemory_clients.of(self.config.maxmemory);
        if limit == 0 || self.clients.heap_size() <= limit.max(LIMIT_MIN) {
            return;
        }
        let is_ordinary = |client: &Client| {
            matches!(client.class(), ClientClass::Normal | ClientClass::Subscriber)
        };
        let ordinary =
            self.clients.iter().filter(|(_, client)| client.is_connected() && is_ordinary(client));
        let mut sizes: Vec<_> =
            ordinary.map(|(key, client)| (!client.no_evict, client.heap_size(), key)).collect();
        let mut total: usize = sizes.iter().map(|(_, size, _)| size).sum();
        sizes.sort_unstable();
        while let Some((true, size, key)) = sizes.pop().filter(|_| total > limit.max(LIMIT_MIN)) {
            tracing::info!(
                "Client {} closed because clients use more than maxmemory-clients",
                self.clients[key].id
            );
            self.stats.evicted_clients += 1;
            self.close_client(key, Closing::Now);
            total -= size;
        }
    }
}
