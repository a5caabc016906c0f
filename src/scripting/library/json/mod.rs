//! `cjson`: the interface of Lua CJSON 2.1, and its settings.
//!
//! The settings of the global `cjson` last for one run. A copy from `cjson.new()` keeps its own, in
//! a table that is the upvalue of its functions.

mod decode;
mod encode;

use std::ops::{Index, RangeInclusive};

use super::{Functions, add_strings, read_only};
use crate::scripting::{
    lua::{Fixed, Outcome, Raise, Returns, Slot, Stack, Value, native},
    run::Run,
};

/// A table whose metatable has this field is an array even when it is empty.
const ARRAY_MARK: &str = "__is_cjson_array";

/// The letter after a backslash, and the byte that it stands for.
const ESCAPES: [(u8, u8); 8] = [
    (b'"', b'"'),
    (b'\\', b'\\'),
    (b'/', b'/'),
    (b'b', 8),
    (b'f', 12),
    (b'n', b'\n'),
    (b'r', b'\r'),
    (b't', b'\t'),
];

#[derive(Clone, Copy)]
enum Setting {
    ConvertsSparse,
    SparseRatio,
    SparseSafeLen,
    EncodeDepthMax,
    DecodeDepthMax,
    Precision,
    KeepsBuffer,
    EncodesInvalid,
    DecodesInvalid,
    MarksArrays,
}

use Setting::*;

/// What `EncodesInvalid` is when they become `null`.
const INVALID_AS_NULL: i32 = 2;

#[derive(Clone, Copy)]
pub struct Settings([i32; 10]);

impl Settings {
    pub const DEFAULT: Self = Self([0, 2, 10, 1000, 1000, 14, 1, 0, 1, 0]);

    /// Those of the running function.
    fn load(stack: &mut Stack, run: &Run) -> Self {
        let (top, mut settings) = (stack.top(), run.json_settings);
        if let Value::Table(own) = stack.push_upvalue(1) {
            for (index, value) in (1..).zip(&mut settings.0) {
                if let Value::Number(stored) = stack.push_element(own, index) {
                    *value = stored as i32;
                }
            }
        }
        stack.truncate(top);
        settings
    }

    fn store(self, stack: &mut Stack, run: &mut Run) {
        match stack.push_upvalue(1) {
            Value::Table(own) => self.write_into(stack, own),
            _ => run.json_settings = self,
        }
        stack.pop(1);
    }

    fn write_into(self, stack: &mut Stack, table: Slot) {
        for (index, value) in (1..).zip(self.0) {
            stack.push_number(value);
            stack.set_element(table, index);
        }
    }
}

impl Index<Setting> for Settings {
    type Output = i32;

    fn index(&self, setting: Setting) -> &i32 {
        &self.0[setting as usize]
    }
}

/// The values that a setting takes.
enum Choice {
    /// The first two are also `false` and `true`.
    Named(&'static [&'static str]),
    Integer(RangeInclusive<i32>),
}

const SWITCH: Choice = Choice::Named(&["off", "on"]);
const DEPTH: Choice = Choice::Integer(1..=i32::MAX);
const COUNT: Choice = Choice::Integer(0..=i32::MAX);

macro_rules! accessor {
    ($($setting:ident: $choice:expr),+) => {
        native(|stack, run| configure(stack, run, &[$(($setting, $choice)),+]))
    };
}

const FUNCTIONS: Functions = &[
    ("decode", native(decode::decode)),
    ("encode", native(encode::encode)),
    ("new", native(new)),
    ("decode_array_with_array_mt", accessor!(MarksArrays: SWITCH)),
    ("decode_invalid_numbers", accessor!(DecodesInvalid: SWITCH)),
    ("decode_max_depth", accessor!(DecodeDepthMax: DEPTH)),
    ("encode_invalid_numbers", accessor!(EncodesInvalid: Choice::Named(&["off", "on", "null"]))),
    ("encode_keep_buffer", accessor!(KeepsBuffer: SWITCH)),
    ("encode_max_depth", accessor!(EncodeDepthMax: DEPTH)),
    ("encode_number_precision", accessor!(Precision: Choice::Integer(1..=14))),
    (
        "encode_sparse_array",
        accessor!(ConvertsSparse: SWITCH, SparseRatio: COUNT, SparseSafeLen: COUNT),
    ),
];

pub fn push_library(stack: &mut Stack) -> Slot {
    let marked = stack.push_table(0, 1);
    stack.push_boolean(true);
    stack.set_field(marked, ARRAY_MARK);
    read_only::push_proxy(stack, marked);
    stack.set_fixed(Fixed::JsonArrayMetatable);
    stack.push_nil();
    push_copy_of_library(stack, stack.top())
}

fn new(stack: &mut Stack, _: &mut Run) -> Outcome {
    let settings = stack.push_table(Settings::DEFAULT.0.len(), 0);
    Settings::DEFAULT.write_into(stack, settings);
    push_copy_of_library(stack, settings);
    Ok(Returns::Values(1))
}

fn push_copy_of_library(stack: &mut Stack, settings: Slot) -> Slot {
    let library = stack.push_table(0, FUNCTIONS.len() + 3);
    for (name, function) in FUNCTIONS {
        stack.push_copy(settings);
        stack.push_function(*function, 1);
        stack.set_field(library, name);
    }
    stack.push_null();
    stack.set_field(library, "null");
    add_strings(stack, library, &[("_NAME", "cjson"), ("_VERSION", "2.1.0")]);
    library
}

/// Changes the settings that are given as arguments, and returns them all.
fn configure(stack: &mut Stack, run: &mut Run, parameters: &[(Setting, Choice)]) -> Outcome {
    let count = parameters.len() as Slot;
    if stack.argument_count() > count {
        return Err(Raise::Argument(count + 1, "found too many arguments".into()));
    }
    let mut settings = Settings::load(stack, run);
    for (position, (setting, choice)) in (1..).zip(parameters) {
        if !stack.argument(position).is_nothing() {
            settings.0[*setting as usize] = read_choice(stack, position, choice)?;
        }
        match (choice, settings[*setting]) {
            (Choice::Named(_), value @ (0 | 1)) => stack.push_boolean(value == 1),
            (Choice::Named(names), value) => stack.push_string(names[value as usize]),
            (Choice::Integer(_), value) => stack.push_number(value),
        }
    }
    settings.store(stack, run);
    stack.return_pushed()
}

fn read_choice(stack: &Stack, position: Slot, choice: &Choice) -> Result<i32, Raise> {
    match (choice, stack.argument(position)) {
        (Choice::Named(_), Value::Boolean(value)) => Ok(value.into()),
        (Choice::Named(names), _) => {
            let given = String::from_utf8_lossy(stack.string(position)?);
            let invalid = || Raise::Argument(position, format!("invalid option '{given}'"));
            Ok(names.iter().position(|name| *name == given).ok_or_else(invalid)? as i32)
        }
        (Choice::Integer(range), _) => {
            let (value, min, max) = (stack.integer(position)?, range.start(), range.end());
            let outside =
                || Raise::Argument(1, format!("expected integer between {min} and {max}"));
            range.contains(&value).then_some(value).ok_or_else(outside)
        }
    }
}

fn expect_one_argument(stack: &Stack) -> Result<(), Raise> {
    match stack.argument_count() {
        1 => Ok(()),
        _ => Err(Raise::Argument(1, "expected 1 argument".into())),
    }
}
