//! Reading what is new in streams, alone or in a group, and waiting for it.

use smallvec::SmallVec;

use super::{
    family, find_group,
    ids::{self, Ids, StreamReply},
    no_such_key_or_group,
    visit::{Visit, Visitor},
};
use crate::{
    commands::{common::deadline::timeout_in_millis, prelude::*},
    engine::{Extent, Wait},
    keyspace::Stored,
    types::{
        Stream,
        stream::{Entries, Finder, Id},
    },
};

const FIRST_HALF: Extent = Extent::Range { last: -1, limit: 2 };
const COST: &str = "O(log N + M) for M of a stream's N entries";

pub const FAMILY: Family = family(&[
    Command::new("xread", -4, xread)
        .flags(&[ReadOnly, Blocking])
        .keys(&[Keys::after("STREAMS", 1, FIRST_HALF, &[Ro, Access])])
        .syntax("[COUNT count:int] [BLOCK milliseconds:int] STREAMS key... id...")
        .about("5.0.0", COST, "Returns the entries after given ids, or waits for some."),
    Command::new("xreadgroup", -7, xreadgroup)
        .flags(&[Write, Blocking])
        .keys(&[Keys::after("STREAMS", 4, FIRST_HALF, &[Ro, Access])])
        .syntax(
            "GROUP group consumer [COUNT count:int] [BLOCK milliseconds:int] \
             [CLAIM min-idle-time:int] [NOACK] STREAMS key... id...",
        )
        .about(
            "5.0.0",
            COST,
            "Gives a consumer new entries, waiting if asked, or its pending ones.",
        ),
]);

/// What `>` stands for.
const UNDELIVERED: Id = Id::MAX;

#[derive(Default)]
struct Options<'a> {
    group: Option<[&'a [u8]; 2]>,
    count_max: usize,
    /// With BLOCK, its deadline if any.
    wait: Option<Option<i64>>,
    claim_idle_ms: Option<i64>,
    needs_no_ack: bool,
    keys: &'a [&'a [u8]],
    ids: &'a [&'a [u8]],
}

impl<'a> Options<'a> {
    #[inline]
    fn read(args: &mut Args<'a>, now_ms: i64, is_for_group: bool) -> Result<Self> {
        let for_group_only = |option| match is_for_group {
            true => Ok(()),
            false => Err(Error::from(format!(
                "ERR The {option} option is only supported by XREADGROUP. You called XREAD instead."
            ))),
        };
        let mut options = Self { count_max: usize::MAX, ..Self::default() };
        loop {
            let word = args.word()?;
            if word.is("STREAMS") && !args.is_empty() {
                break;
            } else if word.is("COUNT") {
                let count = args.integer()?;
                options.count_max = if count > 0 { count as usize } else { usize::MAX };
            } else if word.is("BLOCK") {
                options.wait = Some(timeout_in_millis(args.word()?, now_ms)?);
            } else if word.is("GROUP") {
                options.group = Some(args.words()?);
                for_group_only("GROUP")?;
            } else if word.is("CLAIM") && !args.is_empty() {
                for_group_only("CLAIM")?;
                options.claim_idle_ms = Some(idle_ms(args.word()?)?);
            } else if word.is("NOACK") {
                for_group_only("NOACK")?;
                options.needs_no_ack = true;
            } else {
                return Err(Error::SYNTAX);
            }
        }
        if args.len() % 2 == 1 {
            let name = args.command().name;
            let id = if is_for_group { "ID or '>'" } else { "ID, '+', or '$'" };
            let rule = format!("for each stream key an {id} must be specified.");
            return Err(format!("ERR Unbalanced '{name}' list of streams: {rule}").into());
        }
        (options.keys, options.ids) = (args.take(args.len() / 2)?, args.rest());
        Ok(options)
    }

