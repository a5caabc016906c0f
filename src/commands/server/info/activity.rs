//! INFO's figures on messaging, on tracking, and on how long commands take.

use super::Lines;
use crate::engine::{Engine, SlowTotals, Topic};

pub fn clients(engine: &Engine, lines: &mut Lines) {
    lines.add("tracking_clients", engine.tracking.client_count());
    lines.add(
        "pubsub_clients",
        engine.clients.iter().filter(|(_, client)| client.is_subscribed()).count(),
    );
}

pub fn stats(engine: &Engine, lines: &mut Lines) {
    lines.add("pubsub_channels", engine.pubsub.names(Topic::Channel).len());
    lines.add("pubsub_patterns", engine.pubsub.names(Topic::Pattern).len());
    lines.add("pubsubshard_channels", engine.pubsub.names(Topic::ShardChannel).len());
    lines.add("tracking_total_keys", engine.tracking.readers.key_count());
    lines.add("tracking_total_items", engine.tracking.readers.pair_count);
    lines.add("tracking_total_prefixes", engine.tracking.broadcast.prefix_count());
    let slow =
        engine.stats.commands.iter().fold(SlowTotals::default(), |sum, stats| sum.plus(stats.slow));
    lines.add("slowlog_commands_count", slow.count);
    lines.add("slowlog_commands_time_ms_max", millis(slow.nanos_max));
    lines.add("slowlog_commands_time_ms_sum", millis(slow.nanos));
}

/// The end of a command's line in Commandstats.
pub fn slow_figures(SlowTotals { count, nanos, nanos_max }: SlowTotals) -> String {
    if count == 0 {
        return String::new();
    }
    let (sum, max) = (millis(nanos), millis(nanos_max));
    format!(",slowlog_count={count},slowlog_time_ms_sum={sum},slowlog_time_ms_max={max}")
}

fn millis(nanos: u64) -> String {
    format!("{:.2}", nanos as f64 / 1e6)
}

pub fn hotkeys(engine: &Engine, lines: &mut Lines) {
    if let Some(session) = &engine.monitoring.hot_keys {
        lines.add("hotkeys-tracking-active", u8::from(session.is_active()));
    }
}

pub fn latencystats(engine: &Engine, lines: &mut Lines) {
    let commands = engine.commands.iter().zip(&engine.stats.commands);
    for (command, stats) in
        commands.filter(|(_, stats)| engine.config.latency_tracking && stats.histogram.count() > 0)
    {
        let figure = |percent: &f64| {
            format!("p{percent}={:.3}", stats.histogram.percentile(*percent) as f64 / 1000.0)
        };
        let figures: Vec<_> =
            engine.config.latency_tracking_info_percentiles.iter().map(figure).collect();
        lines.add(format_args!("latency_percentiles_usec_{}", command.name), figures.join(","));
    }
}
