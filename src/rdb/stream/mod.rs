//! Streams. Each form adds to the one before; the numbers say with which form a part came.
//!
//! ```text
//! stream:   | blocks | length | last id | 2: first id, max deleted id, entries added | groups |
//!           | 4: retention, producers, tokens added, duplicates |
//! block:    | base id | listpack: count, deleted count, name count, names, 0, entries |
//! entry:    | flags | ms and seq less the base's | values, or count and fields | item count |
//! group:    | name | last id | 2: entries read | pending: id, time, count | consumers |
//!           | 5: released ids |
//! consumer: | name | seen time | 3: active time | pending ids |
//! ```

mod read;
mod write;

pub use read::read;
pub use write::{Progress, form, version_bound, write};

/// An entry's flags.
const DELETED: i64 = 1;
const SHARED_NAMES: i64 = 2;
/// Stands for a count or a time that is not known.
const UNKNOWN: i64 = -1;

/// How many items an entry has before the one that says so.
fn item_count(field_count: usize, has_own_names: bool) -> i64 {
    3 + field_count as i64 + if has_own_names { 1 + field_count as i64 } else { 0 }
}
