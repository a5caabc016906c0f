//! Commands on sorted sets.

mod add;
mod combine;
mod interval;
mod lookup;
mod pop;
mod range;
mod remove;
mod sample;

pub use add::Update;
pub use lookup::reply_each_score;

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[
    &add::FAMILY,
    &combine::FAMILY,
    &lookup::FAMILY,
    &pop::FAMILY,
    &range::FAMILY,
    &remove::FAMILY,
    &sample::FAMILY,
];

/// A destination and a source.
pub const STORE_KEYS: &[Keys] = &[Keys::at(1, &[Ow, Update]), Keys::at(2, &[Ro, Access])];
/// How many members a command prefetches together.
pub const BATCH_LEN: usize = 32;

const fn family(commands: &'static [Command]) -> Family {
    Family { group: "sorted-set", categories: &[Category::SortedSet], commands }
}

#[inline]
fn reply_members(
    reply: &mut Reply,
    members: impl ExactSizeIterator<Item = (impl AsRef<[u8]>, f64)>,
    with_scores: bool,
) {
    if with_scores {
        reply.pairs(members.len());
        for (member, score) in members {
            reply_pair(reply, member.as_ref(), score);
        }
    } else {
        reply.bulks(members.map(|(member, _)| member));
    }
}

#[inline(always)]
fn reply_pair(reply: &mut Reply, member: &[u8], score: f64) {
    reply.pair();
    reply.bulk(member);
    reply.double(score);
}

#[inline]
fn reply_score(reply: &mut Reply, score: Option<f64>) {
    match score {
        Some(score) => reply.double(score),
        None => reply.null(),
    }
}
