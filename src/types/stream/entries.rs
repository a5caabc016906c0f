//! The entries of a stream: a queue of blocks, and the counters that outlive deleted entries.
//!
//! Blocks end where Redis's nodes would, because approximate trimming removes whole blocks and so
//! shows where they end. Finding an entry is a binary search for its block and a scan within it.

use std::collections::{VecDeque, vec_deque};

use smallvec::SmallVec;

use super::{Block, Entry, Field, Id, block::Scan};
use crate::types::{allocated, prefetch_bytes};

/// The most bytes of names and values in one entry, and in one block of several.
pub const SIZE_MAX: usize = 1 << 30;

/// When a block is full. Zero is no limit.
#[derive(Clone, Copy, Default)]
pub struct BlockLimits {
    pub size_max: usize,
    pub entry_count_max: usize,
}

#[derive(Clone, Copy)]
pub enum Threshold {
    MaxLen(usize),
    MinId(Id),
}

#[derive(Clone, Copy)]
pub struct Trim {
    pub threshold: Threshold,
    /// Leaves alone a block that the threshold does not condemn whole, unless entries are
    /// released one by one anyway.
    pub is_approximate: bool,
    /// Stops before a block that could bring the number of removed entries above this.
    pub count_max: usize,
}

#[derive(Default)]
pub struct Trimmed {
    pub count: usize,
    /// No entry above this id was removed.
    pub last: Id,
    /// The blocks that went after the first few, for the caller to free where that holds up nobody.
    pub blocks: Vec<Block>,
    pub blocks_size: usize,
}

impl Trimmed {
    fn discard(&mut self, block: Block) {
        const FREED_ENTRY_COUNT_MAX: usize = 1000;
        if self.count > FREED_ENTRY_COUNT_MAX {
            self.blocks_size += block.heap_size();
            self.blocks.push(block);
        }
    }
}

#[derive(Default)]
pub struct Entries {
    blocks: VecDeque<Block>,
    blocks_size: usize,
    len: usize,
    /// Every new entry's id is above it.
    pub last_id: Id,
    /// Trimming does not count as deleting.
    pub max_deleted_id: Id,
    pub added_count: u64,
}

impl Clone for Entries {
    /// The copies of the blocks have no spare room, so their size is counted anew.
    fn clone(&self) -> Self {
        let blocks = self.blocks.clone();
        Self { blocks_size: blocks.iter().map(Block::heap_size).sum(), blocks, ..*self }
    }
}

