//! Lists. Redis stores one as a count of blocks, each a listpack or a single large element.

use super::{
    Version,
    error::{Fault, Result},
    format::kind::*,
    listpack::{Builder, Item, Items},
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

/// All but the shortest lists are written in blocks, where what their elements share is compressed.
#[inline]
pub fn form(list: &List) -> (u8, Version) {
    const PLAIN_LEN_MAX: usize = 8;
    if list.len() <= PLAIN_LEN_MAX {
        (LIST, Version::BASE)
    } else {
        (LIST_LISTPACKS, Version::LISTPACKS)
    }
}

/// Returns whether the list is complete.
pub fn write(out: &mut Output, list: &List, position: &mut u64) -> bool {
    let write_element =
        |out: &mut Output, element: Element| out.string(element.text(&mut itoa::Buffer::new()));
    if form(list).0 == LIST {
        let elements = list.range(*position as usize..list.len());
        return out.sequence(list.len(), position, elements, write_element);
    }
    let (blocks, mut listpack) = (list.blocks_from(*position as usize), Builder::default());
    out.sequence(list.block_count(), position, blocks, |out, (len, elements)| {
        let mut elements = elements.peekable();
        // Redis refuses a block of no bytes.
        if len == 1 && !matches!(elements.peek(), Some(Element::Bytes([]))) {
            out.length(SINGLE_BLOCK);
            return elements.for_each(|element| write_element(out, element));
        }
        listpack.clear();
        elements.for_each(|element| match element {
            Element::Integer(integer) => listpack.push_integer(integer),
            Element::Bytes(bytes) => listpack.push(bytes),
        });
        out.length(PACKED_BLOCK);
        out.string(listpack.finish());
    })
}
