//! `cjson.encode`.

use super::{ARRAY_MARK, INVALID_AS_NULL, Setting::*, Settings, expect_one_argument};
use crate::scripting::{
    library::{output::OutputCheck, read_only, shape::Shape},
    lua::{Outcome, Raise, Slot, Stack, Value},
    number,
    run::Run,
};

type Result<T = ()> = std::result::Result<T, Raise>;

pub fn encode(stack: &mut Stack, run: &mut Run) -> Outcome {
    expect_one_argument(stack)?;
    let settings = Settings::load(stack, run);
    let mut encoder =
        Encoder { settings, text: Vec::with_capacity(256), check: OutputCheck::new(run) };
    encoder.value(stack, 1, 0)?;
    stack.return_string(encoder.text)
}

struct Encoder<'r, 'a, 'b> {
    settings: Settings,
    text: Vec<u8>,
    check: OutputCheck<'r, 'a, 'b>,
}

impl Encoder<'_, '_, '_> {
    fn value(&mut self, stack: &mut Stack, slot: Slot, depth: i32) -> Result {
        self.check.allow(stack, self.text.len())?;
        match stack.get(slot) {
            Value::String(text) => self.string(text),
            Value::Number(value) => self.number(value)?,
            Value::Boolean(true) => self.text.extend(b"true"),
            Value::Boolean(false) => self.text.extend(b"false"),
            Value::Nil | Value::Null => self.text.extend(b"null"),
            Value::Table(table) => self.table(stack, table, depth + 1)?,
            other => return Err(refusal(other.type_name(), "type not supported")),
        }
        Ok(())
    }

    fn number(&mut self, value: f64) -> Result {
        match self.settings[EncodesInvalid] {
            0 if !value.is_finite() => return Err(refusal("number", "must not be NaN or Inf")),
            INVALID_AS_NULL if !value.is_finite() => self.text.extend(b"null"),
            _ if value.is_nan() => self.text.extend(b"nan"),
            _ => {
                let precision = self.settings[Precision] as usize;
                self.text.extend_from_slice(&number::format_general(value, precision));
            }
        }
        Ok(())
    }

    fn string(&mut self, mut rest: &[u8]) {
        let needs_escape = |byte: &u8| matches!(byte, ..0x20 | b'"' | b'\\' | b'/' | 0x7f);
        self.text.push(b'"');
        while let Some(index) = rest.iter().position(needs_escape) {
            self.text.extend_from_slice(&rest[..index]);
            match super::ESCAPES.iter().find(|(_, byte)| *byte == rest[index]) {
                Some((letter, _)) => self.text.extend([b'\\', *letter]),
                None => self.text.extend(format!("\\u{:04x}", rest[index]).bytes()),
            }
            rest = &rest[index + 1..];
        }
        self.text.extend_from_slice(rest);
        self.text.push(b'"');
    }

    fn table(&mut self, stack: &mut Stack, table: Slot, depth: i32) -> Result {
        if depth > self.settings[EncodeDepthMax] || !stack.reserve(6) {
            return Err(Raise::message(format!("Cannot serialise, excessive nesting ({depth})")));
        }
        let Some(len) = self.array_len(stack, table)? else {
            return self.object(stack, table, depth);
        };
        self.text.push(b'[');
        for index in 1..=len {
            self.text.extend((index > 1).then_some(b','));
            stack.push_element(table, index as i32);
            self.value(stack, stack.top(), depth)?;
            stack.pop(1);
        }
        self.text.push(b']');
        Ok(())
    }

    /// `None` if the table is to be an object.
    fn array_len(&self, stack: &mut Stack, table: Slot) -> Result<Option<usize>> {
        if is_marked_as_array(stack, table) {
            return Ok(Some(stack.len(table)));
        }
        let Shape { entry_count, last_index: Some(len @ 1..) } = Shape::of(stack, table) else {
            return Ok(None);
        };
        let [ratio, safe_len] =
            [SparseRatio, SparseSafeLen].map(|name| self.settings[name] as usize);
        if ratio == 0 || len <= safe_len.max(entry_count * ratio) {
            Ok(Some(len))
        } else if self.settings[ConvertsSparse] == 1 {
            Ok(None)
        } else {
            Err(refusal("table", "excessively sparse array"))
        }
    }

    fn object(&mut self, stack: &mut Stack, table: Slot, depth: i32) -> Result {
        self.text.push(b'{');
        let start = self.text.len();
        stack.for_each_entry(table, |stack, key, value| {
            self.text.extend((self.text.len() > start).then_some(b','));
            match stack.get(key) {
                Value::String(key) => self.string(key),
                Value::Number(key) => {
                    self.text.push(b'"');
                    self.number(key)?;
                    self.text.push(b'"');
                }
                key => {
                    return Err(refusal(key.type_name(), "table key must be a number or string"));
                }
            }
            self.text.push(b':');
            self.value(stack, value, depth)
        })?;
        self.text.push(b'}');
        Ok(())
    }
}

fn is_marked_as_array(stack: &mut Stack, table: Slot) -> bool {
    let Some(metatable) = stack.push_metatable(table) else { return false };
    let fields = read_only::push_real(stack, metatable).unwrap_or(metatable);
    let is_marked = stack.push_field(fields, ARRAY_MARK).is_true();
    stack.truncate(metatable - 1);
    is_marked
}

fn refusal(type_name: &str, reason: &str) -> Raise {
    Raise::message(format!("Cannot serialise {type_name}: {reason}"))
}
