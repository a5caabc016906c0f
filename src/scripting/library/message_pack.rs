//! `cmsgpack`: MessagePack, without its binary and extension types, as in Redis.

use super::{Functions, add_strings, output::OutputCheck, shape::Shape};
use crate::scripting::{
    lua::{Outcome, Raise, Slot, Stack, Value, native},
    number,
    run::Run,
};

/// Tables nested deeper are packed as nil, which also ends a cycle.
const DEPTH_MAX: usize = 16;

const FUNCTIONS: Functions = &[
    ("pack", native(pack)),
    ("unpack", native(|stack, _| unpack(stack, 0, 0))),
    ("unpack_one", native(|stack, _| unpack(stack, 1, stack.integer_or(2, 0)?))),
    ("unpack_limit", native(|stack, _| unpack(stack, stack.integer(2)?, stack.integer_or(3, 0)?))),
];

pub fn push_library(stack: &mut Stack) -> Slot {
    let library = super::push_library(stack, FUNCTIONS);
    add_strings(stack, library, &[("_NAME", "cmsgpack"), ("_VERSION", "lua-cmsgpack 0.4.0")]);
    library
}

fn pack(stack: &mut Stack, run: &mut Run) -> Outcome {
    if stack.argument_count() == 0 {
        return Err(Raise::Argument(0, "MessagePack pack needs input.".into()));
    }
    if !stack.reserve(3 * DEPTH_MAX) {
        return Err(Raise::Argument(0, "Too many arguments for MessagePack pack.".into()));
    }
    let mut packer = Packer { bytes: Vec::with_capacity(256), check: OutputCheck::new(run) };
    (1..=stack.argument_count()).try_for_each(|position| packer.value(stack, position, 0))?;
    stack.return_string(packer.bytes)
}

struct Packer<'r, 'a, 'b> {
    bytes: Vec<u8>,
    check: OutputCheck<'r, 'a, 'b>,
}

impl Packer<'_, '_, '_> {
    fn value(&mut self, stack: &mut Stack, slot: Slot, depth: usize) -> Result<(), Raise> {
        self.check.allow(stack, self.bytes.len())?;
        match stack.get(slot) {
            Value::Boolean(value) => self.bytes.push(0xc2 + u8::from(value)),
            Value::Number(value) => self.number(value),
            Value::String(text) => {
                match text.len() {
                    len @ ..32 => self.bytes.push(0xa0 | len as u8),
                    len @ ..256 => self.tagged(0xd9, len as u64, 1),
                    len => self.long_header(0xda, len),
                }
                self.bytes.extend_from_slice(text);
            }
            Value::Table(table) if depth < DEPTH_MAX => self.table(stack, table, depth + 1)?,
            _ => self.bytes.push(0xc0),
        }
        Ok(())
    }

    fn number(&mut self, value: f64) {
        let whole = number::truncate(value);
        if whole as f64 != value {
            return match value as f32 {
                short if f64::from(short) == value => self.tagged(0xca, short.to_bits().into(), 4),
                _ => self.tagged(0xcb, value.to_bits(), 8),
            };
        }
        let (tag, size) = match whole {
            -32..0x80 => return self.bytes.push(whole as u8),
            0x80..0x100 => (0xcc, 1),
            0x100..0x1_0000 => (0xcd, 2),
            0x1_0000..0x1_0000_0000 => (0xce, 4),
            0x1_0000_0000.. => (0xcf, 8),
            -0x80..-32 => (0xd0, 1),
            -0x8000..-0x80 => (0xd1, 2),
            -0x8000_0000..-0x8000 => (0xd2, 4),
            _ => (0xd3, 8),
        };
        self.tagged(tag, whole as u64, size);
    }

    fn table(&mut self, stack: &mut Stack, table: Slot, depth: usize) -> Result<(), Raise> {
        let shape = Shape::of(stack, table);
        let is_array = shape.last_index == Some(shape.entry_count);
        match shape.entry_count {
            len @ ..16 => self.bytes.push(if is_array { 0x90 } else { 0x80 } | len as u8),
            len => self.long_header(if is_array { 0xdc } else { 0xde }, len),
        }
        if !is_array {
            return stack.for_each_entry(table, |stack, key, value| {
                self.value(stack, key, depth)?;
                self.value(stack, value, depth)
            });
        }
        for index in 1..=shape.entry_count {
            stack.push_element(table, index as i32);
            self.value(stack, stack.top(), depth)?;
            stack.pop(1);
        }
        Ok(())
    }

    /// The tag after the one for a 16-bit length is for a 32-bit length.
    fn long_header(&mut self, tag: u8, len: usize) {
        let (tag, size) = if len < 0x1_0000 { (tag, 2) } else { (tag + 1, 4) };
        self.tagged(tag, len as u64, size);
    }

    fn tagged(&mut self, tag: u8, bits: u64, size: usize) {
        self.bytes.push(tag);
        self.bytes.extend_from_slice(&bits.to_be_bytes()[8 - size..]);
    }
}

