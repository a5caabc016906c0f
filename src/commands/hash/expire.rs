//! The deadlines of fields.

use smallvec::SmallVec;

use super::{
    for_each_field, open,
    options::{self, Deadline, Expiration, Options, Time},
    read::reply_values,
};
use crate::{
    commands::{common::deadline::Unit, prelude::*},
    keyspace::Writer,
    types::{Hash, hash::Field},
};

const HPERSIST: Event = Event::hash("hpersist");
const CHANGE_COST: &str = "O(log N) a field, for N fields with deadlines";

// What these commands reply for each field.
const NO_FIELD: i64 = -2;
const NO_DEADLINE: i64 = -1;
const REFUSED: i64 = 0;
const CHANGED: i64 = 1;
const REMOVED: i64 = 2;

const fn changer(name: &'static str, arity: i32, handler: Handler) -> Command {
    Command::new(name, arity, handler)
        .flags(&[Write, Fast])
        .keys(const { &[Keys::at(1, &[Rw, Update])] })
        .member(-1)
}

const fn reader(name: &'static str, handler: Handler, summary: &'static str) -> Command {
    Command::new(name, -5, handler)
        .flags(&[ReadOnly, Fast])
        .keys(READ_KEY)
        .member(4)
        .syntax("key FIELDS numfields:int field...")
        .about("7.4.0", "O(1) a field", summary)
}

pub const FAMILY: Family = Family {
    group: "hash",
    categories: &[Category::Hash],
    commands: &[
        changer("hexpire", -6, |ctx, args, reply| hexpire(ctx, args, reply, Unit::Seconds))
            .syntax("key seconds:int [NX|XX|GT|LT] FIELDS numfields:int field...")
            .about("7.4.0", CHANGE_COST, "Lets fields live for some seconds."),
        changer("hpexpire", -6, |ctx, args, reply| hexpire(ctx, args, reply, Unit::Millis))
            .syntax("key milliseconds:int [NX|XX|GT|LT] FIELDS numfields:int field...")
            .about("7.4.0", CHANGE_COST, "Lets fields live for some milliseconds."),
        changer("hexpireat", -6, |ctx, args, reply| hexpire(ctx, args, reply, Unit::UnixSeconds))
            .syntax("key unix-time-seconds:time [NX|XX|GT|LT] FIELDS numfields:int field...")
            .about("7.4.0", CHANGE_COST, "Gives fields a deadline in Unix seconds."),
        changer("hpexpireat", -6, |ctx, args, reply| hexpire(ctx, args, reply, Unit::UnixMillis))
            .syntax("key unix-time-milliseconds:time [NX|XX|GT|LT] FIELDS numfields:int field...")
            .about("7.4.0", CHANGE_COST, "Gives fields a deadline in Unix milliseconds."),
        changer("hpersist", -5, hpersist)
            .syntax("key FIELDS numfields:int field...")
            .about("7.4.0", CHANGE_COST, "Takes the deadlines of fields away."),
        changer("hgetex", -5, hgetex)
            .keys(&[Keys::at(1, &[Rw, Access, Update])])
            .syntax("key [EX seconds:int|PX milliseconds:int|EXAT unix-time-seconds:time|PXAT unix-time-milliseconds:time|PERSIST] FIELDS numfields:int field...")
            .about("8.0.0", CHANGE_COST, "Reads fields and changes their deadlines."),
        reader("httl", |ctx, args, reply| httl(ctx, args, reply, Unit::Seconds), "Tells how many seconds fields have left.")
            .tips(&["nondeterministic_output"]),
        reader("hpttl", |ctx, args, reply| httl(ctx, args, reply, Unit::Millis), "Tells how many milliseconds fields have left.")
            .tips(&["nondeterministic_output"]),
        reader("hexpiretime", |ctx, args, reply| httl(ctx, args, reply, Unit::UnixSeconds), "Tells the deadlines of fields in Unix seconds."),
        reader("hpexpiretime", |ctx, args, reply| httl(ctx, args, reply, Unit::UnixMillis), "Tells the deadlines of fields in Unix milliseconds."),
    ],
};

type Names<'a> = SmallVec<[&'a [u8]; 8]>;

fn hexpire(ctx: &mut Context, args: &mut Args, reply: &mut Reply, unit: Unit) -> Result {
    let key = args.word()?;
    let parsed = Expiration::parse(ctx, args, unit);
    let open = open(ctx, key, args);
    open.get::<Hash>()?;
    let Expiration { deadline, condition, names } = parsed?;
    reply.array(names.len());
    let changed = retime(open.edit(deadline.event())?, names, Some(deadline), |field| {
        let outcome = match field.map(|field| field.deadline_ms) {
            None => NO_FIELD,
            Some(old_ms) if condition.is_some_and(|it| !it.allows(old_ms, deadline.ms)) => REFUSED,
            Some(_) if deadline.is_over => REMOVED,
            Some(_) => CHANGED,
        };
        reply.integer(outcome);
        outcome > REFUSED
    });
    log(ctx, key, Some(deadline), &changed);
    Ok(())
}

