use std::{collections::BTreeSet, process::Command};

use rand::{RngExt, SeedableRng, rngs::SmallRng};

use crate::{
    differential::draw_writes,
    support::{
        Client, Embedded, Process, Value, eventually, free_port, replication::replica_of, tls,
    },
};

const PEER: &str = "--save '' --repl-diskless-sync-delay 0";
/// Deadlines that pass while the test runs.
const FLEETING: [&str; 4] = [
    "SET fleeting:# 1 PX #",
    "APPEND fleeting:# x",
    "HSETEX fleeting PX # FIELDS 1 f# 5",
    "HINCRBY fleeting f# 1",
];

/// Valkey's digest leaves out whether a field has a deadline, and Redis's does not.
const PERSIST_FIELDS: &str = "redis.call('DEL', 'fleeting') \
    for _, field in ipairs(redis.pcall('HKEYS', key)) do redis.call('HPERSIST', key, 'FIELDS', 1, field) end";
/// A score of -0 becomes 0 when a snapshot of a small sorted set is loaded, in Redis too.
const UNSIGN_ZEROS: &str = "for _, member in ipairs(redis.pcall('ZRANGEBYSCORE', key, 0, 0)) do \
    redis.call('ZADD', key, 1, member, 0, member) end";

fn run_for_every_key(primary: &mut Client, code: &str) {
    let script = format!(
        "for db = 0, 15 do redis.call('SELECT', db) for _, key in ipairs(redis.call('KEYS', '*')) do {code} end end"
    );
    assert!(!primary.call_words(&["EVAL", &script, "0"]).is_error());
}

fn seed() -> u64 {
    std::env::var("SEED").map_or(0, |text| text.parse().unwrap())
}

fn write_at_random(primary: &mut Client, rng: &mut SmallRng, count: usize) {
    for _ in 0..count {
        for (words, in_transaction) in draw_writes(rng) {
            in_transaction.then(|| primary.call("MULTI"));
            primary.call_words(&words);
            in_transaction.then(|| primary.call("EXEC"));
        }
        if let Some(line) = FLEETING.get(rng.random_range(0..20)) {
            primary.call(&line.replace('#', &rng.random_range(1..30).to_string()));
        }
    }
}

/// The keys whose values differ, as each side dumps them.
fn differences(primary: &mut Client, replica: &mut Client) -> String {
    let mut report = String::new();
    for db in 0..16 {
        let mut sides = [&mut *primary, &mut *replica];
        sides.iter_mut().for_each(|side| side.expect(&format!("SELECT {db}"), "+OK"));
        let keys = sides.each_mut().map(|side| side.call("KEYS *"));
        let keys: BTreeSet<_> = keys.iter().flat_map(Value::items).map(Value::bytes).collect();
        for key in keys {
            let mut ask = |words: &[&[u8]]| sides.each_mut().map(|side| side.call_words(words));
            let [first, second] = ask(&[b"DEBUG", b"DIGEST-VALUE", key]);
            if first != second {
                report += &format!("{db} {}: {:?}\n", key.escape_ascii(), ask(&[b"DUMP", key]));
            }
        }
    }
    report
}

/// Holds expiry back, so that the data stands still while it is compared.
fn expect_copies(primary: &mut Client, replicas: &mut [&mut Client]) {
    primary.expect("DEBUG SET-ACTIVE-EXPIRE 0", "+OK");
    run_for_every_key(primary, UNSIGN_ZEROS);
    replicas.iter_mut().for_each(|replica| replica.catch_up_with(primary));
    let digest = primary.call("DEBUG DIGEST");
    for (index, replica) in replicas.iter_mut().enumerate() {
        if replica.call("DEBUG DIGEST") != digest {
            panic!("SEED={}, replica {index} differs:\n{}", seed(), differences(primary, replica));
        }
    }
    primary.expect("DEBUG SET-ACTIVE-EXPIRE 1", "+OK");
}

#[test]
fn a_chain_from_redis_through_cinnabar_to_redis_survives_broken_links() {
    let first = Process::redis(PEER);
    let middle = Embedded::start(&replica_of(first.address));
    let last = Process::redis(&format!("{PEER} {}", replica_of(middle.address())));
    let [mut first, mut middle, mut last] = [first.client(), middle.client(), last.client()];
    let mut rng = SmallRng::seed_from_u64(seed());
    expect_copies(&mut first, &mut [&mut middle, &mut last]);
    for round in 0..6 {
        for _ in 0..8 {
            write_at_random(&mut first, &mut rng, 100);
            let (node, class) = match rng.random_range(0..4) {
                0 => (&mut first, "replica"),
                1 => (&mut middle, "master"),
                2 => (&mut middle, "replica"),
                _ => (&mut last, "master"),
            };
            node.call(&format!("CLIENT KILL TYPE {class}"));
        }
        if round % 2 == 0 {
            // Full syncs under load, with a snapshot in each form.
            first.call(&format!(
                "CONFIG SET repl-diskless-sync {}",
                if round == 2 { "no" } else { "yes" }
            ));
            first.call_each(&["DEBUG CHANGE-REPL-ID", "CLIENT KILL TYPE replica"]);
            write_at_random(&mut first, &mut rng, 500);
        }
        expect_copies(&mut first, &mut [&mut middle, &mut last]);
    }
    for [full, partial] in [first.sync_counts(), middle.sync_counts()] {
        assert!(full >= 4 && partial > 0, "{full} full syncs and {partial} partial ones");
    }
}

