//! Commands on hashes.

mod expire;
mod options;
mod read;
mod write;

use std::ops::Deref;

use super::prelude::*;
use crate::{keyspace::OpenKey, types::Hash};

pub const FAMILIES: &[&Family] = &[&expire::FAMILY, &read::FAMILY, &write::FAMILY];

const HSET: Event = Event::hash("hset");
const HDEL: Event = Event::hash("hdel");

/// Opens a hash in order to write to it. None of the fields that the request names has expired.
#[inline(always)]
fn open<'k>(ctx: &'k mut Context, key: &'k [u8], args: &Args) -> OpenKey<'k> {
    ctx.open(key).without_expired_fields(&args.request()[2..])
}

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
