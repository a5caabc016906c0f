//! FUNCTION: manages the libraries of functions. DUMP and RESTORE are with persistence.

use super::{ANY_SHARD, is_flush_mode, kill};
use crate::{
    commands::{
        common::{help, rows::ON_ALL_SHARDS},
        prelude::*,
    },
    scripting::{Function, Kind, Scripting},
    text::Glob,
};

pub const FAMILY: Family = Family {
    group: "scripting",
    categories: &[Category::Scripting],
    commands: &[
        Command::container("function").about(
            "7.0.0",
            "That of the subcommand",
            "Manages libraries of functions.",
        ),
        Command::new("function|delete", 3, delete)
            .flags(&[Write, NoScript])
            .tips(ON_ALL_SHARDS)
            .syntax("library-name")
            .about("7.0.0", "O(N) for its N functions", "Deletes a library."),
        Command::new("function|flush", -2, flush)
            .flags(&[Write, NoScript])
            .tips(ON_ALL_SHARDS)
            .syntax("[ASYNC|SYNC]")
            .about("7.0.0", "O(N) for N functions", "Deletes all libraries."),
        Command::new("function|kill", 2, |ctx, _, reply| kill(ctx, Kind::Function, reply))
            .flags(&[NoScript, AllowBusy])
            .tips(ANY_SHARD)
            .about("7.0.0", "O(1)", "Ends the busy function, unless it has written."),
        Command::new("function|list", -2, list)
            .flags(&[NoScript])
            .tips(&["nondeterministic_output_order"])
            .syntax("[LIBRARYNAME library-name-pattern] [WITHCODE]")
            .about("7.0.0", "O(N) for N functions", "Describes libraries and their functions."),
        Command::new("function|load", -3, load)
            .flags(&[Write, DenyOom, NoScript])
            .tips(ON_ALL_SHARDS)
            .syntax("[REPLACE] function-code")
            .about("7.0.0", "O(N) for N bytes", "Adds a library, or replaces one."),
        Command::new("function|stats", 2, stats)
            .flags(&[NoScript, AllowBusy])
            .tips(&[
                "nondeterministic_output",
                "request_policy:all_shards",
                "response_policy:special",
            ])
            .about("7.0.0", "O(1)", "Shows the busy function, and counts libraries and functions."),
        help::row("function|help", "7.0.0"),
    ],
};

fn load(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let options = args.take(args.len() - 1)?;
    if let Some(unknown) = options.iter().find(|option| !option.is("REPLACE")) {
        return Err(Error::joined(&[b"ERR Unknown option given: ", unknown]));
    }
    reply.bulk(Scripting::of(ctx.engine).load_library(ctx, args.word()?, !options.is_empty())?);
    count_change(ctx);
    Ok(())
}

fn delete(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    if !Scripting::of(ctx.engine).delete_library(args.word()?) {
        return Err(Error::new("ERR Library not found"));
    }
    count_change(ctx);
    reply.ok();
    Ok(())
}

fn flush(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    if args.len() > 1 {
        return Err(help::unknown_subcommand(args));
    }
    if !is_flush_mode(args) {
        return Err(Error::new("ERR FUNCTION FLUSH only supports SYNC|ASYNC option"));
    }
    Scripting::of(ctx.engine).flush(ctx.engine, Kind::Function);
    count_change(ctx);
    reply.ok();
    Ok(())
}

/// Libraries are saved with the data. A command that counts a change is logged as it came.
fn count_change(ctx: &mut Context) {
    ctx.engine.keyspace.state.change_count += 1;
}

fn list(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (mut pattern, mut with_code) = (None, false);
    while let Some(option) = args.optional() {
        if option.is("WITHCODE") && !with_code {
            with_code = true;
        } else if option.is("LIBRARYNAME") && pattern.is_none() {
            let given =
                args.optional().ok_or(Error::new("ERR library name argument was not given"))?;
            pattern = Some(given.to_ascii_lowercase());
        } else {
            return Err(Error::joined(&[b"ERR Unknown argument ", option]));
        }
    }
    let glob = Glob::new(pattern.as_deref().unwrap_or(b"*"));
    let scripting = Scripting::of(ctx.engine);
    let Some(registry) = scripting.registry() else {
        reply.array(0);
        return Ok(());
    };
    let mut libraries: Vec<_> = registry.libraries().collect();
    libraries.retain(|library| glob.matches(&library.name.to_ascii_lowercase()));
    reply.array(libraries.len());
    for library in libraries {
        let functions = registry.functions_of(library);
        reply.map(3 + usize::from(with_code));
        reply.field("library_name").bulk(&library.name);
        reply.field("engine").bulk("LUA");
        reply.field("functions").array(functions.len());
        functions.for_each(|function| describe(function, reply));
        if with_code {
            reply.field("library_code").bulk(&library.source);
        }
    }
    Ok(())
}

fn describe(function: &Function, reply: &mut Reply) {
    reply.map(3);
    reply.field("name").bulk(&function.name);
    reply.field("description").bulk_or_null(function.description.as_ref());
    reply.field("flags").set(function.flags.names().count());
    function.flags.names().for_each(|name| reply.status(name));
}

fn stats(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    let scripting = Scripting::of(ctx.engine);
    reply.map(2);
    reply.field("running_script");
    match scripting.busy(ctx.engine) {
        Some(busy) if busy.kind == Kind::Script => return Err(busy.refusal()),
        Some(busy) => {
            reply.map(3);
            reply.field("name").bulk(&busy.name);
            reply.field("command").bulks(busy.request.words());
            reply.field("duration_ms").integer(busy.duration.as_millis());
        }
        None => reply.null(),
    }
    reply.field("engines").map(1);
    reply.field("LUA").map(2);
    reply.field("libraries_count").integer(scripting.library_count());
    reply.field("functions_count").integer(scripting.usage(Kind::Function).count);
    Ok(())
}
