//! How soon expiry is announced, and what very many subscriptions or clients cost.

use std::{
    thread,
    time::{Duration, SystemTime},
};

use crate::{
    contender::{Contender, Kind},
    load::{Limit, Load, Requests},
    support::Client,
};

const CROWD_LENS: [usize; 2] = [1000, 10_000];

/// Delay queues wait for this event. The keys are few among many, and nobody touches them.
pub fn expired_event_delay(kind: Kind) -> String {
    const KEY_COUNT: usize = 1000;
    const PATIENCE: Duration = Duration::from_secs(5);
    let server = Contender::start(kind, "--notify-keyspace-events Ex");
    server.fill(&Requests::filling("SET key:{n:8} {x16} EX 3600", 500_000));
    let (mut listener, mut client) = (server.client(), server.client());
    listener.call("SUBSCRIBE __keyevent@0__:expired");
    listener.0.get_ref().set_read_timeout(Some(PATIENCE)).unwrap();
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap();
    let mut delays = Vec::new();
    thread::scope(|scope| {
        scope.spawn(|| {
            for number in 0..KEY_COUNT {
                let deadline_ms = now().as_millis() + 1000;
                client.expect(&format!("SET {deadline_ms}:{number} x PXAT {deadline_ms}"), "+OK");
                thread::sleep(Duration::from_micros(500));
            }
        });
        let started = now();
        while delays.len() < KEY_COUNT
            && now() - started < PATIENCE
            && let Ok(event) = listener.try_read()
        {
            let deadline_ms = event.items()[2].text().split(':').next().unwrap().parse().unwrap();
            delays.push(now().saturating_sub(Duration::from_millis(deadline_ms)));
        }
    });
    delays.sort();
    match delays.get(KEY_COUNT * 99 / 100) {
        Some(p99) => format!("p99 delay {p99:.1?}"),
        None => format!("only {} of {KEY_COUNT} events within {PATIENCE:?}", delays.len()),
    }
}

/// Each message matches one of 10,000 patterns.
pub fn many_patterns(kind: Kind) -> String {
    let server = Contender::start(kind, "");
    let mut listener = server.client();
    (0..10_000).for_each(|number| _ = listener.call(&format!("PSUBSCRIBE room:{number}:*")));
    format!("{:.2?} a message", cost_of(&server, "PUBLISH room:{r10000}:chat {x16}", 5000))
}

/// The messages are few enough for the sockets' buffers, as nobody reads them.
pub fn many_subscribers(kind: Kind) -> String {
    with_growing_crowd(kind, |server, crowd| {
        crowd.iter_mut().for_each(|listener| _ = listener.call("SUBSCRIBE news"));
        let costs =
            [(); 3].map(|()| cost_of(server, "PUBLISH news {x16}", 256) / crowd.len() as u32);
        format!("{:.1?} (the first burst {:.1?})", costs.iter().min().unwrap(), costs[0])
    })
}

/// All wait on one list, and each push serves one of them.
pub fn many_blocked(kind: Kind) -> String {
    with_growing_crowd(kind, |server, crowd| {
        crowd.iter_mut().for_each(|worker| worker.send("BLPOP jobs 1000"));
        server.client().await_info(&format!("blocked_clients:{}", crowd.len()));
        format!("{:.1?}", cost_of(server, "LPUSH jobs {x16}", crowd.len()))
    })
}

/// Each connection sends one GET at a time.
pub fn many_connections(kind: Kind) -> String {
    let server = Contender::start(kind, "--maxclients 12000");
    server.fill(&Requests::filling("SET key:{n:8} {x64}", 1_000_000));
    let requests = Requests::filling("GET key:{r1000000:8}", 1_000_000);
    let findings = CROWD_LENS.map(|len| {
        let mut load = Load::connect(&server, &requests, len).at_depth(1);
        let rounds = [(); 3].map(|()| load.run(Limit::Time(Duration::from_millis(300))).cpu_nanos);
        format!("{:.0} ns a request among {len}", rounds.into_iter().fold(f64::MAX, f64::min))
    });
    findings.join(", ")
}

fn with_growing_crowd(
    kind: Kind,
    cost_each: impl Fn(&Contender, &mut [Client]) -> String,
) -> String {
    let findings = CROWD_LENS.map(|len| {
        let server = Contender::start(kind, "--maxclients 11000");
        let mut crowd: Vec<_> = (0..len).map(|_| server.client()).collect();
        format!("{} a delivery among {len}", cost_each(&server, &mut crowd))
    });
    findings.join(", ")
}

/// CPU time for each request.
fn cost_of(server: &Contender, template: &str, count: usize) -> Duration {
    let requests = Requests::filling(template, count);
    let cpu_before = server.cpu_time();
    server.fill(&requests);
    // The publisher may have had its replies before the last subscriber's turn.
    thread::sleep(Duration::from_millis(500));
    (server.cpu_time() - cpu_before) / count as u32
}