impl Entries {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn blocks(&self) -> vec_deque::Iter<'_, Block> {
        self.blocks.iter()
    }

    #[inline]
    pub(super) fn heap_size(&self) -> usize {
        allocated(self.blocks.capacity() * size_of::<Block>()) + self.blocks_size
    }

    #[inline]
    pub(super) fn prefetch_tail(&self, is_block_loaded: bool) {
        match self.blocks.back() {
            Some(block) if is_block_loaded => block.prefetch_ends(),
            Some(block) => prefetch_bytes(std::slice::from_ref(block)),
            None => {}
        }
    }

    /// Appends an entry whose id is above those of all others.
    #[inline]
    pub fn push(&mut self, id: Id, fields: &[Field], limits: BlockLimits) {
        self.make_way_for(id);
        let size_max = if limits.size_max == 0 { SIZE_MAX } else { limits.size_max.min(SIZE_MAX) };
        let has_room = self.blocks.back().is_some_and(|block| {
            block.listpack_len() + size_of_fields(fields) < size_max
                && block.len() + block.deleted_count() <= limits.entry_count_max.wrapping_sub(1)
        });
        self.append(id, fields, !has_room);
    }

    /// Appends an entry as it was saved. A deleted one only takes up its room in the block.
    pub fn restore(&mut self, id: Id, fields: &[Field], starts_block: bool, is_deleted: bool) {
        self.make_way_for(id);
        let offset = self.append(id, fields, starts_block || self.blocks.is_empty());
        if is_deleted {
            self.edit_tail(|block| block.delete_last(offset));
            self.len -= 1;
        }
    }

    /// Returns where the entry starts in the last block.
    #[inline]
    fn append(&mut self, id: Id, fields: &[Field], starts_block: bool) -> usize {
        if starts_block {
            self.start_block(id, fields);
        }
        (self.len, self.last_id) = (self.len + 1, id);
        self.added_count = self.added_count.wrapping_add(1);
        self.edit_tail(|block| block.push(id, fields)).expect("there is a block by now")
    }

    fn start_block(&mut self, id: Id, fields: &[Field]) {
        let block = Block::new(id, fields, self.edit_tail(Block::seal).unwrap_or_default());
        self.blocks_size += block.heap_size();
        if self.blocks.is_empty() {
            // Most streams are short.
            self.blocks.reserve_exact(1);
        }
        self.blocks.push_back(block);
    }

    #[inline]
    fn edit_tail<T>(&mut self, edit: impl FnOnce(&mut Block) -> T) -> Option<T> {
        let block = self.blocks.back_mut()?;
        self.blocks_size -= block.heap_size();
        let outcome = edit(block);
        self.blocks_size += block.heap_size();
        Some(outcome)
    }

    /// The last id can be set back below deleted entries, which must then make way.
    #[inline]
    fn make_way_for(&mut self, id: Id) {
        if self.blocks.back().is_none_or(|block| block.last() < id) {
            return;
        }
        while self.blocks.back().is_some_and(|block| block.base() >= id) {
            self.remove_block(self.blocks.len() - 1);
        }
        self.edit_tail(|block| block.forget_from(id));
    }

    fn remove_block(&mut self, index: usize) -> Block {
        let block = self.blocks.remove(index).expect("the index is that of a block");
        self.blocks_size -= block.heap_size();
        self.len -= block.len();
        if 4 * self.blocks.len() < self.blocks.capacity() {
            self.blocks.shrink_to(2 * self.blocks.len());
        }
        block
    }

    /// The index of the first block that does not end below `id`.
    #[inline]
    fn locate(&self, id: Id) -> usize {
        match (self.blocks.front(), self.blocks.back()) {
            (Some(first), _) if id <= first.last() => 0,
            (_, Some(last)) if id > last.last() => self.blocks.len(),
            (_, Some(last)) if id >= last.base() => self.blocks.len() - 1,
            _ => self.blocks.partition_point(|block| block.last() < id),
        }
    }

    /// The entries from `start` up.
    #[inline]
    pub fn ascending(&self, start: Id) -> Ascending<'_> {
        let mut blocks = self.blocks.range(self.locate(start)..);
        let mut scan = blocks.next().map(Block::scan);
        if let Some(scan) = &mut scan {
            scan.skip_below(start);
        }
        Ascending { scan, blocks }
    }

    /// Up to `count_max` entries, from `end` down.
    pub fn descending(&self, end: Id, count_max: usize) -> impl Iterator<Item = Entry<'_>> {
        let block_count = self.blocks.len().min(self.locate(end) + 1);
        let blocks = self.blocks.range(..block_count).rev();
        let reversed = blocks.flat_map(move |block| {
            // A block reads forwards only, so the entries that may be wanted are set aside.
            let mut scan = block.scan();
            if block.last() <= end && block.len() > count_max {
                scan.by_ref().filter(|entry| !entry.is_deleted()).nth(block.len() - count_max - 1);
            }
            let entries = scan.take_while(|entry| entry.id <= end);
            let live: SmallVec<[Entry; 2]> = entries.filter(|entry| !entry.is_deleted()).collect();
            live.into_iter().rev()
        });
        reversed.take(count_max)
    }

    #[inline]
    pub fn get(&self, id: Id) -> Option<Entry<'_>> {
        self.ascending(id).next().filter(|entry| entry.id == id)
    }

    #[inline]
    pub fn first(&self) -> Option<Entry<'_>> {
        self.ascending(Id::MIN).next()
    }

    pub fn last(&self) -> Option<Entry<'_>> {
        self.descending(Id::MAX, 1).next()
    }

    /// Zero if there is no entry.
    #[inline]
    pub fn first_id(&self) -> Id {
        self.first().map_or(Id::MIN, |entry| entry.id)
    }

    /// Returns whether there was such an entry.
    pub fn delete(&mut self, id: Id) -> bool {
        let index = self.locate(id);
        let Some(block) = self.blocks.get_mut(index) else { return false };
        if block.delete_where(|other| (other <= id).then_some(other == id)) == 0 {
            return false;
        }
        self.len -= 1;
        self.max_deleted_id = self.max_deleted_id.max(id);
        if block.len() == 0 {
            self.remove_block(index);
        }
        true
    }

    /// Removes the oldest entries. If there is a `release`, it is asked about each one.
    pub fn trim(&mut self, trim: Trim, mut release: Option<impl FnMut(Id) -> bool>) -> Trimmed {
        let (mut trimmed, mut index) = (Trimmed::default(), 0);
        while let Some(block) = self.blocks.get_mut(index) {
            let is_condemned = match trim.threshold {
                Threshold::MaxLen(len_max) if self.len <= len_max => break,
                Threshold::MaxLen(len_max) => self.len - block.len() >= len_max,
                Threshold::MinId(id_min) => block.last() < id_min,
            };
            let is_spared = trim.is_approximate && !is_condemned && release.is_none();
            if trimmed.count + block.len() > trim.count_max || is_spared {
                break;
            }
            if is_condemned && release.is_none() {
                (trimmed.count, trimmed.last) = (trimmed.count + block.len(), block.last());
                trimmed.discard(self.remove_block(index));
                continue;
            }
            trimmed.count += block.delete_where(|id| {
                let is_reached = match trim.threshold {
                    Threshold::MaxLen(len_max) => self.len <= len_max,
                    Threshold::MinId(id_min) => id >= id_min,
                };
                let goes = (!is_reached).then(|| release.as_mut().is_none_or(|ask| ask(id)))?;
                if goes {
                    (self.len, trimmed.last) = (self.len - 1, id);
                }
                Some(goes)
            });
            match (is_condemned, block.len()) {
                (false, _) => break,
                (true, 0) => trimmed.discard(self.remove_block(index)),
                (true, _) => index += 1,
            }
        }
        trimmed
    }

    /// Whether an entry from `id` on may have been deleted.
    #[inline]
    pub(super) fn has_gaps_from(&self, id: Id) -> bool {
        !self.is_empty() && self.max_deleted_id != Id::MIN && id <= self.max_deleted_id
    }

    /// How many entries were ever added up to `id`, where the counters can tell.
    pub fn added_count_up_to(&self, id: Id) -> Option<u64> {
        if self.added_count == 0 || (self.is_empty() && id <= self.last_id) {
            return Some(self.added_count);
        }
        if (id != Id::MIN && id < self.max_deleted_id) || id > self.last_id {
            return None;
        }
        if id == self.last_id {
            return Some(self.added_count);
        }
        let (first_id, gone_count) =
            (self.first_id(), self.added_count.wrapping_sub(self.len as u64));
        (id <= first_id && self.max_deleted_id < first_id)
            .then(|| gone_count.wrapping_add(u64::from(id == first_id)))
    }
}

