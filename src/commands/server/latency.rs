//! LATENCY: the spikes that the latency monitor saw, and each command's histogram.

use crate::{
    commands::{
        common::{help, rows::FOR_OPERATORS},
        prelude::*,
    },
    engine::{Histogram, Listed, Spike, Spikes},
};

const REPORTS: &[&str] =
    &["nondeterministic_output", "request_policy:all_nodes", "response_policy:special"];

pub const FAMILY: Family = Family {
    group: "server",
    categories: &[],
    commands: &[
        Command::container("latency").about(
            "2.8.13",
            "That of the subcommand",
            "Reports on delays.",
        ),
        Command::new("latency|latest", 2, latest).flags(FOR_OPERATORS).tips(REPORTS).about(
            "2.8.13",
            "O(1)",
            "Returns the latest and the worst spike of each kind.",
        ),
        Command::new("latency|history", 3, history)
            .flags(FOR_OPERATORS)
            .tips(REPORTS)
            .syntax("event")
            .about("2.8.13", "O(1)", "Returns the recent spikes of one kind."),
        Command::new("latency|graph", 3, graph)
            .flags(FOR_OPERATORS)
            .tips(REPORTS)
            .syntax("event")
            .about("2.8.13", "O(1)", "Draws the recent spikes of one kind."),
        Command::new("latency|doctor", 2, doctor).flags(FOR_OPERATORS).tips(REPORTS).about(
            "2.8.13",
            "O(1)",
            "Sums up the spikes, and says where to look.",
        ),
        Command::new("latency|reset", -2, reset)
            .flags(FOR_OPERATORS)
            .tips(&["request_policy:all_nodes", "response_policy:agg_sum"])
            .syntax("[event...]")
            .about("2.8.13", "O(1)", "Forgets the spikes of some kinds, or of all."),
        Command::new("latency|histogram", -2, histogram)
            .flags(FOR_OPERATORS)
            .tips(REPORTS)
            .syntax("[command...]")
            .about(
                "7.0.0",
                "O(N) for N commands",
                "Counts each command's calls by how long they took.",
            ),
        help::row("latency|help", "2.8.13"),
    ],
};

fn spikes<'a>(ctx: &'a Context, event: &[u8]) -> Option<&'a Spikes> {
    ctx.engine.monitoring.spikes.get(str::from_utf8(event).ok()?)
}

fn latest(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    reply.array(ctx.engine.monitoring.spikes.len());
    for (event, Spikes { recent, worst_millis }) in &ctx.engine.monitoring.spikes {
        let last = recent[recent.len() - 1];
        reply.array(4);
        reply.bulk(event);
        reply.integer(last.unix_seconds);
        reply.integer(last.millis);
        reply.integer(*worst_millis);
    }
    Ok(())
}

fn history(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let recent = spikes(ctx, args.word()?).map(|spikes| &spikes.recent);
    reply.array(recent.map_or(0, |recent| recent.len()));
    for spike in recent.into_iter().flatten() {
        reply.array(2);
        reply.integer(spike.unix_seconds);
        reply.integer(spike.millis);
    }
    Ok(())
}

fn reset(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (events, spikes) = (args.rest(), &mut ctx.engine.monitoring.spikes);
    let count_before = spikes.len();
    spikes.retain(|event, _| !events.is_empty() && !events.contains(&event.as_bytes()));
    reply.integer(count_before - spikes.len());
    Ok(())
}

/// A bar for each spike, with its age.
fn graph(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    const BAR_LEN_MAX: u64 = 56;
    let event = args.word()?;
    let Spikes { recent, worst_millis } = spikes(ctx, event)
        .ok_or_else(|| Error::joined(&[b"ERR No samples available for event '", event, b"'"]))?;
    let heights = || recent.iter().map(|spike| spike.millis);
    let (high, low) = (heights().max().unwrap_or(1), heights().min().unwrap_or(1));
    let mut text = format!(
        "{} - high {high} ms, low {low} ms (all time high {worst_millis} ms)\n{:-<80}\n",
        event.escape_ascii(),
        ""
    );
    for Spike { unix_seconds, millis } in recent {
        let age = ctx.engine.seconds_since(unix_seconds * 1000);
        let bar = "#".repeat((millis * BAR_LEN_MAX).div_ceil(high) as usize);
        text += &format!("{age:>6} s ago {bar} {millis} ms\n");
    }
    reply.verbatim(b"txt", text);
    Ok(())
}

fn doctor(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    let mut text = String::new();
    for (event, Spikes { recent, worst_millis }) in &ctx.engine.monitoring.spikes {
        let count = recent.len() as u64;
        let mean = recent.iter().map(|spike| spike.millis).sum::<u64>() / count;
        let age = ctx.engine.seconds_since(recent[0].unix_seconds * 1000);
        text += &format!(
            "{event}: {count} spikes in {age} s, of {mean} ms on average. The worst ever took {worst_millis} ms.\n"
        );
        text += match *event {
            "command" => "  SLOWLOG GET shows which commands were slow.\n",
            "fast-command" => {
                "  These commands do little work, so the server was probably kept waiting for a processor or for memory.\n"
            }
            _ => "",
        };
    }
    if ctx.config().latency_monitor_threshold == 0 {
        text += "The latency monitor is off. CONFIG SET latency-monitor-threshold <milliseconds> turns it on.\n";
    } else if text.is_empty() {
        text += "Nothing has taken as long as latency-monitor-threshold.\n";
    }
    reply.verbatim(b"txt", text);
    Ok(())
}

fn histogram(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let table = &ctx.engine.commands;
    let with_subcommands =
        |command: Listed| std::iter::once(command).chain(table.subcommands(command.command));
    let commands: Vec<_> = match args.rest() {
        [] => table.iter().collect(),
        names => names
            .iter()
            .filter_map(|name| table.by_full_name(name))
            .flat_map(with_subcommands)
            .collect(),
    };
    let (map, mut len) = (reply.defer(), 0);
    for command in commands {
        let histogram = &ctx.engine.stats.commands[usize::from(command.id.0)].histogram;
        if histogram.count() > 0 {
            reply.field(command.name).map(2);
            reply.field("calls").integer(histogram.count());
            write_buckets(histogram, reply.field("histogram_usec"));
            len += 1;
        }
    }
    reply.finish(map, Reply::map, len);
    Ok(())
}

/// Cumulative counts at each doubling from a microsecond, where they grow.
fn write_buckets(histogram: &Histogram, reply: &mut Reply) {
    let mut buckets: Vec<_> =
        (10..=36).map(|power| (1u64 << power, histogram.count_below(1 << power))).collect();
    buckets.dedup_by_key(|(_, count)| *count);
    buckets.retain(|(_, count)| *count > 0);
    reply.map(buckets.len());
    for (nanos, count) in buckets {
        // Dashboards know Redis's bounds, which are this much above the powers of two.
        reply.integer((nanos + nanos / 128) / 1000);
        reply.integer(count);
    }
}
