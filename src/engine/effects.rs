//! The stream of effects: commands that, replayed in order, rebuild the data.
//!
//! What one request does is a unit. A unit of several commands is wrapped in MULTI and EXEC, so
//! that whoever replays the stream applies all of it or none.
//!
//! Each command is encoded once, for the log and the replicas alike. The few that are meant for
//! only one of them are listed beside the bytes, and left out when the other reads.

use std::{borrow::Cow, ops::Range};

use crate::resp::{Word, encode_request, encode_request_from};

const MULTI: &[u8] = b"*1\r\n$5\r\nMULTI\r\n";

/// A set of readers. The bits are those of `redis.set_repl`.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Targets(pub u8);

impl Targets {
    pub const NONE: Self = Self(0);
    pub const LOG: Self = Self(1);
    pub const REPLICAS: Self = Self(2);
    pub const ALL: Self = Self(3);

    #[inline]
    pub fn among(self, others: Self) -> Self {
        Self(self.0 & others.0)
    }
}

#[derive(Default)]
pub struct Effects {
    /// Who takes the stream. If nobody does, nothing is encoded.
    pub wanted: Targets,
    bytes: Vec<u8>,
    /// The commands in `bytes` that are for one reader while both take the stream.
    exclusive: Vec<(Range<usize>, Targets)>,
    /// Where the unfinished unit starts, and how many commands it has.
    committed_len: usize,
    unit_len: usize,
    /// How much of the stream came before `bytes`.
    discarded_size: u64,
    /// What [`Self::replication_offset`] adds to [`Self::offset`], wrapping.
    replication_shift: u64,
    /// The database that the stream has selected.
    db: Option<usize>,
}

impl Effects {
    #[inline]
    pub fn is_wanted(&self) -> bool {
        self.wanted != Targets::NONE
    }

    #[inline]
    pub fn is_wanted_by(&self, readers: Targets) -> bool {
        self.wanted.among(readers) != Targets::NONE
    }

    pub fn set_wanted(&mut self, reader: Targets, is_wanted: bool) {
        self.wanted.0 =
            if is_wanted { self.wanted.0 | reader.0 } else { self.wanted.0 & !reader.0 };
    }

    /// Some reader among `targets` must want it.
    #[inline]
    pub fn push(&mut self, db: usize, targets: Targets, head: &[&dyn Word], tail: &[impl Word]) {
        if self.db.replace(db) != Some(db) {
            encode_request(&mut self.bytes, &[&"SELECT" as &dyn Word, &db]);
        }
        let start = self.bytes.len();
        encode_request_from(&mut self.bytes, head, tail);
        self.unit_len += 1;
        self.restrict(start, targets);
    }

    /// Adds a unit that has nothing to do with the data, if this server feeds replicas its effects.
    pub fn tell_replicas(&mut self, words: &[&str]) {
        if self.is_wanted_by(Targets::REPLICAS) {
            encode_request(&mut self.bytes, words);
            self.restrict(self.committed_len, Targets::REPLICAS);
            self.commit_separately();
        }
    }

    #[inline]
    fn restrict(&mut self, start: usize, targets: Targets) {
        if self.wanted.among(targets) != self.wanted {
            self.exclusive.push((start..self.bytes.len(), targets));
            let withheld_len = if targets == Targets::LOG { self.bytes.len() - start } else { 0 };
            self.replication_shift = self.replication_shift.wrapping_sub(withheld_len as u64);
        }
    }

    #[inline]
    pub(super) fn commit(&mut self) {
        if self.unit_len > 1 {
            let start = self.committed_len;
            self.bytes.splice(start..start, MULTI.iter().copied());
            for (range, _) in
                self.exclusive.iter_mut().rev().take_while(|(it, _)| it.start >= start)
            {
                *range = range.start + MULTI.len()..range.end + MULTI.len();
            }
            encode_request(&mut self.bytes, &["EXEC"]);
        }
        self.commit_separately();
    }

    /// Ends a unit whose commands do not depend on each other.
    #[inline]
    pub fn commit_separately(&mut self) {
        (self.committed_len, self.unit_len) = (self.bytes.len(), 0);
    }

    pub(super) fn abandon(&mut self) {
        self.bytes.truncate(self.committed_len);
        self.exclusive.retain(|(range, _)| range.end <= self.committed_len);
        (self.unit_len, self.db) = (0, None);
    }

    pub fn heap_size(&self) -> usize {
        self.bytes.capacity()
    }

    /// Whether the running request has had effects.
    #[inline]
    pub fn has_open_unit(&self) -> bool {
        self.unit_len > 0
    }

    /// The size of all whole units ever.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.discarded_size + self.committed_len as u64
    }

    /// The same place as replicas count it, while they take the stream and no unit is open.
    #[inline]
    pub fn replication_offset(&self) -> u64 {
        self.offset().wrapping_add(self.replication_shift)
    }

    pub fn set_replication_offset(&mut self, offset: u64) {
        self.replication_shift = offset.wrapping_sub(self.offset());
    }

    /// What is for `reader` in the whole units from an [`Self::offset`] of this turn on.
    pub fn since(&self, offset: u64, reader: Targets) -> Cow<'_, [u8]> {
        let (mut start, end) = ((offset - self.discarded_size) as usize, self.committed_len);
        let mut kept = Vec::new();
        for (range, targets) in &self.exclusive {
            if *targets != reader && (start..end).contains(&range.start) {
                kept.extend_from_slice(&self.bytes[start..range.start]);
                start = range.end;
            }
        }
        if kept.is_empty() {
            return self.bytes[start..end].into();
        }
        kept.extend_from_slice(&self.bytes[start..end]);
        kept.into()
    }

    /// Ends the turn: everyone has taken the whole units.
    pub fn discard_committed(&mut self) {
        const KEPT_CAPACITY: usize = 1 << 20;
        if self.committed_len == 0 {
            return;
        }
        self.discarded_size = self.offset();
        let len = std::mem::take(&mut self.committed_len);
        self.bytes.drain(..len);
        self.exclusive.retain(|(range, _)| range.start >= len);
        self.exclusive
            .iter_mut()
            .for_each(|(range, _)| *range = range.start - len..range.end - len);
        if self.bytes.capacity() > 4 * KEPT_CAPACITY {
            self.bytes.shrink_to(KEPT_CAPACITY);
        }
    }

    /// Makes the next command name its database, for a reader that starts here.
    pub fn forget_database(&mut self) {
        self.db = None;
    }
}
