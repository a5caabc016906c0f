//! Writes a stream in the oldest form that loses nothing, a slice at a time.

use super::{DELETED, SHARED_NAMES, UNKNOWN, item_count};
use crate::{
    rdb::{Version, format::kind::*, listpack::Builder, output::Output},
    types::{
        Stream,
        stream::{Block, Entries, Group, Id, Item, Producers, Retention},
    },
};

pub fn form(Stream { entries, groups, producers }: &Stream) -> (u8, Version) {
    let groups = || groups.iter().map(|(_, group)| group);

    // From the first form, Redis makes up a wrong first id for an empty stream.
    let has_counters = entries.is_empty()
        || entries.added_count != entries.len() as u64
        || entries.max_deleted_id != Id::MIN
        || groups().any(|group| group.read_count != entries.added_count_up_to(group.last_id));
    if groups().any(|group| group.released_count() > 0) {
        (STREAM_5, Version::LATEST)
    } else if is_in_use(producers) {
        (STREAM_4, Version(13))
    } else if groups().flat_map(Group::consumers).any(|it| it.active_ms != Some(it.seen_ms)) {
        (STREAM_3, Version::SHARED)
    } else if has_counters {
        (STREAM_2, Version(10))
    } else {
        (STREAM_1, Version::BASE)
    }
}

/// At least the version of [`form`], in constant time.
pub fn version_bound(stream: &Stream) -> Version {
    const EXAMINED_GROUP_COUNT_MAX: usize = 16;
    let may_have_released = |(index, (_, group)): (usize, (_, &Group))| {
        index == EXAMINED_GROUP_COUNT_MAX || group.released_count() > 0
    };
    if stream.groups.iter().next().is_none() {
        form(stream).1
    } else if stream.groups.iter().enumerate().any(may_have_released) {
        Version::LATEST
    } else if is_in_use(&stream.producers) {
        Version(13)
    } else {
        Version::SHARED
    }
}

fn is_in_use(producers: &Producers) -> bool {
    producers.retention() != Retention::default()
        || (producers.added_count, producers.duplicate_count) != (0, 0)
        || producers.iter(0).next().is_some()
}

/// How far a stream has been written: so many whole parts, and the next up to an id.
#[derive(Default)]
pub struct Progress {
    kind: Option<u8>,
    block_count: usize,
    group_count: usize,
    /// Within a group: its own list of pending entries, and then that of each consumer.
    list_count: usize,
    next_id: Option<Id>,
}

/// Returns whether the stream is complete.
pub fn write(out: &mut Output, stream: &Stream, progress: &mut Progress) -> bool {
    let Stream { entries, groups, producers } = stream;
    let kind = *progress.kind.get_or_insert_with(|| {
        out.length(entries.blocks().len() as u64);
        form(stream).0
    });
    if progress.block_count <= entries.blocks().len() {
        let mut listpack = Builder::default();
        for block in entries.blocks().skip(progress.block_count) {
            write_block(out, block, &mut listpack);
            progress.block_count += 1;
            if out.is_full() {
                return false;
            }
        }
        write_counters(out, entries, kind);
        out.length(groups.iter().len() as u64);
        progress.block_count += 1;
    }
    for group in groups.iter().skip(progress.group_count) {
        if !write_group(out, group, kind, progress) {
            return false;
        }
        (progress.group_count, progress.list_count) = (progress.group_count + 1, 0);
    }
    if kind >= STREAM_4 {
        write_producers(out, producers);
    }
    true
}

fn write_id(out: &mut Output, id: Id) {
    out.length(id.ms);
    out.length(id.seq);
}

fn id_bytes(id: Id) -> [u8; 16] {
    u128::from(id).to_be_bytes()
}

