//! Runs commands: everything between a parsed request and its reply that is not one command's own.
//!
//! The engine touches no socket. The server hands it each client's [`Inbox`](crate::resp::Inbox)
//! and sends what it finds in the client's output.
//!
//! | To learn about | Read |
//! |---|---|
//! | A request's way | `pipeline`, `admission`, `dispatch`, then `changes` and `effects` |
//! | What a command is, and is handed | `command`, `keys`, `command_table`, `args`, `context` |
//! | Why a request is refused | `acl`, `cluster`, `memory`, `durability`, `role` |
//! | Why one waits | `transaction`, `blocking`, `quorum`, `pause` |
//! | Who hears of it | `clients`, `pubsub`, `tracking`, `monitoring` |

mod absent;
pub mod acl;
mod admission;
mod args;
mod blocking;
mod changes;
mod clients;
mod clock;
mod cluster;
pub mod command;
mod command_table;
mod context;
mod dispatch;
mod durability;
mod effects;
mod key_map;
mod keys;
mod memory;
mod monitoring;
mod pause;
mod pipeline;
mod prefix_map;
mod pubsub;
mod quorum;
mod role;
mod scripts;
pub mod system;
mod tracking;
mod transaction;

use std::{rc::Rc, time::Duration};

pub use args::{Args, Argument};
pub use blocking::{Unblock, Wait};
pub use clients::{Client, ClientClass, ClientKey, Clients, Closing, Peer, ReplyMode};
pub use clock::{Clock, Tick};
pub use cluster::Slot;
pub use command_table::{CommandId, CommandTable, Listed};
pub use context::{Context, Origin};
pub use effects::Targets;
pub use keys::{Extent, KeyFlag, Start};
pub use memory::OUT_OF_MEMORY;
pub use monitoring::{
    Histogram, HotKeys, HotKeysOptions, SlowTotals, Spike, Spikes, Stats, ThreadStats,
};
pub use pipeline::Progress;
pub use pubsub::Topic;
pub use quorum::{Ack, Quorum};
pub use role::{PRIMARY_DOWN, SyncWishes};
pub use scripts::{LoadPolicy, Scripts};
pub use tracking::{Tracker, TrackingMode};
pub use transaction::Transaction;

use crate::{config::Config, keyspace::Keyspace, resp::Error};

/// The version of Redis that Cinnabar answers as. Clients switch features on it.
pub const REDIS_VERSION: &str = "8.8.0";

/// How long one piece of background work, or one client's pipeline, may hold up the others.
pub const TIME_SLICE: Duration = Duration::from_millis(1);

/// What commands need from the server that runs the engine.
pub trait Host {
    /// Serves the other clients once, without waiting, from inside a long command.
    fn serve_while_busy(&mut self, engine: &mut Engine);

    /// Puts changed settings into effect, or returns the name of one that cannot be, and why.
    fn reconfigure(&mut self, config: &mut Config) -> Result<(), (&'static str, String)>;
}

pub struct Engine {
    pub config: Config,
    pub clock: Clock,
    pub commands: CommandTable,
    pub keyspace: Keyspace,
    pub clients: Clients,
    pub acl: acl::Acl,
    pub stats: Stats,
    pub pubsub: pubsub::PubSub,
    pub tracking: tracking::Tracking,
    pub monitoring: monitoring::Monitoring,
    pub rates: monitoring::Rates,
    pub memory: memory::Memory,
    /// Forty hex digits that are new at every start.
    pub run_id: String,
    pub effects: effects::Effects,
    pub scripts: Rc<dyn Scripts>,
    /// Kept here for the commands; only the layers above know their types.
    pub persistence: Option<Rc<dyn std::any::Any>>,
    pub replication: Option<Rc<dyn std::any::Any>>,
    pub durability: durability::Durability,
    pub standing: role::Standing,
    pub quorums: quorum::Quorums,
    pub rng: rand::rngs::SmallRng,
    /// The refusal that other clients get while a long command lets them in.
    pub busy: Option<Error>,
    /// The server stops at the end of this turn.
    pub is_stopping: bool,
    /// A write panicked, so the data in memory must not be saved.
    pub is_damaged: bool,
    /// PFDEBUG SIMD can turn it off, to compare results.
    pub hyperloglog_uses_simd: bool,
    blocking: blocking::Blocking,
    watchers: transaction::Watchers,
    pause: pause::Pause,
    /// The client whose command is running.
    caller: Option<ClientKey>,
    next_client_sweep_ms: Option<i64>,
    /// Whether a panic now could leave the data half changed.
    is_writing: bool,
}

impl Engine {
    pub fn new(config: Config, commands: CommandTable, scripts: Rc<dyn Scripts>) -> Self {
        let clock = Clock::new();
        let mut engine = Self {
            keyspace: Keyspace::new(config.databases),
            stats: Stats::new(commands.len()),
            clients: Clients::default(),
            acl: acl::Acl::default(),
            effects: effects::Effects::default(),
            rng: rand::make_rng(),
            persistence: None,
            replication: None,
            durability: Default::default(),
            standing: Default::default(),
            quorums: Default::default(),
            busy: None,
            rates: monitoring::Rates::default(),
            memory: memory::Memory::default(),
            run_id: hex::encode(rand::random::<[u8; 20]>()),
            is_stopping: false,
            is_damaged: false,
            hyperloglog_uses_simd: true,
            blocking: blocking::Blocking::default(),
            watchers: transaction::Watchers::default(),
            pause: pause::Pause::default(),
            pubsub: pubsub::PubSub::default(),
            tracking: tracking::Tracking::default(),
            monitoring: monitoring::Monitoring::default(),
            caller: None,
            next_client_sweep_ms: None,
            is_writing: false,
            config,
            clock,
            commands,
            scripts,
        };
        engine.limit_memory_to_cgroup();
        engine.apply_config();
        engine.read_clock();
        engine
    }

