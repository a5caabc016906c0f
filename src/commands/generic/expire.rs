//! Setting and reading the deadlines of keys.

use crate::{
    commands::{
        common::deadline::{Condition, Unit, invalid_expire_time},
        prelude::*,
    },
    keyspace::Entry,
};

const fn setter(name: &'static str, handler: Handler) -> Command {
    Command::new(name, -3, handler)
        .flags(&[Write, Fast])
        .keys(const { &[Keys::at(1, &[Rw, Update])] })
}

const fn getter(name: &'static str, handler: Handler) -> Command {
    Command::new(name, 2, handler).flags(&[ReadOnly, Fast]).keys(READ_KEY).syntax("key")
}

pub const FAMILY: Family =
    Family {
        group: "generic",
        categories: &[Category::Keyspace],
        commands: &[
            setter("expire", |ctx, args, reply| expire(Unit::Seconds, ctx, args, reply))
                .syntax("key seconds:int [NX|XX|GT|LT]")
                .about("1.0.0", "O(1)", "Has a key removed after some seconds."),
            setter("pexpire", |ctx, args, reply| expire(Unit::Millis, ctx, args, reply))
                .syntax("key milliseconds:int [NX|XX|GT|LT]")
                .about("2.6.0", "O(1)", "Has a key removed after some milliseconds."),
            setter("expireat", |ctx, args, reply| expire(Unit::UnixSeconds, ctx, args, reply))
                .syntax("key unix-time-seconds:time [NX|XX|GT|LT]")
                .about("1.2.0", "O(1)", "Has a key removed at a Unix time in seconds."),
            setter("pexpireat", |ctx, args, reply| expire(Unit::UnixMillis, ctx, args, reply))
                .syntax("key unix-time-milliseconds:time [NX|XX|GT|LT]")
                .about("2.6.0", "O(1)", "Has a key removed at a Unix time in milliseconds."),
            getter("ttl", |ctx, args, reply| ttl(Unit::Seconds, ctx, args, reply))
                .tips(&["nondeterministic_output"])
                .about("1.0.0", "O(1)", "Tells how many seconds a key has left."),
            getter("pttl", |ctx, args, reply| ttl(Unit::Millis, ctx, args, reply))
                .tips(&["nondeterministic_output"])
                .about("2.6.0", "O(1)", "Tells how many milliseconds a key has left."),
            getter("expiretime", |ctx, args, reply| ttl(Unit::UnixSeconds, ctx, args, reply))
                .about("7.0.0", "O(1)", "Tells a key's deadline in Unix seconds."),
            getter("pexpiretime", |ctx, args, reply| ttl(Unit::UnixMillis, ctx, args, reply))
                .about("7.0.0", "O(1)", "Tells a key's deadline in Unix milliseconds."),
            Command::new("persist", 2, persist)
                .flags(&[Write, Fast])
                .keys(&[Keys::at(1, &[Rw, Update])])
                .syntax("key")
                .about("2.2.0", "O(1)", "Takes away a key's deadline."),
        ],
    };

fn expire(unit: Unit, ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, amount] = args.words()?;
    let conditions = conditions(args)?;
    let deadline_ms = unit
        .deadline_ms(amount.integer()?, ctx.now_ms())
        .ok_or_else(|| invalid_expire_time(args))?;
    let allows = |old_ms| conditions.iter().all(|condition| condition.allows(old_ms, deadline_ms));
    reply.integer(set_deadline(ctx, key, deadline_ms, allows));
    Ok(())
}

fn conditions(args: &mut Args) -> Result<Vec<Condition>> {
    let read = |option: &&[u8]| {
        option
            .choice(Condition::OPTIONS)
            .ok_or_else(|| Error::joined(&[b"ERR Unsupported option ", option]))
    };
    let conditions = args.rest().iter().map(read).collect::<Result<Vec<_>>>()?;
    if conditions.contains(&Condition::Absent)
        && conditions.iter().any(|other| *other != Condition::Absent)
    {
        return Err(Error::new(
            "ERR NX and XX, GT or LT options at the same time are not compatible",
        ));
    }
    if conditions.contains(&Condition::Later) && conditions.contains(&Condition::Earlier) {
        return Err(Error::new("ERR GT and LT options at the same time are not compatible"));
    }
    Ok(conditions)
}

/// Gives a key a deadline if `allows` its old one, or removes it if that time has come. Logs which.
#[inline]
pub fn set_deadline(
    ctx: &mut Context,
    key: &[u8],
    deadline_ms: i64,
    allows: impl FnOnce(Option<i64>) -> bool,
) -> bool {
    let is_over = ctx.engine.keyspace.state.is_over_at_once(deadline_ms);
    let mut open = ctx.open(key);
    if !open.exists() || !allows(open.deadline_ms()) {
        return false;
    }
    if is_over {
        open.remove(Event::DEL);
        ctx.engine.keyspace.state.counters.expired_keys += 1;
        ctx.log_as(&[&"DEL", &key]);
    } else {
        open.set_deadline(deadline_ms);
        ctx.log_as(&[&"PEXPIREAT", &key, &deadline_ms]);
    }
    true
}

fn ttl(unit: Unit, ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let now_ms = ctx.now_ms();
    let rounded_seconds = |millis: i64| (millis as u64 + 500) as i128 / 1000;
    reply.integer(match (ctx.inspect(args.word()?).map(Entry::deadline_ms), unit) {
        (None, _) => -2,
        (Some(None), _) => -1,
        (Some(Some(deadline_ms)), Unit::Seconds) => rounded_seconds((deadline_ms - now_ms).max(0)),
        (Some(Some(deadline_ms)), Unit::Millis) => (deadline_ms - now_ms).max(0).into(),
        (Some(Some(deadline_ms)), Unit::UnixSeconds) => rounded_seconds(deadline_ms),
        (Some(Some(deadline_ms)), Unit::UnixMillis) => deadline_ms.into(),
    });
    Ok(())
}

fn persist(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(ctx.open(args.word()?).persist());
    Ok(())
}
