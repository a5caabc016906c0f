//! Keys that got their deadlines from a writable replica's own clients.
//!
//! A replica's timers stand still, because its primary says when each key goes. But the primary
//! knows nothing of these keys, so each database lists them by deadline, with a copy of the name.

use std::collections::BTreeSet;

use super::{ExpiryMode, Keyspace, OpenKey};

pub type OwnDeadlines = BTreeSet<(i64, Box<[u8]>)>;

impl Keyspace {
    /// What becomes of such keys when they are due; `None` on a primary, where they are like any.
    pub fn set_own_expiry_mode(&mut self, mode: Option<ExpiryMode>) {
        if std::mem::replace(&mut self.state.own_expiry_mode, mode).is_some() && mode.is_none() {
            for database in &mut self.databases {
                let list = std::mem::take(&mut database.own_deadlines);
                self.state.reclaimer.dispose(list.len() * size_of::<(i64, Box<[u8]>)>(), 0, list);
            }
        }
    }

    /// The earliest of them, and its database.
    pub(super) fn next_own_deadline(&self) -> Option<(i64, usize)> {
        if self.state.own_expiry_mode != Some(ExpiryMode::Remove) {
            return None;
        }
        let firsts = self.used_databases().iter().map(|database| database.own_deadlines.first());
        firsts.enumerate().filter_map(|(db, first)| Some((first?.0, db))).min()
    }

    pub(super) fn expire_next_own_key(&mut self) {
        let due = self.next_own_deadline().filter(|(ms, _)| *ms < self.state.now_ms);
        if let Some((_, db)) = due
            && let Some((_, key)) = self.databases[db].own_deadlines.pop_first()
        {
            let is_removed = !self.open(db, &key).exists();
            self.state.counters.actively_expired_keys += u64::from(is_removed);
        }
    }
}

impl OpenKey<'_> {
    /// On a replica, the key's deadline is about to be set or taken away.
    #[inline(never)]
    pub(super) fn relist_own_deadline(&mut self, new_ms: Option<i64>) {
        let (old_ms, list) = (self.deadline_ms(), &mut self.database.own_deadlines);
        if let Some(old_ms) = old_ms.filter(|_| !list.is_empty()) {
            list.remove(&(old_ms, self.key.into()));
        }
        if let Some(new_ms) = new_ms.filter(|_| self.state.expiry_mode != ExpiryMode::Ignore) {
            list.insert((new_ms, self.key.into()));
        }
    }
}
