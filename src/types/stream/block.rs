//! A run of consecutive entries in one allocation.
//!
//! ```text
//! block: | names | entry | entry | ...
//! names: | varint: count | varint: length | item | item | ...
//! entry: | head | [varint: ms step | varint: seq] | varint: length | [names] | item | item | ...
//! head:  | step: 6 bits | has its own names | is deleted |
//! ```
//!
//! The block's names are those of its first entry, and an entry with the same ones stores only
//! its values. The head tells how the id follows from the one before, so a typical entry costs two
//! bytes and one more for each value. Finding an entry hops over those before it. A deleted entry
//! is only marked, and its bytes go with the block.

use super::{
    Id, Item,
    item::{listpack_integer_len, read_varint, take, varint_len, write_varint},
};
use crate::types::{allocated, prefetch};

const DELETED: u8 = 1;
const OWN_NAMES: u8 = 2;
const STEP_SHIFT: u8 = 2;
/// The same millisecond and the next sequence number. A step between this and [`SPELLED_OUT`] is
/// so many milliseconds, to sequence number zero.
const NEXT_SEQ: u8 = 0;
const SPELLED_OUT: u8 = 63;
/// The most that an entry takes beside its names and values.
const FRAME_LEN_MAX: usize = 1 + 10 + 10 + 5;

/// A field's name and value, as a client gives them.
pub type Field<'a> = [&'a [u8]; 2];

#[derive(Clone)]
pub struct Block {
    bytes: Vec<u8>,
    /// The ids at both ends, be those entries deleted or not.
    base: Id,
    last: Id,
    /// Before the first entry that is not deleted.
    start: Cursor,
    len: u32,
    deleted_count: u32,
    /// The size of the same names and entries in Redis, which decides where blocks end.
    listpack_len: u32,
}

#[derive(Clone, Copy)]
struct Cursor {
    offset: usize,
    previous: Id,
}

/// One entry, still encoded.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub id: Id,
    head: u8,
    body: &'a [u8],
    block: &'a Block,
}

impl Block {
    /// A block whose first entry will have this id and these fields. `buffer` is only for its room.
    pub(super) fn new(base: Id, fields: &[Field], mut buffer: Vec<u8>) -> Self {
        buffer.clear();
        write_names(&mut buffer, fields);
        let start = Cursor { offset: buffer.len(), previous: base };
        // Redis's header, end mark, and the zero after the names.
        let listpack_len = (6 + 1 + 2 + names_listpack_len(fields)) as u32;
        Self { bytes: buffer, base, last: base, start, len: 0, deleted_count: 0, listpack_len }
    }

    /// How many entries are not deleted.
    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn deleted_count(&self) -> usize {
        self.deleted_count as usize
    }

    pub fn base(&self) -> Id {
        self.base
    }

    #[inline]
    pub(super) fn last(&self) -> Id {
        self.last
    }

    #[inline]
    pub(super) fn heap_size(&self) -> usize {
        allocated(self.bytes.capacity())
    }

    #[inline]
    pub(super) fn listpack_len(&self) -> usize {
        let counts = [self.len, self.deleted_count].map(|count| listpack_integer_len(count.into()));
        self.listpack_len as usize + counts[0] + counts[1]
    }

