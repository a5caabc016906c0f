//! Commands that save the dump, rewrite the log, or load either again.

use crate::{
    commands::prelude::*,
    engine::Origin,
    persistence::{self, Persistence, Reload},
};

const ADMIN: &[Flag] = &[Admin, NoScript, NoAsyncLoading];
const SAVING: Error = Error::new("ERR Background save already in progress");

pub const FAMILY: Family = Family {
    group: "server",
    categories: &[],
    commands: &[
        Command::new("save", 1, save).flags(ADMIN).flags(&[NoMulti]).about(
            "1.0.0",
            "O(N) for N keys",
            "Saves the dump while all clients wait.",
        ),
        Command::new("bgsave", -1, bgsave).flags(ADMIN).syntax("[SCHEDULE]").about(
            "1.0.0",
            "O(1); the rest is done in the background",
            "Saves the dump while clients are served.",
        ),
        Command::new("lastsave", 1, lastsave)
            .flags(&[Loading, Stale, Fast])
            .categories(&[Category::Admin, Category::Dangerous])
            .tips(&["nondeterministic_output"])
            .about("1.0.0", "O(1)", "Tells the Unix time at which the dump was last saved."),
        Command::new("bgrewriteaof", 1, bgrewriteaof).flags(ADMIN).about(
            "1.0.0",
            "O(1); the rest is done in the background",
            "Replaces the append log with a snapshot, while clients are served.",
        ),
    ],
};

fn save(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    let persistence = Persistence::of(ctx.engine);
    if persistence.borrow().is_saving() {
        return Err(SAVING);
    }
    persistence.borrow_mut().save(ctx.engine).map_err(failure)?;
    reply.ok();
    Ok(())
}

fn bgsave(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let may_wait = args.keyword("SCHEDULE");
    args.finish()?;
    let persistence = Persistence::of(ctx.engine);
    let mut persistence = persistence.borrow_mut();
    if persistence.is_saving() {
        return Err(SAVING);
    }
    // A snapshot must not show half a transaction.
    if ctx.origin != Origin::Client || (may_wait && ctx.engine.keyspace.is_walking()) {
        persistence.schedule_save();
        reply.status("Background saving scheduled");
    } else {
        persistence.save_in_background(ctx.engine).map_err(failure)?;
        reply.status("Background saving started");
    }
    Ok(())
}

fn lastsave(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(Persistence::of(ctx.engine).borrow().last_save_ms() / 1000);
    Ok(())
}

fn bgrewriteaof(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    let persistence = Persistence::of(ctx.engine);
    let mut persistence = persistence.borrow_mut();
    if persistence.is_rewrite_running() && !persistence.is_rewrite_scheduled() {
        return Err(Error::new("ERR Background append only file rewriting already in progress"));
    }
    persistence.start_rewrite(ctx.engine).map_err(failure)?;
    reply.status(match ctx.origin != Origin::Client || persistence.is_rewrite_scheduled() {
        true => "Background append only file rewriting scheduled",
        false => "Background append only file rewriting started",
    });
    Ok(())
}

pub fn debug_reload(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let options = args.rest();
    let has = |name: &str| options.iter().any(|option| option.is(name));
    if !options
        .iter()
        .all(|option| ["MERGE", "NOFLUSH", "NOSAVE"].iter().any(|name| option.is(name)))
    {
        return Err(Error::new(
            "ERR DEBUG RELOAD only supports the MERGE, NOFLUSH and NOSAVE options.",
        ));
    }
    check_reload(ctx)?;
    let how = Reload { saves: !has("NOSAVE"), flushes: !has("NOFLUSH"), merges: has("MERGE") };
    persistence::reload_dump(ctx.engine, ctx.host, how)
        .map_err(|error| format!("ERR Error trying to load the RDB dump: {error}"))?;
    reply.ok();
    Ok(())
}

pub fn debug_loadaof(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    check_reload(ctx)?;
    persistence::reload_log(ctx.engine, ctx.host).map_err(failure)?;
    reply.ok();
    Ok(())
}

/// The log has nothing of a transaction until it ends, so its writes would be lost from memory.
fn check_reload(ctx: &Context) -> Result {
    if ctx.engine.effects.has_open_unit() {
        return Err(Error::new(
            "ERR The data cannot be reloaded after a write in the same transaction",
        ));
    }
    if ctx.engine.durability.is_loading { Err(Error::LOADING) } else { Ok(()) }
}

fn failure(error: std::io::Error) -> Error {
    format!("ERR {error}").into()
}
