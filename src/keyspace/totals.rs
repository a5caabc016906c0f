//! What a database's entries add up to, kept current by every write.

use super::{Entry, Stored, Value};
use crate::{
    rdb::{ValueRef, Version},
    types::Stream,
};

/// The types whose sizes are tallied, as INFO names them.
pub const SIZE_TALLIES: [&str; 5] =
    ["strings_sizes", "lists_items", "sets_items", "zsets_items", "hashes_items"];
/// Bin 0 is for size 0, and bin n for sizes from 2^(n-1) up.
const BINS: usize = 40;

/// What one entry, or one value, contributes.
#[derive(Clone, Copy, Default)]
pub struct Footprint {
    heap_size: usize,
    size_bin: Option<u8>,
    pub has_timed_fields: bool,
    /// The version of RDB that a stream needs.
    stream_version: Option<u8>,
}

impl Footprint {
    #[inline(always)]
    pub fn of_data<T: Stored>(data: &T) -> Self {
        let tally = match T::TYPE_NAME {
            "string" => 0,
            "list" => 1,
            "set" => 2,
            "zset" => 3,
            _ => 4,
        };
        Self {
            heap_size: data.heap_size(),
            size_bin: data.item_count().map(|count| size_bin(tally, count)),
            has_timed_fields: data.next_field_deadline().is_some(),
            stream_version: None,
        }
    }

    /// Of the value of an entry that holds `data`.
    #[inline(always)]
    pub fn of_held<T: Stored>(entry: Option<&Entry>, data: &T) -> Self {
        match entry.filter(|_| T::TYPE_NAME == Stream::TYPE_NAME).and_then(Entry::value) {
            Some(stream) => Self::of_value(stream),
            None => Self::of_data(data),
        }
    }

    #[inline]
    pub fn of_entry(entry: &Entry) -> Self {
        let mut footprint = match entry.value() {
            None => Self {
                size_bin: entry.inline().map(|string| size_bin(0, string.len())),
                ..Self::default()
            },
            Some(value) => Self::of_value(value),
        };
        footprint.heap_size += entry.block_size();
        footprint
    }

    fn of_value(value: &Value) -> Self {
        match value {
            Value::Text(text) => Self::of_data(text),
            Value::List(list) => Self::of_data(list),
            Value::Set(set) => Self::of_data(set),
            Value::SortedSet(sorted_set) => Self::of_data(sorted_set),
            Value::Hash(hash) => Self::of_data(hash),
            Value::Stream(_) => Self {
                heap_size: value.heap_size(),
                stream_version: Some(ValueRef::Other(value).version_bound().0 as u8),
                ..Self::default()
            },
            other => Self { heap_size: other.heap_size(), ..Self::default() },
        }
    }
}

#[inline]
fn size_bin(tally: usize, size: usize) -> u8 {
    (tally * BINS + ((usize::BITS - size.leading_zeros()) as usize).min(BINS - 1)) as u8
}

#[derive(Default)]
pub struct Totals {
    pub heap_size: usize,
    /// Hashes in which some field has a deadline.
    pub timed_hash_count: usize,
    /// By the version of RDB that they need.
    stream_counts: [usize; Version::LATEST.0 as usize + 1],
    /// Empty until the first key comes.
    key_counts: Vec<usize>,
}

impl Totals {
    /// A missing entry has the default footprint.
    #[inline(always)]
    pub(super) fn replace(&mut self, old: Footprint, new: Footprint) {
        self.heap_size = self.heap_size + new.heap_size - old.heap_size;
        if old.has_timed_fields != new.has_timed_fields {
            self.timed_hash_count = self.timed_hash_count + usize::from(new.has_timed_fields)
                - usize::from(old.has_timed_fields);
        }
        if old.stream_version != new.stream_version {
            let counts = &mut self.stream_counts;
            old.stream_version.into_iter().for_each(|version| counts[usize::from(version)] -= 1);
            new.stream_version.into_iter().for_each(|version| counts[usize::from(version)] += 1);
        }
        if old.size_bin != new.size_bin {
            self.key_counts.resize(SIZE_TALLIES.len() * BINS, 0);
            old.size_bin.into_iter().for_each(|bin| self.key_counts[usize::from(bin)] -= 1);
            new.size_bin.into_iter().for_each(|bin| self.key_counts[usize::from(bin)] += 1);
        }
    }

    /// The version for a snapshot that must state one before it sees the values. Lists and sets do
    /// not count: a reader that knows their forms takes them in a file of any version.
    pub fn rdb_version(&self) -> Version {
        let for_streams = self.stream_counts.iter().rposition(|count| *count > 0).unwrap_or(0);
        let for_others =
            if self.timed_hash_count > 0 { Version::FIELD_DEADLINES } else { Version::BASE };
        for_others.max(Version(for_streams as u16))
    }

    /// For each of [`SIZE_TALLIES`]: the least size of each bin in use, and how many keys it has.
    pub fn size_tallies(&self) -> impl Iterator<Item = Vec<(u64, usize)>> {
        self.key_counts.chunks(BINS).map(|bins| {
            let used = bins.iter().enumerate().filter(|(_, count)| **count > 0);
            used.map(|(bin, count)| ((1 << bin) >> 1, *count)).collect()
        })
    }
}
