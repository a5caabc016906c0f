//! Commands on streams.

mod add;
mod claim;
mod delete;
mod groups;
mod idempotence;
mod ids;
mod info;
mod pending;
mod range;
mod read;
mod trim;
mod visit;

use super::prelude::*;
use crate::types::{Stream, stream::Group};

pub const FAMILIES: &[&Family] = &[
    &add::FAMILY,
    &claim::FAMILY,
    &delete::FAMILY,
    &groups::FAMILY,
    &idempotence::FAMILY,
    &info::FAMILY,
    &pending::FAMILY,
    &range::FAMILY,
    &read::FAMILY,
    &trim::FAMILY,
];

const fn family(commands: &'static [Command]) -> Family {
    Family { group: "stream", categories: &[Category::Stream], commands }
}

#[inline]
fn find_group<'c>(ctx: &'c mut Context, key: &[u8], name: &[u8]) -> Result<Option<&'c Group>> {
    Ok(ctx.read::<Stream>(key)?.and_then(|stream| stream.groups.get(name)))
}

fn no_such_key_or_group(key: &[u8], group: &[u8]) -> Error {
    Error::joined(&[b"NOGROUP No such key '", key, b"' or consumer group '", group, b"'"])
}

fn no_such_group(key: &[u8], group: &[u8]) -> Error {
    Error::joined(&[b"NOGROUP No such consumer group '", group, b"' for key name '", key, b"'"])
}
