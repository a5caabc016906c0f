//! CLIENT: a connection's own settings, and holding up or releasing the others.

use super::handshake::client_name;
use crate::{
    commands::{
        common::{
            deadline::timeout_in_millis,
            help,
            rows::{FOR_ANYONE, FOR_OPERATORS, ON_ALL_NODES},
        },
        prelude::*,
    },
    engine::{ReplyMode, Unblock},
};

pub const FAMILY: Family = Family {
    group: "connection",
    categories: &[Category::Connection],
    commands: &[
        Command::container("client").about(
            "2.4.0",
            "That of the subcommand",
            "Inspects and controls connections.",
        ),
        Command::new("client|id", 2, id).flags(FOR_ANYONE).about(
            "5.0.0",
            "O(1)",
            "Returns the connection's number, which no other connection ever has.",
        ),
        Command::new("client|getname", 2, getname).flags(FOR_ANYONE).about(
            "2.6.9",
            "O(1)",
            "Returns the connection's name.",
        ),
        Command::new("client|setname", 3, setname)
            .flags(FOR_ANYONE)
            .tips(ON_ALL_NODES)
            .syntax("connection-name")
            .about("2.6.9", "O(1)", "Names the connection."),
        Command::new("client|setinfo", 4, setinfo)
            .flags(FOR_ANYONE)
            .tips(ON_ALL_NODES)
            .syntax("<LIB-NAME libname|LIB-VER libver>")
            .about("7.2.0", "O(1)", "Says which library is behind the connection."),
        Command::new("client|reply", 3, set_reply_mode)
            .flags(FOR_ANYONE)
            .syntax("<ON|OFF|SKIP>")
            .about("3.2.0", "O(1)", "Turns replies on or off, or drops the next one."),
        Command::new("client|no-evict", 3, no_evict).flags(FOR_OPERATORS).syntax("<ON|OFF>").about(
            "7.0.0",
            "O(1)",
            "Keeps the connection open when clients use too much memory.",
        ),
        Command::new("client|no-touch", 3, no_touch).flags(FOR_ANYONE).syntax("<ON|OFF>").about(
            "7.2.0",
            "O(1)",
            "Keeps the connection's commands from counting as uses of their keys.",
        ),
        Command::new("client|pause", -3, pause)
            .flags(FOR_OPERATORS)
            .syntax("timeout:int [WRITE|ALL]")
            .about("3.0.0", "O(1)", "Holds up all commands, or all writes, for some milliseconds."),
        Command::new("client|unpause", 2, unpause).flags(FOR_OPERATORS).about(
            "6.2.0",
            "O(N) for N waiting clients",
            "Ends a pause early.",
        ),
        Command::new("client|unblock", -3, unblock)
            .flags(FOR_OPERATORS)
            .syntax("client-id:int [TIMEOUT|ERROR]")
            .about("5.0.0", "O(log N) for N clients", "Ends another connection's wait for a key."),
        help::row("client|help", "5.0.0"),
    ],
};

fn id(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(ctx.caller().id);
    Ok(())
}

fn getname(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    reply.bulk_or_null(Some(&ctx.caller().name).filter(|name| !name.is_empty()));
    Ok(())
}

fn setname(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    ctx.caller().name = client_name(args.word()?)?;
    reply.ok();
    Ok(())
}

fn setinfo(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [attribute, value] = args.words()?;
    let field = if attribute.is("LIB-NAME") {
        &mut ctx.caller().library_name
    } else if attribute.is("LIB-VER") {
        &mut ctx.caller().library_version
    } else {
        return Err(Error::joined(&[b"ERR Unrecognized option '", attribute, b"'"]));
    };
    let complaint = b" cannot contain spaces, newlines or special characters.";
    *field = client_name(value).map_err(|_| Error::joined(&[b"ERR ", attribute, complaint]))?;
    reply.ok();
    Ok(())
}

fn set_reply_mode(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let modes = [("ON", ReplyMode::On), ("OFF", ReplyMode::Off), ("SKIP", ReplyMode::SkipNext)];
    let (asked, mode) = (args.choice(&modes).ok_or(Error::SYNTAX)?, &mut ctx.caller().reply_mode);
    if (*mode, asked) != (ReplyMode::Off, ReplyMode::SkipNext) {
        *mode = asked;
    }
    // The dispatch path drops this unless replies are on.
    reply.ok();
    Ok(())
}

pub fn on_or_off(word: &[u8]) -> Result<bool> {
    word.choice(&[("ON", true), ("OFF", false)]).ok_or(Error::SYNTAX)
}

fn no_evict(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    ctx.caller().no_evict = on_or_off(args.word()?)?;
    reply.ok();
    Ok(())
}

fn no_touch(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    ctx.caller().no_touch = on_or_off(args.word()?)?;
    reply.ok();
    Ok(())
}

/// The last argument of PAUSE and UNBLOCK, whose first choice is the default.
fn final_choice<T: Copy>(args: &mut Args, choices: &[(&str, T)], error: Error) -> Result<T> {
    match args.rest() {
        [] => Ok(choices[0].1),
        [word] => word.choice(choices).ok_or(error),
        _ => Err(help::unknown_subcommand(args)),
    }
}

fn pause(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    const BAD_MODE: Error = Error::new("ERR CLIENT PAUSE mode must be WRITE or ALL");
    let timeout = args.word()?;
    let stops_reads = final_choice(args, &[("ALL", true), ("WRITE", false)], BAD_MODE)?;
    let end_ms = timeout_in_millis(timeout, ctx.now_ms())?;
    ctx.engine.pause(end_ms.unwrap_or(0), stops_reads);
    reply.ok();
    Ok(())
}

fn unpause(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    ctx.engine.unpause();
    reply.ok();
    Ok(())
}

fn unblock(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    const BAD_REASON: Error = Error::new("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR");
    const UNBLOCKED: Error = Error::new("UNBLOCKED client unblocked via CLIENT UNBLOCK");
    let id = args.word()?;
    let is_error = final_choice(args, &[("TIMEOUT", false), ("ERROR", true)], BAD_REASON)?;
    let how = if is_error { Unblock::Error(UNBLOCKED) } else { Unblock::Timeout };
    let key = ctx.engine.clients.key_of(id.integer()? as u64);
    reply.integer(key.is_some_and(|key| ctx.engine.unblock(key, how)));
    Ok(())
}
