//! Commands on sets.

mod algebra;
mod members;
mod random;

use super::prelude::*;
use crate::types::Set;

pub const FAMILIES: &[&Family] = &[&algebra::FAMILY, &members::FAMILY, &random::FAMILY];

fn reply_members(set: Option<&Set>, reply: &mut Reply) {
    reply.set(set.map_or(0, Set::len));
    set.into_iter().flat_map(Set::iter).for_each(|member| reply.bulk(member));
}
