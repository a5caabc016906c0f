//! Turns a command's reply into a Lua value.

use super::lua::{Fixed, Raise, Stack};
use crate::text::{parse_float_loosely, parse_integer};

/// The field that marks an error as counted in the statistics.
pub const COUNTED_MARK: &str = "ignore_error_stats_update";

/// Pushes the first value in `reply`, which the server wrote itself, and moves past it.
pub fn push(stack: &mut Stack, reply: &mut &[u8]) -> Result<(), Raise> {
    let line_len = reply.iter().position(|byte| *byte == b'\r').expect("a reply has a line");
    let (kind, line) = (reply[0], &reply[1..line_len]);
    *reply = &reply[line_len + 2..];
    let integer = || parse_integer(line).unwrap_or(0);
    match kind {
        b':' => stack.push_number(integer() as f64),
        b'$' | b'*' if line == b"-1" => stack.push_boolean(false),
        b'$' => stack.push_string(take_blob(reply, integer())),
        b'+' => _ = stack.push_wrapped_string(Fixed::Ok, line),
        b'*' | b'>' => {
            let table = stack.push_table(integer() as usize, 0);
            for index in 1..=integer() {
                push_nested(stack, reply)?;
                stack.set_element(table, index as i32);
            }
        }
        b'-' => push_error(stack, line),
        b'_' => stack.push_nil(),
        b'#' => stack.push_boolean(line == b"t"),
        b'(' => _ = stack.push_wrapped_string(Fixed::BigNumber, line),
        _ => push_resp3_wrapper(stack, kind, line, reply)?,
    }
    Ok(())
}

/// Pushes the table for an error that has been counted.
#[cold]
pub fn push_error(stack: &mut Stack, text: &[u8]) {
    let table = stack.push_wrapped_string(Fixed::Err, text);
    stack.push_boolean(true);
    stack.set_field(table, COUNTED_MARK);
}

#[inline]
fn push_nested(stack: &mut Stack, reply: &mut &[u8]) -> Result<(), Raise> {
    if !stack.reserve(6) {
        return Err(Raise::Bare("reached lua stack limit"));
    }
    stack.check_memory(0)?;
    push(stack, reply)
}

/// Pushes a table whose one field names the type: `{double = 1.5}`, `{map = {...}}` and so on.
fn push_resp3_wrapper(
    stack: &mut Stack,
    kind: u8,
    line: &[u8],
    reply: &mut &[u8],
) -> Result<(), Raise> {
    let (wrapper, len) = (stack.push_table(0, 1), parse_integer(line).unwrap_or(0));
    match kind {
        b',' => {
            stack.push_fixed(Fixed::Double);
            stack.push_number(parse_float_loosely(line).unwrap_or(f64::NAN));
        }
        b'=' => {
            let text = take_blob(reply, len);
            stack.push_fixed(Fixed::VerbatimString);
            let table = stack.push_table(0, 2);
            for (name, part) in [("string", &text[4..]), ("format", &text[..3])] {
                stack.push_string(part);
                stack.set_field(table, name);
            }
        }
        _ => {
            stack.push_fixed(if kind == b'~' { Fixed::Set } else { Fixed::Map });
            // It grows as Redis's does, which gives `pairs` the same order.
            let table = stack.push_table(0, 0);
            for _ in 0..len {
                push_nested(stack, reply)?;
                if kind == b'~' {
                    stack.push_boolean(true)
                } else {
                    push_nested(stack, reply)?
                }
                stack.try_set_entry(table)?;
            }
            if kind == b'|' {
                // Scripts are not shown attributes.
                stack.truncate(wrapper - 1);
                return push(stack, reply);
            }
        }
    }
    stack.set_entry(wrapper);
    Ok(())
}

#[inline]
fn take_blob<'a>(reply: &mut &'a [u8], len: i64) -> &'a [u8] {
    let (blob, rest) = reply.split_at(len as usize);
    *reply = &rest[2..];
    blob
}
