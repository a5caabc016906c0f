//! The `redis` table.

use smallvec::SmallVec;

use super::{Functions, add_functions, add_strings};
use crate::{
    engine::REDIS_VERSION,
    engine::Targets,
    resp::{Error, Protocol, Result, Words},
    scripting::{
        cache, from_reply,
        lua::{Fixed, Outcome, Raise, Returns, Slot, Stack, Value, native},
        number,
        run::{Kind, Run},
        to_reply::{before_zero, without_outer_breaks},
    },
    text::FloatText,
};

const FUNCTIONS: Functions = &[
    ("acl_check_cmd", native(acl_check_cmd)),
    ("call", native(|stack, run| call(stack, run, true))),
    ("error_reply", native(error_reply)),
    ("pcall", native(|stack, run| call(stack, run, false))),
    ("set_repl", native(set_repl)),
    ("setresp", native(set_resp)),
    ("sha1hex", native(sha1_hex)),
    ("status_reply", native(status_reply)),
];

/// Effects are always what is replicated, and outside a debugger the other two do nothing.
const FUNCTIONS_OF_SCRIPTS: Functions = &[
    ("replicate_commands", native(|stack, _| stack.return_boolean(true))),
    ("breakpoint", native(|stack, _| stack.return_boolean(false))),
    ("debug", native(|_, _| Ok(Returns::Values(0)))),
];

const REPL_CONSTANTS: &[(&str, u8)] =
    &[("REPL_NONE", 0), ("REPL_AOF", 1), ("REPL_SLAVE", 2), ("REPL_REPLICA", 2), ("REPL_ALL", 3)];

pub fn push_library(stack: &mut Stack, kind: Kind) {
    let library = push_common_part(stack);
    add_functions(stack, library, FUNCTIONS);
    if kind == Kind::Script {
        add_functions(stack, library, FUNCTIONS_OF_SCRIPTS);
    }
    for (name, value) in REPL_CONSTANTS {
        stack.push_number(*value);
        stack.set_field(library, name);
    }
}

/// What a library may use while it is loaded too.
pub fn push_common_part(stack: &mut Stack) -> Slot {
    let library = super::push_library(stack, const { &[("log", native(log))] });
    for (level, name) in (0..).zip(["LOG_DEBUG", "LOG_VERBOSE", "LOG_NOTICE", "LOG_WARNING"]) {
        stack.push_number(level);
        stack.set_field(library, name);
    }
    add_strings(stack, library, &[("REDIS_VERSION", REDIS_VERSION)]);
    let parts = REDIS_VERSION.split('.').filter_map(|part| part.parse::<u32>().ok());
    stack.push_number(parts.fold(0, |number, part| number << 8 | part));
    stack.set_field(library, "REDIS_VERSION_NUM");
    library
}

/// `redis.call` raises an error, and `redis.pcall` returns it.
#[inline(always)]
fn call(stack: &mut Stack, run: &mut Run, raises: bool) -> Outcome {
    run.poll_by_last_tick()?;
    let invocation = run.invocation()?;
    match with_words(stack, |words| invocation.call(words)) {
        Ok(Ok(())) => {
            let mut reply = invocation.scratch.make_contiguous();
            let is_error = reply.starts_with(b"-");
            from_reply::push(stack, &mut reply)?;
            if !is_error {
                return Ok(Returns::Values(1));
            }
        }
        Ok(Err(error)) => from_reply::push_error(stack, error.text()),
        Err(error) => _ = stack.push_wrapped_string(Fixed::Err, error.text()),
    }
    if raises { Err(Raise::Last) } else { Ok(Returns::Values(1)) }
}

/// Reads the arguments as a request.
#[inline(always)]
fn with_words<T>(stack: &Stack, work: impl FnOnce(&[&[u8]]) -> T) -> Result<T> {
    let mut numbers = SmallVec::<[(usize, FloatText); 4]>::new();
    let mut words = Words::new();
    for position in 1..=stack.argument_count() {
        words.push(match stack.argument(position) {
            Value::String(word) => word,
            Value::Number(value) if value.is_nan() && value.is_sign_negative() => b"-nan",
            Value::Number(value) => {
                // Adding zero takes the sign off a negative zero.
                numbers.push((words.len(), FloatText::new(value + 0.0)));
                b""
            }
            _ => {
                return Err(Error::new(
                    "ERR Lua redis lib command arguments must be strings or integers",
                ));
            }
        });
    }
    if words.is_empty() {
        return Err(Error::new("ERR Please specify at least one argument for this redis lib call"));
    }
    numbers.iter().for_each(|(index, text)| words[*index] = text);
    Ok(work(&words))
}

