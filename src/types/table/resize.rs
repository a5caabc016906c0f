//! Rebuilds, splits and merges segments as a table fills and empties.

use super::{DEPTH_MAX, Keyed, LOOKAHEAD, SPLIT_LEN, Table, segment::Segment};

const MERGE_LEN: usize = SPLIT_LEN / 4;

impl<T: Keyed> Table<T> {
    /// Gives up the room that was reserved for items that never came. It takes linear time.
    pub fn shrink_if_sparse(&mut self) {
        let capacity: usize = self.segments.iter().map(Segment::capacity).sum();
        if self.len >= capacity / 4 {
            return;
        }
        let fitting = Self { hasher: self.hasher.clone(), ..Self::with_capacity(self.len) };
        let old = std::mem::replace(self, fitting);
        let buckets = old.segments.into_iter().flat_map(|segment| segment.buckets);
        for item in buckets.flat_map(|bucket| bucket.items).flatten() {
            self.insert_new(self.hash(item.key()), item);
        }
    }

    #[cold]
    pub(super) fn grow(&mut self, full: Option<usize>) {
        let Some(index) = full else {
            *self = Self { hasher: self.hasher.clone(), ..Self::with_capacity(0) };
            return;
        };
        let Segment { len, first_hash, depth, .. } = self.segments[index];
        if len < SPLIT_LEN || depth == DEPTH_MAX {
            return self.rebuild(index, Segment::with_room(len, first_hash, depth));
        }
        if self.directory.len() == 1 << depth {
            self.directory = self.directory.iter().flat_map(|index| [*index; 2]).collect();
        }
        let upper = Segment::with_room(len * 5 / 8, first_hash | 1 << (31 - depth), depth + 1);
        self.bucket_count += upper.buckets.len();
        self.segments.push(upper);
        self.point_directory_at(self.segments.len() - 1);
        self.rebuild(index, Segment::with_room(len * 5 / 8, first_hash, depth + 1));
    }

    /// Merges a sparse segment with its other half if both are small, or else makes it smaller.
    #[cold]
    pub(super) fn shrink(&mut self, index: usize) {
        let Segment { len, first_hash, depth, .. } = self.segments[index];
        let last_bit = 1u32.unbounded_shl(32 - depth);
        let other = self.segment_of(first_hash ^ last_bit).filter(|other| {
            let other = &self.segments[*other];
            depth > 0 && other.depth == depth && other.len + len <= MERGE_LEN
        });
        let Some(other) = other else {
            if self.segments[index].buckets.len() > 1 {
                self.rebuild(index, Segment::with_room(len * 3 / 2, first_hash, depth));
            }
            return;
        };
        let (kept, gone) = (index.min(other), self.segments.swap_remove(index.max(other)));
        if index.max(other) < self.segments.len() {
            self.point_directory_at(index.max(other));
        }
        let len = self.segments[kept].len + gone.len;
        self.rebuild(kept, Segment::with_room(len * 3 / 2, first_hash & !last_bit, depth - 1));
        self.move_items_out_of(gone);
        while self.directory.len() > 1 && self.directory.chunks(2).all(|pair| pair[0] == pair[1]) {
            self.directory = self.directory.iter().step_by(2).copied().collect();
            self.segments.shrink_to_fit();
        }
    }

    fn rebuild(&mut self, index: usize, empty: Segment<T>) {
        self.bucket_count += empty.buckets.len();
        let old = std::mem::replace(&mut self.segments[index], empty);
        if old.depth > self.segments[index].depth {
            self.point_directory_at(index);
        }
        self.move_items_out_of(old);
    }

    fn move_items_out_of(&mut self, mut old: Segment<T>) {
        self.bucket_count -= old.buckets.len();
        self.len -= old.len;
        (0..2 * LOOKAHEAD).for_each(|bucket| old.prefetch_items(bucket));
        for bucket in 0..old.buckets.len() {
            old.prefetch_items(bucket + 2 * LOOKAHEAD);
            for item in old.buckets[bucket].items.iter_mut().filter_map(Option::take) {
                self.insert_new(self.hash(item.key()), item);
            }
        }
    }

    fn point_directory_at(&mut self, index: usize) {
        let (first_hash, span) =
            (self.segments[index].first_hash.into(), self.segments[index].span());
        let range = self.directory_index(first_hash)..self.directory_index(first_hash + span);
        self.directory[range].fill(index as u32);
    }
}
