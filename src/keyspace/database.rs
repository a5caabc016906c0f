//! One database: its entries, their timers, and running totals of both.

use super::{
    Entry,
    entry::{Timer, earlier},
    own_deadlines::OwnDeadlines,
    timers::{Record, Timers},
    totals::Totals,
};
use crate::types::{Table, table::Slot};

#[derive(Default)]
pub struct Database {
    pub(super) table: Table<Entry>,
    pub(super) timers: Timers,
    pub(super) own_deadlines: OwnDeadlines,
    pub(super) totals: Totals,
    pub(super) part: Option<super::walk::Part>,
    deadline_count: usize,
    deadline_sum: i128,
}

impl Database {
    pub fn len(&self) -> usize {
        self.table.len()
    }

    pub fn is_empty(&self) -> bool {
        self.table.is_empty()
    }

    /// Includes entries that have expired and are not yet removed.
    pub fn entries(&self) -> &Table<Entry> {
        &self.table
    }

    pub fn deadline_count(&self) -> usize {
        self.deadline_count
    }

    pub fn totals(&self) -> &Totals {
        &self.totals
    }

    pub fn timers_size(&self) -> usize {
        self.timers.heap_size()
    }

    pub fn mean_deadline_ms(&self) -> Option<i64> {
        self.deadline_sum.checked_div(self.deadline_count as i128).map(|mean| mean as i64)
    }

    #[inline]
    pub fn heap_size(&self) -> usize {
        self.totals.heap_size + self.table.heap_size() + self.timers.heap_size()
    }

    /// Brings the index and the totals in line with an entry that had the timer `old`, and will
    /// have these deadlines. Returns the timer that the entry must then hold.
    #[inline]
    pub(super) fn reschedule(
        &mut self,
        hash: u32,
        old: Option<Timer>,
        (deadline_ms, field_deadline_ms): (Option<i64>, Option<i64>),
        now_ms: i64,
    ) -> Option<Timer> {
        let deadline_ms = deadline_ms.map(|deadline| deadline.max(0));
        let old_deadline_ms = old.and_then(|timer| timer.deadline_ms);
        self.deadline_count = self.deadline_count + usize::from(deadline_ms.is_some())
            - usize::from(old_deadline_ms.is_some());
        self.deadline_sum += i128::from(deadline_ms.unwrap_or(0) - old_deadline_ms.unwrap_or(0));

        let due_ms = earlier(deadline_ms, field_deadline_ms);
        if let Some(Timer { ticket, .. }) = old {
            // The first test spares a visit to the record in the usual case, a renewal.
            let fires_in_time = |due| {
                old_deadline_ms.is_some_and(|old| old <= due) || self.timers.fires_ms(ticket) <= due
            };
            if due_ms.is_some_and(fires_in_time) {
                return Some(Timer { deadline_ms, ticket });
            }
            self.remove_record(ticket);
        }
        Some(Timer { deadline_ms, ticket: self.timers.add(hash, due_ms?, now_ms) })
    }

    pub(super) fn remove_record(&mut self, ticket: u32) {
        if let Some(moved) = self.timers.remove(ticket) {
            let slot = self.slot_of(moved);
            let entry = &mut self.table[slot];
            entry.set_timer(Some(Timer { deadline_ms: entry.deadline_ms(), ticket }));
        }
    }

    pub(super) fn slot_of(&self, record: Record) -> Slot {
        let has_ticket =
            |entry: &Entry| entry.timer().is_some_and(|timer| timer.ticket == record.ticket);
        self.table.find_by(record.hash, has_ticket).expect("every record has its key")
    }
}
