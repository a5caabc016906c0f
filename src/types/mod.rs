//! The data structures. They know nothing of servers, clients or RESP.

pub mod bitmap;
pub mod bloom;
mod buffer;
pub mod geo;
pub mod hash;
pub mod hyperloglog;
pub mod list;
mod memory;
mod murmur;
mod name_map;
pub mod packed;
pub mod set;
pub mod sorted_set;
pub mod stream;
pub mod subsequence;
pub mod table;
mod text;
mod value;
mod vector;

pub use bloom::Bloom;
pub use hash::Hash;
pub use list::List;
pub use memory::{allocated, prefetch, prefetch_bytes, prefetch_for_writing, same_bytes};
pub use name_map::{Name, NameMap};
pub use packed::Packed;
pub use set::Set;
pub use sorted_set::SortedSet;
pub use stream::Stream;
pub use table::{Keyed, Table};
pub use text::Text;
pub use value::{Stored, Value};

/// What the keyspace needs from every type of value.
pub trait Data: Clone + Send {
    /// Bytes owned on the heap, as the allocator rounds them. Takes constant time.
    fn heap_size(&self) -> usize;

    /// The name that Redis gives to the equivalent encoding.
    fn encoding(&self) -> &'static str;

    /// Whether its key should go, as that of a collection without members does.
    fn is_spent(&self) -> bool {
        false
    }

    /// Starts to load what a command on `member` will read. It is called with steps 0, 1, 2 and so
    /// on while it returns true, and each step may read what the one before asked for.
    fn prefetch(&self, _member: Option<&[u8]>, _step: u8) -> bool {
        false
    }

    /// The earliest deadline of any field, in Unix milliseconds.
    fn next_field_deadline(&self) -> Option<i64> {
        None
    }

    /// Removes up to `count_max` fields whose deadlines are before `now_ms`, reporting each.
    fn expire_fields(&mut self, _now_ms: i64, _count_max: usize, _removed: &mut dyn FnMut(&[u8])) {}
}