    /// The names that its entries share.
    #[inline]
    pub fn names(&self) -> Items<'_> {
        read_names(&mut &self.bytes[..])
    }

    /// Starts loading what [`Self::push`] touches.
    #[inline]
    pub(super) fn prefetch_ends(&self) {
        prefetch(self.bytes.as_ptr());
        prefetch(self.bytes.as_ptr_range().end);
    }

    /// Returns where the entry starts.
    #[inline]
    pub(super) fn push(&mut self, id: Id, fields: &[Field]) -> usize {
        let (offset, names) = (self.bytes.len(), self.names());
        let has_own_names = names.len() != fields.len()
            || names.zip(fields).any(|(known, [name, _])| known != Item::Text(name));
        let values: smallvec::SmallVec<[Item; 16]> =
            fields.iter().map(|[_, value]| Item::shortest(value)).collect();
        let (mut body_len, mut listpack_len, mut element_count) = (0, 2, 3 + fields.len());
        for value in &values {
            body_len += value.encoded_len();
            listpack_len += value.listpack_len();
        }
        if has_own_names {
            let items_len = name_items_len(fields);
            body_len += varint_len(fields.len() as u64) + varint_len(items_len as u64) + items_len;
            listpack_len += names_listpack_len(fields);
            element_count += 1 + fields.len();
        }
        for number in [id.ms - self.base.ms, id.seq.wrapping_sub(self.base.seq)] {
            listpack_len += listpack_integer_len(number as i64);
        }
        self.listpack_len += (listpack_len + listpack_integer_len(element_count as i64)) as u32;

        self.bytes.reserve(FRAME_LEN_MAX + body_len);
        self.write_head(id, if has_own_names { OWN_NAMES } else { 0 });
        write_varint(&mut self.bytes, body_len as u64);
        if has_own_names {
            write_names(&mut self.bytes, fields);
        }
        values.iter().for_each(|value| value.write(&mut self.bytes));
        (self.last, self.len) = (id, self.len + 1);
        offset
    }

    /// Deletes the entry that was just pushed to `offset`.
    pub(super) fn delete_last(&mut self, offset: usize) {
        self.delete_at(offset);
        if self.len == 0 {
            self.start = Cursor { offset: self.bytes.len(), previous: self.last };
        }
    }

    #[inline]
    fn delete_at(&mut self, offset: usize) {
        self.bytes[offset] |= DELETED;
        (self.len, self.deleted_count) = (self.len - 1, self.deleted_count + 1);
    }

    #[inline]
    fn write_head(&mut self, id: Id, flags: u8) {
        let ms_step = id.ms - self.last.ms;
        let step = match (ms_step, id.seq) {
            (0, seq) if self.last.seq.checked_add(1) == Some(seq) => NEXT_SEQ,
            (1.., 0) if ms_step < SPELLED_OUT.into() => ms_step as u8,
            _ => SPELLED_OUT,
        };
        self.bytes.push(step << STEP_SHIFT | flags);
        if step == SPELLED_OUT {
            write_varint(&mut self.bytes, ms_step);
            write_varint(&mut self.bytes, id.seq);
        }
    }

    /// Gives up its spare room, and returns a buffer for the next block.
    pub(super) fn seal(&mut self) -> Vec<u8> {
        const REUSED_CAPACITY_MAX: usize = 8 * 1024;
        if allocated(self.bytes.len()) == self.heap_size() {
            return Vec::with_capacity(self.bytes.len().min(REUSED_CAPACITY_MAX));
        }
        // A copy, because the allocator leaves a block that shrinks by less than half as it is.
        let exact = self.bytes.clone();
        let buffer = std::mem::replace(&mut self.bytes, exact);
        if buffer.capacity() <= REUSED_CAPACITY_MAX { buffer } else { Vec::new() }
    }

    /// The entries from the first one that is not deleted; later ones may be.
    #[inline]
    pub(super) fn scan(&self) -> Scan<'_> {
        self.scan_from(self.start)
    }

    /// All entries, the deleted ones included.
    pub fn scan_all(&self) -> Scan<'_> {
        let mut rest = &self.bytes[..];
        read_names(&mut rest);
        Scan { rest, previous: self.base, block: self }
    }

    #[inline]
    fn scan_from(&self, cursor: Cursor) -> Scan<'_> {
        Scan { rest: &self.bytes[cursor.offset..], previous: cursor.previous, block: self }
    }

    /// Offers the entries in order for deletion, until `judge` returns `None`. Returns how many went.
    #[inline]
    pub(super) fn delete_where(&mut self, mut judge: impl FnMut(Id) -> Option<bool>) -> usize {
        let (mut cursor, len_before) = (self.start, self.len);
        loop {
            let mut scan = self.scan_from(cursor);
            let Some(entry) = scan.next() else { break };
            let (after, was_deleted) = (scan.cursor(), entry.is_deleted());
            let Some(is_gone) = (if was_deleted { Some(true) } else { judge(entry.id) }) else {
                break;
            };
            if is_gone && !was_deleted {
                self.delete_at(cursor.offset);
            }
            if is_gone && cursor.offset == self.start.offset {
                self.start = after;
            }
            cursor = after;
        }
        (len_before - self.len) as usize
    }

    /// Drops the entries from `id` on, which must all be deleted ones, and not the first.
    pub(super) fn forget_from(&mut self, id: Id) {
        let mut scan = self.scan_all();
        scan.skip_below(id);
        let (end, forgotten_count) = (scan.cursor(), scan.count());
        self.bytes.truncate(end.offset);
        self.last = end.previous;
        self.deleted_count -= forgotten_count as u32;
        if self.start.offset > end.offset {
            self.start = end;
        }
    }
}

