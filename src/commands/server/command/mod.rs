//! COMMAND: tells clients what the rows say.

mod docs;
mod info;

use crate::{
    commands::{common::help, prelude::*},
    engine::{CommandTable, KeyFlag, Listed},
    text::Glob,
};

const ANY_TIME: &[Flag] = &[Loading, Stale];
const UNORDERED: &[&str] = &["nondeterministic_output_order"];

pub const FAMILY: Family = Family {
    group: "server",
    categories: &[Category::Connection],
    commands: &[
        Command::new("command", -1, info).flags(ANY_TIME).tips(UNORDERED).about(
            "2.8.13",
            "O(N) for N commands",
            "Describes all commands.",
        ),
        Command::new("command|info", -2, info)
            .flags(ANY_TIME)
            .tips(UNORDERED)
            .syntax("[command-name...]")
            .about(
                "2.8.13",
                "O(N) for N commands",
                "Gives the arity, flags and keys of some commands, or of all.",
            ),
        Command::new("command|docs", -2, docs)
            .flags(ANY_TIME)
            .tips(UNORDERED)
            .syntax("[command-name...]")
            .about(
                "7.0.0",
                "O(N) for N commands",
                "Gives the summary and arguments of some commands, or of all.",
            ),
        Command::new("command|count", 2, count).flags(ANY_TIME).about(
            "2.8.13",
            "O(N) for N commands",
            "Counts the commands.",
        ),
        Command::new("command|list", -2, list)
            .flags(ANY_TIME)
            .tips(UNORDERED)
            .syntax("[FILTERBY <MODULE module-name|ACLCAT category|PATTERN pattern:pattern>]")
            .about("7.0.0", "O(N) for N commands", "Names the commands and subcommands."),
        Command::new("command|getkeys", -3, |ctx, args, reply| getkeys(false, ctx, args, reply))
            .flags(ANY_TIME)
            .syntax("command [arg...]")
            .about("2.8.13", "O(N) for N arguments", "Picks the keys out of a request."),
        Command::new("command|getkeysandflags", -3, |ctx, args, reply| {
            getkeys(true, ctx, args, reply)
        })
        .flags(ANY_TIME)
        .syntax("command [arg...]")
        .about(
            "7.0.0",
            "O(N) for N arguments",
            "Picks the keys out of a request, with what it does to each.",
        ),
        help::row("command|help", "5.0.0"),
    ],
};

fn top_level(table: &CommandTable) -> impl Iterator<Item = Listed> {
    table.iter().filter(|command| !command.is_subcommand)
}

/// The commands that are named, or all if none is.
fn chosen(table: &CommandTable, names: &[&[u8]]) -> Vec<Option<Listed>> {
    if names.is_empty() {
        top_level(table).map(Some).collect()
    } else {
        names.iter().map(|name| table.by_full_name(name)).collect()
    }
}

fn info(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let commands = chosen(&ctx.engine.commands, args.rest());
    reply.array(commands.len());
    for command in commands {
        match command {
            Some(command) => info::write(&ctx.engine.commands, command, reply),
            None => reply.null(),
        }
    }
    Ok(())
}

fn docs(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let commands: Vec<_> =
        chosen(&ctx.engine.commands, args.rest()).into_iter().flatten().collect();
    docs::write_all(&ctx.engine.commands, &commands, reply);
    Ok(())
}

fn count(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(top_level(&ctx.engine.commands).count());
    Ok(())
}

fn list(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let table = &ctx.engine.commands;
    let mut commands: Vec<_> = table.iter().collect();
    match args.rest() {
        [] => {}
        [keyword, ..] if !keyword.is("FILTERBY") => return Err(Error::SYNTAX),
        [_, kind, name] if kind.is("MODULE") => {
            commands.retain(|command| command.has(Module) && name.is(table.group(command.id)))
        }
        [_, kind, name] if kind.is("ACLCAT") => {
            commands.retain(|command| {
                Category::names(table.categories(command.id)).any(|category| name.is(category))
            });
        }
        [_, kind, pattern] if kind.is("PATTERN") => {
            let pattern = pattern.to_ascii_lowercase();
            commands.retain(|command| Glob::new(&pattern).matches(command.name.as_bytes()));
        }
        _ => return Err(Error::SYNTAX),
    }
    reply.bulks(commands.iter().map(|command| command.command.name));
    Ok(())
}

fn getkeys(with_flags: bool, ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let is_key = |flags: u32| flags & KeyFlag::bits(&[NotKey]) == 0;
    let words = args.rest();
    let command = ctx
        .engine
        .commands
        .find(words[0], || words.get(1).copied())
        .ok_or(Error::new("ERR Invalid command specified"))?;
    if !command.keys.iter().any(|keys| is_key(keys.flags)) {
        return Err(Error::new("ERR The command has no key arguments"));
    }
    if !command.accepts_word_count(words.len()) {
        return Err(Error::new("ERR Invalid number of arguments specified for command"));
    }
    let keys = command.find_keys(words).unwrap_or_default();
    if keys.is_empty() && !command.has(NoMandatoryKeys) {
        return Err(Error::new("ERR Invalid arguments specified for command"));
    }
    reply.array(keys.len());
    for key in keys {
        if with_flags {
            reply.array(2);
        }
        reply.bulk(words[key.position]);
        if with_flags {
            info::write_names(KeyFlag::names(key.flags), reply);
        }
    }
    Ok(())
}
