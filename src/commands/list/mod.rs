//! Commands on lists.

mod edit;
mod moves;
mod pop;
mod push;
mod read;

use super::prelude::*;
use crate::types::list::{Element, End, Limit};

pub const FAMILIES: &[&Family] =
    &[&edit::FAMILY, &moves::FAMILY, &pop::FAMILY, &push::FAMILY, &read::FAMILY];

const ENDS: &[(&str, End)] = &[("LEFT", End::Front), ("RIGHT", End::Back)];

#[inline]
fn limit(ctx: &Context) -> Limit {
    Limit::of(ctx.config())
}

#[inline]
fn reply_element(reply: &mut Reply, element: Element) {
    reply.bulk(element.text(&mut itoa::Buffer::new()));
}

/// The position that an index names, counting from the back if it is negative.
fn position(index: i64, len: usize) -> Option<usize> {
    let position = if index < 0 { index + len as i64 } else { index };
    usize::try_from(position).ok().filter(|position| *position < len)
}
