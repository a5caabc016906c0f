//! A hundred clients at once on the benchmark's lock and limiters.

use std::{
    sync::{
        Barrier,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread,
};

use crate::support::{Client, Embedded};

const CLIENT_COUNT: usize = 100;

const LOCK: &str = include_str!("../../../benches/compare/scripts/lock.lua");
const UNLOCK: &str = "if redis.call('hincrby', KEYS[1], ARGV[1], -1) == 0 then \
                          redis.call('del', KEYS[1]) redis.call('rpush', 'free', 1) end";
const TOKEN_BUCKET: &str = include_str!("../../../benches/compare/scripts/token-bucket.lua");
const SLIDING_WINDOW: &str = include_str!("../../../benches/compare/scripts/sliding-window.lua");

/// Adds up what the clients return. Each is given its number.
fn all_at_once(server: &Embedded, work: impl Fn(&mut Client, usize) -> i64 + Sync) -> i64 {
    let start = Barrier::new(CLIENT_COUNT);
    let run = |number| {
        let mut client = server.client();
        start.wait();
        work(&mut client, number)
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..CLIENT_COUNT).map(|n| scope.spawn(move || run(n))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}

#[test]
fn holders_of_a_lock_never_overlap() {
    let (server, is_held) = (Embedded::frozen(""), AtomicBool::new(false));
    all_at_once(&server, |client, number| {
        let owner = number.to_string();
        let lock = |client: &mut Client| {
            client.call_words(&["EVAL", LOCK, "1", "lock", "30000", &owner]).to_string() == "$nil"
        };
        for _ in 0..3 {
            while !lock(client) {
                client.call("BLPOP free 0");
            }
            assert!(!is_held.swap(true, SeqCst));
            assert!(lock(client), "the holder may enter again");
            let count = client.call("STRLEN log").integer();
            client.call_words(&["EVAL", UNLOCK, "1", "lock", &owner]);
            client.call(&format!("SETRANGE log {count} x"));
            is_held.store(false, SeqCst);
            client.call_words(&["EVAL", UNLOCK, "1", "lock", &owner]);
        }
        0
    });
    server.client().expect("STRLEN log", ":300");
}

#[test]
fn limiters_admit_exactly_their_limit() {
    let server = Embedded::frozen("");
    for (key, script, rate) in [("bucket", TOKEN_BUCKET, "1"), ("window", SLIDING_WINDOW, "1000")] {
        let admitted = all_at_once(&server, |client, number| {
            let ask = |attempt| {
                let name = format!("{number}/{attempt}");
                client.call_words(&["EVAL", script, "1", key, "137", rate, "5000", &name]).integer()
            };
            (0..5).map(ask).sum()
        });
        assert_eq!(admitted, 137, "{key}");
    }
}
