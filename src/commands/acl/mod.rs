//! ACL: defines users, and tells what they may do and what they were refused.

use rand::Rng;

use super::{
    common::{
        help,
        rows::{FOR_ANYONE, FOR_OPERATORS, ON_ALL_NODES},
    },
    prelude::*,
};
use crate::engine::acl::{Selector, User};

pub const FAMILIES: &[&Family] = &[&FAMILY];

const FAMILY: Family = Family {
    group: "server",
    categories: &[],
    commands: &[
        Command::container("acl").about(
            "6.0.0",
            "That of the subcommand",
            "Manages users and their permissions.",
        ),
        Command::new("acl|cat", -2, cat).flags(FOR_ANYONE).syntax("[category]").about(
            "6.0.0",
            "O(N) for N commands",
            "Lists the categories, or the commands in one.",
        ),
        Command::new("acl|deluser", -3, deluser)
            .flags(FOR_OPERATORS)
            .tips(ON_ALL_NODES)
            .syntax("username...")
            .about("6.0.0", "O(N) for N clients", "Deletes users and closes their connections."),
        Command::new("acl|dryrun", -4, dryrun)
            .flags(FOR_OPERATORS)
            .syntax("username command [arg...]")
            .about(
                "7.0.0",
                "O(N) for N arguments",
                "Tells whether a user could run a request, without running it.",
            ),
        Command::new("acl|genpass", -2, genpass).flags(FOR_ANYONE).syntax("[bits:int]").about(
            "6.0.0",
            "O(1)",
            "Returns a random password, of 256 bits unless told otherwise.",
        ),
        Command::new("acl|getuser", 3, getuser).flags(FOR_OPERATORS).syntax("username").about(
            "6.0.0",
            "O(N) for N rules",
            "Shows a user's permissions.",
        ),
        Command::new("acl|list", 2, list).flags(FOR_OPERATORS).about(
            "6.0.0",
            "O(N) for N users",
            "Shows every user as a line of an ACL file.",
        ),
        Command::new("acl|load", 2, load).flags(FOR_OPERATORS).about(
            "6.0.0",
            "O(N) for N users",
            "Replaces all users with those of the ACL file.",
        ),
        Command::new("acl|log", -2, log).flags(FOR_OPERATORS).syntax("[count:int|RESET]").about(
            "6.0.0",
            "O(N) for N entries",
            "Shows or forgets the latest refusals.",
        ),
        Command::new("acl|save", 2, save).flags(FOR_OPERATORS).tips(ON_ALL_NODES).about(
            "6.0.0",
            "O(N) for N users",
            "Writes all users to the ACL file.",
        ),
        Command::new("acl|setuser", -3, setuser)
            .flags(FOR_OPERATORS)
            .tips(ON_ALL_NODES)
            .syntax("username [rule...]")
            .about(
                "6.0.0",
                "O(N) for N rules and clients",
                "Creates a user, or changes one by more rules.",
            ),
        Command::new("acl|users", 2, users).flags(FOR_OPERATORS).about(
            "6.0.0",
            "O(N) for N users",
            "Lists the users' names.",
        ),
        Command::new("acl|whoami", 2, whoami).flags(FOR_ANYONE).about(
            "6.0.0",
            "O(1)",
            "Returns the name of the connection's user.",
        ),
        help::row("acl|help", "6.0.0"),
    ],
};

fn optional_argument<'a>(args: &mut Args<'a>) -> Result<Option<&'a [u8]>> {
    if args.len() > 1 { Err(help::unknown_subcommand(args)) } else { Ok(args.optional()) }
}

fn cat(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let names: Vec<_> = match optional_argument(args)? {
        None => Category::names(u32::MAX).collect(),
        Some(name) => {
            let unknown =
                || Error::joined(&[b"ERR Unknown category '", &name[..name.len().min(128)], b"'"]);
            let commands = ctx.engine.commands.in_category(name).ok_or_else(unknown)?;
            commands.map(|listed| listed.command.name).collect()
        }
    };
    reply.bulks(names);
    Ok(())
}

