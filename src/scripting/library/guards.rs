//! Checks in front of those of Lua's functions with which a script could crash the server, escape
//! SCRIPT KILL, or leave something to the next script.

use super::Functions;
use crate::scripting::{
    lua::{Outcome, Raise, Returns, Slot, Stack, Value, native},
    run::Run,
    to_reply::error_text,
};

/// Lua's matcher recurses once for each repetition or capture in a pattern, with no limit.
const PATTERN_DEPTH_MAX: usize = 10_000;

pub const GLOBALS: Functions =
    &[("collectgarbage", native(collect_garbage)), ("xpcall", native(call_with_handler))];

pub const STRING: Functions = &[
    ("find", native(find)),
    ("gfind", native(check_pattern)),
    ("gmatch", native(check_pattern)),
    ("gsub", native(check_pattern)),
    ("match", native(check_pattern)),
    ("rep", native(repeat)),
];

pub const COROUTINE: Functions = &[("create", native(create)), ("resume", native(resume))];

fn collect_garbage(_: &mut Stack, run: &mut Run) -> Outcome {
    run.has_tuned_collector = true;
    Ok(Returns::Stock)
}

/// The handler of an error that the hook raises runs without the hook, so nothing could end it.
fn call_with_handler(stack: &mut Stack, run: &mut Run) -> Outcome {
    fn handle(stack: &mut Stack, run: &mut Run) -> Outcome {
        if run.halt_reason.is_some() {
            return Ok(Returns::Values(1));
        }
        stack.push_upvalue(1);
        stack.push_copy(1);
        stack.call(run, stack.top() - 1).map_err(|()| Raise::Last)?;
        stack.return_pushed()
    }
    if stack.argument(2) != Value::Function {
        return Ok(Returns::Stock);
    }
    stack.push_copy(2);
    stack.push_function(native(handle), 1);
    let handler = stack.top();
    stack.push_boolean(true);
    stack.push_copy(1);
    if stack.call_handled(run, handler + 2, handler).is_ok() {
        return Ok(Returns::Values(stack.top() - handler));
    }
    stack.push_boolean(false);
    stack.insert(handler + 2);
    Ok(Returns::Values(2))
}

fn find(stack: &mut Stack, run: &mut Run) -> Outcome {
    let is_plain = stack.argument(4).is_true();
    if is_plain { Ok(Returns::Stock) } else { check_pattern(stack, run) }
}

fn check_pattern(stack: &mut Stack, _: &mut Run) -> Outcome {
    if let Value::String(pattern) = stack.argument(2)
        && pattern.len() > PATTERN_DEPTH_MAX
        && pattern.iter().filter(|byte| b"?*+-()".contains(byte)).count() > PATTERN_DEPTH_MAX
    {
        return Err(Raise::message("pattern too complex"));
    }
    Ok(Returns::Stock)
}

/// Lua's own takes a step for each copy, even of nothing, and finds out last that they do not fit.
fn repeat(stack: &mut Stack, _: &mut Run) -> Outcome {
    let (text, count) = (stack.string(1)?, stack.integer(2)?.max(0) as usize);
    // The result is built here, and then copied into Lua.
    stack.check_memory(text.len().saturating_mul(2 * count))?;
    stack.return_string(text.repeat(count))
}

/// Lua's `table.insert` moves every index from the position on, whether or not it is in use.
pub fn check_insert_position(stack: &mut Stack) -> Result<(), Raise> {
    const POSITION_MIN: i32 = -1_000_000;
    if stack.argument_count() == 3 && stack.integer(2).is_ok_and(|it| it < POSITION_MIN) {
        return Err(Raise::Argument(2, "position out of bounds".into()));
    }
    Ok(())
}

/// A coroutine counts its instructions from zero, so many short ones would never reach the hook.
fn create(_: &mut Stack, run: &mut Run) -> Outcome {
    run.poll()?;
    Ok(Returns::Stock)
}

fn resume(stack: &mut Stack, _: &mut Run) -> Outcome {
    if stack.argument(1) == Value::Coroutine {
        stack.reserve_in_coroutine(1, stack.argument_count() - 1);
    }
    Ok(Returns::Stock)
}

/// Replaces `coroutine.wrap` with one that is built on the guarded `create` and `resume`.
pub fn add_wrap(stack: &mut Stack, library: Slot) {
    stack.push_field(library, "resume");
    stack.push_field(library, "create");
    stack.push_function(native(wrap), 2);
    stack.set_field(library, "wrap");
}

fn wrap(stack: &mut Stack, run: &mut Run) -> Outcome {
    let not_lua = || Raise::Argument(1, "Lua function expected".into());
    if stack.argument(1) != Value::Function {
        return Err(not_lua());
    }
    stack.push_upvalue(1);
    stack.push_upvalue(2);
    stack.push_copy(1);
    stack.call(run, stack.top() - 1).map_err(|()| Raise::Last)?;
    stack.push_function(native(resume_wrapped), 2);
    Ok(Returns::Values(1))
}

fn resume_wrapped(stack: &mut Stack, run: &mut Run) -> Outcome {
    let count = stack.argument_count();
    if !stack.reserve(count as usize + 3) {
        return Err(Raise::message("too many arguments to resume"));
    }
    stack.push_upvalue(1);
    stack.push_upvalue(2);
    (1..=count).for_each(|position| stack.push_copy(position));
    stack.call(run, count + 1).map_err(|()| Raise::Last)?;
    match (stack.get(count + 1).is_true(), stack.last()) {
        (true, _) => Ok(Returns::Values(stack.top() - count - 1)),
        (false, Value::String(text)) => Err(Raise::message(text)),
        (false, number @ Value::Number(_)) => Err(Raise::message(error_text(number))),
        (false, _) => Err(Raise::Last),
    }
}
