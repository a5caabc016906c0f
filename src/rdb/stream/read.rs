//! Reads a stream in any form, and checks that its parts agree with each other.

use smallvec::SmallVec;

use super::{DELETED, SHARED_NAMES, UNKNOWN, item_count};
use crate::{
    rdb::{
        error::{Fault, Result},
        format::kind::*,
        listpack::Items,
        source::Source,
        strings::Strings,
    },
    types::{
        Stream,
        stream::{Delivery, Entries, Field, Group, Id, Producers, Retention, SIZE_MAX},
    },
};

/// `retention` is for the forms that have none of their own.
pub fn read(
    source: &mut Source,
    kind: u8,
    scratch: &mut Strings,
    retention: Retention,
) -> Result<Stream> {
    let mut stream = Stream::new(retention);
    let entries = &mut stream.entries;
    let mut top = None;
    for _ in 0..source.length()? {
        let base = source.string()?.try_into().map(id_from_bytes);
        let base = base.map_err(|_| Fault::Damaged("a stream's block is not named by an id"))?;
        read_block(source.string()?, base, entries, &mut top, scratch)?;
    }
    let len = entries.len() as u64;
    Fault::unless(source.length()? == len, "a stream's length is not that of its entries")?;
    (entries.last_id, entries.added_count) = (id(source)?, len);
    Fault::unless(top <= Some(entries.last_id), "a stream has an entry above its last id")?;
    if kind >= STREAM_2 {
        let _first_id = id(source)?;
        (entries.max_deleted_id, entries.added_count) = (id(source)?, source.length()?);
        Fault::unless(entries.added_count >= len, "a stream has more entries than were added")?;
    }
    let mut name = Vec::new();
    for _ in 0..source.length()? {
        source.string_into(&mut name)?;
        let group = read_group(source, kind, &stream.entries)?;
        Fault::unless(stream.groups.insert(&name, group), "a stream has a group twice")?;
    }
    if kind >= STREAM_4 {
        stream.producers = read_producers(source)?;
    }
    Ok(stream)
}

fn id(source: &mut Source) -> Result<Id> {
    Ok(Id { ms: source.length()?, seq: source.length()? })
}

fn id_from_bytes(bytes: [u8; 16]) -> Id {
    u128::from_be_bytes(bytes).into()
}

fn count(items: &mut Items) -> Result<usize> {
    let count = items.required()?.integer()?;
    count.try_into().map_err(|_| Fault::Damaged("a count in a stream is negative"))
}

/// `top` is the id of the last entry so far that is not deleted.
fn read_block(
    listpack: &[u8],
    base: Id,
    entries: &mut Entries,
    top: &mut Option<Id>,
    scratch: &mut Strings,
) -> Result {
    Fault::unless(listpack.len() < 2 * SIZE_MAX, "a stream's block is too large")?;
    let items = &mut Items::new(listpack)?;
    let (live_count, deleted_count, name_count) = (count(items)?, count(items)?, count(items)?);
    let mut names = Strings::default();
    (0..name_count).try_for_each(|_| items.required().map(|name| names.push(name)))?;
    Fault::unless(count(items)? == 0, "a stream's block has more names than it says")?;
    let (len_before, mut starts_block) = (entries.len(), true);
    // Our blocks take their names from their first entry. Names that are stored once here must
    // not be copied for every entry, so those entries go in a block that starts with one of them.
    let mut sharing_base = None;
    for _ in 0..live_count + deleted_count {
        let flags = items.required()?.integer()?;
        let mut step = || items.required()?.integer().map(|step| step as u64);
        let id = Id { ms: base.ms.wrapping_add(step()?), seq: base.seq.wrapping_add(step()?) };
        let (is_deleted, has_own_names) = (flags & DELETED != 0, flags & SHARED_NAMES == 0);
        let field_count = if has_own_names { count(items)? } else { name_count };
        scratch.clear();
        for _ in 0..field_count << u8::from(has_own_names) {
            scratch.push(items.required()?);
        }
        let is_whole = items.required()?.integer()? == item_count(field_count, has_own_names);
        Fault::unless(is_whole && field_count > 0, "a stream's entry is malformed")?;
        // XSETID can leave deleted entries out of order, but no others.
        if Some(id) <= *top && is_deleted {
            continue;
        }
        Fault::unless(Some(id) > *top, "a stream's ids are out of order")?;
        let field = |index| match has_own_names {
            true => [scratch.get(2 * index), scratch.get(2 * index + 1)],
            false => [names.get(index), scratch.get(index)],
        };
        let fields: SmallVec<[Field; 16]> = (0..field_count).map(field).collect();
        sharing_base = sharing_base.filter(|base| *base < id);
        if !has_own_names && sharing_base.is_none() {
            (sharing_base, starts_block) = (Some(id), true);
        }
        entries.restore(id, &fields, std::mem::take(&mut starts_block), is_deleted);
        if !is_deleted {
            *top = Some(id);
        }
    }
    let is_counted_right = entries.len() - len_before == live_count && items.next().is_none();
    Fault::unless(is_counted_right, "a stream's block miscounts its entries")
}

