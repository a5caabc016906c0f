//! The arguments of the commands that name their fields after `FIELDS numfields`.
//!
//! Redis has three parsers for them, each with its own complaints.

use super::HDEL;
use crate::commands::{
    common::deadline::{Condition, Unit, invalid_expire_time},
    prelude::*,
};

/// Redis keeps a field's deadline in 46 bits.
const DEADLINE_MS_MAX: i64 = (1 << 46) - 1;
const REPEATED_FIELDS: Error = Error::new("ERR FIELDS keyword specified multiple times");
const MISSING_FIELDS: Error = Error::new("ERR missing FIELDS argument");

#[derive(Clone, Copy)]
pub struct Deadline {
    pub ms: i64,
    /// It has passed already, so the fields are removed instead.
    pub is_over: bool,
}

impl Deadline {
    fn parse(ctx: &Context, args: &mut Args, unit: Unit) -> Result<Self> {
        let amount = args.optional().ok_or(Error::new("ERR missing expire time"))?.integer()?;
        if amount < 0 {
            return Err(Error::new("ERR invalid expire time, must be >= 0"));
        }
        let ms = unit.deadline_ms(amount, ctx.now_ms());
        let ms = ms
            .filter(|ms| is_lenient(ctx) || *ms <= DEADLINE_MS_MAX)
            .map(|ms| ms.min(DEADLINE_MS_MAX));
        let ms = ms.ok_or_else(|| invalid_expire_time(args))?;
        Ok(Self { ms, is_over: ctx.engine.keyspace.state.is_over_at_once(ms) })
    }

    pub fn event(self) -> Event {
        if self.is_over { HDEL } else { Event::hash("hexpire") }
    }
}

/// Reads `FIELDS numfields field...`, which must be all that is left.
pub fn trailing_fields<'a>(args: &mut Args<'a>) -> Result<&'a [&'a [u8]]> {
    if !args.keyword("FIELDS") {
        return Err(Error::new(
            "ERR Mandatory argument FIELDS is missing or not at the right position",
        ));
    }
    let count = args
        .integer_in(1..=i64::MAX, Error::new("ERR Number of fields must be a positive integer"))?;
    if count as usize != args.len() {
        return Err(Error::new("ERR The `numfields` parameter must match the number of arguments"));
    }
    Ok(args.rest())
}

/// The arguments of HEXPIRE and its relatives.
pub struct Expiration<'a> {
    pub deadline: Deadline,
    pub condition: Option<Condition>,
    pub names: &'a [&'a [u8]],
}

impl<'a> Expiration<'a> {
    pub fn parse(ctx: &Context, args: &mut Args<'a>, unit: Unit) -> Result<Self> {
        const NO_FIELD: Error =
            Error::new("ERR FIELDS requires at least numfields and one field argument");
        const BAD_COUNT: Error = Error::new("ERR Parameter `numFields` should be greater than 0");
        let deadline = Deadline::parse(ctx, args, unit)?;
        let (mut names, mut condition, mut are_mixed) = (None, None, false);
        while let Some(word) = args.optional() {
            if word.is("FIELDS") {
                match names {
                    Some(_) => return Err(REPEATED_FIELDS),
                    None if args.len() < 2 => return Err(NO_FIELD),
                    None => names = Some(counted_fields(args, 1, BAD_COUNT)?),
                }
            } else {
                let new = word.choice(Condition::OPTIONS).ok_or_else(|| unknown_argument(word))?;
                are_mixed |= condition.replace(new).is_some_and(|old| old != new);
            }
        }
        let names = names.ok_or(MISSING_FIELDS)?;
        if are_mixed {
            return Err(Error::new("ERR Multiple condition flags specified"));
        }
        Ok(Self { deadline, condition, names })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Existence {
    None,
    All,
}

#[derive(Clone, Copy)]
pub enum Time {
    At(Deadline),
    /// HSETEX's KEEPTTL, or HGETEX's PERSIST.
    Keyword,
}

/// The arguments of HSETEX and HGETEX.
pub struct Options<'a> {
    pub existence: Option<Existence>,
    pub time: Option<Time>,
    pub words: &'a [&'a [u8]],
}

impl<'a> Options<'a> {
    pub fn of_hsetex(ctx: &Context, args: &mut Args<'a>) -> Result<Self> {
        Self::parse(ctx, args, "KEEPTTL", &[("FNX", Existence::None), ("FXX", Existence::All)], 2)
    }

    pub fn of_hgetex(ctx: &Context, args: &mut Args<'a>) -> Result<Self> {
        Self::parse(ctx, args, "PERSIST", &[], 1)
    }

    fn parse(
        ctx: &Context,
        args: &mut Args<'a>,
        time_keyword: &str,
        existences: &[(&str, Existence)],
        words_per_field: usize,
    ) -> Result<Self> {
        const BAD_COUNT: Error = Error::new("ERR invalid number of fields");
        let (mut existence, mut time, mut words) = (None, None, None);
        while let Some(word) = args.optional() {
            if word.is("FIELDS") {
                match words {
                    Some(_) => return Err(REPEATED_FIELDS),
                    None if args.is_empty() => return Err(args.wrong_arity()),
                    None => words = Some(counted_fields(args, words_per_field, BAD_COUNT)?),
                }
            } else if let Some(new) = word.choice(existences) {
                if existence.replace(new).is_some() && !is_lenient(ctx) {
                    return Err(Error::new(
                        "ERR Only one of FXX or FNX arguments can be specified",
                    ));
                }
            } else {
                time = Some(match word.choice(Unit::OPTIONS) {
                    None if !word.is(time_keyword) => return Err(unknown_argument(word)),
                    _ if time.is_some() && !is_lenient(ctx) => {
                        return Err(several_times(time_keyword));
                    }
                    Some(unit) => Time::At(Deadline::parse(ctx, args, unit)?),
                    None => Time::Keyword,
                });
            }
        }
        Ok(Self { existence, time, words: words.ok_or(MISSING_FIELDS)? })
    }
}

/// Valkey takes any deadline and repeated options, and a replica must take what its primary has.
fn is_lenient(ctx: &Context) -> bool {
    ctx.is_replaying()
}

/// Reads `numfields`, and the words of that many fields.
fn counted_fields<'a>(
    args: &mut Args<'a>,
    words_per_field: usize,
    bad_count: Error,
) -> Result<&'a [&'a [u8]]> {
    let count = args.integer_in(1..=i32::MAX.into(), bad_count)? as usize;
    args.take(count * words_per_field).map_err(|_| Error::new("ERR wrong number of arguments"))
}

fn several_times(keyword: &str) -> Error {
    format!("ERR Only one of EX, PX, EXAT, PXAT or {keyword} arguments can be specified").into()
}

/// Redis quotes the word up to its first zero byte.
fn unknown_argument(word: &[u8]) -> Error {
    let quoted = word.split(|byte| *byte == 0).next().unwrap_or_default();
    Error::joined(&[b"ERR unknown argument: ", quoted])
}