#[inline]
pub fn size_of_fields(fields: &[Field]) -> usize {
    fields.as_flattened().iter().map(|text| text.len()).sum()
}

pub struct Ascending<'a> {
    scan: Option<Scan<'a>>,
    blocks: vec_deque::Iter<'a, Block>,
}

impl<'a> Iterator for Ascending<'a> {
    type Item = Entry<'a>;

    #[inline]
    fn next(&mut self) -> Option<Entry<'a>> {
        loop {
            match self.scan.as_mut()?.next() {
                Some(entry) if entry.is_deleted() => {}
                Some(entry) => return Some(entry),
                None => self.scan = self.blocks.next().map(Block::scan),
            }
        }
    }
}

/// Looks up entries whose ids mostly rise, by going on from the one before.
pub struct Finder<'a> {
    entries: &'a Entries,
    /// The id last sought, and the place before it.
    resume: Option<(Id, Scan<'a>)>,
}

impl<'a> Finder<'a> {
    pub fn new(entries: &'a Entries) -> Self {
        Self { entries, resume: None }
    }

    pub fn get(&mut self, id: Id) -> Option<Entry<'a>> {
        let mut scan = match self.resume.take() {
            Some((sought, scan)) if (sought..=scan.block().last()).contains(&id) => scan,
            _ => self.entries.blocks.get(self.entries.locate(id))?.scan(),
        };
        scan.skip_below(id);
        self.resume = Some((id, scan.clone()));
        scan.next().filter(|entry| entry.id == id && !entry.is_deleted())
    }
}
