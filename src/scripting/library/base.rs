//! Global functions of our own: safer or faster than Lua's, or different in Redis.

use super::Functions;
use crate::scripting::{
    lua::{Fixed, Outcome, Raise, Returns, SOURCE_LEN_MAX, Stack, Value, native},
    number::{self, LUA_PRECISION},
    run::Run,
};

pub const GLOBALS: Functions = &[
    ("load", native(load)),
    ("loadstring", native(load_string)),
    ("pcall", native(protected_call)),
    ("tonumber", native(to_number)),
    ("tostring", native(to_string)),
    ("unpack", native(unpack)),
];

fn to_number(stack: &mut Stack, _: &mut Run) -> Outcome {
    if stack.argument_count() != 1 {
        return Ok(Returns::Stock);
    }
    match stack.to_number(1) {
        Some(value) => stack.push_number(value),
        None => stack.push_nil(),
    }
    Ok(Returns::Values(1))
}

fn to_string(stack: &mut Stack, _: &mut Run) -> Outcome {
    match stack.argument(1) {
        Value::Number(value) => stack.return_string(number::format_general(value, LUA_PRECISION)),
        _ => Ok(Returns::Stock),
    }
}

/// Lua's own overflows when it counts the values.
fn unpack(stack: &mut Stack, _: &mut Run) -> Outcome {
    let table = stack.table(1)?;
    let (first, last) = (stack.integer_or(2, 1)?, stack.integer_or(3, stack.len(table) as i32)?);
    let count = (i64::from(last) - i64::from(first) + 1).max(0);
    if !stack.reserve(count as usize) {
        return Err(Raise::message("too many results to unpack"));
    }
    (first..=last).for_each(|index| _ = stack.push_element(table, index));
    stack.return_pushed()
}

/// Gives the text of an error reply where Lua's would give its table.
fn protected_call(stack: &mut Stack, run: &mut Run) -> Outcome {
    let count = stack.argument_count();
    if !stack.reserve(count as usize + 3) {
        return Ok(Returns::Stock);
    }
    stack.push_boolean(true);
    stack.push_nil();
    stack.pop((count > 0).into());
    (1..=count).for_each(|position| stack.push_copy(position));
    if stack.call(run, count + 2).is_ok() {
        return stack.return_pushed();
    }
    let error = stack.top();
    stack.push_boolean(false);
    if let Value::Table(table) = stack.get(error) {
        stack.push_fixed(Fixed::Err);
        if let Value::String(_) | Value::Number(_) = stack.look_up(table) {
            return Ok(Returns::Values(2));
        }
        stack.pop(1);
    }
    stack.push_copy(error);
    Ok(Returns::Values(2))
}

fn load_string(stack: &mut Stack, _: &mut Run) -> Outcome {
    let source = stack.string(1)?;
    let outcome = stack.compile(source, stack.string_or(2, source)?);
    return_loaded(stack, outcome)
}

/// Gathers the pieces first, so that no script runs while the parser does.
fn load(stack: &mut Stack, run: &mut Run) -> Outcome {
    let name = stack.string_or(2, b"=(load)")?;
    if stack.argument(1) != Value::Function {
        return Err(stack.wrong_type(1, "function"));
    }
    let (mut source, piece) = (Vec::new(), stack.top() + 1);
    while source.len() <= SOURCE_LEN_MAX {
        stack.truncate(piece - 1);
        stack.push_copy(1);
        if stack.call(run, piece).is_err() {
            return return_loaded(stack, Err(()));
        }
        match if stack.top() < piece { Value::Nil } else { stack.get(piece) } {
            Value::Nil | Value::String([]) => break,
            Value::String(text) => source.extend_from_slice(text),
            Value::Number(value) => source.extend(number::format_general(value, LUA_PRECISION)),
            _ => {
                stack.truncate(piece - 1);
                stack.push_string("reader function must return a string");
                return return_loaded(stack, Err(()));
            }
        }
    }
    stack.truncate(piece - 1);
    let outcome = stack.compile(&source, name);
    return_loaded(stack, outcome)
}

/// Returns the last value, after a nil if it is an error.
fn return_loaded(stack: &mut Stack, outcome: Result<(), ()>) -> Outcome {
    if outcome.is_ok() {
        return Ok(Returns::Values(1));
    }
    stack.push_nil();
    stack.insert(stack.top() - 1);
    Ok(Returns::Values(2))
}
