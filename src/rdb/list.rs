//! Lists. Redis stores one as a count of blocks, each a listpack or a single large element.

use super::{
    error::{Fault, Result},
    format::kind::*,
    listpack::{Item, Items},
    output::Output,
    source::Source,
    ziplist,
};
use crate::types::{
    List,
    list::{Element, End, Limit},
};

const SINGLE_BLOCK: u64 = 1;
const PACKED_BLOCK: u64 = 2;

pub fn read(source: &mut Source, kind: u8, limit: Limit) -> Result<List> {
    let mut list = List::default();
    let mut push = |item: Item| {
        let element = match item {
            Item::Integer(integer) => Element::Integer(integer),
            Item::Bytes(bytes) => Element::new(bytes),
        };
        list.push(End::Back, element, limit);
    };
    let count = if kind == LIST_ZIPLIST { 1 } else { source.length()? };
    for _ in 0..count {
        match kind {
            LIST => push(Item::Bytes(source.string()?)),
            LIST_ZIPLIST | LIST_ZIPLISTS => ziplist::read(source.string()?, &mut push)?,
            _ => match source.length()? {
                SINGLE_BLOCK => push(Item::Bytes(source.string()?)),
                PACKED_BLOCK => {
                    Items::new(source.string()?)?.try_for_each(|it| it.map(&mut push))?
                }
                _ => return Err(Fault::Damaged("a list's block is in no known form")),
            },
        }
    }
    Ok(list)
}

/// Returns whether the list is complete.
pub fn write(out: &mut Output, list: &List, position: &mut u64) -> bool {
    let elements = list.range(*position as usize..list.len());
    out.sequence(list.len(), position, elements, |out, element| {
        out.string(element.text(&mut itoa::Buffer::new()));
    })
}
