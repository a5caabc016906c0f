//! Tells everyone who cares what the last command did to which keys.

use super::{Engine, Targets};
use crate::keyspace::{Change, Event};

/// These give a waiter nothing. A stream stays while all its readers wait, and each would look again.
const FRUITLESS_EVENTS: [&str; 4] = ["xdel", "xtrim", "expire", "persist"];

impl Engine {
    #[inline]
    pub fn apply_changes(&mut self) {
        if !self.keyspace.state.journal.is_empty() {
            self.apply_journal();
        }
    }

    /// Call it whenever an observer of changes comes or goes.
    pub fn update_observers(&mut self) {
        self.keyspace.state.journal.is_observed = !self.watchers.is_empty()
            || self.blocking.has_waiters()
            || self.tracking.client_count() > 0
            || self.has_event_listeners();
    }

    fn apply_journal(&mut self) {
        let mut journal = std::mem::take(&mut self.keyspace.state.journal);
        let (is_tracked, is_published) =
            (self.tracking.client_count() > 0, self.has_event_listeners());
        for change in journal.changes() {
            if change.is_automatic {
                self.log_removal(&change);
            }
            if change.event.modifies() {
                self.touch_watched_key(&change);
                if self.blocking.has_waiters() && !FRUITLESS_EVENTS.contains(&change.event.name) {
                    self.blocking.signal(change.db, change.key);
                }
                if is_tracked {
                    self.invalidate(&change);
                }
            }
            if is_published {
                self.publish_change(&change);
            }
        }
        for db in journal.replaced_databases() {
            self.touch_watched_database(*db);
            self.blocking.signal_database(*db);
        }
        if is_tracked && !journal.replaced_databases().is_empty() {
            self.invalidate_everything();
        }
        journal.clear();
        self.keyspace.state.journal = journal;
        self.update_observers();
    }

    /// Whoever replays the log expires nothing, and must be told.
    fn log_removal(&mut self, change: &Change) {
        if self.effects.is_wanted() {
            let name = if change.event == Event::FIELDS_EXPIRED { "HDEL" } else { "DEL" };
            self.effects.push(
                change.db,
                Targets::ALL,
                &[&name, &change.key],
                &change.fields().collect::<Vec<_>>(),
            );
        }
    }
}
