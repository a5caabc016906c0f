//! `struct`: packs values into bytes by a format, with the sizes of a 64-bit C compiler.

use smallvec::SmallVec;

use super::Functions;
use crate::scripting::{
    lua::{Outcome, Raise, Slot, Stack, native},
    number,
    run::Run,
    to_reply::before_zero,
};

pub const FUNCTIONS: Functions =
    &[("pack", native(pack)), ("size", native(size)), ("unpack", native(unpack))];

const INTEGER_SIZE_MAX: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Integer {
        is_signed: bool,
    },
    Float,
    Double,
    /// With size zero, as long as the value, or as the number before it says.
    Chars,
    ZeroTerminated,
    Padding,
}

struct Format<'a> {
    rest: &'a [u8],
    is_big_endian: bool,
    alignment_max: usize,
}

impl<'a> Format<'a> {
    fn of(stack: &Stack<'a>) -> Result<Self, Raise> {
        Ok(Self { rest: before_zero(stack.string(1)?), is_big_endian: false, alignment_max: 1 })
    }

    /// The next field, where it starts if the last one ended at `offset`, and its size.
    fn next(&mut self, offset: usize) -> Result<Option<(Field, usize, usize)>, Raise> {
        while let Some(&letter) = self.rest.split_off_first() {
            let integer = Field::Integer { is_signed: letter.is_ascii_lowercase() };
            let (field, size) = match letter {
                b'b' | b'B' => (integer, 1),
                b'h' | b'H' => (integer, 2),
                b'l' | b'L' | b'T' => (integer, 8),
                b'i' | b'I' => (integer, self.integer_size()?),
                b'f' => (Field::Float, 4),
                b'd' => (Field::Double, 8),
                b'c' => return Ok(Some((Field::Chars, offset, self.number_or(1)?))),
                b's' => (Field::ZeroTerminated, 0),
                b'x' => (Field::Padding, 1),
                _ => {
                    self.apply_option(letter)?;
                    continue;
                }
            };
            let mask = size.clamp(1, self.alignment_max) - 1;
            return Ok(Some((field, offset + ((mask + 1 - (offset & mask)) & mask), size)));
        }
        Ok(None)
    }

    fn apply_option(&mut self, letter: u8) -> Result<(), Raise> {
        match letter {
            b' ' => {}
            b'<' | b'>' => self.is_big_endian = letter == b'>',
            b'!' => match self.number_or(8)? {
                alignment if alignment.is_power_of_two() => self.alignment_max = alignment,
                other => {
                    return Err(Raise::message(format!("alignment {other} is not a power of 2")));
                }
            },
            _ => {
                let letter = char::from(letter);
                return Err(Raise::Argument(1, format!("invalid format option '{letter}'")));
            }
        }
        Ok(())
    }

    fn integer_size(&mut self) -> Result<usize, Raise> {
        match self.number_or(4)? {
            size @ ..=INTEGER_SIZE_MAX => Ok(size),
            size => Err(Raise::message(format!(
                "integral size {size} is larger than limit of {INTEGER_SIZE_MAX}"
            ))),
        }
    }

    fn number_or(&mut self, default: usize) -> Result<usize, Raise> {
        let len = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let Some(digits @ [_, ..]) = self.rest.split_off(..len) else { return Ok(default) };
        let number =
            crate::text::parse_unsigned(digits).filter(|number| *number <= i32::MAX as u64);
        number.map(|number| number as usize).ok_or_else(|| Raise::message("integral size overflow"))
    }

    /// Fills `bytes` with the lowest ones of `bits`.
    fn write(&self, bits: u64, bytes: &mut [u8]) {
        bytes.iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, part)| *byte = part);
        if self.is_big_endian {
            bytes.reverse();
        }
    }

    fn read(&self, bytes: &[u8]) -> u64 {
        let append = |bits: u64, byte: &u8| bits << 8 | u64::from(*byte);
        if self.is_big_endian {
            bytes.iter().fold(0, append)
        } else {
            bytes.iter().rfold(0, append)
        }
    }
}

