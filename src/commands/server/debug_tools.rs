//! The subcommands of DEBUG that test suites written for Redis rely on.

use std::time::Duration;

use crate::{
    commands::{common::help, prelude::*},
    keyspace::Expiry,
    rdb::{Encoder, payload},
    text::parse_float_loosely,
};

fn only_argument<'a>(args: &mut Args<'a>) -> Result<&'a [u8]> {
    if args.len() == 1 { args.word() } else { Err(help::unknown_subcommand(args)) }
}

pub fn sleep(_: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let seconds = parse_float_loosely(only_argument(args)?)
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    std::thread::sleep(seconds.unwrap_or_default());
    reply.ok();
    Ok(())
}

pub fn log(_: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    tracing::warn!("DEBUG LOG: {}", String::from_utf8_lossy(only_argument(args)?));
    reply.ok();
    Ok(())
}

pub fn set_active_expire(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    ctx.engine.keyspace.state.ignores_timers = only_argument(args)? == b"0";
    reply.ok();
    Ok(())
}

pub fn object(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    /// The type byte in front of a value, and the version and checksum after it.
    const PAYLOAD_FRAME_LEN: usize = 11;
    let keyspace = &ctx.engine.keyspace;
    let entry = keyspace.databases()[ctx.db]
        .entries()
        .get(only_argument(args)?)
        .ok_or(Error::NO_SUCH_KEY)?;
    let len = payload::of_value(entry.contents(), Encoder::new(ctx.config().rdbcompression)).len()
        - PAYLOAD_FRAME_LEN;
    let (encoding, idle_seconds) = (entry.encoding(), keyspace.state.idle_seconds(entry));
    let used_at = (ctx.now_ms() / 1000 - i64::from(idle_seconds)) & 0xff_ffff;
    // An address would tell a client where the heap is.
    reply.status(format!("Value at:0x0 refcount:1 encoding:{encoding} serializedlength:{len} lru:{used_at} lru_seconds_idle:{idle_seconds}"));
    Ok(())
}

pub fn populate(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (count, prefix) = (args.count()?, args.optional().unwrap_or(b"key"));
    let size = if args.is_empty() {
        0
    } else {
        args.integer_between(0..=ctx.config().proto_max_bulk_len as i64)? as usize
    };
    args.finish()?;
    for number in 0..count {
        let (key, mut value) = (
            [prefix, format!(":{number}").as_bytes()].concat(),
            format!("value:{number}").into_bytes(),
        );
        value.resize(if size == 0 { value.len() } else { size }, 0);
        if !ctx.open(&key).exists() {
            ctx.open(&key).set_string(&value, Expiry::Never, Event::UNANNOUNCED);
            ctx.log_as(&[&"SET", &key, &value]);
        }
    }
    reply.ok();
    Ok(())
}
