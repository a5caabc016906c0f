//! Memory under a limit, and the memory that connections take.

use rand::{RngExt, SeedableRng, rngs::SmallRng};

use crate::{
    contender::{Contender, Kind},
    load::Requests,
    support::encode,
};

pub fn mixed_sizes(kind: Kind) -> String {
    write_ten_times_the_limit(
        kind,
        &[&[20, 45, 100, 230, 500, 1100, 2500, 5500, 12_000, 27_000, 60_000]],
    )
}

/// Sizes that change over time are what fragments a heap most.
pub fn shifting_sizes(kind: Kind) -> String {
    write_ten_times_the_limit(
        kind,
        &[&[40, 700, 5000], &[100, 1500, 20_000], &[250, 3000, 9000], &[64, 400, 60_000]],
    )
}

/// Each quarter of the limit is written with the next set of value sizes.
fn write_ten_times_the_limit(kind: Kind, size_sets: &[&[usize]]) -> String {
    const LIMIT: usize = 256 << 20;
    let server =
        Contender::start(kind, &format!("--maxmemory {LIMIT} --maxmemory-policy allkeys-lru"));
    let mut peak = 0;
    for (phase, sizes) in size_sets.iter().cycle().take(40).enumerate() {
        let commands: Vec<_> = sizes
            .iter()
            .map(|size| format!("SET {phase}:{size}:{{n}} {}", "x".repeat(*size)))
            .collect();
        server.fill(&Requests::filling(
            &commands.join(" ; "),
            LIMIT / 4 / sizes.iter().sum::<usize>(),
        ));
        peak = peak.max(server.resident_size());
    }
    format!("resident memory peaked at {:.2} of the limit", peak as f64 / LIMIT as f64)
}

pub fn lru_hit_rate(kind: Kind) -> String {
    hit_rate(kind, "allkeys-lru")
}

pub fn lfu_hit_rate(kind: Kind) -> String {
    hit_rate(kind, "allkeys-lfu")
}

/// A cache in front of two million keys whose popularity follows Zipf's law.
fn hit_rate(kind: Kind, policy: &str) -> String {
    const BATCH_LEN: usize = 200;
    const BATCH_COUNT: usize = 10_000;
    let server = Contender::start(kind, &format!("--maxmemory 32mb --maxmemory-policy {policy}"));
    let (mut client, mut rng, value, mut hit_count) =
        (server.client(), SmallRng::seed_from_u64(1), "x".repeat(200), 0);
    for batch in 0..BATCH_COUNT {
        let mut request = vec!["MGET".to_owned()];
        request
            .extend((0..BATCH_LEN).map(|_| format!("key:{:08}", 2e6f64.powf(rng.random()) as u64)));
        let values = client.call_words(&request);
        let misses = request[1..]
            .iter()
            .zip(values.items())
            .filter(|(_, found)| found.bytes().len() < value.len());
        let fills: Vec<_> = misses.map(|(key, _)| encode(&["SET", key, &value])).collect();
        client.write(&fills.concat());
        fills.iter().for_each(|_| drop(client.read()));
        // The first half warms the cache.
        hit_count += if batch < BATCH_COUNT / 2 { 0 } else { BATCH_LEN - fills.len() };
    }
    format!("hit rate {:.1}%", 200.0 * hit_count as f64 / (BATCH_LEN * BATCH_COUNT) as f64)
}

pub fn idle_connections(kind: Kind) -> String {
    const COUNT: usize = 10_000;
    let server = Contender::start(kind, "--maxclients 11000");
    let before = server.settled_resident_size();
    let mut clients: Vec<_> = (0..COUNT).map(|_| server.client()).collect();
    clients.iter_mut().for_each(|client| client.expect("GET nothing", "$nil"));
    // The peers shrink the buffers of clients that have been idle for a few seconds.
    std::thread::sleep(std::time::Duration::from_secs(6));
    format!("{} resident bytes a connection", (server.resident_size() - before) / COUNT)
}
