//! What the crate in `fuzz/` needs: a server with no sockets, and the parsers that stand alone.

use std::{cell::RefCell, io, path::Path, rc::Rc, sync::LazyLock, task::Waker};

use rand::SeedableRng;

use crate::{
    commands,
    config::Config,
    engine::{
        Args, Argument, ClientKey, CommandTable, Context, Engine, Host, Peer, Progress, Targets,
        command::{Command, Family, Handler},
    },
    net::Poller,
    persistence::{self, Persistence},
    replication::Replication,
    resp::{self, Error, Reply},
    scripting::Scripting,
    types::SortedSet,
};
pub use crate::{
    config::lines,
    resp::{Inbox, Limits, encode_request},
    text::Glob,
};

/// Every rig's clock starts here, and stands still.
pub const START_MS: i64 = 2_000_000_000_000;

/// These reach other servers, stop this one or start a log. Their handlers are replaced, so that
/// no script or replayed log gets to them either.
const LEFT_OUT: &[&str] =
    &["migrate", "replicaof", "slaveof", "failover", "shutdown", "sync", "psync", "bgrewriteaof"];
const DEBUG_SUBCOMMANDS: &[&str] = &["clock", "digest", "digest-value", "object"];
const REFUSAL: Error = Error::new("ERR left out of fuzzing");

/// What the names start with that CONFIG SET may change. None is a path, an address or a limit that
/// keeps a run short.
pub const TUNABLE: &[&str] = &[
    "acl-",
    "acllog-",
    "bf-",
    "hash-",
    "hll-",
    "latency-",
    "lfu-",
    "list-",
    "maxmemory",
    "notify-",
    "rdbcompression",
    "set-",
    "slowlog-",
    "stream-",
    "timeout",
    "tracking-",
    "zset-",
];

thread_local! {
    static COMMANDS: CommandTable = confined_commands();
}

fn confined_commands() -> CommandTable {
    let confine = |row: &Command| match row.name {
        "debug" => Command { handler: Some(confined_debug), ..*row },
        name if LEFT_OUT.contains(&name) => {
            Command { handler: Some(|_, _, _| Err(REFUSAL)), ..*row }
        }
        _ => Command { ..*row },
    };
    let confined = commands::families().into_iter().map(|family| {
        let commands = Vec::leak(family.commands.iter().map(confine).collect());
        &*Box::leak(Box::new(Family { commands, ..*family }))
    });
    CommandTable::new(&confined.collect::<Vec<_>>())
}