#[derive(Clone)]
pub struct Scan<'a> {
    rest: &'a [u8],
    previous: Id,
    block: &'a Block,
}

impl Scan<'_> {
    pub(super) fn block(&self) -> &Block {
        self.block
    }

    #[inline]
    pub(super) fn skip_below(&mut self, id: Id) {
        let mut ahead = self.clone();
        while ahead.next().is_some_and(|entry| entry.id < id) {
            (self.rest, self.previous) = (ahead.rest, ahead.previous);
        }
    }

    #[inline]
    fn cursor(&self) -> Cursor {
        Cursor { offset: self.block.bytes.len() - self.rest.len(), previous: self.previous }
    }
}

impl<'a> Iterator for Scan<'a> {
    type Item = Entry<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Entry<'a>> {
        let (head, Id { ms, seq }) = (*self.rest.split_off_first()?, self.previous);
        self.previous = match head >> STEP_SHIFT {
            NEXT_SEQ => Id { ms, seq: seq + 1 },
            SPELLED_OUT => {
                Id { ms: ms + read_varint(&mut self.rest), seq: read_varint(&mut self.rest) }
            }
            step => Id { ms: ms + u64::from(step), seq: 0 },
        };
        let len = read_varint(&mut self.rest) as usize;
        Some(Entry { id: self.previous, head, body: take(&mut self.rest, len), block: self.block })
    }
}

impl<'a> Entry<'a> {
    #[inline]
    pub fn is_deleted(&self) -> bool {
        self.head & DELETED != 0
    }

    #[inline]
    pub fn has_own_names(&self) -> bool {
        self.head & OWN_NAMES != 0
    }

    /// Each name with its value.
    #[inline]
    pub fn fields(&self) -> std::iter::Zip<Items<'a>, Items<'a>> {
        let mut rest = self.body;
        let names = if self.has_own_names() { read_names(&mut rest) } else { self.block.names() };
        let values = Items { rest, count: names.count };
        names.zip(values)
    }
}

pub struct Items<'a> {
    rest: &'a [u8],
    count: usize,
}

impl<'a> Iterator for Items<'a> {
    type Item = Item<'a>;

    #[inline]
    fn next(&mut self) -> Option<Item<'a>> {
        self.count = self.count.checked_sub(1)?;
        Some(Item::read(&mut self.rest))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.count, Some(self.count))
    }
}

impl ExactSizeIterator for Items<'_> {}

#[inline]
fn read_names<'a>(bytes: &mut &'a [u8]) -> Items<'a> {
    let (count, len) = (read_varint(bytes) as usize, read_varint(bytes) as usize);
    Items { rest: take(bytes, len), count }
}

fn write_names(out: &mut Vec<u8>, fields: &[Field]) {
    write_varint(out, fields.len() as u64);
    write_varint(out, name_items_len(fields) as u64);
    fields.iter().for_each(|[name, _]| Item::Text(name).write(out));
}

fn name_items_len(fields: &[Field]) -> usize {
    fields.iter().map(|[name, _]| Item::Text(name).encoded_len()).sum()
}

fn names_listpack_len(fields: &[Field]) -> usize {
    let names_len: usize = fields.iter().map(|[name, _]| Item::Text(name).listpack_len()).sum();
    listpack_integer_len(fields.len() as i64) + names_len
}