fn acl_check_cmd(stack: &mut Stack, run: &mut Run) -> Outcome {
    let invocation = run.invocation()?;
    let is_allowed = with_words(stack, |words| match invocation.find(words) {
        None => Err(Error::new("ERR Invalid command passed to redis.acl_check_cmd()")),
        Some(command) if !command.accepts_word_count(words.len()) => {
            Err(Error::new("ERR Wrong number of args for redis.acl_check_cmd()"))
        }
        Some(command) => Ok(invocation.ctx.may_run(command, words)),
    })??;
    stack.return_boolean(is_allowed)
}

fn error_reply(stack: &mut Stack, _: &mut Run) -> Outcome {
    return_wrapped(stack, Fixed::Err, |text| {
        let text = before_zero(text.strip_prefix(b"-").unwrap_or(text));
        // The first word is the error's code, unless it is the only one.
        let (code, message) = match text.iter().position(|byte| *byte == b' ') {
            Some(space) => text.split_at(space + 1),
            None => (&b"ERR "[..], text),
        };
        [code, without_outer_breaks(message)].concat()
    })
}

fn status_reply(stack: &mut Stack, _: &mut Run) -> Outcome {
    return_wrapped(stack, Fixed::Ok, <[u8]>::to_vec)
}

fn return_wrapped(stack: &mut Stack, field: Fixed, spell: fn(&[u8]) -> Vec<u8>) -> Outcome {
    match (stack.argument_count(), stack.argument(1)) {
        (1, Value::String(text)) => stack.push_wrapped_string(field, &spell(text)),
        _ => stack.push_wrapped_string(Fixed::Err, b"ERR wrong number or type of arguments"),
    };
    Ok(Returns::Values(1))
}

fn sha1_hex(stack: &mut Stack, _: &mut Run) -> Outcome {
    if stack.argument_count() != 1 {
        return Err(Error::new("ERR wrong number of arguments").into());
    }
    stack.return_string(cache::digest(stack.argument_as_string(1).unwrap_or_default()))
}

fn set_resp(stack: &mut Stack, run: &mut Run) -> Outcome {
    run.invocation()?.scratch.protocol = match only_integer(stack, "setresp")? {
        2 => Protocol::Resp2,
        3 => Protocol::Resp3,
        _ => return Err(Error::new("ERR RESP version must be 2 or 3.").into()),
    };
    Ok(Returns::Values(0))
}

fn set_repl(stack: &mut Stack, run: &mut Run) -> Outcome {
    const INVALID: Error = Error::new(
        "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.",
    );
    let targets @ 0..=3 = only_integer(stack, "set_repl")? else { return Err(INVALID.into()) };
    run.invocation()?.ctx.targets = Targets(targets as u8);
    Ok(Returns::Values(0))
}

/// Whatever is no number counts as zero.
fn only_integer(stack: &Stack, function: &str) -> Result<i64> {
    if stack.argument_count() != 1 {
        return Err(format!("ERR redis.{function}() requires one argument.").into());
    }
    Ok(stack.to_number(1).map_or(0, number::truncate))
}

fn log(stack: &mut Stack, _: &mut Run) -> Outcome {
    if stack.argument_count() < 2 {
        return Err(Error::new("ERR redis.log() requires two arguments or more.").into());
    }
    let level =
        stack.to_number(1).ok_or(Error::new("ERR First argument must be a number (log level)."))?;
    let message = || {
        let positions = 2..=stack.argument_count();
        let parts: Vec<_> = positions.filter_map(|at| stack.argument_as_string(at)).collect();
        // A line break would forge an entry of the log.
        String::from_utf8_lossy(&parts.join(&b' ')).replace(char::is_control, " ")
    };
    match number::truncate(level) {
        0 => tracing::trace!("{}", message()),
        1 => tracing::debug!("{}", message()),
        2 => tracing::info!("{}", message()),
        3 => tracing::warn!("{}", message()),
        _ => return Err(Error::new("ERR Invalid log level.").into()),
    }
    Ok(Returns::Values(0))
}
