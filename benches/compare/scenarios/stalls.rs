//! How long a bystander's PING can be held up by work that grows with the data.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use crate::{
    contender::{Contender, Kind},
    load::Requests,
    support::eventually,
};

/// Runs `work` while another client sends a PING every fraction of a millisecond.
pub fn longest_wait(server: &Contender, work: impl FnOnce()) -> String {
    let (is_over, mut bystander) = (AtomicBool::new(false), server.client());
    thread::scope(|scope| {
        let pinging = scope.spawn(|| {
            let mut longest = Duration::ZERO;
            while !is_over.load(Relaxed) {
                let started = Instant::now();
                bystander.call("PING");
                longest = longest.max(started.elapsed());
                thread::sleep(Duration::from_micros(200));
            }
            longest
        });
        work();
        is_over.store(true, Relaxed);
        format!("longest wait {:.1?}", pinging.join().unwrap())
    })
}

pub fn growth(kind: Kind) -> String {
    let (server, requests) =
        (Contender::start(kind, ""), Requests::filling("SET key:{n:8} {x16}", 10_000_000));
    longest_wait(&server, || server.fill(&requests))
}

pub fn mass_expiry(kind: Kind) -> String {
    let server = Contender::start(kind, "");
    let mut client = server.client();
    let deadline = client.call("TIME").items()[0].integer() + 5;
    server.fill(&Requests::filling(&format!("SET key:{{n:8}} {{x16}} EXAT {deadline}"), 1_000_000));
    assert_eq!(client.call("DBSIZE").integer(), 1_000_000, "keys expired during the fill");
    longest_wait(&server, || eventually("all keys expire", || client.call("DBSIZE").integer() == 0))
}

pub fn delete_big_set(kind: Kind) -> String {
    let server = Contender::start(kind, "");
    server.fill(&Requests::filling("SADD big member-with-a-long-name:{n:8}", 2_000_000));
    let after = Requests::filling("SET key:{n:8} {x16}", 1_000_000);
    longest_wait(&server, || {
        server.client().expect("DEL big", ":1");
        // Memory that another thread freed is taken back by later allocations.
        server.fill(&after);
    })
}
