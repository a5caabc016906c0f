//! One consumer's dealings with its group in one command, and how they are logged.
//!
//! What a consumer gets depends on the clock, so it is logged as its outcome: XCLAIM for each run
//! of like deliveries, XACK for pending entries found deleted, and XGROUP SETID for the position.

use smallvec::SmallVec;

use super::{groups::CREATE_CONSUMER, no_such_key_or_group};
use crate::{
    commands::prelude::*,
    resp::Word,
    types::{
        Stream,
        stream::{ConsumerKey, Delivery, Entries, Group, Id},
    },
};

#[derive(Clone, Copy)]
pub struct Visitor<'a> {
    pub key: &'a [u8],
    pub group: &'a [u8],
    pub consumer: &'a [u8],
}

pub struct Visit<'a> {
    pub entries: &'a Entries,
    pub group: &'a mut Group,
    pub consumer: ConsumerKey,
    pub now_ms: i64,
    pub change_count: usize,
    /// There is none if no one takes the log.
    outcome: Option<&'a mut Outcome>,
}

#[derive(Default)]
struct Outcome {
    delivered: SmallVec<[(Id, i64, i64); 4]>,
    dropped: Vec<Id>,
    position: Option<(Id, Option<u64>)>,
}

impl Visit<'_> {
    /// Makes an entry pending for the consumer, as delivered at that time and so many times.
    #[inline]
    pub fn take(&mut self, id: Id, time_ms: i64, count: i64) {
        self.group.deliver(id, Delivery { owner: Some(self.consumer), time_ms, count });
        if let Some(outcome) = &mut self.outcome {
            outcome.delivered.push((id, time_ms, count));
        }
    }

    /// Notes that the consumer got something that it did not have.
    #[inline]
    pub fn mark_active(&mut self) {
        self.group.consumer_mut(self.consumer).active_ms = Some(self.now_ms);
    }

    /// Ends the wait for an entry that no longer exists.
    pub fn drop_deleted(&mut self, id: Id) {
        if self.group.acknowledge(id) {
            self.change_count += 1;
            if let Some(outcome) = &mut self.outcome {
                outcome.dropped.push(id);
            }
        }
    }
}

impl Visitor<'_> {
    /// Runs `work` as this consumer, which is created if it is new.
    #[inline]
    pub fn visit<T>(self, ctx: &mut Context, work: impl FnOnce(&mut Visit) -> T) -> Result<T> {
        let now_ms = ctx.now_ms();
        let mut outcome = ctx.engine.effects.is_wanted().then(Outcome::default);
        let missing = || no_such_key_or_group(self.key, self.group);
        let mut writer = ctx.write::<Stream>(self.key, CREATE_CONSUMER)?.ok_or_else(missing)?;
        let Stream { entries, groups, .. } = &mut *writer;
        let (mut is_new, mut change_count) = (false, 0);
        let result = groups.edit(self.group, |group| {
            let known = group.find_consumer(self.consumer);
            let consumer = known.unwrap_or_else(|| group.add_consumer(self.consumer, now_ms));
            group.consumer_mut(consumer).seen_ms = now_ms;
            let (last_id, outcome) = (group.last_id, outcome.as_mut());
            let mut visit = Visit { entries, group, consumer, now_ms, change_count: 0, outcome };
            let result = work(&mut visit);
            if let Some(outcome) = visit.outcome.filter(|_| visit.group.last_id != last_id) {
                outcome.position = Some((visit.group.last_id, visit.group.read_count));
            }
            (is_new, change_count) = (known.is_none(), visit.change_count);
            result
        });
        writer.count_hidden_changes(change_count);
        writer.count_changes(is_new.into());
        drop(writer);
        if let Some(outcome) = &outcome {
            self.log(ctx, is_new, outcome);
        }
        result.ok_or_else(missing)
    }

    fn log(self, ctx: &mut Context, is_new: bool, outcome: &Outcome) {
        let Self { key, group, consumer } = self;
        if is_new {
            ctx.log_as(&[&"XGROUP", &"CREATECONSUMER", &key, &group, &consumer]);
        }
        for run in outcome.delivered.chunk_by(|a, b| (a.1, a.2) == (b.1, b.2)) {
            let (_, time_ms, count) = &run[0];
            let mut words: SmallVec<[&dyn Word; 32]> = SmallVec::new();
            words.extend(run.iter().map(|(id, ..)| id as &dyn Word));
            words.extend_from_slice(&[&"TIME", time_ms, &"RETRYCOUNT", count, &"FORCE", &"JUSTID"]);
            ctx.log_as_many(&[&"XCLAIM", &key, &group, &consumer, &"0"], &words);
        }
        if !outcome.dropped.is_empty() {
            ctx.log_as_many(&[&"XACK", &key, &group], &outcome.dropped);
        }
        if let Some((id, read_count)) = outcome.position {
            let read_count = read_count.map_or(-1, |count| count as i64).max(-1);
            ctx.log_as(&[&"XGROUP", &"SETID", &key, &group, &id, &"ENTRIESREAD", &read_count]);
        }
    }
}