/// Returns up to `limit` values from `offset` on, after the offset of the next one or -1. With
/// zero for both, returns all values and no offset.
fn unpack(stack: &mut Stack, limit: i32, offset: i32) -> Outcome {
    let packed = stack.string(1)?;
    let (len, takes_all) = (packed.len(), limit == 0 && offset == 0);
    if limit < 0 || offset < 0 {
        return Err(Raise::message(format!(
            "Invalid request to unpack with offset of {offset} and limit of {len}."
        )));
    }
    let mut rest = packed.get(offset as usize..).ok_or_else(|| {
        Raise::message(format!("Start offset {offset} greater than input length {len}."))
    })?;
    let first = stack.top() + 1;
    while !rest.is_empty() && (takes_all || stack.top() + 1 - first < limit) {
        push_value(stack, &mut rest)?;
    }
    if !takes_all {
        stack.push_number(if rest.is_empty() { -1.0 } else { (len - rest.len()) as f64 });
        stack.insert(first);
    }
    stack.return_pushed()
}

fn push_value(stack: &mut Stack, rest: &mut &[u8]) -> Result<(), Raise> {
    if !stack.reserve(2) {
        return Err(Raise::message("stack overflow (in function mp_decode_to_lua_array)"));
    }
    stack.check_memory(0)?;
    let tag = take(rest, 1)?[0];
    let mut bits = |size| {
        take(rest, size)
            .map(|bytes| bytes.iter().fold(0, |bits, byte| bits << 8 | u64::from(*byte)))
    };
    match tag {
        0x00..=0x7f | 0xe0.. => stack.push_number(tag as i8),
        0xc0 => stack.push_nil(),
        0xc2 | 0xc3 => stack.push_boolean(tag == 0xc3),
        0xca => stack.push_number(f32::from_bits(bits(4)? as u32)),
        0xcb => stack.push_number(f64::from_bits(bits(8)?)),
        0xcc..=0xcf => stack.push_number(bits(1 << (tag - 0xcc))? as i64 as f64),
        0xd0..=0xd3 => {
            let size = 1 << (tag - 0xd0);
            let unused = 64 - 8 * size;
            stack.push_number(((bits(size)? << unused) as i64 >> unused) as f64);
        }
        0xa0..=0xbf | 0xd9..=0xdb => {
            let len = if tag < 0xc0 { (tag & 31).into() } else { bits(1 << (tag - 0xd9))? };
            stack.push_string(take(rest, len as usize)?);
        }
        0x80..=0x9f | 0xdc..=0xdf => {
            let len = if tag < 0xc0 { (tag & 15).into() } else { bits(2 << (tag & 1))? };
            push_table(stack, rest, len, matches!(tag, 0x80..=0x8f | 0xde | 0xdf))?;
        }
        _ => return Err(Raise::message("Bad data format in input.")),
    }
    Ok(())
}

/// The length is not trusted with an allocation: the input may end long before.
fn push_table(stack: &mut Stack, rest: &mut &[u8], len: u64, is_map: bool) -> Result<(), Raise> {
    let table = stack.push_table(0, 0);
    for index in 1..=len {
        push_value(stack, rest)?;
        if is_map {
            push_value(stack, rest)?;
            stack.try_set_entry(table)?;
        } else {
            stack.set_element(table, index as i32);
        }
    }
    Ok(())
}

fn take<'a>(rest: &mut &'a [u8], len: usize) -> Result<&'a [u8], Raise> {
    rest.split_off(..len).ok_or_else(|| Raise::message("Missing bytes in input."))
}
