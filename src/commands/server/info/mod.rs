//! INFO: the server's figures as `name:value` lines, in sections.

mod activity;
mod memory;
mod scripts;
mod threads;

use std::{fmt::Display, io::Write as _};

use crate::{
    commands::prelude::*,
    engine::{ClientClass, Engine, REDIS_VERSION, system},
    persistence::Persistence,
    replication::Replication,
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
    ("Memory", true, memory::memory),
    ("Persistence", true, persistence),
    ("Threads", true, threads::threads),
    ("Stats", true, stats),
    ("Replication", true, replication),
    ("CPU", true, cpu),
    ("Hotkeys", true, activity::hotkeys),
    ("Commandstats", false, commandstats),
    ("Errorstats", true, errorstats),
    ("Latencystats", false, activity::latencystats),
    ("Cluster", true, cluster),
    ("Keyspace", true, memory::keyspace),
    ("Keysizes", true, memory::keysizes),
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
    lines.add("redis_mode", engine.config.mode());
    lines.add("os", format_args!("{} {}", std::env::consts::OS, std::env::consts::ARCH));
    lines.add("arch_bits", usize::BITS);
    lines.add("process_id", std::process::id());
    std::env::current_exe().into_iter().for_each(|path| lines.add("executable", path.display()));
    lines.add("config_file", engine.config.file().unwrap_or("".as_ref()).display());
    lines.add("run_id", &engine.run_id);
    lines.add("tcp_port", engine.config.port.number());
    lines.add("server_time_usec", engine.clock.now_micros());
    lines.add("uptime_in_seconds", engine.clock.uptime().as_secs());
    lines.add("uptime_in_days", engine.clock.uptime().as_secs() / 86_400);
    lines.add("io_threads_active", u8::from(engine.config.io_threads > 1));
}

fn clients(engine: &Engine, lines: &mut Lines) {
    let count = |holds: fn(&crate::engine::Client) -> bool| {
        engine.clients.iter().filter(|(_, client)| holds(client)).count()
    };
    lines.add("connected_clients", count(|client| client.class() != ClientClass::Replica));
    lines.add("maxclients", engine.config.maxclients);
    lines.add("blocked_clients", count(|client| client.is_blocked()));
    activity::clients(engine, lines);
    lines.add("watching_clients", count(|client| client.watched_key_count() > 0));
    lines.add("total_watched_keys", engine.watched_key_count());
    lines.add("total_blocking_keys", engine.blocking_key_count());
    lines.add("total_blocking_keys_on_nokey", engine.loss_blocking_key_count());
}

fn persistence(engine: &Engine, lines: &mut Lines) {
    Persistence::of(engine).borrow().describe(engine, |name, value| lines.add(name, value));
}

fn stats(engine: &Engine, lines: &mut Lines) {
    let (stats, counters) = (&engine.stats, &engine.keyspace.state.counters);
    lines.add("total_connections_received", stats.accepted_connections);
    let totals = stats.running_totals();
    let [commands, received, sent] = engine.rates.per_second(engine.clock.uptime(), totals);
    lines.add("total_commands_processed", totals[0]);
    lines.add("instantaneous_ops_per_sec", commands as u64);
    lines.add("instantaneous_input_kbps", format_args!("{:.2}", received / 1024.0));
    lines.add("instantaneous_output_kbps", format_args!("{:.2}", sent / 1024.0));
    lines.add("total_net_input_bytes", stats.received_size);
    lines.add("total_net_output_bytes", stats.sent_size);
    lines.add("rejected_connections", stats.rejected_connections);
    let links = engine.clients.iter().filter(|(_, client)| client.migration_link.is_some());
    lines.add("migrate_cached_sockets", links.count());
    for (reason, _, name) in crate::engine::acl::Reason::ALL {
        lines.add(name, stats.access_denials[reason as usize]);
    }
    lines.add("sync_full", stats.full_syncs);
    lines.add("sync_partial_ok", stats.partial_syncs);
    lines.add("sync_partial_err", stats.refused_partial_syncs);
    lines.add("expired_subkeys", counters.expired_fields);
    lines.add("expired_subkeys_active", counters.actively_expired_fields);
    lines.add("expired_keys", counters.expired_keys);
    lines.add("expired_keys_active", counters.actively_expired_keys);
    lines.add("evicted_keys", counters.evicted_keys);
    lines.add("evicted_clients", stats.evicted_clients);
    lines.add("evicted_scripts", stats.evicted_scripts);
    lines.add("keyspace_hits", counters.hits);
    lines.add("keyspace_misses", counters.misses);
    activity::stats(engine, lines);
    lines.add("total_error_replies", stats.error_count);
    threads::stats(engine, lines);
    lines.add("client_query_buffer_limit_disconnections", stats.input_limit_disconnections);
    lines.add("client_output_buffer_limit_disconnections", stats.output_limit_disconnections);
}

fn replication(engine: &Engine, lines: &mut Lines) {
    Replication::of(engine).describe(engine, &mut |name, value| lines.add(name, value));
}

fn cpu(_: &Engine, lines: &mut Lines) {
    for (name, time) in
        ["used_cpu_sys", "used_cpu_user"].iter().zip(system::cpu_times().into_iter().flatten())
    {
        lines.add(name, format_args!("{:.6}", time.as_secs_f64()));
    }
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
            lines.add(
                format_args!("cmdstat_{}", command.name),
                figures + &activity::slow_figures(stats.slow),
            );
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

fn cluster(engine: &Engine, lines: &mut Lines) {
    lines.add("cluster_enabled", u8::from(engine.config.cluster_enabled));
}
