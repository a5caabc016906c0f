//! INFO's figures on the threads that serve the sockets. Thread 0 is the command thread.

use super::Lines;
use crate::engine::{Engine, ThreadStats};

pub fn threads(engine: &Engine, lines: &mut Lines) {
    let mut client_counts = vec![0; engine.config.io_threads];
    engine.clients.iter().for_each(|(_, client)| client_counts[client.io_thread] += 1);
    for (number, clients) in client_counts.into_iter().enumerate() {
        let ThreadStats { read_count, write_count } =
            engine.stats.threads.get(number).copied().unwrap_or_default();
        lines.add(
            format_args!("io_thread_{number}"),
            format_args!("clients={clients},reads={read_count},writes={write_count}"),
        );
    }
}

pub fn stats(engine: &Engine, lines: &mut Lines) {
    let stats = &engine.stats;
    for (prefix, first) in [("total", 0), ("io_threaded", 1)] {
        let sum = |count: fn(&ThreadStats) -> u64| {
            stats.threads.iter().skip(first).map(count).sum::<u64>()
        };
        lines.add(format_args!("{prefix}_reads_processed"), sum(|thread| thread.read_count));
        lines.add(format_args!("{prefix}_writes_processed"), sum(|thread| thread.write_count));
    }
    lines.add("io_threaded_total_prefetch_batches", stats.prefetch_batch_count);
    lines.add("io_threaded_total_prefetch_entries", stats.prefetched_client_count);
}
