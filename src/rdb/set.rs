//! Sets. One of integers may come as an intset:
//!
//! ```text
//! | width: u32, 2, 4 or 8 | count: u32 | integers, ascending |
//! ```

use smallvec::SmallVec;

use super::{
    Version,
    error::{Fault, Result},
    format::kind::*,
    listpack::{Builder, signed},
    output::Output,
    source::Source,
    strings::Strings,
};
use crate::{
    text::parse_integer,
    types::{Data, Set, set::Limits},
};

pub fn read(source: &mut Source, kind: u8, strings: &mut Strings, limits: Limits) -> Result<Set> {
    let mut integers: SmallVec<[i64; 64]> = SmallVec::new();
    match kind {
        SET_LISTPACK => strings.read_listpack(source)?,
        SET_INTSET => {
            integers
                .extend(intset(source.string()?).ok_or(Fault::Damaged("an intset is malformed"))?);
            Fault::unless(integers.is_sorted(), "an intset is out of order")?;
        }
        _ => {
            source.length().and_then(|count| strings.read(source, count))?;
            if strings.len() <= limits.integer_count_max {
                integers.extend(strings.iter().map_while(parse_integer));
                integers.sort_unstable();
            }
        }
    }
    let set = match integers.len() < strings.len() {
        true => Set::from_members((0..strings.len()).map(|index| strings.get(index)), limits),
        false => Set::from_sorted_integers(&integers, limits),
    };
    set.ok_or(Fault::Damaged("a member occurs twice"))
}

fn intset(bytes: &[u8]) -> Option<impl Iterator<Item = i64>> {
    let ([width, count], integers) = (bytes.get(..8)?.as_chunks().0, &bytes[8..]) else {
        return None;
    };
    let [width, count] = [width, count].map(|number| u32::from_le_bytes(*number) as usize);
    ([2, 4, 8].contains(&width) && integers.len() == width * count)
        .then(|| integers.chunks(width).map(signed))
}

#[inline]
pub fn form(set: &Set) -> (u8, Version) {
    // A reader of the plain form sorts the integers that it meets first, which would lose the order.
    let starts_with_integer = || set.iter().next().is_some_and(|it| parse_integer(&it).is_some());
    if set.encoding() == "listpack" && starts_with_integer() {
        (SET_LISTPACK, Version::SHARED)
    } else {
        (SET, Version::BASE)
    }
}

/// Returns whether the set is complete.
pub fn write(out: &mut Output, set: &Set, position: &mut u64) -> bool {
    if form(set).0 == SET_LISTPACK {
        let mut listpack = Builder::default();
        set.iter().for_each(|member| listpack.push(&member));
        out.string(listpack.finish());
        return true;
    }
    if *position == 0 {
        out.length(set.len() as u64);
    }
    out.scan(position, |out, cursor, count| set.scan(cursor, count, |member| out.string(&member)))
}