fn pack(stack: &mut Stack, _: &mut Run) -> Outcome {
    let (mut format, mut packed) = (Format::of(stack)?, SmallVec::<[u8; 256]>::new());
    let mut position = 1;
    while let Some((field, start, size)) = format.next(packed.len())? {
        position += Slot::from(field != Field::Padding);
        packed.resize(start, 0);
        stack.check_memory(start)?;
        let is_text = matches!(field, Field::Chars | Field::ZeroTerminated);
        if position > stack.argument_count() {
            let expected = if is_text { "string" } else { "number" };
            return Err(Raise::Argument(position, format!("{expected} expected, got nil")));
        }
        if is_text {
            let text = stack.string(position)?;
            let too_short = || Raise::Argument(position + 1, "string too short".into());
            let text = if size == 0 { text } else { text.get(..size).ok_or_else(too_short)? };
            packed.extend_from_slice(text);
            packed.extend((field == Field::ZeroTerminated).then_some(0));
            continue;
        }
        let bits = match field {
            Field::Padding => 0,
            Field::Float => (stack.number(position)? as f32).to_bits().into(),
            Field::Double => stack.number(position)?.to_bits(),
            _ => unsigned(stack.number(position)?),
        };
        packed.resize(start + size, 0);
        format.write(bits, &mut packed[start..]);
    }
    stack.return_string(packed)
}

fn unpack(stack: &mut Stack, _: &mut Run) -> Outcome {
    let too_short = || Raise::Argument(2, "data string too short".into());
    let (mut format, data) = (Format::of(stack)?, stack.string(2)?);
    let mut offset = match stack.integer_or(3, 1)? {
        0 => return Err(Raise::Argument(3, "offset must be 1 or greater".into())),
        first => usize::try_from(first).map_err(|_| too_short())? - 1,
    };
    while let Some((field, start, mut size)) = format.next(offset)? {
        let rest = data.get(start..).filter(|rest| rest.len() >= size).ok_or_else(too_short)?;
        if !stack.reserve(2) {
            return Err(Raise::message("stack overflow (too many results)"));
        }
        let bits = || format.read(&rest[..size]);
        match field {
            Field::Integer { is_signed: true } => {
                let unused = 64 - 8 * size.clamp(1, 8);
                stack.push_number(((bits() << unused) as i64 >> unused) as f64);
            }
            Field::Integer { is_signed: false } => stack.push_number(bits() as f64),
            Field::Float => stack.push_number(f32::from_bits(bits() as u32)),
            Field::Double => stack.push_number(f64::from_bits(bits())),
            Field::Chars => {
                if size == 0 {
                    size = pop_size(stack)?;
                }
                stack.push_string(rest.get(..size).ok_or_else(too_short)?);
            }
            Field::ZeroTerminated => {
                let len = memchr::memchr(0, rest)
                    .ok_or_else(|| Raise::message("unfinished string in data"))?;
                stack.push_string(&rest[..len]);
                size = len + 1;
            }
            Field::Padding => {}
        }
        offset = start + size;
    }
    stack.push_number((offset + 1) as f64);
    stack.return_pushed()
}

/// Takes the last result back, as the length of the string that follows it.
fn pop_size(stack: &mut Stack) -> Result<usize, Raise> {
    let has_results = stack.top() > stack.argument_count();
    let size = stack
        .to_number(stack.top())
        .filter(|_| has_results)
        .ok_or_else(|| Raise::message("format 'c0' needs a previous size"))?;
    stack.pop(1);
    Ok(unsigned(size) as usize)
}

/// Converts as C does on x86: a negative number wraps, and one that is too large gives zero.
fn unsigned(value: f64) -> u64 {
    match value {
        _ if value >= u64::MAX as f64 => 0,
        0.0.. => value as u64,
        _ => number::truncate(value) as u64,
    }
}

fn size(stack: &mut Stack, _: &mut Run) -> Outcome {
    let (mut format, mut offset) = (Format::of(stack)?, 0);
    let unfixed = |option| Err(Raise::Argument(1, format!("option '{option}' has no fixed size")));
    while let Some(next) = format.next(offset)? {
        offset = match next {
            (Field::ZeroTerminated, ..) => return unfixed("s"),
            (Field::Chars, _, 0) => return unfixed("c0"),
            (_, start, size) => start + size,
        };
    }
    stack.return_number(offset as f64)
}
