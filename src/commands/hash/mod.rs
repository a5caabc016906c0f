//! Commands on hashes.

mod expire;
mod options;
mod read;
mod write;

use std::ops::Deref;

use super::prelude::*;
use crate::types::Hash;

pub const FAMILIES: &[&Family] = &[&expire::FAMILY, &read::FAMILY, &write::FAMILY];

const HSET: Event = Event::hash("hset");
const HDEL: Event = Event::hash("hdel");

/// Calls `each` for every item, prefetching the items' fields a batch ahead.
#[inline]
fn for_each_field<'a, H: Deref<Target = Hash>, T>(
    hash: &mut H,
    items: &'a [T],
    name_of: impl Fn(&'a T) -> &'a [u8],
    mut each: impl FnMut(&mut H, &'a T),
) {
    for batch in items.chunks(32) {
        if batch.len() > 1 {
            hash.prefetch_fields(batch.iter().map(&name_of));
        }
        batch.iter().for_each(|item| each(hash, item));
    }
}