fn read_group(source: &mut Source, kind: u8, entries: &Entries) -> Result<Group> {
    let last_id = id(source)?;
    let read_count = match kind {
        STREAM_1 => entries.added_count_up_to(last_id),
        _ => Some(source.length()?).filter(|count| *count as i64 != UNKNOWN),
    };
    let mut group = Group::new(last_id, read_count);
    let mut pending = Vec::new();
    for _ in 0..source.length()? {
        let (id, time_ms) = (id_from_bytes(source.array()?), source.time_ms()?);
        let count = i64::try_from(source.length()?).unwrap_or(i64::MAX);
        pending.push((id, Delivery { owner: None, time_ms, count }));
    }
    pending.sort_unstable_by_key(|(id, _)| *id);
    Fault::unless(pending.is_sorted_by(|a, b| a.0 < b.0), "a group has an entry pending twice")?;

    for _ in 0..source.length()? {
        let name = source.string()?;
        Fault::unless(group.find_consumer(name).is_none(), "a group has a consumer twice")?;
        let key = group.add_consumer(name, 0);
        let consumer = group.consumer_mut(key);
        consumer.seen_ms = source.time_ms()?;
        let active_ms = if kind >= STREAM_3 { source.time_ms()? } else { consumer.seen_ms };
        consumer.active_ms = Some(active_ms).filter(|time_ms| *time_ms != UNKNOWN);
        for _ in 0..source.length()? {
            read_unowned(source, &mut pending)?.1.owner = Some(key);
        }
    }
    for _ in 0..if kind >= STREAM_5 { source.length()? } else { 0 } {
        let (id, delivery) = *read_unowned(source, &mut pending)?;
        Fault::unless(group.delivery(id).is_none(), "a pending entry is released twice")?;
        group.deliver(id, delivery);
    }
    for (id, delivery) in pending.iter().filter(|(_, delivery)| delivery.owner.is_some()) {
        group.deliver(*id, *delivery);
    }
    Fault::unless(group.pending_count() == pending.len(), "a pending entry has no consumer")?;
    Ok(group)
}

/// Reads the id of a pending entry that no consumer has named yet.
fn read_unowned<'p>(
    source: &mut Source,
    pending: &'p mut [(Id, Delivery)],
) -> Result<&'p mut (Id, Delivery)> {
    let index = pending.binary_search_by_key(&id_from_bytes(source.array()?), |(id, _)| *id);
    let index = index.map_err(|_| Fault::Damaged("a group names an entry that is not pending"))?;
    Fault::unless(pending[index].1.owner.is_none(), "a pending entry has two owners")?;
    Ok(&mut pending[index])
}

fn read_producers(source: &mut Source) -> Result<Producers> {
    let (seconds, count_max) = (source.length()? as i64, source.length()? as i64);
    let is_in_range =
        Retention::SECONDS.contains(&seconds) && Retention::COUNTS.contains(&count_max);
    Fault::unless(is_in_range, "a stream's retention of idempotent ids is out of range")?;
    let mut producers = Producers::new(Retention { seconds, count_max });
    let (mut name, mut token) = (Vec::new(), Vec::new());
    for _ in 0..source.length()? {
        source.string_into(&mut name)?;
        for _ in 0..source.length()? {
            source.string_into(&mut token)?;
            let is_new = producers.find(&name, &token, 0).is_none();
            Fault::unless(is_new, "a producer has an idempotent id twice")?;
            producers.record(&name, &token, id(source)?);
        }
    }
    (producers.added_count, producers.duplicate_count) = (source.length()?, source.length()?);
    Ok(producers)
}