fn confined_debug(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> resp::Result {
    static DEBUG: LazyLock<Option<Handler>> =
        LazyLock::new(|| commands::table().by_full_name(b"debug")?.handler);
    let is_allowed = |name: &[u8]| DEBUG_SUBCOMMANDS.iter().any(|allowed| name.is(allowed));
    DEBUG.filter(|_| args.peek().is_some_and(is_allowed)).ok_or(REFUSAL)?(ctx, args, reply)
}

struct Confinement(Vec<(String, Vec<u8>)>);

impl Host for Confinement {
    /// Nobody is there to kill an endless script.
    fn serve_while_busy(&mut self, engine: &mut Engine) {
        engine.is_stopping |= !engine.durability.is_loading;
    }

    fn reconfigure(&mut self, config: &mut Config) -> Result<(), (&'static str, String)> {
        let is_kept = fixed_values(config) == self.0;
        is_kept.then_some(()).ok_or_else(|| ("", REFUSAL.to_string()))
    }
}

fn fixed_values(config: &Config) -> Vec<(String, Vec<u8>)> {
    let is_tunable = |name: &str| TUNABLE.iter().any(|start| name.starts_with(start));
    config.values().filter(|(name, _)| !is_tunable(name)).collect()
}

/// The engine as the server's loop drives it, with buffers for connections.
pub struct Rig {
    engine: Engine,
    host: Confinement,
    persistence: Rc<RefCell<Persistence>>,
    connections: Vec<(ClientKey, Inbox)>,
    effects: Vec<u8>,
    _poller: Poller,
}

impl Rig {
    /// Loads what is in the directory that `config` names.
    pub fn start(mut config: Config, connection_count: usize) -> io::Result<Self> {
        config.settle_cluster().map_err(io::Error::other)?;
        assert!(config.is_given("dir") && config.settle_persistence());
        let mut host = Confinement(fixed_values(&config));
        let mut engine =
            Engine::new(config, COMMANDS.with(Clone::clone), Rc::new(Scripting::default()));
        engine.rng = SeedableRng::seed_from_u64(0);
        engine.clock.set_frozen(true);
        engine.clock.advance(START_MS - engine.clock.now_ms());
        engine.read_clock();
        engine.set_up_access()?;
        let poller = Poller::new()?;
        let persistence = Persistence::install(&mut engine, Waker::noop().clone());
        Replication::install(&mut engine, &poller);
        persistence::restore(&mut engine, &mut host)?;
        engine.effects.set_wanted(Targets::LOG, true);
        let connect = |_| (connect(&mut engine), Inbox::default());
        let connections = (0..connection_count).map(connect).collect();
        Ok(Self { engine, host, persistence, connections, effects: Vec::new(), _poller: poller })
    }

    /// Takes a turn of the loop with this input. Returns what each connection is sent.
    pub fn send(&mut self, connection: usize, input: &[u8]) -> Vec<Vec<u8>> {
        let Self { engine, host, connections, .. } = self;
        let offset = engine.effects.offset();
        connections[connection].1.buffer().extend(input);
        for (key, inbox) in &mut *connections {
            while engine.serve(host, *key, inbox) == Progress::Yielded {}
        }
        engine.run_timers(host);
        while engine.keyspace.next_timer_ms() < engine.keyspace.state.now_ms {
            engine.run_timers(host);
        }
        self.effects.extend(&*engine.effects.since(offset, Targets::LOG));
        self.persistence.borrow_mut().write_log(engine);
        engine.effects.discard_committed();
        engine.clients.take_resumed().for_each(drop);
        engine.clients.take_with_output(&mut Vec::new());
        let take_output = |(key, inbox): &mut (ClientKey, Inbox)| {
            let output = engine.clients[*key].output.make_contiguous().to_vec();
            engine.clients[*key].output.clear();
            engine.clients.recount(*key);
            if engine.clients[*key].closing.is_some() {
                engine.remove_client(*key);
                (*key, *inbox) = (connect(engine), Inbox::default());
            }
            output
        };
        let outputs = connections.iter_mut().map(take_output).collect();
        if !engine.is_stopping {
            self.persistence.borrow_mut().tend(engine);
        }
        outputs
    }

    /// Whether it has given up on a script.
    pub fn has_stopped(&self) -> bool {
        self.engine.is_stopping
    }

    /// Takes what a log would have been given since the last call.
    pub fn take_effects(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.effects)
    }

    /// What a start compares a dump and a log by.
    pub fn digest(&self) -> [u8; 20] {
        self.engine.keyspace.digest(crate::keyspace::Detail::Full)
    }

    /// As in Redis, a score of zero loses its sign when its sorted set is loaded as a small one.
    pub fn has_negative_zero(&self) -> bool {
        let entries = self.engine.keyspace.databases().iter().flat_map(|db| db.entries().iter());
        let mut members = entries.flat_map(|entry| entry.get().ok()).flat_map(SortedSet::iter);
        members.any(|(_, score)| score == 0.0 && score.is_sign_negative())
    }

    /// Saves the dump and loads it again.
    pub fn reload(&mut self) -> io::Result<()> {
        let how = persistence::Reload { saves: true, flushes: true, merges: false };
        persistence::reload_dump(&mut self.engine, &mut self.host, how)
    }
}

fn connect(engine: &mut Engine) -> ClientKey {
    let key = engine.clients.add(Peer::Unix, engine.clock.now_ms());
    engine.log_out(key);
    key
}

/// Every setting's name and value.
pub fn settings(config: &Config) -> Vec<(String, Vec<u8>)> {
    config.values().collect()
}

/// Does what CONFIG REWRITE does to the settings in a file.
pub fn rewrite_config(config: &Config, path: &Path) -> Result<(), Box<dyn std::error::Error>> {
    config.rewrite(path, Vec::new())
}