fn write_block(out: &mut Output, block: &Block, listpack: &mut Builder) {
    let push = |listpack: &mut Builder, item| match item {
        Item::Text(text) => listpack.push(text),
        Item::Number(number) => listpack.push_integer(number),
    };
    listpack.clear();
    for count in [block.len(), block.deleted_count(), block.names().len()] {
        listpack.push_integer(count as i64);
    }
    block.names().for_each(|name| push(listpack, name));
    listpack.push_integer(0);
    for entry in block.scan_all() {
        let (fields, has_own_names) = (entry.fields(), entry.has_own_names());
        let field_count = fields.len();
        let flags = if has_own_names { 0 } else { SHARED_NAMES };
        listpack.push_integer(if entry.is_deleted() { flags | DELETED } else { flags });
        listpack.push_integer((entry.id.ms - block.base().ms) as i64);
        listpack.push_integer(entry.id.seq.wrapping_sub(block.base().seq) as i64);
        if has_own_names {
            listpack.push_integer(field_count as i64);
        }
        for (name, value) in fields {
            if has_own_names {
                push(listpack, name);
            }
            push(listpack, value);
        }
        listpack.push_integer(item_count(field_count, has_own_names));
    }
    out.string(&id_bytes(block.base()));
    out.string(listpack.finish());
}

fn write_counters(out: &mut Output, entries: &Entries, kind: u8) {
    out.length(entries.len() as u64);
    write_id(out, entries.last_id);
    if kind >= STREAM_2 {
        write_id(out, entries.first_id());
        write_id(out, entries.max_deleted_id);
        out.length(entries.added_count);
    }
}

/// Returns whether the group is complete.
fn write_group(
    out: &mut Output,
    (name, group): (&[u8], &Group),
    kind: u8,
    progress: &mut Progress,
) -> bool {
    if progress.list_count == 0 {
        let start = progress.next_id.take().unwrap_or_else(|| {
            out.string(name);
            write_id(out, group.last_id);
            if kind >= STREAM_2 {
                out.length(group.read_count.unwrap_or(UNKNOWN as u64));
            }
            out.length(group.pending_count() as u64);
            Id::MIN
        });
        for (id, delivery) in group.pending(start) {
            out.raw(&id_bytes(id));
            out.time_ms(delivery.time_ms);
            out.length(delivery.count as u64);
            if progress.pauses_after(id, out) {
                return false;
            }
        }
        out.length(group.consumers().len() as u64);
        progress.list_count = 1;
    }
    for consumer in group.consumers().skip(progress.list_count - 1) {
        let start = progress.next_id.take().unwrap_or_else(|| {
            out.string(consumer.name());
            out.time_ms(consumer.seen_ms);
            if kind >= STREAM_3 {
                out.time_ms(consumer.active_ms.unwrap_or(UNKNOWN));
            }
            out.length(consumer.pending_count() as u64);
            Id::MIN
        });
        for id in consumer.pending_ids(start) {
            out.raw(&id_bytes(id));
            if progress.pauses_after(id, out) {
                return false;
            }
        }
        progress.list_count += 1;
    }
    if kind >= STREAM_5 {
        out.length(group.released_count() as u64);
        group.delivered_by(i64::MIN).for_each(|id| out.raw(&id_bytes(id)));
    }
    true
}

impl Progress {
    fn pauses_after(&mut self, id: Id, out: &Output) -> bool {
        self.next_id = id.next().filter(|_| out.is_full());
        self.next_id.is_some()
    }
}

/// Lapsed tokens are written too; they are just as lapsed for whoever reads them.
fn write_producers(out: &mut Output, producers: &Producers) {
    out.length(producers.retention().seconds as u64);
    out.length(producers.retention().count_max as u64);
    out.length(producers.iter(0).count() as u64);
    for (name, tokens) in producers.iter(0) {
        out.string(name);
        out.length(tokens.len() as u64);
        for (token, id) in tokens {
            out.string(token);
            write_id(out, id);
        }
    }
    out.length(producers.added_count);
    out.length(producers.duplicate_count);
}
