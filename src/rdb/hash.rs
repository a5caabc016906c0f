//! Hashes. Those with deadlines on fields have a form in each of Redis and Valkey:
//!
//! ```text
//! Redis, large: | earliest deadline | count | deadline - earliest + 1, or 0 | name | value | ...
//! Redis, small: | earliest deadline | listpack of name, value and deadline or 0 |
//! Valkey:       | count | name | value | deadline or -1 | ...
//! ```
//!
//! Redis's prereleases left out the earliest deadline, and stated each in full.

use smallvec::SmallVec;

use super::{
    Version,
    error::{Fault, Result},
    format::kind::*,
    listpack::{Builder, Item},
    output::Output,
    source::Source,
    strings::Strings,
};
use crate::types::{
    Data, Hash,
    hash::{Field, Limits},
};

/// Redis keeps 48 bits of a deadline, which reach the year 10889. Valkey's may be later.
const DEADLINE_MS_MAX: i64 = (1 << 48) - 1;

type Deadlines = SmallVec<[Option<i64>; 8]>;

pub fn read(
    source: &mut Source,
    (kind, version): (u8, Version),
    strings: &mut Strings,
    limits: Limits,
) -> Result<Hash> {
    let (mut deadlines, mut width) = (Deadlines::new(), 2);
    match kind {
        HASH => source.length().and_then(|count| strings.read(source, count.saturating_mul(2)))?,
        HASH_LISTPACK => strings.read_listpack(source)?,
        HASH_ZIPLIST => strings.read_ziplist(source)?,
        HASH_ZIPMAP => strings.read_zipmap(source)?,
        TIMED_HASH_LISTPACK | TIMED_HASH_LISTPACK_PRERELEASE => {
            if kind == TIMED_HASH_LISTPACK {
                source.time_ms()?;
            }
            strings.read_listpack(source)?;
            width = 3;
            for text in strings.iter().skip(2).step_by(width) {
                deadlines.push(deadline(Item::Bytes(text).integer()?.into(), 0)?);
            }
        }
        _ => deadlines = read_timed(source, (kind, version), strings)?,
    }
    Fault::unless(strings.len().is_multiple_of(width), "a field has no value")?;
    let fields = (0..strings.len() / width).map(|index| Field {
        name: strings.get(width * index),
        value: strings.get(width * index + 1),
        deadline_ms: deadlines.get(index).copied().flatten(),
    });
    Hash::from_fields(fields, limits).ok_or(Fault::Damaged("a field occurs twice"))
}

fn read_timed(
    source: &mut Source,
    (kind, version): (u8, Version),
    strings: &mut Strings,
) -> Result<Deadlines> {
    let base_ms = if kind == TIMED_HASH { i128::from(source.time_ms()?) - 1 } else { 0 };
    let count = source.length()?;
    let read_field = |_| {
        if version == Version::VALKEY {
            strings.read(source, 2)?;
            return deadline(source.time_ms()?.into(), -1);
        }
        let offset_ms = source.length()?;
        strings.read(source, 2)?;
        deadline(base_ms + i128::from(offset_ms), base_ms)
    };
    (0..count).map(read_field).collect()
}

/// `absent` is the number that stands for no deadline.
fn deadline(stated_ms: i128, absent: i128) -> Result<Option<i64>> {
    Fault::unless(stated_ms >= 0 || stated_ms == absent, "a field's deadline is negative")?;
    Ok((stated_ms != absent).then_some(stated_ms.min(DEADLINE_MS_MAX.into()) as i64))
}

#[inline]
pub fn form(hash: &Hash) -> (u8, Version) {
    match hash.next_field_deadline() {
        None => (HASH, Version::BASE),
        // Only this form keeps the order of fields that share a deadline.
        Some(_) if hash.encoding() == "listpackex" => {
            (TIMED_HASH_LISTPACK, Version::FIELD_DEADLINES)
        }
        Some(_) => (TIMED_HASH, Version::FIELD_DEADLINES),
    }
}

/// Returns whether the hash is complete.
pub fn write(out: &mut Output, hash: &Hash, position: &mut u64) -> bool {
    let earliest_ms = hash.next_field_deadline();
    if *position == 0 {
        earliest_ms.into_iter().for_each(|earliest_ms| out.time_ms(earliest_ms));
        if form(hash).0 == TIMED_HASH_LISTPACK {
            write_timed_listpack(out, hash);
            return true;
        }
        out.length(hash.len() as u64);
    }
    out.scan(position, |out, cursor, count| {
        hash.scan(cursor, count, |field| {
            if let Some(earliest_ms) = earliest_ms {
                out.length(field.deadline_ms.map_or(0, |ms| (ms - earliest_ms) as u64 + 1));
            }
            out.string(field.name);
            out.string(field.value);
        })
    })
}

fn write_timed_listpack(out: &mut Output, hash: &Hash) {
    let mut listpack = Builder::default();
    hash.iter().for_each(|field| {
        listpack.push(field.name);
        listpack.push(field.value);
        listpack.push_integer(field.deadline_ms.map_or(0, |ms| ms.max(1)));
    });
    out.string(listpack.finish());
}
