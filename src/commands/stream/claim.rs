//! Taking over entries that are pending for other consumers.

use smallvec::SmallVec;

use super::{
    family, find_group,
    ids::{self, Ids, StreamReply},
    no_such_key_or_group,
    visit::{Visit, Visitor},
};
use crate::{
    commands::prelude::*,
    types::stream::{Delivery, Entry, Finder, Id},
};

pub const FAMILY: Family = family(&[
    Command::new("xclaim", -6, xclaim)
        .flags(&[Write, Fast])
        .keys(&[Keys::at(1, &[Rw, Update])])
        .tips(&["nondeterministic_output"])
        .syntax(
            "key group consumer min-idle-time id... [IDLE ms:int] [TIME unix-time-milliseconds:time] \
             [RETRYCOUNT count:int] [FORCE] [JUSTID] [LASTID lastid]",
        )
        .about("5.0.0", "O(log N) for each id", "Hands the given pending entries to a consumer."),
    Command::new("xautoclaim", -6, xautoclaim)
        .flags(&[Write, Fast])
        .keys(&[Keys::at(1, &[Rw, Delete])])
        .tips(&["nondeterministic_output"])
        .syntax("key group consumer min-idle-time start [COUNT count:int] [JUSTID]")
        .about("6.2.0", "O(COUNT log N)", "Scans for idle pending entries and hands them over."),
]);

#[derive(Default)]
struct Claim {
    idle_ms_min: i64,
    /// What to record in place of the present time, and of one more delivery.
    time_ms: Option<i64>,
    count: Option<i64>,
    wants_only_ids: bool,
}

impl Claim {
    fn grant(&self, visit: &mut Visit, entry: Entry, earlier: Delivery, reply: &mut Reply) {
        let count = earlier.count.saturating_add((!self.wants_only_ids).into());
        let time_ms = self.time_ms.filter(|time_ms| (0..visit.now_ms).contains(time_ms));
        visit.take(entry.id, time_ms.unwrap_or(visit.now_ms), self.count.unwrap_or(count));
        visit.mark_active();
        visit.change_count += 1;
        if self.wants_only_ids { reply.id(entry.id) } else { reply.entry(entry) }
    }
}

fn integer(args: &mut Args, what: &str) -> Result<i64> {
    let command = args.command().name;
    let invalid = |_| format!("ERR Invalid {what} argument for {}", command.to_uppercase()).into();
    args.integer().map_err(invalid)
}

fn xclaim(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, group, consumer] = args.words()?;
    find_group(ctx, key, group)?.ok_or_else(|| no_such_key_or_group(key, group))?;
    let mut claim = Claim { idle_ms_min: integer(args, "min-idle-time")?, ..Claim::default() };
    let (mut ids, mut is_forced, mut last_id) = (Ids::new(), false, Id::MIN);
    while let Some(Ok(id)) = args.peek().map(ids::parse) {
        ids.push(id);
        args.optional();
    }
    while let Some(word) = args.optional() {
        if word.is("FORCE") {
            is_forced = true;
        } else if word.is("JUSTID") {
            claim.wants_only_ids = true;
        } else if word.is("IDLE") && !args.is_empty() {
            claim.time_ms = ctx.now_ms().checked_sub(integer(args, "IDLE option")?);
        } else if word.is("TIME") && !args.is_empty() {
            claim.time_ms = Some(integer(args, "TIME option")?);
        } else if word.is("RETRYCOUNT") && !args.is_empty() {
            claim.count = Some(integer(args, "RETRYCOUNT option")?).filter(|count| *count >= 0);
        } else if word.is("LASTID") && !args.is_empty() {
            last_id = ids::parse(args.word()?)?;
        } else {
            return Err(Error::joined(&[b"ERR Unrecognized XCLAIM option '", word, b"'"]));
        }
    }
    Visitor { key, group, consumer }.visit(ctx, |visit| {
        let (list, mut count, mut finder) = (reply.defer(), 0, Finder::new(visit.entries));
        for id in ids {
            let Some(entry) = finder.get(id) else {
                visit.drop_deleted(id);
                continue;
            };
            let earlier = visit.group.delivery(id).or(is_forced.then(|| Delivery::released(1)));
            if let Some(earlier) =
                earlier.filter(|it| it.has_idled(claim.idle_ms_min, visit.now_ms))
            {
                claim.grant(visit, entry, earlier, reply);
                count += 1;
            }
        }
        reply.finish(list, Reply::array, count);
        if last_id > visit.group.last_id {
            visit.group.last_id = last_id;
            visit.change_count = visit.change_count.max(1);
        }
    })?;
    // An entry dated back may be just what a reader with CLAIM is waiting for.
    ctx.engine.signal_key(ctx.db, key);
    Ok(())
}

fn xautoclaim(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    /// How many pending entries it may look at for each that it is asked for.
    const EFFORT: usize = 10;
    let [key, group, consumer] = args.words()?;
    let has_group = find_group(ctx, key, group).map(|group| group.is_some());
    let mut claim = Claim { idle_ms_min: integer(args, "min-idle-time")?, ..Claim::default() };
    let (start, mut count_max) = (ids::parse_start(args.word()?)?, 100);
    while let Some(word) = args.optional() {
        if word.is("COUNT") && !args.is_empty() {
            let not_positive = Error::new("ERR COUNT must be > 0");
            count_max = args.integer_in(1..=i64::MAX / 16, not_positive)? as usize;
        } else if word.is("JUSTID") {
            claim.wants_only_ids = true;
        } else {
            return Err(Error::SYNTAX);
        }
    }
    if !has_group? {
        return Err(no_such_key_or_group(key, group));
    }
    Visitor { key, group, consumer }.visit(ctx, |visit| {
        let (mut idle, mut deleted) = (SmallVec::<[_; 8]>::new(), Ids::new());
        let (mut pending, mut finder) = (visit.group.pending(start), Finder::new(visit.entries));
        for (id, delivery) in pending.by_ref().take(EFFORT * count_max) {
            match finder.get(id) {
                None => deleted.push(id),
                Some(entry) if delivery.has_idled(claim.idle_ms_min, visit.now_ms) => {
                    idle.push((entry, delivery));
                }
                Some(_) => {}
            }
            if idle.len() + deleted.len() == count_max {
                break;
            }
        }
        reply.array(3);
        reply.id(pending.next().map_or(Id::MIN, |(id, _)| id));
        drop(pending);
        reply.array(idle.len());
        idle.into_iter().for_each(|(entry, earlier)| claim.grant(visit, entry, earlier, reply));
        reply.array(deleted.len());
        for id in deleted {
            visit.drop_deleted(id);
            reply.id(id);
        }
    })
}