fn setuser(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    ctx.engine.set_user(args.word()?, args.rest())?;
    reply.ok();
    Ok(())
}

fn deluser(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(ctx.engine.delete_users(args.rest())?);
    Ok(())
}

fn getuser(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let Some(user) = ctx.engine.acl.user(args.word()?) else {
        reply.null();
        return Ok(());
    };
    let flags = user.flags();
    reply.map(6);
    reply.field("flags").set(flags.len());
    flags.iter().for_each(|flag| reply.bulk(flag));
    reply.field("passwords").bulks(user.password_hashes());
    write_selector(&user.root, reply);
    reply.field("selectors").array(user.selectors.len());
    for selector in &user.selectors {
        reply.map(3);
        write_selector(selector, reply);
    }
    Ok(())
}

fn write_selector(selector: &Selector, reply: &mut Reply) {
    reply.field("commands").bulk(selector.describe_commands());
    reply.field("keys").bulk(selector.describe_keys());
    reply.field("channels").bulk(selector.describe_channels());
}

fn list(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    reply.bulks(ctx.engine.acl.users().map(User::describe));
    Ok(())
}

fn users(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    reply.bulks(ctx.engine.acl.users().map(|user| &user.name));
    Ok(())
}

fn whoami(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    reply.bulk(ctx.engine.user_name(ctx.client));
    Ok(())
}

fn load(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    ctx.engine.reload_users().map(|()| reply.ok())
}

fn save(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    ctx.engine.save_users().map(|()| reply.ok())
}

fn dryrun(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (name, words) = (args.word()?, args.rest());
    let not_found =
        |what: &[u8], name| Error::joined(&[b"ERR ", what, b" '", name, b"' not found"]);
    let user = ctx.engine.acl.user(name).ok_or_else(|| not_found(b"User", name))?;
    let commands = &ctx.engine.commands;
    let command = commands.find(words[0], || words.get(1).copied());
    let command = command.ok_or_else(|| not_found(b"Command", words[0]))?;
    if !command.accepts_word_count(words.len()) {
        return Err(Error::wrong_arity(command.name));
    }
    match user.check(command, words) {
        Ok(()) => reply.ok(),
        Err(denial) => reply.bulk(denial.explain(name, command, words)),
    }
    Ok(())
}

fn genpass(_: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    const BAD_SIZE: Error = Error::new(
        "ERR ACL GENPASS argument must be the number of bits for the output password, a positive number up to 4096",
    );
    let bit_count @ 1..=4096 = optional_argument(args)?.map_or(Ok(256), Argument::integer)? else {
        return Err(BAD_SIZE);
    };
    let mut bytes = vec![0; (bit_count as usize).div_ceil(8)];
    // Unlike the engine's generator, this one is fit for secrets.
    rand::rng().fill_bytes(&mut bytes);
    reply.bulk(&hex::encode(bytes)[..(bit_count as usize).div_ceil(4)]);
    Ok(())
}

fn log(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (now_ms, entries) = (ctx.engine.clock.now_ms(), &mut ctx.engine.acl.log.entries);
    let count = match optional_argument(args)? {
        Some(word) if word.is("RESET") => {
            entries.clear();
            reply.ok();
            return Ok(());
        }
        Some(word) => word.integer()?.max(0) as usize,
        None => 10,
    };
    reply.array(entries.len().min(count));
    for entry in entries.iter().take(count) {
        reply.map(10);
        reply.field("count").integer(entry.count);
        reply.field("reason").bulk(entry.refusal.reason.name());
        reply.field("context").bulk(entry.refusal.place.name());
        reply.field("object").bulk(&entry.refusal.object);
        reply.field("username").bulk(&entry.refusal.user);
        reply.field("age-seconds").double((now_ms - entry.latest_ms) as f64 / 1000.0);
        reply.field("client-info").bulk(&entry.client);
        reply.field("entry-id").integer(entry.id);
        reply.field("timestamp-created").integer(entry.first_ms);
        reply.field("timestamp-last-updated").integer(entry.latest_ms);
    }
    Ok(())
}
