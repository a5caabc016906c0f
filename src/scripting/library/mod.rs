//! The sandbox: every global that a script can see.

mod base;
mod bit;
mod guards;
mod json;
mod message_pack;
mod output;
mod random;
mod read_only;
mod redis;
mod register;
mod shape;
mod structure;

pub use json::Settings as JsonSettings;
pub use random::Rand48;

use super::{
    lua::{Fixed, Lua, Native, Slot, Stack},
    run::Kind,
};

/// Functions with the names that they get in a table.
type Functions = &'static [(&'static str, Native)];
type PushLibrary = fn(&mut Stack) -> Slot;

/// They reach files, the process, or other functions' globals.
const REMOVED_GLOBALS: &[&str] = &["dofile", "getfenv", "loadfile", "newproxy", "print", "setfenv"];

/// Lua's own libraries, each with the functions that replace or stand in front of some of its own.
const STOCK_LIBRARIES: &[(&str, Functions)] = &[
    ("coroutine", guards::COROUTINE),
    ("math", random::MATH),
    ("string", guards::STRING),
    ("table", read_only::TABLE),
];

const OWN_LIBRARIES: &[(&str, PushLibrary)] = &[
    ("bit", |stack| push_library(stack, bit::FUNCTIONS)),
    ("cjson", json::push_library),
    ("cmsgpack", message_pack::push_library),
    ("struct", |stack| push_library(stack, structure::FUNCTIONS)),
];

pub fn sandbox(kind: Kind) -> Lua {
    let lua = Lua::new();
    lua.enter(usize::MAX, |stack| {
        let globals = stack.push_environment();
        for name in REMOVED_GLOBALS {
            stack.push_nil();
            stack.set_field(globals, name);
        }
        read_only::guard_iteration(stack, globals);
        for functions in [base::GLOBALS, guards::GLOBALS, read_only::GLOBALS] {
            stand_in_front(stack, globals, functions);
        }
        add_libraries(stack, globals, kind);
        read_only::seal_string_metatable(stack, globals);
        read_only::seal_globals(stack, globals);
        read_only::create_direct_globals(stack, globals);
        for table in [Fixed::ReusedKeys, Fixed::ReusedArguments] {
            stack.push_table(0, 0);
            stack.set_fixed(table);
        }
        if kind == Kind::Function {
            register::create_load_globals(stack);
        }
        stack.truncate(0);
        stack.collect_garbage();
    });
    lua
}

pub fn is_library(name: &[u8]) -> bool {
    let stock = STOCK_LIBRARIES.iter().map(|(name, _)| name);
    let own = OWN_LIBRARIES.iter().map(|(name, _)| name);
    stock.chain(own).chain(&["os", "redis"]).any(|known| known.as_bytes() == name)
}

/// While `work` runs, all code sees the few globals of a library that is being loaded.
pub fn with_load_globals<T>(stack: &mut Stack, work: impl FnOnce(&mut Stack) -> T) -> T {
    let top = stack.top();
    read_only::show_as_globals(stack, Fixed::LoadGlobals);
    let outcome = work(stack);
    stack.truncate(top);
    read_only::show_as_globals(stack, Fixed::Globals);
    outcome
}

fn add_libraries(stack: &mut Stack, globals: Slot, kind: Kind) {
    let add_last = |stack: &mut Stack, name| {
        read_only::push_proxy(stack, stack.top());
        stack.set_field(globals, name);
        stack.truncate(globals);
    };
    for (name, functions) in STOCK_LIBRARIES {
        stack.push_field(globals, name);
        stand_in_front(stack, stack.top(), functions);
        if *name == "coroutine" {
            guards::add_wrap(stack, stack.top());
        }
        add_last(stack, name);
    }
    for (name, push) in OWN_LIBRARIES {
        push(stack);
        add_last(stack, name);
    }
    redis::push_library(stack, kind);
    add_last(stack, "redis");

    stack.push_field(globals, "os");
    let os = stack.push_table(0, 1);
    stack.push_field(os - 1, "clock");
    stack.set_field(os, "clock");
    add_last(stack, "os");
}

fn push_library(stack: &mut Stack, functions: Functions) -> Slot {
    let library = stack.push_table(0, functions.len());
    add_functions(stack, library, functions);
    library
}

fn add_functions(stack: &mut Stack, library: Slot, functions: Functions) {
    for (name, function) in functions {
        stack.push_function(*function, 0);
        stack.set_field(library, name);
    }
}

/// Each function gets the one that it replaces as its upvalue, to end with `Returns::Stock`.
fn stand_in_front(stack: &mut Stack, library: Slot, functions: Functions) {
    for (name, function) in functions {
        stack.push_field(library, name);
        stack.push_function(*function, 1);
        stack.set_field(library, name);
    }
}

fn add_strings(stack: &mut Stack, library: Slot, strings: &[(&str, &str)]) {
    for (name, text) in strings {
        stack.push_string(text);
        stack.set_field(library, name);
    }
}
