//! A map from keys in any database to the clients interested in them.

use crate::types::NameMap;

pub struct KeyMap<V> {
    databases: Vec<NameMap<V>>,
    len: usize,
}

impl<V> Default for KeyMap<V> {
    fn default() -> Self {
        Self { databases: Vec::new(), len: 0 }
    }
}

impl<V: Default> KeyMap<V> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn get(&self, db: usize, key: &[u8]) -> Option<&V> {
        self.databases.get(db)?.get(key)
    }

    pub fn get_mut(&mut self, db: usize, key: &[u8]) -> Option<&mut V> {
        self.databases.get_mut(db)?.get_mut(key)
    }

    pub fn get_or_default(&mut self, db: usize, key: &[u8]) -> &mut V {
        self.databases.resize_with(self.databases.len().max(db + 1), NameMap::default);
        let (_, value, is_new) = self.databases[db].get_or_default(key);
        self.len += usize::from(is_new);
        value
    }

    /// Edits the key's value, if it has one, and removes it unless `keep` returns true.
    pub fn update(&mut self, db: usize, key: &[u8], keep: impl FnOnce(&mut V) -> bool) {
        if self.databases.get_mut(db).is_some_and(|keys| keys.update(key, keep)) {
            self.len -= 1;
        }
    }

    pub fn in_database(&self, db: usize) -> impl Iterator<Item = (&[u8], &V)> {
        self.databases
            .get(db)
            .into_iter()
            .flat_map(NameMap::iter)
            .map(|(key, value)| (&**key, value))
    }
}
