//! A stream: entries in the order of their ids, the groups that read them, and the tokens by which
//! producers avoid adding one twice. Each part describes its own layout.

mod block;
mod entries;
mod group;
mod id;
mod item;
mod ordered;
mod producers;
#[cfg(test)]
mod tests;

pub use block::{Block, Entry, Field};
pub use entries::{
    BlockLimits, Entries, Finder, SIZE_MAX, Threshold, Trim, Trimmed, size_of_fields,
};
pub use group::{Consumer, ConsumerKey, Delivery, Group, Groups};
pub use id::Id;
pub use item::Item;
pub use producers::{Producers, Retention, token_of};

use super::{Data, allocated, prefetch_bytes};

/// What removing an entry means for the groups.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum References {
    /// It stays pending wherever it is.
    #[default]
    Keep,
    /// It is pending no more.
    Delete,
    /// It is removed only if every group has read and acknowledged it.
    Respect,
}

#[derive(Clone, Default)]
pub struct Stream {
    pub entries: Entries,
    pub groups: Groups,
    pub producers: Producers,
}

impl Stream {
    pub fn new(retention: Retention) -> Self {
        Self { producers: Producers::new(retention), ..Self::default() }
    }

    pub fn trim(&mut self, trim: Trim, references: References) -> Trimmed {
        let mut first_needed = None;
        let release = |id| {
            if references == References::Respect {
                return id < *first_needed.get_or_insert_with(|| self.groups.first_needed())
                    || !self.groups.need(id);
            }
            self.groups.acknowledge(id);
            true
        };
        self.entries.trim(trim, (references != References::Keep).then_some(release))
    }
}

impl Data for Stream {
    #[inline]
    fn heap_size(&self) -> usize {
        allocated(size_of::<Self>())
            + self.entries.heap_size()
            + self.groups.heap_size()
            + self.producers.heap_size()
    }

    fn encoding(&self) -> &'static str {
        "stream"
    }

    /// Most commands work at the end of the stream.
    #[inline]
    fn prefetch(&self, _member: Option<&[u8]>, step: u8) -> bool {
        match step {
            0 => prefetch_bytes(std::slice::from_ref(self)),
            _ => self.entries.prefetch_tail(step > 1),
        }
        step < 2
    }
}
