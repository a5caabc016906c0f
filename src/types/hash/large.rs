//! The large form of a hash: a table of pairs, and an index of those that have a deadline.
//!
//! A field costs 11 to 16 bytes in the table, and its [`Pair`]. The index orders deadlines in a
//! B-tree and names each field by its hash, so pairs may move; it takes about 32 bytes and
//! O(log n) time for a field with a deadline, and nothing for the others.

use std::collections::{BTreeMap, btree_map};

use super::{Field, Lifetime, pair::Pair};
use crate::types::{Table, allocated, table::Slot};

const INDEX_RECORD_SIZE: usize = 32;

#[derive(Clone)]
pub struct Large {
    pub table: Table<Pair>,
    pairs_size: usize,
    /// How many fields have each deadline and hash; nearly always one.
    index: BTreeMap<(i64, u32), u32>,
    next_deadline_ms: Option<i64>,
}

impl Large {
    pub fn with_capacity(len: usize) -> Self {
        let table = Table::with_capacity(len);
        Self { table, pairs_size: 0, index: BTreeMap::new(), next_deadline_ms: None }
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        allocated(size_of::<Self>())
            + self.table.heap_size()
            + self.pairs_size
            + self.index.len() * INDEX_RECORD_SIZE
    }

    #[inline]
    pub fn next_deadline_ms(&self) -> Option<i64> {
        self.next_deadline_ms
    }

    /// Returns whether the field is new.
    #[inline]
    pub fn set(&mut self, name: &[u8], value: &[u8], lifetime: Lifetime) -> bool {
        let hash = self.table.hash(name);
        if let Some(slot) = self.table.find(hash, name) {
            self.update(slot, hash, Some(value), lifetime);
            return false;
        }
        let deadline_ms = lifetime.applied_to(None);
        let pair = Pair::new(Field { name, value, deadline_ms });
        self.pairs_size += pair.heap_size();
        self.table.insert_new(hash, pair);
        self.reindex(hash, None, deadline_ms);
        true
    }

    pub fn set_deadline(&mut self, name: &[u8], deadline_ms: Option<i64>) {
        let hash = self.table.hash(name);
        if let Some(slot) = self.table.find(hash, name) {
            self.update(slot, hash, None, deadline_ms.into());
        }
    }

    #[inline]
    pub fn remove(&mut self, name: &[u8]) -> bool {
        let hash = self.table.hash(name);
        self.table.find(hash, name).map(|slot| self.remove_at(slot, hash)).is_some()
    }

    pub fn has_more_due_than(&self, count: usize, now_ms: i64) -> bool {
        self.index.keys().nth(count).is_some_and(|(deadline_ms, _)| *deadline_ms < now_ms)
    }

    /// Removes up to `count_max` fields whose deadlines are before `now_ms`, reporting each.
    pub fn expire(&mut self, now_ms: i64, count_max: usize, removed: &mut dyn FnMut(&[u8])) {
        const BATCH_LEN: usize = 32;
        let mut left = count_max;
        while left > 0 && self.next_deadline_ms.is_some_and(|next_ms| next_ms < now_ms) {
            let due = self.index.keys().take_while(|(deadline_ms, _)| *deadline_ms < now_ms);
            let batch: Vec<_> = due.take(left.min(BATCH_LEN)).copied().collect();
            batch.iter().for_each(|(_, hash)| self.table.prefetch_bucket(*hash));
            batch.iter().for_each(|(_, hash)| _ = self.table.prefetch_item(*hash));
            left -= batch.len();
            for (deadline_ms, hash) in batch {
                let is_meant = |pair: &Pair| {
                    let field = pair.field();
                    field.deadline_ms == Some(deadline_ms) && self.table.hash(field.name) == hash
                };
                let slot = self.table.find_by(hash, is_meant).expect("every record has its field");
                removed(self.remove_at(slot, hash).field().name);
            }
        }
    }

    #[inline]
    fn update(&mut self, slot: Slot, hash: u32, value: Option<&[u8]>, lifetime: Lifetime) {
        let pair = &mut self.table[slot];
        let (old_ms, old_size) = (pair.field().deadline_ms, pair.heap_size());
        let new_ms = lifetime.applied_to(old_ms);
        pair.update(value, new_ms);
        self.pairs_size = self.pairs_size + pair.heap_size() - old_size;
        self.reindex(hash, old_ms, new_ms);
    }

    #[inline]
    fn remove_at(&mut self, slot: Slot, hash: u32) -> Pair {
        let pair = self.table.remove_at(slot);
        self.pairs_size -= pair.heap_size();
        self.reindex(hash, pair.field().deadline_ms, None);
        pair
    }

    #[inline]
    fn reindex(&mut self, hash: u32, old_ms: Option<i64>, new_ms: Option<i64>) {
        if old_ms != new_ms {
            self.move_record(hash, old_ms, new_ms);
        }
    }

    fn move_record(&mut self, hash: u32, old_ms: Option<i64>, new_ms: Option<i64>) {
        if let Some(old_ms) = old_ms
            && let btree_map::Entry::Occupied(mut count) = self.index.entry((old_ms, hash))
        {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
        if let Some(new_ms) = new_ms {
            *self.index.entry((new_ms, hash)).or_default() += 1;
        }
        self.next_deadline_ms = self.index.first_key_value().map(|((first_ms, _), _)| *first_ms);
    }
}
