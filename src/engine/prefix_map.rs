//! A map from prefixes, which finds all those that a text starts with.
//!
//! Layout: a hash map, and how many of its prefixes have each length. A search is one lookup for
//! each length in use, however many prefixes there are.

use std::collections::BTreeMap;

use crate::types::NameMap;

#[derive(Default)]
pub struct PrefixMap<V> {
    values: NameMap<V>,
    counts_by_len: BTreeMap<usize, usize>,
}

impl<V: Default> PrefixMap<V> {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn get(&self, prefix: &[u8]) -> Option<&V> {
        self.values.get(prefix)
    }

    pub fn get_or_default(&mut self, prefix: &[u8]) -> &mut V {
        let (_, value, is_new) = self.values.get_or_default(prefix);
        *self.counts_by_len.entry(prefix.len()).or_default() += usize::from(is_new);
        value
    }

    /// Edits the prefix's value, if it has one, and removes it unless `keep` returns true.
    pub fn update(&mut self, prefix: &[u8], keep: impl FnOnce(&mut V) -> bool) {
        if self.values.update(prefix, keep) {
            let count = self.counts_by_len.entry(prefix.len()).or_default();
            *count -= 1;
            if *count == 0 {
                self.counts_by_len.remove(&prefix.len());
            }
        }
    }

    /// The prefixes of `text`, shortest first, with their values.
    pub fn of<'t>(&self, text: &'t [u8]) -> impl Iterator<Item = (&'t [u8], &V)> {
        let prefixes = self.counts_by_len.keys().map_while(|len| text.get(..*len));
        prefixes.filter_map(|prefix| Some((prefix, self.values.get(prefix)?)))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;

    #[test]
    fn it_finds_what_a_scan_of_all_prefixes_finds() {
        let mut rng = SmallRng::seed_from_u64(1);
        let (mut map, mut model) = (PrefixMap::<()>::default(), BTreeSet::new());
        for _ in 0..2000 {
            let text: Vec<u8> =
                (0..rng.random_range(0..5)).map(|_| rng.random_range(0..2)).collect();
            let expected = model.iter().filter(|prefix: &&Vec<u8>| text.starts_with(prefix));
            assert!(map.of(&text).map(|(prefix, _)| prefix).eq(expected.map(Vec::as_slice)));
            if rng.random_ratio(1, 3) {
                map.get_or_default(&text);
                model.insert(text);
            } else {
                map.update(&text, |_| false);
                model.remove(&text);
            }
        }
    }
}
