//! Turns what a script returned, or the error that ended it, into a reply.

use super::{
    from_reply::COUNTED_MARK,
    lua::{Fixed, Slot, Stack, Value},
    number::{self, LUA_PRECISION},
};
use crate::{
    engine::Stats,
    resp::{Error, Protocol, Reply},
};

pub struct Failure {
    pub text: Vec<u8>,
    /// It came from a command, so the statistics have it already.
    pub is_counted: bool,
}

impl Failure {
    pub fn to_error(&self) -> Error {
        Error::joined(&[&self.text])
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { text: error.text().into(), is_counted: false }
    }
}

type Result<T = ()> = std::result::Result<T, Failure>;

/// Writes the last value on the stack. `protocol` is the one that the script chose.
#[inline]
pub fn write(
    stack: &mut Stack,
    protocol: Protocol,
    stats: &mut Stats,
    reply: &mut Reply,
) -> Result {
    let (outermost, start_len) = (stack.top(), reply.len());
    Writer { protocol, stats, reply, outermost, start_len }.value(stack, outermost)
}

struct Writer<'a> {
    protocol: Protocol,
    stats: &'a mut Stats,
    reply: &'a mut Reply,
    outermost: Slot,
    start_len: usize,
}

impl Writer<'_> {
    #[inline]
    fn value(&mut self, stack: &mut Stack, slot: Slot) -> Result {
        match stack.get(slot) {
            Value::String(text) => self.reply.bulk(text),
            Value::Number(value) => self.reply.integer(number::truncate(value)),
            Value::Boolean(value) if self.protocol == Protocol::Resp3 => self.reply.boolean(value),
            Value::Boolean(true) => self.reply.integer(1),
            Value::Table(table) => return self.table(stack, table),
            _ => self.reply.null(),
        }
        Ok(())
    }

    /// A small table can hold another many times over, so the reply counts as Lua's memory.
    #[inline]
    fn element(&mut self, stack: &mut Stack, slot: Slot) -> Result {
        let size = self.reply.len() - self.start_len;
        stack.check_memory(size).map_err(|_| Error::new("ERR not enough memory"))?;
        self.value(stack, slot)
    }

    fn table(&mut self, stack: &mut Stack, table: Slot) -> Result {
        if !stack.reserve(6) {
            return self.error(table, Error::new("ERR reached lua stack limit").into());
        }
        let top = stack.top();
        let is_written = !stack.is_small_array(table) && self.wrapped(stack, table)?;
        if !is_written {
            let (deferred, mut len) = (self.reply.defer(), 0);
            stack.truncate(top);
            while stack.push_element(table, len + 1) != Value::Nil {
                self.element(stack, top + 1)?;
                stack.truncate(top);
                len += 1;
            }
            self.reply.finish(deferred, Reply::array, len as usize);
        }
        stack.truncate(top);
        Ok(())
    }

    /// Writes a table that has a field such as `ok` or `map`, and returns whether it had.
    fn wrapped(&mut self, stack: &mut Stack, table: Slot) -> Result<bool> {
        use Fixed::{BigNumber, Double, Map, Set, VerbatimString};
        let top = stack.top();
        for field in [Fixed::Err, Fixed::Ok, Double, BigNumber, VerbatimString, Map, Set] {
            stack.truncate(top);
            stack.push_fixed(field);
            match (field, stack.look_up(table)) {
                (Fixed::Err, Value::String(text)) => {
                    let text = before_zero(text).into();
                    self.error(table, Failure { text, is_counted: is_counted(stack, table) })?;
                }
                (Fixed::Ok, Value::String(text)) => self.reply.status(before_zero(text)),
                (Double, Value::Number(value)) => self.reply.double(value),
                (BigNumber, Value::String(digits)) => self.reply.big_number(&on_one_line(digits)),
                (VerbatimString, Value::Table(parts)) => {
                    if !self.verbatim(stack, parts) {
                        continue;
                    }
                }
                (Map, Value::Table(entries)) => self.entries(stack, entries, true)?,
                (Set, Value::Table(entries)) => self.entries(stack, entries, false)?,
                _ => continue,
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn error(&mut self, slot: Slot, failure: Failure) -> Result {
        if slot == self.outermost {
            return Err(failure);
        }
        let error = failure.to_error();
        if !failure.is_counted {
            self.stats.count_error(&error);
        }
        self.reply.error(&error);
        Ok(())
    }

    fn verbatim(&mut self, stack: &mut Stack, parts: Slot) -> bool {
        let Value::String(name) = stack.push_field(parts, "format") else { return false };
        let mut format = *b"   ";
        format.iter_mut().zip(before_zero(name)).for_each(|(byte, given)| *byte = *given);
        let Value::String(text) = stack.push_field(parts, "string") else { return false };
        self.reply.verbatim(&format, text);
        true
    }

    fn entries(&mut self, stack: &mut Stack, table: Slot, has_values: bool) -> Result {
        let (deferred, mut len) = (self.reply.defer(), 0);
        stack.for_each_entry(table, |stack, key, value| {
            len += 1;
            self.element(stack, key)?;
            if has_values { self.element(stack, value) } else { Ok(()) }
        })?;
        self.reply.finish(deferred, if has_values { Reply::map } else { Reply::set }, len);
        Ok(())
    }
}

/// What the last value on the stack says as an error.
#[cold]
pub fn describe_error(stack: &mut Stack) -> Failure {
    match stack.last() {
        Value::Table(table) => describe_table(stack, table),
        value => Error::joined(&[b"ERR ", &error_text(value)]).into(),
    }
}

#[cold]
fn describe_table(stack: &mut Stack, table: Slot) -> Failure {
    let text = match stack.push_field(table, "err") {
        value @ (Value::String(_) | Value::Number(_)) => error_text(value),
        _ => b"ERR unknown error".into(),
    };
    Failure { text, is_counted: is_counted(stack, table) }
}

fn is_counted(stack: &mut Stack, error: Slot) -> bool {
    stack.push_field(error, COUNTED_MARK).is_true()
}

pub fn error_text(value: Value) -> Vec<u8> {
    match value {
        Value::String(text) => before_zero(text).into(),
        Value::Number(value) => number::format_general(value, LUA_PRECISION).to_vec(),
        Value::Boolean(value) => value.to_string().into(),
        other => other.type_name().into(),
    }
}

/// Redis handles these texts as C strings.
pub fn before_zero(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr(0, text).unwrap_or(text.len())]
}

pub fn without_outer_breaks(mut text: &[u8]) -> &[u8] {
    while let [b'\r' | b'\n', rest @ ..] | [rest @ .., b'\r' | b'\n'] = text {
        text = rest;
    }
    text
}

fn on_one_line(text: &[u8]) -> Vec<u8> {
    text.iter().map(|byte| if b"\r\n".contains(byte) { b' ' } else { *byte }).collect()
}
