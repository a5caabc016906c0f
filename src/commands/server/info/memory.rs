//! The sections of INFO about memory and the data in it.

use super::Lines;
use crate::{
    engine::{Engine, system},
    keyspace::SIZE_TALLIES,
};

impl Lines {
    /// Adds a number of bytes, and the same for people to read.
    pub(super) fn add_size(&mut self, name: &str, size: usize) {
        self.add(name, size);
        let (divisor, unit) = unit_of(size as u64);
        let human = if unit.is_empty() {
            format!("{size}B")
        } else {
            format!("{:.2}{unit}", size as f64 / divisor as f64)
        };
        self.add(format_args!("{name}_human"), human);
    }
}

fn unit_of(size: u64) -> (u64, &'static str) {
    let power = size.max(1).ilog2() / 10;
    (1 << (10 * power), ["", "K", "M", "G", "T", "P", "E"][power as usize])
}

pub fn memory(engine: &Engine, lines: &mut Lines) {
    let (usage, resident) = (engine.memory_usage(), system::resident_size());
    let (total, dataset) = (usage.total(), engine.keyspace.dataset_size());
    let peak = engine.memory.peak_size.max(total);
    let percentage =
        |part: usize, whole: usize| format!("{:.2}%", 100.0 * part as f64 / whole.max(1) as f64);
    // redis-cli takes the first line that contains `used_memory`.
    lines.add_size("used_memory", total);
    resident.into_iter().for_each(|size| lines.add_size("used_memory_rss", size));
    lines.add_size("used_memory_peak", peak);
    lines.add("used_memory_peak_perc", percentage(total, peak));
    lines.add("used_memory_overhead", total - dataset);
    lines.add("used_memory_dataset", dataset);
    lines.add("used_memory_dataset_perc", percentage(dataset, total));
    system::physical_memory_size()
        .into_iter()
        .for_each(|size| lines.add_size("total_system_memory", size));
    super::scripts::memory(engine, lines);
    lines.add_size("maxmemory", engine.config.maxmemory);
    lines.add("maxmemory_policy", engine.config.maxmemory_policy);
    if let Some(resident) = resident {
        lines.add(
            "mem_fragmentation_ratio",
            format_args!("{:.2}", resident as f64 / total.max(1) as f64),
        );
        lines.add("mem_fragmentation_bytes", resident as i64 - total as i64);
    }
    lines.add("mem_not_counted_for_evict", usage.effects);
    lines.add("mem_total_replication_buffers", engine.standing.heap_size);
    lines.add("mem_clients_normal", usage.clients);
    lines.add("lazyfree_pending_objects", engine.keyspace.state.reclaimer().pending_count());
    lines.add("lazyfreed_objects", engine.keyspace.state.reclaimer().freed_count());
}

pub fn keyspace(engine: &Engine, lines: &mut Lines) {
    for (index, database) in
        engine.keyspace.databases().iter().enumerate().filter(|(_, database)| !database.is_empty())
    {
        let mean_ttl = database
            .mean_deadline_ms()
            .map_or(0, |deadline| (deadline - engine.clock.now_ms()).max(0));
        let (keys, expires, subexpiry) =
            (database.len(), database.deadline_count(), database.totals().timed_hash_count);
        lines.add(
            format_args!("db{index}"),
            format_args!("keys={keys},expires={expires},avg_ttl={mean_ttl},subexpiry={subexpiry}"),
        );
    }
}

pub fn keysizes(engine: &Engine, lines: &mut Lines) {
    let describe = |(size, count): (u64, usize)| {
        format!("{}{}={count}", size / unit_of(size).0, unit_of(size).1)
    };
    for (index, database) in engine.keyspace.databases().iter().enumerate() {
        for (bins, name) in
            database.totals().size_tallies().zip(SIZE_TALLIES).filter(|(bins, _)| !bins.is_empty())
        {
            lines.add(
                format_args!("db{index}_distrib_{name}"),
                bins.into_iter().map(describe).collect::<Vec<_>>().join(","),
            );
        }
    }
}
