//! The packed forms that came before the listpack, which files from Redis 6 and earlier hold.
//!
//! ```text
//! ziplist: | total length: u32 | last item's offset: u32 | count: u16 | items | 255 |
//!    item: | length of the one before | form, with a length or an integer | bytes |
//! zipmap:  | count: u8 | length | name | length | padding's length | value | padding | ... | 255 |
//! ```

use super::{
    error::{Fault, Result},
    listpack::{END, Item, signed},
};

const HEADER_LEN: usize = 10;
/// In place of a one-byte length, it says that four bytes follow.
const LONG: u8 = 254;

pub fn read(ziplist: &[u8], visit: impl FnMut(Item)) -> Result {
    Fault::unless(walk_ziplist(ziplist, visit) == Some(true), "a ziplist is malformed")
}

/// Visits names and values in turn.
pub fn read_zipmap(zipmap: &[u8], visit: impl FnMut(Item)) -> Result {
    Fault::unless(walk_zipmap(zipmap, visit) == Some(true), "a zipmap is malformed")
}

/// Returns whether the header agrees with the items.
fn walk_ziplist(ziplist: &[u8], mut visit: impl FnMut(Item)) -> Option<bool> {
    let mut rest = ziplist.strip_suffix(&[END])?;
    let [total_len, last_offset, stated_count] = [4, 4, 2].map(|len| unsigned(&mut rest, len));
    let (mut previous_len, mut count) = (0, 0);
    while !rest.is_empty() {
        let len_before = rest.len();
        length(&mut rest).filter(|len| *len == previous_len)?;
        visit(item(&mut rest)?);
        (previous_len, count) = (len_before - rest.len(), count + 1);
    }
    Some(
        total_len? == ziplist.len()
            && last_offset? == (ziplist.len() - 1 - previous_len).max(HEADER_LEN)
            && [count, u16::MAX.into()].contains(&stated_count?),
    )
}

fn item<'a>(rest: &mut &'a [u8]) -> Option<Item<'a>> {
    let form = *rest.split_off_first()?;
    let mut integer = |len| rest.split_off(..len).map(|bytes| Item::Integer(signed(bytes)));
    let len = match form {
        0xfe => return integer(1),
        0xc0 => return integer(2),
        0xf0 => return integer(3),
        0xd0 => return integer(4),
        0xe0 => return integer(8),
        0xf1..=0xfd => return Some(Item::Integer((form - 0xf1).into())),
        ..0x40 => form.into(),
        0x40..0x80 => u16::from_be_bytes([form - 0x40, *rest.split_off_first()?]).into(),
        0x80 => u32::from_be_bytes(*rest.split_off(..4)?.first_chunk()?) as usize,
        _ => return None,
    };
    rest.split_off(..len).map(Item::Bytes)
}

fn walk_zipmap(zipmap: &[u8], mut visit: impl FnMut(Item)) -> Option<bool> {
    let (stated_count, mut rest) = zipmap.strip_suffix(&[END])?.split_first()?;
    let mut count = 0;
    while !rest.is_empty() {
        let name_len = length(&mut rest)?;
        visit(Item::Bytes(rest.split_off(..name_len)?));
        let (value_len, padding_len) = (length(&mut rest)?, unsigned(&mut rest, 1)?);
        visit(Item::Bytes(rest.split_off(..value_len)?));
        rest.split_off(..padding_len)?;
        count += 1;
    }
    Some(*stated_count == LONG || usize::from(*stated_count) == count)
}

fn length(rest: &mut &[u8]) -> Option<usize> {
    match *rest.split_off_first()? {
        END => None,
        LONG => unsigned(rest, 4),
        short => Some(short.into()),
    }
}

fn unsigned(rest: &mut &[u8], len: usize) -> Option<usize> {
    Some(rest.split_off(..len)?.iter().rfold(0, |value, byte| value << 8 | usize::from(*byte)))
}