    /// Hands the settings to the parts that keep their own copy.
    pub fn apply_config(&mut self) {
        self.apply_access_settings();
        self.update_monitoring();
        self.schedule_client_sweep();
        self.scripts.configure(&self.config);
        self.config.publish_log_level();
        self.apply_memory_config();
        self.update_observers();
    }

    pub fn read_clock(&mut self) {
        self.clock.synchronize();
        self.memory.forget_measurement();
        if self.busy.is_none() {
            self.keyspace.state.now_ms = self.clock.now_ms();
        }
    }

    /// How long the server may sleep before [`Self::run_timers`] has work.
    pub fn time_to_next_timer(&self) -> Option<Duration> {
        if self.tracks_too_many_keys() {
            return Some(Duration::ZERO);
        }
        // A key lives through the millisecond of its deadline.
        let expiry_ms = self.keyspace.next_timer_ms().checked_add(1);
        let next_ms = [
            expiry_ms,
            self.blocking.next_deadline_ms(),
            self.pause.end_ms(),
            self.next_client_sweep_ms,
            self.hot_keys_deadline_ms(),
        ]
        .into_iter()
        .flatten()
        .min();
        [
            next_ms.and_then(|time_ms| self.clock.time_until(time_ms)),
            self.memory.time_to_next_timer(),
        ]
        .into_iter()
        .flatten()
        .min()
    }

    /// Does whatever the passing of time calls for, for one time slice at most.
    pub fn run_timers(&mut self, host: &mut dyn Host) {
        self.read_clock();
        self.end_pause_if_over();
        self.time_out_blocked_clients();
        self.sweep_clients_if_due();
        self.stop_hot_keys_if_due();
        let started = self.clock.last_tick();
        while self.keyspace.next_timer_ms() < self.keyspace.state.now_ms
            && self.clock.since(started) < TIME_SLICE
        {
            self.keyspace.expire_some();
            self.apply_changes();
            self.effects.commit_separately();
            self.clock.tick();
        }
        self.manage_memory();
        self.note_latency("expire-cycle", self.clock.since(started));
        self.serve_blocked_clients(host);
        self.drop_excess_tracked_keys();
        self.broadcast_invalidations();
        if self.rates.wants_sample(self.clock.uptime()) {
            self.rates.add_sample(self.clock.uptime(), self.stats.running_totals());
        }
    }

    /// Stops running a client's requests, and has the server close its connection.
    pub fn close_client(&mut self, key: ClientKey, closing: Closing) {
        self.release_client(key);
        let client = &mut self.clients[key];
        client.closing = client.closing.max(Some(closing));
        self.clients.queue_output(key);
    }

    /// Forgets a client whose connection is closed.
    pub fn remove_client(&mut self, key: ClientKey) {
        self.release_client(key);
        self.clients.remove(key);
    }

    /// Ends everything that a client waits for, listens to, watches or has queued.
    pub fn release_client(&mut self, key: ClientKey) {
        self.stop_waiting(key);
        self.discard_transaction(key);
        self.unsubscribe_from_all(key);
        self.stop_tracking(key);
        self.stop_monitor(key);
    }
}