fn hgetex(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let key = args.word()?;
    let parsed = Options::of_hgetex(ctx, args);
    let open = open(ctx, key, args);
    let hash = open.get::<Hash>()?;
    let Options { time, words: names, .. } = parsed?;
    let deadline = match time {
        Some(Time::At(deadline)) => Some(deadline),
        Some(Time::Keyword) => None,
        None => {
            reply_values(hash, names, i64::MIN, reply);
            return Ok(());
        }
    };
    reply.array(names.len());
    let hash = open.edit(deadline.map_or(HPERSIST, Deadline::event))?;
    let changed = retime(hash, names, deadline, |field| {
        reply.bulk_or_null(field.map(|field| field.value));
        field.is_some_and(|field| deadline.is_some() || field.deadline_ms.is_some())
    });
    log(ctx, key, deadline, &changed);
    Ok(())
}

/// Shows each field to `decide`, and gives the deadline, or none, to those that it chooses.
/// Returns their names.
fn retime<'a>(
    hash: Option<Writer<Hash>>,
    names: &'a [&'a [u8]],
    deadline: Option<Deadline>,
    mut decide: impl FnMut(Option<Field>) -> bool,
) -> Names<'a> {
    let mut changed = Names::new();
    let Some(mut writer) = hash else {
        names.iter().for_each(|_| _ = decide(None));
        return changed;
    };
    let mut hash = &mut *writer;
    // OBJECT ENCODING shows this in Redis even when no field is chosen.
    hash.allow_deadlines();
    let change = |hash: &mut &mut Hash, name: &&'a [u8]| {
        if decide(hash.get(name)) {
            changed.push(*name);
            match deadline {
                Some(Deadline { is_over: true, .. }) => _ = hash.remove(name),
                _ => hash.set_deadline(name, deadline.map(|deadline| deadline.ms)),
            }
        }
    };
    for_each_field(&mut hash, names, |name| name, change);
    changed.iter().for_each(|name| writer.name_field(name));
    writer.count_changes(changed.len());
    changed
}

fn log(ctx: &mut Context, key: &[u8], deadline: Option<Deadline>, names: &[&[u8]]) {
    match deadline {
        _ if names.is_empty() => {}
        None => ctx.log_as_many(&[&"HPERSIST", &key, &"FIELDS", &names.len()], names),
        Some(Deadline { is_over: true, .. }) => ctx.log_as_many(&[&"HDEL", &key], names),
        Some(Deadline { ms, .. }) => {
            ctx.log_as_many(&[&"HPEXPIREAT", &key, &ms, &"FIELDS", &names.len()], names);
        }
    }
}

fn hpersist(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let hash = open(ctx, args.word()?, args).edit::<Hash>(HPERSIST)?;
    let names = options::trailing_fields(args)?;
    reply.array(names.len());
    let Some(mut hash) = hash else {
        names.iter().for_each(|_| reply.integer(NO_FIELD));
        return Ok(());
    };
    let persist = |hash: &mut Writer<Hash>, name: &&[u8]| {
        reply.integer(match hash.get(name).map(|field| field.deadline_ms) {
            None => NO_FIELD,
            Some(None) => NO_DEADLINE,
            Some(Some(_)) => {
                hash.set_deadline(name, None);
                hash.name_field(name);
                CHANGED
            }
        });
    };
    for_each_field(&mut hash, names, |name| name, persist);
    Ok(())
}

fn httl(ctx: &mut Context, args: &mut Args, reply: &mut Reply, unit: Unit) -> Result {
    let (now_ms, empty) = (ctx.now_ms(), Hash::default());
    let mut hash = ctx.read(args.word()?)?.unwrap_or(&empty);
    let names = options::trailing_fields(args)?;
    reply.array(names.len());
    let tell = |hash: &mut &Hash, name: &&[u8]| {
        reply.integer(match (hash.get(name).map(|field| field.deadline_ms), unit) {
            (None, _) => NO_FIELD,
            (Some(None), _) => NO_DEADLINE,
            (Some(Some(ms)), _) if ms <= now_ms => NO_FIELD,
            (Some(Some(ms)), Unit::Seconds) => (ms - now_ms - 1) / 1000 + 1,
            (Some(Some(ms)), Unit::Millis) => ms - now_ms,
            (Some(Some(ms)), Unit::UnixSeconds) => (ms - 1) / 1000 + 1,
            (Some(Some(ms)), Unit::UnixMillis) => ms,
        });
    };
    for_each_field(&mut hash, names, |name| name, tell);
    Ok(())
}
