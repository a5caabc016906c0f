//! Commands on strings as bits.

mod bits;
mod field;
mod operate;

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[&bits::FAMILY, &field::FAMILY, &operate::FAMILY];

const SETBIT: Event = Event::string("setbit");

/// Reads an offset in units of `unit` bits. It must lie within the longest string allowed.
#[inline]
fn bit_offset(ctx: &Context, text: &[u8], unit: u32) -> Result<usize> {
    let offset = text
        .integer()
        .ok()
        .and_then(|count| usize::try_from(count).ok()?.checked_mul(unit as usize));
    offset
        .filter(|offset| offset / 8 < ctx.string_len_max())
        .ok_or(Error::new("ERR bit offset is not an integer or out of range"))
}
