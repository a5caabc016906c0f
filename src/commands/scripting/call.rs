//! EVAL, EVALSHA and FCALL, and their read-only forms.

use crate::{
    commands::prelude::*,
    scripting::{NO_SCRIPT, Request, Scripting},
};

const fn row(name: &'static str, handler: Handler) -> Command {
    Command::new(name, -3, handler).flags(&[
        NoScript,
        Stale,
        SkipMonitor,
        NoMandatoryKeys,
        RunsScript,
    ])
}

const fn writing(name: &'static str, handler: Handler) -> Command {
    row(name, handler)
        .flags(&[MayReplicate])
        .keys(const { &[Keys::counted(2, &[Rw, Access, Update])] })
}

const fn reading(name: &'static str, handler: Handler) -> Command {
    row(name, handler).flags(&[ReadOnly]).keys(const { &[Keys::counted(2, &[Ro, Access])] })
}

const BY_BODY: &str = "script numkeys:int [key...] [arg...]";
const BY_DIGEST: &str = "sha1 numkeys:int [key...] [arg...]";
const BY_NAME: &str = "function numkeys:int [key...] [arg...]";
const OF_SCRIPT: &str = "That of the script";
const OF_FUNCTION: &str = "That of the function";

pub const FAMILY: Family = Family {
    group: "scripting",
    categories: &[Category::Scripting],
    commands: &[
        writing("eval", eval).syntax(BY_BODY).about(
            "2.6.0",
            OF_SCRIPT,
            "Runs a Lua script with no other client in between.",
        ),
        reading("eval_ro", eval).syntax(BY_BODY).about(
            "7.0.0",
            OF_SCRIPT,
            "Runs a Lua script that may not write.",
        ),
        writing("evalsha", evalsha).syntax(BY_DIGEST).about(
            "2.6.0",
            OF_SCRIPT,
            "Runs a cached script, named by its SHA-1.",
        ),
        reading("evalsha_ro", evalsha).syntax(BY_DIGEST).about(
            "7.0.0",
            OF_SCRIPT,
            "Runs a cached script, which may not write.",
        ),
        writing("fcall", fcall).syntax(BY_NAME).about(
            "7.0.0",
            OF_FUNCTION,
            "Calls a function with no other client in between.",
        ),
        reading("fcall_ro", fcall).syntax(BY_NAME).about(
            "7.0.0",
            OF_FUNCTION,
            "Calls a function that has the flag no-writes.",
        ),
    ],
};

fn eval(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let body = args.word()?;
    Scripting::of(ctx.engine).eval(ctx, body, &request(args, Error::NOT_INTEGER)?, reply)
}

fn evalsha(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let digest = args.word()?;
    if digest.len() != 40 {
        return Err(NO_SCRIPT);
    }
    Scripting::of(ctx.engine).eval_by_digest(
        ctx,
        digest,
        &request(args, Error::NOT_INTEGER)?,
        reply,
    )
}

fn fcall(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let name = args.word()?;
    let request = request(args, Error::new("ERR Bad number of keys provided"));
    Scripting::of(ctx.engine).call_function(ctx, name, request, reply)
}

/// Reads `numkeys [key...] [arg...]`.
#[inline]
fn request<'a>(args: &mut Args<'a>, not_integer: Error) -> Result<Request<'a>> {
    let key_count = usize::try_from(args.integer_in(i64::MIN..=i64::MAX, not_integer)?)
        .map_err(|_| Error::new("ERR Number of keys can't be negative"))?;
    let keys = args
        .take(key_count)
        .map_err(|_| Error::new("ERR Number of keys can't be greater than number of args"))?;
    Ok(Request { command: args.command(), words: args.request(), keys, arguments: args.rest() })
}
