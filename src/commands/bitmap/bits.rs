//! Setting, reading, counting and finding bits.

use std::ops::Range;

use super::{SETBIT, bit_offset};
use crate::{
    commands::{common::range::clamp_in_string, prelude::*},
    types::bitmap,
};

pub const FAMILY: Family = Family {
    group: "bitmap",
    categories: &[Category::Bitmap],
    commands: &[
        Command::new("setbit", 4, setbit)
            .flags(&[Write, DenyOom])
            .keys(&[Keys::at(1, &[Rw, Access, Update])])
            .member(2)
            .syntax("key offset:int value:int")
            .about("2.2.0", "O(1) amortised", "Sets or clears a bit, and returns what it was."),
        Command::new("getbit", 3, getbit)
            .flags(&[ReadOnly, Fast])
            .keys(READ_KEY)
            .member(2)
            .syntax("key offset:int")
            .about("2.2.0", "O(1)", "Returns a bit."),
        Command::new("bitcount", -2, bitcount)
            .flags(&[ReadOnly])
            .keys(READ_KEY)
            .syntax("key [start:int end:int [BYTE|BIT]]")
            .about("2.6.0", "O(N) for N bytes", "Counts the bits that are set."),
        Command::new("bitpos", -3, bitpos)
            .flags(&[ReadOnly])
            .keys(READ_KEY)
            .syntax("key bit:int [start:int [end:int [BYTE|BIT]]]")
            .about("2.8.7", "O(N) for N bytes", "Finds the first bit that is set, or clear."),
    ],
};

fn setbit(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, offset) = (args.word()?, bit_offset(ctx, args.word()?, 1)?);
    let bit = args.integer_in(0..=1, Error::new("ERR bit is not an integer or out of range"))? == 1;
    ctx.open(key).edit_string(offset / 8 + 1, SETBIT, |bytes, has_grown| {
        let old = bitmap::get(bytes, offset);
        if old != bit {
            bitmap::flip(bytes, offset);
        }
        reply.integer(old);
        usize::from(old != bit || has_grown)
    })
}

fn getbit(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, offset) = (args.word()?, bit_offset(ctx, args.word()?, 1)?);
    reply.integer(bitmap::get(&ctx.read_string(key)?.unwrap_or_default(), offset));
    Ok(())
}

/// A range of bytes or of bits, with both ends included.
struct Span {
    start: i64,
    stop: i64,
    unit: usize,
}

impl Span {
    const WHOLE: Self = Self { start: 0, stop: -1, unit: 8 };

    fn bits(&self, string: &[u8]) -> Range<usize> {
        let range = clamp_in_string(self.start, self.stop, string.len() * 8 / self.unit);
        range.start * self.unit..range.end * self.unit
    }
}

fn unit(word: Option<&&[u8]>) -> Result<usize> {
    word.map_or(Some(8), |word| word.choice(&[("BYTE", 8), ("BIT", 1)])).ok_or(Error::SYNTAX)
}

fn bitcount(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let key = args.word()?;
    let span = match args.rest() {
        [] => Span::WHOLE,
        [start, stop, rest @ ..] if rest.len() <= 1 => {
            Span { start: start.integer()?, stop: stop.integer()?, unit: unit(rest.first())? }
        }
        _ => return Err(Error::SYNTAX),
    };
    let string = ctx.read_string(key)?.unwrap_or_default();
    let is_backwards = span.stop < span.start && span.start < 0;
    reply.integer(if is_backwards { 0 } else { bitmap::count_ones(&string, span.bits(&string)) });
    Ok(())
}

fn bitpos(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, wanted) = match (args.word()?, args.integer()?) {
        (key, bit @ 0..=1) => (key, bit == 1),
        _ => return Err(Error::new("ERR The bit argument must be 1 or 0.")),
    };
    let has_stop = args.len() >= 2;
    let span = match args.rest() {
        [] => Span::WHOLE,
        [start] => Span { start: start.integer()?, ..Span::WHOLE },
        [start, stop, rest @ ..] if rest.len() <= 1 => {
            Span { start: start.integer()?, unit: unit(rest.first())?, stop: stop.integer()? }
        }
        _ => return Err(Error::SYNTAX),
    };
    let found = match ctx.read_string(key)? {
        None => (!wanted).then_some(0),
        Some(string) => {
            let bits = span.bits(&string);
            // Without a stop, the zeros beyond the string count too.
            let beyond = (!wanted && !has_stop && !bits.is_empty()).then_some(bits.end);
            bitmap::find(&string, bits, wanted).or(beyond)
        }
    };
    reply.integer(found.map_or(-1, |bit| bit as i64));
    Ok(())
}
