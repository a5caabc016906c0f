//! Read-only tables, which stock Lua lacks.
//!
//! A script sees a proxy: an empty table whose metatable forwards reads to the real one and refuses
//! writes. The registry maps each proxy to its real table. The functions that bypass metatables are
//! guarded here, to refuse a proxy or to read its real table, which they never give away.

use std::convert::Infallible;

use super::Functions;
use crate::scripting::{
    lua::{Fixed, Outcome, Raise, Returns, Slot, Stack, Value, native},
    run::Run,
};

const READ_ONLY: &str = "Attempt to modify a readonly table";

pub const GLOBALS: Functions = &[
    ("getmetatable", native(get_metatable)),
    ("rawget", native(read_through)),
    ("rawset", native(refuse_proxy)),
    ("setmetatable", native(refuse_proxy)),
];

/// The others only move elements that exist, and no real table has any.
pub const TABLE: Functions = &[("foreach", native(read_through)), ("insert", native(insert))];

pub fn push_proxy(stack: &mut Stack, real: Slot) -> Slot {
    let proxy = stack.push_table(0, 0);
    let metatable = stack.push_table(0, 2);
    stack.push_copy(real);
    stack.set_field(metatable, "__index");
    stack.push_function(native(|_, _| Err(Raise::message(READ_ONLY))), 0);
    stack.set_field(metatable, "__newindex");
    stack.set_metatable(proxy);
    let registry = stack.push_registry();
    stack.push_copy(proxy);
    stack.push_copy(real);
    stack.set_entry(registry);
    stack.pop(1);
    proxy
}

/// If the slot holds a proxy, leaves its real table on top.
#[inline]
pub fn push_real(stack: &mut Stack, slot: Slot) -> Option<Slot> {
    let top = stack.top();
    if slot > top {
        return None;
    }
    stack.push_metatable(slot)?;
    let registry = stack.push_registry();
    stack.push_copy(slot);
    if let Value::Table(real) = stack.look_up(registry) {
        return Some(real);
    }
    stack.truncate(top);
    None
}

/// Makes reading a field that the table lacks an error.
pub fn forbid_missing_fields(stack: &mut Stack, table: Slot) {
    let metatable = stack.push_table(0, 1);
    stack.push_function(native(report_missing_field), 0);
    stack.set_field(metatable, "__index");
    stack.set_metatable(table);
}

/// Puts a proxy in the place of the globals.
pub fn seal_globals(stack: &mut Stack, globals: Slot) {
    forbid_missing_fields(stack, globals);
    let proxy = push_proxy(stack, globals);
    stack.push_copy(proxy);
    stack.set_field(globals, "_G");
    stack.set_environment();
    stack.push_copy(globals);
    stack.set_fixed(Fixed::Globals);

    // The real table's metatable is the one that scripts are shown.
    let proxy = stack.push_environment();
    let [hidden, shown] = [proxy, globals].map(|table| push_metatable(stack, table));
    push_proxy(stack, shown);
    stack.set_field(hidden, "__metatable");
    stack.truncate(globals);
}

/// Copies the globals, with each library's real table in place of its proxy.
pub fn create_direct_globals(stack: &mut Stack, globals: Slot) {
    let direct = stack.push_table(0, 64);
    let Ok(()) = stack.for_each_entry::<Infallible>(globals, |stack, name, value| {
        let is_library = matches!(stack.get(name), Value::String(name) if super::is_library(name));
        let value = push_real(stack, value).filter(|_| is_library).unwrap_or(value);
        stack.push_copy(name);
        stack.push_copy(value);
        stack.set_entry(direct);
        Ok(())
    });
    forbid_missing_fields(stack, direct);
    stack.set_fixed(Fixed::DirectGlobals);
}

pub fn seal_string_metatable(stack: &mut Stack, globals: Slot) {
    stack.push_string("");
    let hidden = push_metatable(stack, stack.top());
    let shown = stack.push_table(0, 1);
    stack.push_field(globals, "string");
    stack.set_field(shown, "__index");
    push_proxy(stack, shown);
    stack.set_field(hidden, "__metatable");
    stack.truncate(globals);
}

/// Points the proxy of the globals at another table.
pub fn show_as_globals(stack: &mut Stack, real: Fixed) {
    let proxy = stack.push_environment();
    let metatable = push_metatable(stack, proxy);
    stack.push_fixed(real);
    stack.set_field(metatable, "__index");
    stack.pop(2);
}

/// Replaces `next` and `pairs`. A loop over an ordinary table still runs on the stock `next`.
pub fn guard_iteration(stack: &mut Stack, globals: Slot) {
    stack.push_field(globals, "next");
    stack.push_copy(stack.top());
    stack.push_function(native(read_through), 1);
    stack.push_copy(stack.top());
    stack.set_field(globals, "next");
    stack.push_function(native(pairs), 2);
    stack.set_field(globals, "pairs");
}

fn push_metatable(stack: &mut Stack, slot: Slot) -> Slot {
    stack.push_metatable(slot).expect("it was given one")
}

fn pairs(stack: &mut Stack, _: &mut Run) -> Outcome {
    let table = stack.table(1)?;
    let is_proxy = push_real(stack, table).is_some();
    stack.push_upvalue(1 + u8::from(is_proxy));
    stack.push_copy(table);
    stack.push_nil();
    Ok(Returns::Values(3))
}

fn read_through(stack: &mut Stack, _: &mut Run) -> Outcome {
    Ok(push_real(stack, 1).map_or(Returns::Stock, |_| Returns::StockWith(1)))
}

fn refuse_proxy(stack: &mut Stack, _: &mut Run) -> Outcome {
    push_real(stack, 1).map_or(Ok(Returns::Stock), |_| Err(Raise::Bare(READ_ONLY)))
}

fn insert(stack: &mut Stack, run: &mut Run) -> Outcome {
    super::guards::check_insert_position(stack)?;
    refuse_proxy(stack, run)
}

/// A proxy shows its `__metatable` field, or else has no metatable.
fn get_metatable(stack: &mut Stack, _: &mut Run) -> Outcome {
    if push_real(stack, 1).is_none() {
        return Ok(Returns::Stock);
    }
    let hidden = push_metatable(stack, 1);
    stack.push_field(hidden, "__metatable");
    Ok(Returns::Values(1))
}

fn report_missing_field(stack: &mut Stack, _: &mut Run) -> Outcome {
    let lead = b"Script attempted to access nonexistent global variable '";
    Err(match stack.argument_as_string(2) {
        Some(name) => Raise::message([lead, name, b"'"].concat()),
        None => {
            Raise::message("Second argument to luaProtectedTableError must be a string or number")
        }
    })
}
