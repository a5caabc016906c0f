//! HOTKEYS: sessions that find the keys which take the most time or traffic.

use std::time::Duration;

use crate::{
    commands::{common::help, prelude::*},
    engine::{HotKeys, HotKeysOptions},
};

const ADMIN: &[Flag] = &[Admin, NoScript];
const SPECIAL: &[&str] = &["request_policy:special"];

pub const FAMILY: Family = Family {
    group: "server",
    categories: &[],
    commands: &[
        Command::container("hotkeys").about("8.6.0", "That of the subcommand", "Finds the busiest keys."),
        Command::new("hotkeys|start", -2, start)
            .flags(ADMIN)
            .tips(SPECIAL)
            .syntax("METRICS count:int [CPU] [NET] [COUNT k:int] [DURATION seconds:int] [SAMPLE ratio:int] [SLOTS count:int slot:int...]")
            .about("8.6.0", "O(1)", "Starts measuring the time or the traffic of each key."),
        Command::new("hotkeys|stop", 2, stop).flags(ADMIN).tips(SPECIAL)
            .about("8.6.0", "O(1)", "Stops measuring, and keeps the results."),
        Command::new("hotkeys|get", 2, get)
            .flags(ADMIN)
            .tips(&["nondeterministic_output", "request_policy:special", "response_policy:special"])
            .about("8.6.0", "O(1)", "Returns the busiest keys so far."),
        Command::new("hotkeys|reset", 2, reset).flags(ADMIN).tips(SPECIAL)
            .about("8.6.0", "O(1)", "Forgets the results."),
        help::row("hotkeys|help", "8.6.1"),
    ],
};

fn is_measuring(ctx: &Context) -> bool {
    ctx.engine.monitoring.hot_keys.as_ref().is_some_and(HotKeys::is_active)
}

fn start(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    if is_measuring(ctx) {
        return Err(Error::new("ERR hotkey tracking session already in progress"));
    }
    let (ranks_time, ranks_traffic) = metrics(args)?;
    let mut options =
        HotKeysOptions { ranks_time, ranks_traffic, count: 10, duration: None, sample_ratio: 1 };
    while !args.is_empty() {
        let [option, value] = args.words()?;
        let up_to = |max: i32, error| value.integer_in(1..=max.into(), Error::new(error));
        match &option.to_ascii_uppercase()[..] {
            b"COUNT" => options.count = up_to(64, "ERR COUNT must be between 1 and 64")? as usize,
            b"SAMPLE" => {
                options.sample_ratio = up_to(i32::MAX, "ERR SAMPLE ratio must be positive")? as u32
            }
            b"DURATION" => {
                let seconds = up_to(1_000_000, "ERR DURATION must be between 1 and 1000000")?;
                options.duration = Some(Duration::from_secs(seconds as u64));
            }
            b"SLOTS" if ctx.config().cluster_enabled => {
                return Err(Error::new("ERR SLOTS is not supported: all slots are tracked"));
            }
            b"SLOTS" => {
                return Err(Error::new("ERR SLOTS parameter cannot be used in non-cluster mode"));
            }
            _ => return Err(Error::SYNTAX),
        }
    }
    ctx.engine.monitoring.hot_keys = Some(HotKeys::new(options, ctx.now_ms()));
    ctx.engine.update_monitoring();
    reply.ok();
    Ok(())
}

/// Whether CPU and NET are asked for. An unknown name beside a known one is passed over.
fn metrics(args: &mut Args) -> Result<(bool, bool)> {
    if args.len() < 2 || !args.keyword("METRICS") {
        return Err(Error::new("ERR METRICS parameter is required"));
    }
    let count = args.integer_in(1..=2, Error::new("ERR METRICS count must be > 0 and <= 2"))?;
    let names = args.take(count as usize).map_err(|_| {
        Error::new("ERR METRICS count does not match number of metric types provided")
    })?;
    let has = |metric| match names.iter().filter(|name| name.is(metric)).count() {
        count @ 0..=1 => Ok(count == 1),
        _ => Err(Error::from(format!("ERR METRICS {metric} defined more than once!"))),
    };
    match (has("CPU")?, has("NET")?) {
        (false, false) => {
            Err(Error::new("ERR METRICS no valid metrics passed. Supported: CPU|NET"))
        }
        chosen => Ok(chosen),
    }
}

fn stop(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    if ctx.engine.stop_hot_keys() {
        reply.ok()
    } else {
        reply.null()
    }
    Ok(())
}

fn reset(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    if is_measuring(ctx) {
        return Err(Error::new("ERR hotkey tracking session in progress, stop tracking first"));
    }
    ctx.engine.monitoring.hot_keys = None;
    reply.ok();
    Ok(())
}

fn get(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    const LAST_SLOT: u16 = 16383;
    let Some(session) = &ctx.engine.monitoring.hot_keys else {
        reply.null();
        return Ok(());
    };
    let (options, started, end) = (&session.options, session.started, session.end(ctx.now_ms()));
    reply.array(1);
    reply.map(7 + 3 * usize::from(options.ranks_time) + 2 * usize::from(options.ranks_traffic));
    reply.field("tracking-active").integer(session.is_active());
    reply.field("sample-ratio").integer(options.sample_ratio);
    reply.field("selected-slots").array(1);
    reply.array(2);
    reply.integer(0);
    reply.integer(LAST_SLOT);
    reply.field("all-commands-all-slots-us").integer(session.total_nanos / 1000);
    reply.field("net-bytes-all-commands-all-slots").integer(session.total_size);
    reply.field("collection-start-time-unix-ms").integer(started.unix_ms);
    reply.field("collection-duration-ms").integer(end.unix_ms - started.unix_ms);
    if options.ranks_time {
        reply.field("total-cpu-time-user-ms").integer(end.user_ms - started.user_ms);
        reply.field("total-cpu-time-sys-ms").integer(end.system_ms - started.system_ms);
    }
    if options.ranks_traffic {
        reply.field("total-net-bytes").integer(session.by_size.total);
    }
    let rankings = [
        ("by-cpu-time-us", options.ranks_time, &session.by_nanos, 1000),
        ("by-net-bytes", options.ranks_traffic, &session.by_size, 1),
    ];
    for (name, _, ranking, unit) in rankings.into_iter().filter(|(_, is_ranked, ..)| *is_ranked) {
        let keys = ranking.top(options.count);
        reply.field(name).array(2 * keys.len());
        for (key, amount) in keys {
            reply.bulk(key);
            reply.integer(amount / unit);
        }
    }
    Ok(())
}
