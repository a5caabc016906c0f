//! A map from keys in any database to the clients interested in them.

use hashbrown::HashMap;

pub struct KeyMap<V> {
    databases: Vec<HashMap<Box<[u8]>, V>>,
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
        self.databases.resize_with(self.databases.len().max(db + 1), HashMap::new);
        self.databases[db].entry(key.into()).or_insert_with(|| {
            self.len += 1;
            V::default()
        })
    }

    /// Edits the key's value, if it has one, and removes it unless `keep` returns true.
    pub fn update(&mut self, db: usize, key: &[u8], keep: impl FnOnce(&mut V) -> bool) {
        if self.get_mut(db, key).is_some_and(|value| !keep(value)) {
            self.databases[db].remove(key);
            self.len -= 1;
        }
    }

    pub fn in_database(&mut self, db: usize) -> impl Iterator<Item = (&[u8], &mut V)> {
        self.databases.get_mut(db).into_iter().flatten().map(|(key, value)| (&**key, value))
    }
}
