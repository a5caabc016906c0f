//! A sorted map for keys that mostly arrive at the top and leave from the bottom.
//!
//! Layout: sorted chunks of up to 64 pairs. The highest is the tail; the others hang in a B-tree,
//! each under a bound that is at least its last key and below the next chunk's first. Any operation
//! takes O(log n), and those at the ends take a few comparisons and move nothing.

use std::collections::{BTreeMap, VecDeque};

const CHUNK_LEN: usize = 64;

type Chunk<K, V> = VecDeque<(K, V)>;

#[derive(Clone)]
pub struct Ordered<K, V> {
    sealed: BTreeMap<K, Chunk<K, V>>,
    tail: Chunk<K, V>,
    len: usize,
}

impl<K, V> Default for Ordered<K, V> {
    fn default() -> Self {
        Self { sealed: BTreeMap::new(), tail: Chunk::new(), len: 0 }
    }
}

impl<K: Ord + Copy, V> Ordered<K, V> {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn last_key(&self) -> Option<K> {
        let pair = self.tail.back().or_else(|| self.sealed.last_key_value()?.1.back());
        pair.map(|(key, _)| *key)
    }

    #[inline]
    fn is_in_tail(&self, key: K) -> bool {
        self.tail.front().is_some_and(|(first, _)| *first <= key) || self.sealed.is_empty()
    }

    pub fn get(&self, key: K) -> Option<&V> {
        let sealed = if self.is_in_tail(key) { None } else { self.sealed.range(key..).next() };
        let chunk = sealed.map_or(&self.tail, |(_, chunk)| chunk);
        search(chunk, key).ok().map(|index| &chunk[index].1)
    }

    /// The pairs from `start` up.
    pub fn ascending(&self, start: K) -> impl Iterator<Item = &(K, V)> {
        let mut chunks = self.sealed.range(start..).map(|(_, chunk)| chunk).chain([&self.tail]);
        let first = chunks.next().unwrap_or(&self.tail);
        let (Ok(index) | Err(index)) = search(first, start);
        first.range(index..).chain(chunks.flatten())
    }

    /// Returns the value that was replaced, if any.
    #[inline]
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        if self.last_key().is_some_and(|last| last >= key) || !self.is_above_bounds(key) {
            return self.insert_within(key, value);
        }
        if self.tail.len() >= CHUNK_LEN {
            let full = std::mem::replace(&mut self.tail, Chunk::with_capacity(CHUNK_LEN));
            self.seal(full);
        }
        self.tail.push_back((key, value));
        self.len += 1;
        None
    }

    #[inline]
    fn is_above_bounds(&self, key: K) -> bool {
        self.is_in_tail(key) || self.sealed.last_key_value().is_none_or(|(bound, _)| *bound < key)
    }

    fn insert_within(&mut self, key: K, value: V) -> Option<V> {
        let (_, chunk) = self.chunk_for(key);
        match search(chunk, key) {
            Ok(index) => return Some(std::mem::replace(&mut chunk[index].1, value)),
            Err(index) => chunk.insert(index, (key, value)),
        }
        if chunk.len() >= CHUNK_LEN {
            let lower = chunk.drain(..CHUNK_LEN / 2).collect();
            self.seal(lower);
        }
        self.len += 1;
        None
    }

    fn seal(&mut self, chunk: Chunk<K, V>) {
        self.sealed.insert(chunk[chunk.len() - 1].0, chunk);
    }

    #[inline]
    pub fn remove(&mut self, key: K) -> Option<V> {
        let (bound, chunk) = self.chunk_for(key);
        let (_, value) = match search(chunk, key).ok()? {
            0 => chunk.pop_front(),
            index => chunk.remove(index),
        }?;
        match bound {
            Some(bound) if chunk.is_empty() => _ = self.sealed.remove(&bound),
            // A few stragglers should not hold a whole chunk. The allocator shrinks only by copy.
            Some(_) if chunk.len() <= chunk.capacity() / 8 => *chunk = chunk.split_off(0),
            _ => {}
        }
        self.len -= 1;
        Some(value)
    }

    /// The chunk where `key` belongs, with its bound unless it is the tail.
    #[inline]
    fn chunk_for(&mut self, key: K) -> (Option<K>, &mut Chunk<K, V>) {
        if self.is_in_tail(key) {
            return (None, &mut self.tail);
        }
        let sealed = if self.sealed.first_key_value().is_some_and(|(bound, _)| key <= *bound) {
            self.sealed.iter_mut().next()
        } else {
            self.sealed.range_mut(key..).next()
        };
        sealed.map_or((None, &mut self.tail), |(bound, chunk)| (Some(*bound), chunk))
    }
}

#[inline]
fn search<K: Ord + Copy, V>(chunk: &Chunk<K, V>, key: K) -> Result<usize, usize> {
    match chunk.front() {
        Some((first, _)) if *first == key => Ok(0),
        _ => chunk.binary_search_by_key(&key, |(key, _)| *key),
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;

    #[test]
    fn random_edits_agree_with_a_tree() {
        let mut rng = SmallRng::seed_from_u64(1);
        let (mut ordered, mut model) = (Ordered::default(), BTreeMap::new());
        for step in 0..40_000 {
            let top = model.last_key_value().map_or(0, |(key, _)| *key);
            let bottom = model.first_key_value().map_or(0, |(key, _)| *key);
            let key =
                [top + 2, top, bottom, rng.random_range(bottom..=top)][rng.random_range(0..4)];
            let is_growing = step / 4000 % 2 == 0;
            if rng.random_bool(if is_growing { 0.85 } else { 0.2 }) {
                assert_eq!(ordered.insert(key, step), model.insert(key, step));
            } else {
                assert_eq!(ordered.remove(key), model.remove(&key));
            }
            assert_eq!(ordered.len(), model.len());
            assert_eq!(ordered.last_key(), model.keys().next_back().copied());
            assert_eq!(ordered.get(key + 1), model.get(&(key + 1)));
            let count = if step % 100 == 0 { usize::MAX } else { 2 };
            let pairs = ordered.ascending(key).map(|(key, value)| (key, value));
            assert!(pairs.take(count).eq(model.range(key..).take(count)));
        }
    }
}
