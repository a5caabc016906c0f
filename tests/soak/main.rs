//! The soak test: a long mixed load on a primary and its replica, which must log no warning, stay
//! equal, and level off in memory.
//!
//! `SOAK_SECONDS` is its length, and `SOAK_SERVER` the program. Time is cut into slices, each
//! of which does some work however starved the machine is, and ends with a reading of memory.

#[path = "../support/mod.rs"]
mod support;

mod load;
mod pace;
mod templates;

use std::{
    env,
    time::{Duration, Instant},
};

use load::{Load, connect};
use pace::Pace;
use support::{Client, Process, replication::replica_of};

/// A starved machine must trip no timeout.
const FLAGS: &str = "--appendonly yes --save '60 1' --repl-timeout 3600 --busy-reply-threshold 0 \
    --maxmemory 48mb --maxmemory-policy allkeys-lru --repl-backlog-size 4mb \
    --notify-keyspace-events Exe";
const SLICE_SECONDS: u64 = 5;
/// What happens at the start of a slice, in turn.
const EVENTS: [fn(&mut Pair); 6] = [
    |pair| pair.start_job("BGSAVE"),
    Pair::compare,
    |pair| pair.start_job("BGREWRITEAOF"),
    Pair::compare,
    Pair::resync,
    |_| {},
];
/// The primary's counters, none of which may stay at zero.
const COUNTERS: [&str; 8] = [
    "total_commands_processed",
    "total_connections_received",
    "evicted_keys",
    "expired_keys",
    "expired_subkeys",
    "rdb_saves",
    "aof_rewrites",
    "sync_full",
];

struct Pair {
    servers: [Process; 2],
    primary: Client,
    replica: Client,
}

impl Pair {
    fn start() -> Self {
        let program = env::var_os("SOAK_SERVER");
        let program = program.unwrap_or(env!("CARGO_BIN_EXE_cinnabar").into());
        let start = |flags: &str| Process::start(std::fs::canonicalize(&program).unwrap(), flags);
        let primary = start(FLAGS);
        let replica = start(&format!("{FLAGS} {}", replica_of(primary.address)));
        Self {
            primary: connect(primary.address),
            replica: connect(replica.address),
            servers: [primary, replica],
        }
    }

    fn start_job(&mut self, line: &str) {
        for client in [&mut self.primary, &mut self.replica] {
            let reply = client.call(line);
            assert!(!reply.is_error() || reply.text().contains("in progress"), "{line}: {reply}");
        }
    }

    /// The pause also keeps keys from expiring.
    fn compare(&mut self) {
        self.primary.expect("CLIENT PAUSE 3600000 WRITE", "+OK");
        let position =
            |it: &mut Client| ["master_replid", "master_repl_offset"].map(|name| it.info(name));
        let started = Instant::now();
        while position(&mut self.primary) != position(&mut self.replica) {
            self.check_logs();
            assert!(started.elapsed() < load::PATIENCE, "the replica does not catch up");
            std::thread::sleep(Duration::from_millis(20));
        }
        let digests = [&mut self.primary, &mut self.replica].map(|it| it.call("DEBUG DIGEST"));
        assert_eq!(digests[0], digests[1], "the replica differs from the primary");
        self.primary.expect("CLIENT UNPAUSE", "+OK");
    }

    /// A full sync, under load. It would hide a difference, so that is looked for first.
    fn resync(&mut self) {
        self.compare();
        self.replica.expect("REPLICAOF NO ONE", "+OK");
        self.replica.follow(self.servers[0].address);
    }

    fn check_logs(&self) {
        for log in self.servers.iter().map(Process::log) {
            let is_warning = |line: &&str| line.split(' ').nth(5) != Some("*");
            let warnings: Vec<_> = log.lines().filter(is_warning).collect();
            assert!(warnings.is_empty(), "{}", warnings.join("\n"));
        }
    }
}

#[test]
fn a_long_mixed_load_leaves_no_error_and_memory_levels_off() {
    let seconds = env::var("SOAK_SECONDS").map_or(60, |text| text.parse().expect("SOAK_SECONDS"));
    // Each third sees the same events.
    let third_len =
        EVENTS.len() * (seconds / SLICE_SECONDS / 3 / EVENTS.len() as u64).max(1) as usize;
    let slice = Duration::from_secs(seconds) / (3 * third_len) as u32;

    let mut pair = Pair::start();
    let mut load = Load::new(pair.servers.each_ref().map(|server| server.address));
    while pair.primary.info("evicted_keys") == "0" {
        load.fill_cache();
    }
    let (started, mut sizes) = (Instant::now(), Vec::new());
    for (number, event) in (1..).zip(EVENTS.iter().cycle().take(3 * third_len)) {
        let pace = Pace::start(&pair.servers);
        event(&mut pair);
        loop {
            load.run_round();
            let time_left = (slice * number).saturating_sub(started.elapsed());
            if time_left.is_zero() {
                break;
            }
            pace.rest(time_left);
        }
        sizes.push(pair.servers.each_ref().map(|server| server.status_size("VmRSS")));
        pair.check_logs();
    }
    pair.compare();
    let is_sound = report(&mut pair, &sizes);
    pair.check_logs();
    assert!(is_sound, "memory still grows, or something never happened");
}

/// Prints the table, and returns whether all is well with it.
fn report(pair: &mut Pair, sizes: &[[usize; 2]]) -> bool {
    let mut is_sound = true;
    for name in COUNTERS {
        let count = pair.primary.info(name);
        println!("{name:28}{count:>10}");
        is_sound &= count != "0";
    }
    println!("\n{:28}{:>10}{:>10}{:>10}", "resident MB, by third", "first", "middle", "last");
    for (index, name) in ["primary", "replica"].into_iter().enumerate() {
        // The lower quartile: a leak raises it, and snapshots and full syncs do not.
        let level_mb = |third: usize| {
            let readings = sizes.chunks(sizes.len() / 3).nth(third).unwrap();
            let mut readings: Vec<_> = readings.iter().map(|both| both[index]).collect();
            readings.sort_unstable();
            readings[readings.len() / 4] as f64 / f64::from(1 << 20)
        };
        let [first, middle, last] = [0, 1, 2].map(level_mb);
        println!("{name:28}{first:10.1}{middle:10.1}{last:10.1}");
        // A few readings say less, and a short run is still warming up.
        let tolerance = 0.05 + 2.0 / (sizes.len() / 3) as f64;
        is_sound &= last <= middle * (1.0 + tolerance);
    }
    is_sound
}