#[test]
fn redis_follows_cinnabar_and_failover_goes_both_ways() {
    let (ours, redis) = (Embedded::start(""), Process::redis(&format!("{PEER} --appendonly yes")));
    let (mut primary, mut replica) = (ours.client(), redis.client());
    let mut rng = SmallRng::seed_from_u64(seed() + 1);
    write_at_random(&mut primary, &mut rng, 500);
    replica.follow(ours.address());
    replica.catch_up_with(&mut primary);
    primary.call("SET waited-for 1");
    primary.expect("WAITAOF 0 1 0", "*[:0 :1]");
    for _ in 0..2 {
        write_at_random(&mut primary, &mut rng, 1500);
        primary.expect("WAIT 1 0", ":1");
        expect_copies(&mut primary, &mut [&mut replica]);
        primary.expect("FAILOVER", "+OK");
        replica.await_info("role:master");
        primary.await_info("master_link_status:up");
        std::mem::swap(&mut primary, &mut replica);
    }
    assert_eq!(primary.sync_counts()[0] + replica.sync_counts()[0], 1);
    assert_eq!(replica.info("unexpected_error_replies"), "0");
}

#[test]
fn cinnabar_follows_valkey() {
    let (valkey, ours) = (Process::valkey(PEER), Embedded::start(""));
    let (mut primary, mut replica) = (valkey.client(), ours.client());
    let mut rng = SmallRng::seed_from_u64(seed() + 2);
    write_at_random(&mut primary, &mut rng, 800);
    primary.call_each(&["SELECT 9", "HSETEX timed EX 1000 FIELDS 1 f v"]);
    replica.follow(valkey.address);
    for _ in 0..4 {
        replica.catch_up_with(&mut primary);
        primary.call_each(&["SELECT 9", "HSETEX later PX 9000000 FIELDS 1 f v"]);
        replica.call("SELECT 9");
        replica.catch_up_with(&mut primary);
        for line in ["HPEXPIRETIME timed FIELDS 1 f", "HPEXPIRETIME later FIELDS 1 f"] {
            assert_eq!(replica.call(line), primary.call(line));
        }
        primary.call("SELECT 0");
        write_at_random(&mut primary, &mut rng, 800);
        run_for_every_key(&mut primary, PERSIST_FIELDS);
        expect_copies(&mut primary, &mut [&mut replica]);
        replica.call("CLIENT KILL TYPE master");
    }
}

#[test]
fn a_type_that_cinnabar_lacks_stops_it_in_the_stream_and_in_the_snapshot() {
    let redis = Process::redis(PEER);
    let ours = Embedded::start(&replica_of(redis.address));
    let (mut primary, mut replica) = (redis.client(), ours.client());
    primary.call("SET a 1");
    replica.catch_up_with(&mut primary);
    primary.call_each(&["ARSET array 0 x", "DEL a"]);
    for cause in ["ARSET", "of type array"] {
        replica.await_info("master_link_stopped:1");
        assert!(replica.info("master_link_error").contains(cause));
        replica.expect("EXISTS a", ":1");
        (cause == "ARSET").then(|| replica.follow(redis.address));
    }
    primary.call("DEL array");
    replica.follow(redis.address);
    replica.expect_copy_of(&mut primary);
}

#[test]
fn links_use_tls_in_both_directions() {
    let flags = format!("{} --tls-replication yes", tls::flags());
    let peer = |port: u16| format!("{PEER} {flags}").replace("auto", &port.to_string());
    let first_port = free_port();
    let first = Process::redis(&peer(first_port));
    let middle = Embedded::start(&format!("{flags} --replicaof 127.0.0.1 {first_port}"));
    let last = Process::redis(&format!("{} --replicaof 127.0.0.1 {}", peer(0), tls::port(&middle)));
    let (mut primary, mut replica) = (first.client(), last.client());
    primary.call("DEBUG POPULATE 20000");
    primary.call_each(&["DEBUG CHANGE-REPL-ID", "CLIENT KILL TYPE replica"]);
    replica.expect_copy_of(&mut primary);
    primary.call("INCR n");
    replica.expect_copy_of(&mut primary);
}

#[test]
fn a_stalled_replica_neither_stalls_the_primary_nor_outgrows_its_limit() {
    const LIMIT: usize = 8 << 20;
    let ours = Embedded::start(&format!("--client-output-buffer-limit replica {LIMIT} 0 0"));
    let stalled = Process::redis(&format!("{PEER} {}", replica_of(ours.address())));
    let signal = |name: &str| {
        let line = format!("kill -{name} {}", stalled.child.id());
        assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
    };
    let (mut primary, mut replica) = (ours.client(), stalled.client());
    replica.catch_up_with(&mut primary);
    primary.call("SET a 1");
    primary.expect("WAIT 1 0", ":1");

    signal("STOP");
    let (value, mut held_max) = ("x".repeat(100_000), 0);
    eventually("the replica is closed", || {
        assert_eq!(primary.call_words(&["SET", "a", &value]).text(), "OK");
        held_max = held_max.max(primary.info("mem_total_replication_buffers").parse().unwrap());
        primary.info("connected_slaves") == "0"
    });
    assert!((LIMIT / 2..=LIMIT).contains(&held_max), "{held_max}");
    assert!(primary.info("mem_total_replication_buffers").parse::<usize>().unwrap() < 2 << 20);
    signal("CONT");
    replica.expect_copy_of(&mut primary);
}