    /// Waits if BLOCK was given and it is possible; else replies that there is nothing.
    fn wait(&self, ctx: &mut Context, request: &[&[u8]], reply: &mut Reply) -> bool {
        let (keys, type_name, wakes_on_loss) = (self.keys, Stream::TYPE_NAME, self.group.is_some());
        let waits = self.wait.is_some_and(|deadline_ms| {
            ctx.block(Wait { request, keys, type_name, wakes_on_loss, deadline_ms })
        });
        if !waits {
            reply.null_array();
        }
        waits
    }
}

fn idle_ms(text: &[u8]) -> Result<i64> {
    match text.integer() {
        Ok(idle_ms @ 0..) => Ok(idle_ms),
        Ok(_) => Err(Error::new("ERR min-idle-time must be a positive integer")),
        Err(_) => Err(Error::new("ERR min-idle-time is not an integer or out of range")),
    }
}

/// Lists the streams for which `serve`, which writes one array, returns true. If there are none it
/// writes nothing and returns false.
#[inline]
fn list_streams(
    reply: &mut Reply,
    keys: &[&[u8]],
    positions: &[Id],
    mut serve: impl FnMut(&mut Reply, &[u8], Id) -> Result<bool>,
) -> Result<bool> {
    let (start, list, mut count) = (reply.mark(), reply.defer(), 0);
    for (key, position) in keys.iter().zip(positions) {
        let before = reply.mark();
        if !reply.is_resp3() {
            reply.array(2);
        }
        reply.bulk(key);
        match serve(reply, key, *position)? {
            true => count += 1,
            false => reply.roll_back(before),
        }
    }
    match count {
        0 => reply.roll_back(start),
        _ if reply.is_resp3() => reply.finish(list, Reply::map, count),
        _ => reply.finish(list, Reply::array, count),
    }
    Ok(count > 0)
}

fn xread(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let options = Options::read(args, ctx.now_ms(), false)?;
    let mut positions = Ids::new();
    for (key, id) in options.keys.iter().zip(options.ids) {
        let entries = ctx.read::<Stream>(key)?.map(|stream| &stream.entries);
        positions.push(match *id {
            b"$" => entries.map_or(Id::MIN, |entries| entries.last_id),
            b"+" => entries.and_then(|entries| entries.last()?.id.previous()).unwrap_or(Id::MIN),
            b">" => {
                return Err(Error::new(
                    "ERR The > ID can be specified only when calling XREADGROUP using the GROUP \
                     <group> <consumer> option.",
                ));
            }
            _ => ids::parse(id)?,
        });
    }
    let has_news = list_streams(reply, options.keys, &positions, |reply, key, position| {
        let Some((stream, start)) = ctx.read::<Stream>(key)?.zip(position.next()) else {
            return Ok(false);
        };
        Ok(reply.entries(stream.entries.ascending(start).take(options.count_max)) > 0)
    })?;
    if !has_news && options.wait.is_none() {
        reply.null_array();
    } else if !has_news {
        // When the command runs again, `$` must still mean what it means now.
        let texts: SmallVec<[_; 2]> = positions.iter().map(|id| id.text()).collect();
        let mut request: SmallVec<[&[u8]; 16]> = args.request().into();
        for (word, text) in request.iter_mut().rev().zip(texts.iter().rev()) {
            if *word == b"$" {
                *word = text;
            }
        }
        options.wait(ctx, &request, reply);
    }
    Ok(())
}

