//! INFO: the server's figures as `name:value` lines, in sections.

use std::{fmt::Display, io::Write as _};

use crate::{
    commands::prelude::*,
    config::Port,
    engine::{Engine, REDIS_VERSION},
};

pub const FAMILY: Family = Family {
    group: "server",
    categories: &[Category::Dangerous],
    commands: &[Command::new("info", -1, info)
        .flags(&[Loading, Stale])
        .tips(&["nondeterministic_output", "request_policy:all_shards", "response_policy:special"])
        .syntax("[section...]")
        .about("1.0.0", "O(N) for N clients", "Reports the server's state and statistics.")],
};

/// Title, whether plain INFO shows it, and its writer.
type Section = (&'static str, bool, fn(&Engine, &mut Lines));

const SECTIONS: &[Section] = &[
    ("Server", true, server),
    ("Clients", true, clients),
    ("Memory", true, memory),
    ("Persistence", true, persistence),
    ("Stats", true, stats),
    ("Replication", true, replication),
    ("Commandstats", false, commandstats),
    ("Errorstats", true, errorstats),
    ("Cluster", true, cluster),
    ("Keyspace", true, keyspace),
];

#[derive(Default)]
struct Lines(Vec<u8>);

impl Lines {
    /// A user's text may be in either part, and must not start a line of its own.
    fn add(&mut self, name: impl Display, value: impl Display) {
        let name = name.to_string().replace([':', '#'], "_");
        let _ = write!(self.0, "{}\r\n", format!("{name}:{value}").replace(['\r', '\n'], "_"));
    }
}

fn info(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let names = args.rest();
    let is_asked = |name: &str| names.iter().any(|asked| asked.is(name));
    let (all, default) =
        (is_asked("all") || is_asked("everything"), names.is_empty() || is_asked("default"));
    let mut lines = Lines::default();
    for (title, _, write) in SECTIONS
        .iter()
        .filter(|(title, is_default, _)| all || (default && *is_default) || is_asked(title))
    {
        let gap = if lines.0.is_empty() { "" } else { "\r\n" };
        lines.0.extend(format!("{gap}# {title}\r\n").bytes());
        write(ctx.engine, &mut lines);
    }
    reply.verbatim(b"txt", lines.0);
    Ok(())
}

fn server(engine: &Engine, lines: &mut Lines) {
    lines.add("redis_version", REDIS_VERSION);
    lines.add("server_name", "cinnabar");
    lines.add("cinnabar_version", env!("CARGO_PKG_VERSION"));
    lines.add("redis_mode", "standalone");
    lines.add("os", format_args!("{} {}", std::env::consts::OS, std::env::consts::ARCH));
    lines.add("arch_bits", usize::BITS);
    lines.add("process_id", std::process::id());
    lines.add("tcp_port", if let Port::Number(port) = engine.config.port { port } else { 0 });
    lines.add("server_time_usec", engine.clock.now_micros());
    lines.add("uptime_in_seconds", engine.clock.uptime().as_secs());
    lines.add("uptime_in_days", engine.clock.uptime().as_secs() / 86_400);
}

fn clients(engine: &Engine, lines: &mut Lines) {
    let count = |holds: fn(&crate::engine::Client) -> bool| {
        engine.clients.iter().filter(|(_, client)| holds(client)).count()
    };
    lines.add("connected_clients", engine.clients.len());
    lines.add("maxclients", engine.config.maxclients);
    lines.add("blocked_clients", count(|client| client.is_blocked()));
    lines.add("watching_clients", count(|client| client.watched_key_count() > 0));
    lines.add("total_watched_keys", engine.watched_key_count());
    lines.add("total_blocking_keys", engine.blocking_key_count());
}

fn memory(engine: &Engine, lines: &mut Lines) {
    lines.add("used_memory", engine.keyspace.heap_size());
    lines.add("lazyfree_pending_objects", engine.keyspace.state.reclaimer().pending_count());
    lines.add("lazyfreed_objects", engine.keyspace.state.reclaimer().freed_count());
}

fn persistence(engine: &Engine, lines: &mut Lines) {
    lines.add("loading", 0);
    lines.add("rdb_changes_since_last_save", engine.keyspace.state.change_count);
    lines.add("rdb_bgsave_in_progress", 0);
    lines.add("aof_enabled", 0);
    lines.add("aof_rewrite_in_progress", 0);
}

fn stats(engine: &Engine, lines: &mut Lines) {
    let (stats, counters) = (&engine.stats, &engine.keyspace.state.counters);
    lines.add("total_connections_received", stats.accepted_connections);
    lines.add(
        "total_commands_processed",
        stats.commands.iter().map(|command| command.call_count).sum::<u64>(),
    );
    lines.add("total_net_input_bytes", stats.received_size);
    lines.add("total_net_output_bytes", stats.sent_size);
    lines.add("rejected_connections", stats.rejected_connections);
    lines.add("expired_subkeys", counters.expired_fields);
    lines.add("expired_keys", counters.expired_keys);
    lines.add("keyspace_hits", counters.hits);
    lines.add("keyspace_misses", counters.misses);
    lines.add("total_error_replies", stats.error_count);
    lines.add("total_reads_processed", stats.read_count);
    lines.add("total_writes_processed", stats.write_count);
    lines.add("client_query_buffer_limit_disconnections", stats.input_limit_disconnections);
    lines.add("client_output_buffer_limit_disconnections", stats.output_limit_disconnections);
}

fn replication(_: &Engine, lines: &mut Lines) {
    lines.add("role", "master");
    lines.add("connected_slaves", 0);
}

fn commandstats(engine: &Engine, lines: &mut Lines) {
    for (command, stats) in engine.commands.iter().zip(&engine.stats.commands) {
        let (calls, rejected, failed, micros) =
            (stats.call_count, stats.rejected_count, stats.failed_count, stats.nanos / 1000);
        if calls + rejected + failed > 0 {
            let mean = stats.nanos as f64 / 1000.0 / calls.max(1) as f64;
            let figures = format!(
                "calls={calls},usec={micros},usec_per_call={mean:.2},rejected_calls={rejected},failed_calls={failed}"
            );
            lines.add(format_args!("cmdstat_{}", command.name), figures);
        }
    }
}

fn errorstats(engine: &Engine, lines: &mut Lines) {
    for (code, count) in &engine.stats.errors {
        lines.add(
            format_args!("errorstat_{}", String::from_utf8_lossy(code)),
            format_args!("count={count}"),
        );
    }
}

fn cluster(_: &Engine, lines: &mut Lines) {
    lines.add("cluster_enabled", 0);
}

fn keyspace(engine: &Engine, lines: &mut Lines) {
    for (index, database) in
        engine.keyspace.databases().iter().enumerate().filter(|(_, database)| !database.is_empty())
    {
        let mean_ttl = database
            .mean_deadline_ms()
            .map_or(0, |deadline| (deadline - engine.clock.now_ms()).max(0));
        lines.add(
            format_args!("db{index}"),
            format_args!(
                "keys={},expires={},avg_ttl={mean_ttl},subexpiry={}",
                database.len(),
                database.deadline_count(),
                database.timed_hash_count()
            ),
        );
    }
}
