//! `kill -9` at any moment loses no acknowledged write, and half-applies nothing.

use std::{
    io::Write,
    sync::atomic::{AtomicI64, Ordering::Relaxed},
    thread,
    time::Duration,
};

use rand::{RngExt, SeedableRng, rngs::SmallRng};

use super::commands;
use crate::support::{Client, Process, Value, eventually};

/// Each adds one to two counters and one element to a list, atomically. The last reply is a count.
const WRITERS: &[&str] = &[
    "MULTI; INCR {w}:a; RPUSH {w}:list x; HINCRBY {w}:b n 1; EXEC",
    "EVAL \"redis.call('incr', KEYS[1]) redis.call('rpush', KEYS[2], 'x') return redis.call('hincrby', KEYS[3], 'n', 1)\" \
     3 {w}:a {w}:list {w}:b",
    "MULTI; INCR {w}:a; RENAME {w}:a {w}:c; MOVE {w}:c 1; SELECT 1; MOVE {w}:c 0; SELECT 0; RENAME {w}:c {w}:a; \
     RPUSH {w}:list x; HINCRBY {w}:b n 1; EXEC",
];
const BALLAST_LEN: i64 = 3000;

/// Repeats the lines until the server dies, and keeps the last count that it acknowledged.
fn write_until_killed(mut client: Client, lines: &str, acknowledged: &AtomicI64) -> Option<()> {
    let (requests, reply_count) = (commands(lines).repeat(4), lines.split(';').count());
    loop {
        client.0.get_mut().write_all(&requests).ok()?;
        for _ in 0..4 {
            let replies: Option<Vec<_>> =
                (0..reply_count).map(|_| client.try_read().ok()).collect();
            let count = match replies?.pop()? {
                Value::Many(_, items) => items.last()?.integer(),
                reply => reply.integer(),
            };
            acknowledged.store(count, Relaxed);
        }
    }
}

fn rewrite_until_killed(mut client: Client) -> Option<()> {
    loop {
        for line in ["BGREWRITEAOF", "BGSAVE"] {
            client.0.get_mut().write_all(&commands(line)).ok()?;
            client.try_read().ok()?;
            thread::sleep(Duration::from_millis(3));
        }
    }
}

/// `ROUNDS=100` makes it the long form.
#[test]
fn a_killed_server_keeps_every_acknowledged_write() {
    let (mut server, mut rng) = (Process::cinnabar(""), SmallRng::seed_from_u64(1));
    server.client().expect(&format!("DEBUG POPULATE {BALLAST_LEN}"), "+OK");
    server.client().call("BGREWRITEAOF");
    server.client().wait_for_background_jobs();
    let mut writers: Vec<_> = WRITERS.iter().map(|lines| lines.to_string()).collect();
    writers.push("INCR {w}:a".into());
    let acknowledged: Vec<_> = writers.iter().map(|_| AtomicI64::new(0)).collect();
    for round in 0..std::env::var("ROUNDS").map_or(4, |rounds| rounds.parse().unwrap()) {
        thread::scope(|scope| {
            let counts_before: Vec<_> =
                acknowledged.iter().map(|count| count.load(Relaxed)).collect();
            for (index, (lines, count)) in writers.iter().zip(&acknowledged).enumerate() {
                let (client, lines) = (server.client(), lines.replace("{w}", &index.to_string()));
                scope.spawn(move || write_until_killed(client, &lines, count));
            }
            if round % 4 != 0 {
                let client = server.client();
                scope.spawn(|| rewrite_until_killed(client));
            }
            eventually("all writers have written", || {
                acknowledged
                    .iter()
                    .zip(&counts_before)
                    .all(|(now, before)| now.load(Relaxed) > *before)
            });
            thread::sleep(Duration::from_micros(rng.random_range(0..100_000)));
            server.kill();
        });
        server.restart("");
        let mut client = server.client();
        for (index, acknowledged) in acknowledged.iter().enumerate() {
            let count: i64 = client.call(&format!("GET {index}:a")).text().parse().unwrap();
            assert!(
                count >= acknowledged.load(Relaxed),
                "round {round}: writer {index} lost a write"
            );
            if index < WRITERS.len() {
                client.expect(&format!("LLEN {index}:list"), &format!(":{count}"));
                assert_eq!(client.call(&format!("HGET {index}:b n")).text(), count.to_string());
            }
        }
        assert_eq!(client.call("DBSIZE").integer(), BALLAST_LEN + 3 * WRITERS.len() as i64 + 1);
    }
}

#[test]
fn a_script_that_is_cut_off_by_a_signal_leaves_nothing() {
    let mut server = Process::cinnabar("--busy-reply-threshold 1");
    let (mut looping, mut other) = (server.client(), server.client());
    other.expect("SET kept 1", "+OK");
    looping.send("EVAL \"redis.call('set', 'half', 1) while true do end\" 0");
    eventually("the script is busy", || other.call("PING").is_error());
    assert!(server.stop_with("TERM").success());
    server.restart("");
    server.client().expect("KEYS *", "*[\"kept\"]");
}
