//! What a function library sees while it is loaded: `redis.register_function` and little else.

use super::{add_functions, read_only, redis};
use crate::{
    resp::{Error, Result},
    scripting::{
        flags::{self, Flags},
        footprint::Footprint,
        lua::{Fixed, Outcome, Returns, Slot, Stack, Value, native},
        registry::Function,
        run::{Run, Task},
        to_reply::error_text,
    },
};

pub fn create_load_globals(stack: &mut Stack) {
    let globals = stack.push_table(0, 1);
    let library = redis::push_common_part(stack);
    add_functions(stack, library, const { &[("register_function", native(register))] });
    read_only::forbid_missing_fields(stack, library);
    read_only::push_proxy(stack, library);
    stack.set_field(globals, "redis");
    stack.truncate(globals);
    read_only::forbid_missing_fields(stack, globals);
    stack.set_fixed(Fixed::LoadGlobals);
}

/// The arguments of `register_function`, but for the callback, which is left on top of the stack.
#[derive(Default)]
struct Declaration {
    name: Option<Box<[u8]>>,
    description: Option<Box<[u8]>>,
    flags: Flags,
}

fn register(stack: &mut Stack, run: &mut Run) -> Outcome {
    let Task::Load(loading) = &mut run.task else {
        return Err(
            refusal("redis.register_function can only be called on FUNCTION LOAD command").into()
        );
    };
    let Declaration { name, description, flags } = match stack.argument_count() {
        1 => read_named(stack)?,
        2 => read_positional(stack)?,
        _ => return Err(refusal("wrong number of arguments to redis.register_function").into()),
    };
    let name =
        name.ok_or_else(|| refusal("redis.register_function must get a function name argument"))?;
    if stack.last() != Value::Function {
        return Err(refusal("redis.register_function must get a callback argument").into());
    }
    flags::check_name(&name)?;
    let key: Box<[u8]> = name.to_ascii_lowercase().into();
    if loading.functions.contains_key(&key) {
        return Err(refusal("Function already exists in the library").into());
    }
    loading.functions.insert(
        key,
        Function {
            name,
            description,
            flags,
            callback: stack.keep(),
            footprint: Footprint::UNKNOWN,
        },
    );
    Ok(Returns::Values(0))
}

fn read_positional(stack: &mut Stack) -> Result<Declaration> {
    let name = stack
        .argument_as_string(1)
        .ok_or_else(|| refusal("first argument to redis.register_function must be a string"))?;
    if stack.argument(2) != Value::Function {
        return Err(refusal("second argument to redis.register_function must be a function"));
    }
    stack.push_copy(2);
    Ok(Declaration { name: Some(name.into()), ..Declaration::default() })
}

fn read_named(stack: &mut Stack) -> Result<Declaration> {
    let Value::Table(table) = stack.argument(1) else {
        return Err(refusal(
            "calling redis.register_function with a single argument is only applicable to Lua table (representing named arguments).",
        ));
    };
    let (mut declaration, mut callback_key) = (Declaration::default(), Box::default());
    stack.for_each_entry(table, |stack, key, value| {
        let key = text(stack.get(key)).ok_or_else(|| {
            refusal("named argument key given to redis.register_function is not a string")
        })?;
        let must_be = |name: &str, kind: &str| {
            refusal(&format!("{name} argument given to redis.register_function must be a {kind}"))
        };
        let string = |name| text(stack.get(value)).ok_or_else(|| must_be(name, "string"));
        match &key.to_ascii_lowercase()[..] {
            b"function_name" => declaration.name = Some(string("function_name")?),
            b"description" => declaration.description = Some(string("description")?),
            b"callback" if stack.get(value) == Value::Function => callback_key = key,
            b"callback" => return Err(must_be("callback", "function")),
            b"flags" => declaration.flags = read_flags(stack, value)?,
            _ => return Err(refusal("unknown argument given to redis.register_function")),
        }
        Ok(())
    })?;
    stack.push_string(callback_key);
    stack.look_up(table);
    Ok(declaration)
}

fn read_flags(stack: &mut Stack, slot: Slot) -> Result<Flags> {
    let Value::Table(names) = stack.get(slot) else {
        return Err(refusal(
            "flags argument to redis.register_function must be a table representing function flags",
        ));
    };
    let mut flags = Flags::default();
    for index in 1.. {
        let with_name = match stack.push_element(names, index) {
            Value::Nil => break,
            Value::String(name) => flags.with(&name.to_ascii_lowercase()),
            _ => None,
        };
        flags = with_name.ok_or_else(|| refusal("unknown flag given"))?;
        stack.pop(1);
    }
    Ok(flags)
}

fn text(value: Value) -> Option<Box<[u8]>> {
    match value {
        Value::String(text) => Some(text.into()),
        Value::Number(_) => Some(error_text(value).into()),
        _ => None,
    }
}

fn refusal(text: &str) -> Error {
    format!("ERR {text}").into()
}