fn xreadgroup(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let mut options = Options::read(args, ctx.now_ms(), true)?;
    let [group, consumer] =
        options.group.ok_or(Error::new("ERR Missing GROUP option for XREADGROUP"))?;
    let mut positions = Ids::new();
    for (key, id) in options.keys.iter().zip(options.ids) {
        if find_group(ctx, key, group)?.is_none() {
            let error = no_such_key_or_group(key, group);
            return Err(Error::joined(&[error.text(), b" in XREADGROUP with GROUP option"]));
        }
        positions.push(match *id {
            b">" => UNDELIVERED,
            [sign @ (b'$' | b'+')] => return Err(meaningless_for_group(char::from(*sign))),
            _ => ids::parse(id)?,
        });
    }
    let mut claimable_ms = i64::MAX;
    let has_news = list_streams(reply, options.keys, &positions, |reply, key, position| {
        Visitor { key, group, consumer }.visit(ctx, |visit| {
            // As in Redis, CLAIM ends at the first stream whose history is read.
            options.claim_idle_ms.take_if(|_| position != UNDELIVERED);
            let list = reply.defer();
            let count = match position.next() {
                Some(start) => reread(visit, start, options.count_max, reply),
                None => deliver(visit, &options, reply),
            };
            reply.finish(list, Reply::array, count);
            if let Some(idle_ms) = options.claim_idle_ms
                && let Some(time_ms) = visit.group.delivery_after(visit.now_ms - idle_ms)
            {
                claimable_ms = claimable_ms.min(time_ms.saturating_add(idle_ms));
            }
            count > 0 || position != UNDELIVERED
        })
    })?;
    if !has_news && options.wait(ctx, args.request(), reply) && claimable_ms < i64::MAX {
        ctx.retry_at(claimable_ms);
    }
    Ok(())
}

fn meaningless_for_group(sign: char) -> Error {
    Error::from(format!(
        "ERR The {sign} ID is meaningless in the context of XREADGROUP: you want to read the history \
         of this consumer by specifying a proper ID, or use the > ID to get new messages. The {sign} \
         ID would just return an empty result set."
    ))
}

/// Writes the consumer's own pending entries from `start` on, and returns how many.
fn reread(visit: &mut Visit, start: Id, count_max: usize, reply: &mut Reply) -> usize {
    let pending = visit.group.pending_of(visit.group.consumer(visit.consumer), start);
    let pending: SmallVec<[_; 16]> = pending.take(count_max).collect();
    let mut finder = Finder::new(visit.entries);
    for (id, delivery) in &pending {
        if let Some(entry) = finder.get(*id) {
            reply.entry(entry);
            visit.take(*id, visit.now_ms, delivery.count.saturating_add(1));
        } else {
            reply.array(2);
            reply.id(*id);
            reply.null_array();
        }
    }
    pending.len()
}

/// Writes the entries that CLAIM finds idle and then new ones, and returns how many.
#[inline]
fn deliver(visit: &mut Visit, options: &Options, reply: &mut Reply) -> usize {
    let claim = |idle_ms| claim_idle(visit, idle_ms, options.count_max, reply);
    let mut count = options.claim_idle_ms.map_or(0, claim);
    let entries: &Entries = visit.entries;
    if let Some(start) = visit.group.last_id.next().filter(|start| *start <= entries.last_id) {
        let first_id = entries.first_id();
        for entry in entries.ascending(start).take(options.count_max - count) {
            visit.group.advance(entry.id, entries, first_id);
            if options.claim_idle_ms.is_some() {
                reply.array(4);
                reply.id_and_fields(entry);
                reply.integer(0);
                reply.integer(0);
            } else {
                reply.entry(entry);
            }
            if !options.needs_no_ack {
                visit.take(entry.id, visit.now_ms, 1);
                visit.mark_active();
            }
            count += 1;
        }
    }
    visit.change_count = usize::from(count > 0);
    count
}

fn claim_idle(visit: &mut Visit, idle_ms: i64, count_max: usize, reply: &mut Reply) -> usize {
    let mut finder = Finder::new(visit.entries);
    let idle = visit.group.delivered_by(visit.now_ms - idle_ms).filter_map(|id| finder.get(id));
    let idle: SmallVec<[_; 8]> = idle.take(count_max).collect();
    for entry in &idle {
        let earlier = visit.group.delivery(entry.id).expect("the entry is pending");
        reply.array(4);
        reply.id_and_fields(*entry);
        reply.integer(earlier.idle_ms(visit.now_ms));
        reply.integer(earlier.count);
        visit.take(entry.id, visit.now_ms, earlier.count.saturating_add(1));
        visit.mark_active();
    }
    idle.len()
}
