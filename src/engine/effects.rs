//! The stream of effects: commands that, replayed in order, rebuild the data.
//!
//! What one request does is a unit. A unit of several commands is wrapped in MULTI and EXEC, so
//! that whoever replays the stream applies all of it or none.

use crate::resp::{Word, encode_request, encode_request_from};

#[derive(Default)]
pub struct Effects {
    /// Whether anyone takes the stream. If not, nothing is encoded.
    pub is_wanted: bool,
    bytes: Vec<u8>,
    /// Where the unfinished unit starts, and how many commands it has.
    committed_len: usize,
    unit_len: usize,
    /// How much of the stream came before `bytes`.
    discarded_size: u64,
    /// The database that the stream has selected.
    db: Option<usize>,
}

impl Effects {
    #[inline]
    pub fn push(&mut self, db: usize, head: &[&dyn Word], tail: &[impl Word]) {
        if self.db.replace(db) != Some(db) {
            encode_request(&mut self.bytes, &[&"SELECT" as &dyn Word, &db]);
        }
        encode_request_from(&mut self.bytes, head, tail);
        self.unit_len += 1;
    }

    #[inline]
    pub(super) fn commit(&mut self) {
        if self.unit_len > 1 {
            self.bytes.splice(self.committed_len..self.committed_len, *b"*1\r\n$5\r\nMULTI\r\n");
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

    /// The whole units from an [`Self::offset`] of this turn on.
    pub fn since(&self, offset: u64) -> &[u8] {
        &self.bytes[(offset - self.discarded_size) as usize..self.committed_len]
    }

    /// Ends the turn: everyone has taken the whole units.
    pub fn discard_committed(&mut self) {
        const KEPT_CAPACITY: usize = 1 << 20;
        if self.committed_len == 0 {
            return;
        }
        self.discarded_size = self.offset();
        self.bytes.drain(..std::mem::take(&mut self.committed_len));
        if self.bytes.capacity() > 4 * KEPT_CAPACITY {
            self.bytes.shrink_to(KEPT_CAPACITY);
        }
    }

    /// Makes the next command name its database, for a reader that starts here.
    pub fn forget_database(&mut self) {
        self.db = None;
    }
}
