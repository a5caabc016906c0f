//! A map from byte strings, for the server's own tables that clients can make large.
//!
//! Layout: a [`Table`] of boxes, each with a name and its value. So it grows and shrinks a segment
//! at a time, where a library's map would move all its entries in one step.

use std::rc::Rc;

use super::{Keyed, Table};

/// Shared, so that other tables can list it cheaply.
pub type Name = Rc<[u8]>;

impl<V> Keyed for Box<(Name, V)> {
    #[inline]
    fn key(&self) -> &[u8] {
        &self.0
    }

    fn prefetch(&self) {
        super::prefetch(&raw const **self);
    }
}

pub struct NameMap<V>(Table<Box<(Name, V)>>);

impl<V> Default for NameMap<V> {
    fn default() -> Self {
        Self(Table::default())
    }
}

impl<V: Default> NameMap<V> {
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn get(&self, name: &[u8]) -> Option<&V> {
        self.0.get(name).map(|pair| &pair.1)
    }

    #[inline]
    pub fn get_mut(&mut self, name: &[u8]) -> Option<&mut V> {
        self.0.find(self.0.hash(name), name).map(|slot| &mut self.0[slot].1)
    }

    /// Returns the name as it is stored, its value, and whether it is new.
    pub fn get_or_default(&mut self, name: &[u8]) -> (&Name, &mut V, bool) {
        let hash = self.0.hash(name);
        let found = self.0.find(hash, name);
        let slot =
            found.unwrap_or_else(|| self.0.insert_new(hash, Box::new((name.into(), V::default()))));
        let (name, value) = &mut *self.0[slot];
        (name, value, found.is_none())
    }

    /// Edits the name's value, if it has one, and removes it unless `keep` returns true. Returns
    /// whether it was removed.
    pub fn update(&mut self, name: &[u8], keep: impl FnOnce(&mut V) -> bool) -> bool {
        let found = self.0.find(self.0.hash(name), name);
        found
            .filter(|slot| !keep(&mut self.0[*slot].1))
            .map(|slot| self.0.remove_at(slot))
            .is_some()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Name, &V)> {
        let mut pairs = self.0.iter().map(|pair| (&pair.0, &pair.1));
        (0..self.len()).map(move |_| pairs.next().expect("the table has so many"))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;

    #[test]
    fn random_edits_agree_with_a_tree() {
        let mut rng = SmallRng::seed_from_u64(1);
        let (mut map, mut model) = (NameMap::<u32>::default(), BTreeMap::<Vec<u8>, u32>::new());
        for step in 0..30_000 {
            let name = rng.random_range(0..5000).to_string().into_bytes();
            if rng.random_bool(if step < 15_000 { 0.8 } else { 0.1 }) {
                let (stored, value, is_new) = map.get_or_default(&name);
                *value += 1;
                assert_eq!((&**stored, is_new), (&*name, !model.contains_key(&name)));
                *model.entry(name.clone()).or_default() += 1;
            } else {
                assert_eq!(map.update(&name, |_| false), model.remove(&name).is_some());
            }
            assert_eq!((map.len(), map.get(&name)), (model.len(), model.get(&name)));
        }
        let pairs = map.iter().map(|(name, value)| (name.to_vec(), *value));
        assert_eq!(pairs.collect::<BTreeMap<_, _>>(), model);
    }
}
