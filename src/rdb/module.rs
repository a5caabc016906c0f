//! What modules write: an identifier, and fields that each start with their kind. Of their types
//! we have RedisBloom's filter:
//!
//! ```text
//! | items | filters | options | expansion |  and for each filter
//! | capacity | rate | hashes | bits per item | bits | log2 | the bits | items |
//! ```

use super::{
    error::{Fault, Result},
    output::Output,
    source::Source,
    string::{self, Progress},
};
use crate::types::{
    Bloom,
    bloom::{Filter, Shape},
};

/// An identifier is a name of nine 6-bit letters, and a version of 10 bits.
const LETTERS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
const VERSION_BITS: u32 = 10;
const BLOOM_ID: u64 = 0x3016_e5a2_89be_f804;

const END: u64 = 0;
const SIGNED: u64 = 1;
const UNSIGNED: u64 = 2;
const DOUBLE: u64 = 4;
const STRING: u64 = 5;

const UNSOUND: Fault = Fault::Damaged("a Bloom filter contradicts itself");

fn name(id: u64) -> String {
    let letter = |index: u32| char::from(LETTERS[(id >> (58 - 6 * index)) as usize % 64]);
    (0..9).map(letter).collect()
}

/// Passes over the data that a module keeps apart from keys, if it is mere counters: that is what
/// an unused module writes. Anything more, such as the definition of an index, would be a loss.
pub fn skip_idle_data(source: &mut Source) -> Result {
    let id = source.length()?;
    loop {
        match source.length()? {
            END => return Ok(()),
            SIGNED | UNSIGNED => source.length()?,
            _ => return Err(Fault::unsupported(format_args!("the module data {}", name(id)))),
        };
    }
}

pub fn read(source: &mut Source) -> Result<Bloom> {
    let id = source.length()?;
    let version = id % (1 << VERSION_BITS);
    if name(id) != name(BLOOM_ID) || version == 0 || id > BLOOM_ID {
        let name = name(id);
        return Err(Fault::unsupported(format_args!(
            "version {version} of the module type {name}"
        )));
    }
    let (item_count, filter_count): (u64, u64) = (unsigned(source)?, unsigned(source)?);
    let options = if version >= 2 { unsigned(source)? } else { 0 };
    let expansion = if version >= 4 { unsigned(source)? } else { 2 };
    let filters = (0..filter_count).map(|_| read_filter(source)).collect::<Result<_>>()?;
    field(source, END)?;
    Bloom::from_parts(item_count, options, expansion, filters).ok_or(UNSOUND)
}

fn read_filter(source: &mut Source) -> Result<Filter> {
    let mut shape = Shape {
        capacity: unsigned(source)?,
        error_rate: field(source, DOUBLE)?.double()?,
        hash_count: unsigned(source)?,
        bits_per_item: field(source, DOUBLE)?.double()?,
        bit_count: unsigned(source)?,
        bit_count_log2: unsigned(source)?,
        item_count: 0,
    };
    let bits = field(source, STRING)?.string()?.into();
    shape.item_count = unsigned(source)?;
    Filter::from_parts(shape, bits).ok_or(UNSOUND)
}

fn field<'s, 'a>(source: &'s mut Source<'a>, kind: u64) -> Result<&'s mut Source<'a>> {
    Fault::unless(source.length()? == kind, "a module's field is of the wrong kind")
        .map(|()| source)
}

fn unsigned<T: TryFrom<u64>>(source: &mut Source) -> Result<T> {
    field(source, UNSIGNED)?.length()?.try_into().or(Err(UNSOUND))
}

/// `begun_count` is how many filters have been begun. Returns whether all are complete.
pub fn write(out: &mut Output, bloom: &Bloom, begun_count: &mut u64, bits: &mut Progress) -> bool {
    let filters = bloom.filters();
    if *begun_count == 0 {
        out.length(BLOOM_ID);
        let (options, expansion) = (bloom.options().into(), bloom.expansion().into());
        for number in [bloom.item_count(), filters.len() as u64, options, expansion] {
            write_unsigned(out, number);
        }
        write_shape(out, filters[0].shape());
        *begun_count = 1;
    }
    loop {
        let filter = &filters[*begun_count as usize - 1];
        if !string::write(out, filter.bits(), bits) {
            return false;
        }
        write_unsigned(out, filter.shape().item_count);
        let Some(next) = filters.get(*begun_count as usize) else {
            out.length(END);
            return true;
        };
        write_shape(out, next.shape());
        (*begun_count, *bits) = (*begun_count + 1, Progress::default());
    }
}

/// Everything up to the bits.
fn write_shape(out: &mut Output, shape: &Shape) {
    write_unsigned(out, shape.capacity);
    out.length(DOUBLE);
    out.double(shape.error_rate);
    write_unsigned(out, shape.hash_count.into());
    out.length(DOUBLE);
    out.double(shape.bits_per_item);
    write_unsigned(out, shape.bit_count);
    write_unsigned(out, shape.bit_count_log2.into());
    out.length(STRING);
}

fn write_unsigned(out: &mut Output, number: u64) {
    out.length(UNSIGNED);
    out.length(number);
}
