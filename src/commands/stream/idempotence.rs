//! The tokens by which XADD recognizes an entry that its producer has sent before.

use smallvec::SmallVec;

use super::{family, ids};
use crate::{
    commands::prelude::*,
    types::{
        Stream,
        stream::{Field, Retention, token_of},
    },
};

pub const FAMILY: Family = family(&[
    Command::new("xcfgset", -2, xcfgset)
        .flags(&[Write, Fast])
        .keys(&[Keys::at(1, &[Rw, Update])])
        .syntax("key [IDMP-DURATION idmp-duration:int] [IDMP-MAXSIZE idmp-maxsize:int]")
        .about("8.6.0", "O(1)", "Sets how long and how many idempotent ids a stream remembers."),
    Command::new("xidmprecord", 5, xidmprecord)
        .flags(&[Write, DenyOom, Fast])
        .keys(&[Keys::at(1, &[Rw, Update])])
        .syntax("key pid iid stream-id")
        .about("8.6.2", "O(1)", "Ties a producer's idempotent id to an existing entry."),
]);

pub struct Token<'a> {
    pub producer: &'a [u8],
    pub bytes: SmallVec<[u8; 48]>,
}

impl<'a> Token<'a> {
    pub fn new(producer: &'a [u8], given: Option<&[u8]>, fields: &[Field]) -> Self {
        Self { producer, bytes: given.map_or_else(|| token_of(fields)[..].into(), Into::into) }
    }
}

/// No token lapses in a replay: Redis logs a duplicate as it came, and it must be one again.
#[inline]
pub fn time_for_lapses_ms(ctx: &Context) -> i64 {
    if ctx.is_replaying() { 0 } else { ctx.now_ms() }
}

fn xcfgset(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let mut stream =
        ctx.write::<Stream>(args.word()?, Event::UNANNOUNCED)?.ok_or(Error::NO_SUCH_KEY)?;
    if args.is_empty() {
        return Err(Error::new("ERR At least one parameter must be specified"));
    }
    let (mut seconds, mut count_max) = (None, None);
    while !args.is_empty() {
        let [option, value] = args.words()?;
        let (slot, name, range, unit) = if option.is("IDMP-DURATION") {
            (&mut seconds, "IDMP-DURATION", Retention::SECONDS, "seconds")
        } else if option.is("IDMP-MAXSIZE") {
            (&mut count_max, "IDMP-MAXSIZE", Retention::COUNTS, "entries")
        } else {
            return Err(Error::SYNTAX);
        };
        if slot.is_some() {
            return Err(format!("ERR {name} specified multiple times").into());
        }
        if !range.contains(slot.insert(value.integer()?)) {
            let (min, max) = range.into_inner();
            return Err(format!("ERR {name} must be between {min} and {max} {unit}").into());
        }
    }
    let old = stream.producers.retention();
    let new = Retention {
        seconds: seconds.unwrap_or(old.seconds),
        count_max: count_max.unwrap_or(old.count_max),
    };
    if new != old {
        stream.producers.set_retention(new);
        stream.count_hidden_changes(1);
    }
    reply.ok();
    Ok(())
}

fn xidmprecord(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, producer, token, id] = args.words()?;
    let id = ids::parse(id)?;
    if producer.is_empty() {
        return Err(Error::new("ERR producer ID must be non-empty"));
    }
    if token.is_empty() {
        return Err(Error::new("ERR idempotent ID must be non-empty"));
    }
    let (lapse_ms, may_replace) = (time_for_lapses_ms(ctx), ctx.is_replaying());
    let mut stream = ctx.write::<Stream>(key, Event::UNANNOUNCED)?.ok_or(Error::NO_SUCH_KEY)?;
    stream.count_changes(0);
    if stream.entries.get(id).is_none() {
        return Err(Error::new("ERR No such message in stream"));
    }
    stream.producers.sweep(lapse_ms);
    match stream.producers.find(producer, token, lapse_ms) {
        Some(known) if known == id => {}
        Some(_) if !may_replace => {
            return Err(Error::new(
                "ERR IID already exists for this producer with a different stream ID",
            ));
        }
        _ => {
            stream.producers.record(producer, token, id);
            stream.count_hidden_changes(1);
        }
    }
    reply.ok();
    Ok(())
}
