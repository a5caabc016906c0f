//! Adding members and changing their scores.

use smallvec::SmallVec;

use super::{BATCH_LEN, family, reply_score};
use crate::{
    commands::prelude::*,
    types::{SortedSet, sorted_set::Limits},
};

pub const TOO_LARGE: Error = Error::new("ERR the sorted set would have too many members");

pub const FAMILY: Family = family(&[
    Command::new("zadd", -4, zadd)
        .flags(&[Write, DenyOom, Fast])
        .keys(&[Keys::at(1, &[Rw, Update])])
        .member(-1)
        .syntax("key [NX|XX] [GT|LT] [CH] [INCR] <score:float member>...")
        .about(
            "1.2.0",
            "O(log N) a member",
            "Adds members to a sorted set, or changes their scores.",
        ),
    Command::new("zincrby", 4, zincrby)
        .flags(&[Write, DenyOom, Fast])
        .keys(&[Keys::at(1, &[Rw, Access, Update])])
        .member(3)
        .syntax("key increment:int member")
        .about("1.2.0", "O(log N)", "Adds to a member's score, which starts at zero."),
]);

/// ZADD's options.
#[derive(Clone, Copy, Default)]
pub struct Update {
    pub only_new: bool,
    pub only_existing: bool,
    /// The reply counts the members whose score changed too.
    pub counts_changes: bool,
    only_greater: bool,
    only_less: bool,
    is_increment: bool,
}

fn zadd(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    add(Update::default(), ctx, args, reply)
}

fn zincrby(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    add(Update { is_increment: true, ..Update::default() }, ctx, args, reply)
}

fn add(mut update: Update, ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let key = args.word()?;
    while update.take_option(args) || update.take_score_option(args) {}
    let (pairs @ [_, ..], []) = args.rest().as_chunks() else { return Err(Error::SYNTAX) };
    update.check(pairs.len())?;
    let mut members = SmallVec::<[_; 8]>::new();
    for [score, member] in pairs {
        members.push((*member, score.float()?));
    }
    update.apply(ctx, key, &members, reply)
}

impl Update {
    /// Takes the next argument if it is NX, XX or CH.
    #[inline]
    pub fn take_option(&mut self, args: &mut Args) -> bool {
        let flag = if args.keyword("NX") {
            &mut self.only_new
        } else if args.keyword("XX") {
            &mut self.only_existing
        } else if args.keyword("CH") {
            &mut self.counts_changes
        } else {
            return false;
        };
        *flag = true;
        true
    }

    #[inline]
    fn take_score_option(&mut self, args: &mut Args) -> bool {
        let flag = if args.keyword("GT") {
            &mut self.only_greater
        } else if args.keyword("LT") {
            &mut self.only_less
        } else if args.keyword("INCR") {
            &mut self.is_increment
        } else {
            return false;
        };
        *flag = true;
        true
    }

    fn check(self, member_count: usize) -> Result {
        Err(Error::new(if self.only_new && self.only_existing {
            "ERR XX and NX options at the same time are not compatible"
        } else if u8::from(self.only_new) + u8::from(self.only_greater) + u8::from(self.only_less)
            > 1
        {
            "ERR GT, LT, and/or NX options at the same time are not compatible"
        } else if self.is_increment && member_count > 1 {
            "ERR INCR option supports a single increment-element pair"
        } else {
            return Ok(());
        }))
    }

    /// Writes the members, and replies as ZADD does.
    pub fn apply(
        self,
        ctx: &mut Context,
        key: &[u8],
        members: &[(&[u8], f64)],
        reply: &mut Reply,
    ) -> Result {
        let limits = Limits::of(ctx.config());
        let event = Event::sorted_set(if self.is_increment { "zincr" } else { "zadd" });
        let mut writer = ctx.write_or_create::<SortedSet>(key, event)?;
        if !writer.has_room_for(members.len()) {
            return Err(TOO_LARGE);
        }
        let set = &mut *writer;
        if members.len() > limits.len_max {
            set.leave_listpack();
        }
        let (len_before, mut change_count, mut outcome) = (set.len(), 0, None);
        for batch in members.chunks(BATCH_LEN) {
            set.prefetch_members(batch.iter().map(|(member, _)| *member));
            for (member, given) in batch {
                set.update(member, limits, |old| {
                    outcome = self.new_score(old, *given);
                    let change = outcome.filter(|score| !score.is_nan() && Some(*score) != old);
                    change_count += usize::from(change.is_some());
                    change
                });
            }
        }
        let added_count = set.len() - len_before;
        writer.count_changes(change_count);
        if !self.is_increment {
            reply.integer(if self.counts_changes { change_count } else { added_count });
        } else if outcome.is_some_and(f64::is_nan) {
            return Err(Error::new("ERR resulting score is not a number (NaN)"));
        } else {
            reply_score(reply, outcome);
        }
        Ok(())
    }

    /// `None` if an option forbids the write.
    #[inline]
    fn new_score(self, old: Option<f64>, given: f64) -> Option<f64> {
        let Some(old) = old else { return (!self.only_existing).then_some(given) };
        let score = if self.is_increment { old + given } else { given };
        let is_forbidden = self.only_new
            || (self.only_greater && score <= old)
            || (self.only_less && score >= old);
        (!is_forbidden).then_some(score)
    }
}
