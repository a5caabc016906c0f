//! What clients send to open, check and close a connection.

use crate::{
    commands::{common::rows::ON_ALL_SHARDS, prelude::*},
    engine::{
        Closing, REDIS_VERSION, ReplyMode,
        acl::{DEFAULT_USER, Place, Reason},
    },
    resp::Protocol,
};

const ALWAYS_ALLOWED: &[Flag] = &[NoScript, Loading, Stale, Fast, NoAuth, AllowBusy];

pub const FAMILY: Family =
    Family {
        group: "connection",
        categories: &[Category::Connection],
        commands: &[
            Command::new("ping", -1, ping)
                .flags(&[Fast, AllowSubscribed])
                .tips(ON_ALL_SHARDS)
                .syntax("[message]")
                .about("1.0.0", "O(1)", "Replies with PONG, or with the message."),
            Command::new("echo", 2, echo).flags(&[Loading, Stale, Fast]).syntax("message").about(
                "1.0.0",
                "O(1)",
                "Replies with the message.",
            ),
            Command::new("select", 2, select)
                .flags(&[Loading, Stale, Fast])
                .syntax("index:int")
                .about("1.0.0", "O(1)", "Switches the connection to another database."),
            Command::new("auth", -2, auth)
                .flags(ALWAYS_ALLOWED)
                .syntax("[username] password")
                .about("1.0.0", "O(N) for a user with N passwords", "Logs the connection in."),
            Command::new("hello", -1, hello)
                .flags(ALWAYS_ALLOWED)
                .syntax("[protover:int [AUTH username password] [SETNAME clientname]]")
                .about("6.0.0", "O(1)", "Chooses the protocol version, and describes the server."),
            Command::new("reset", 1, reset)
                .flags(ALWAYS_ALLOWED)
                .flags(&[NeverQueued, AllowSubscribed])
                .about("6.2.0", "O(1)", "Makes the connection as good as new."),
            Command::new("quit", -1, quit)
                .flags(ALWAYS_ALLOWED)
                .flags(&[NeverQueued, AllowSubscribed])
                .about("1.0.0", "O(1)", "Closes the connection once its replies are sent."),
        ],
    };

fn ping(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let looks_like_message =
        ctx.caller().only_listens() && ctx.origin != crate::engine::Origin::Script;
    match args.rest() {
        [] if looks_like_message => reply.bulks(["pong", ""]),
        [message] if looks_like_message => reply.bulks([b"pong", *message]),
        [] => reply.status("PONG"),
        [message] => reply.bulk(message),
        _ => return Err(args.wrong_arity()),
    }
    Ok(())
}

fn echo(_: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.bulk(args.word()?);
    Ok(())
}

fn select(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let index = args.integer_between(i32::MIN.into()..=i32::MAX.into())?;
    if index != 0 {
        ctx.refuse_in_cluster("SELECT")?;
    }
    ctx.db = ctx.database_index(index)?;
    reply.ok();
    Ok(())
}

fn auth(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    match args.rest() {
        [_] if ctx.engine.acl.default_user().takes_any_password => Err(Error::new(
            "ERR AUTH <password> called without any password configured for the default user. Are you sure your \
             configuration is correct?",
        )),
        [password] => log_in(ctx, args, DEFAULT_USER, password),
        [user, password] => log_in(ctx, args, user, password),
        _ => Err(Error::SYNTAX),
    }?;
    reply.ok();
    Ok(())
}

fn log_in(ctx: &mut Context, args: &Args, user: &[u8], password: &[u8]) -> Result {
    if ctx.engine.log_in(ctx.client, user, password) {
        return Ok(());
    }
    let place = Place::of(ctx.origin, ctx.caller());
    ctx.engine.log_refusal(ctx.client, (Reason::Password, place), args.request()[0], user);
    Err(Error::new("WRONGPASS invalid username-password pair or user is disabled."))
}

fn hello(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let protocol = match args.optional().map(Argument::integer) {
        None => reply.protocol,
        Some(Ok(2)) => Protocol::Resp2,
        Some(Ok(3)) => Protocol::Resp3,
        Some(Ok(_)) => return Err(Error::new("NOPROTO unsupported protocol version")),
        Some(Err(_)) => {
            return Err(Error::new("ERR Protocol version is not an integer or out of range"));
        }
    };
    let (mut credentials, mut name) = (None, None);
    while let Some(option) = args.optional() {
        if option.is("AUTH") && args.len() >= 2 {
            credentials = Some(args.words()?);
        } else if option.is("SETNAME") && !args.is_empty() {
            name = Some(client_name(args.word()?)?);
        } else {
            return Err(Error::joined(&[b"ERR Syntax error in HELLO option '", option, b"'"]));
        }
    }
    if let Some([user, password]) = credentials {
        log_in(ctx, args, user, password)?;
    }
    if ctx.engine.needs_authentication(ctx.client) {
        return Err(Error::new(
            "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> \
             <pass> option can be used to authenticate the client and select the RESP protocol version at the same time",
        ));
    }
    let client = ctx.caller();
    if let Some(name) = name {
        client.name = name;
    }
    (client.output.protocol, reply.protocol) = (protocol, protocol);
    reply.map(7);
    reply.field("server").bulk("redis");
    reply.field("version").bulk(REDIS_VERSION);
    reply.field("proto").integer(if protocol == Protocol::Resp3 { 3 } else { 2 });
    reply.field("id").integer(client.id);
    reply.field("mode").bulk(ctx.config().mode());
    reply.field("role").bulk(if ctx.engine.is_replica() { "replica" } else { "master" });
    crate::commands::bloom::reply_modules(reply.field("modules"));
    Ok(())
}

/// CLIENT LIST separates its fields with spaces and its clients with line breaks.
pub fn client_name(name: &[u8]) -> Result<Box<[u8]>> {
    const INVALID: Error =
        Error::new("ERR Client names cannot contain spaces, newlines or special characters.");
    name.iter().all(u8::is_ascii_graphic).then(|| name.into()).ok_or(INVALID)
}

fn reset(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    ctx.engine.release_client(ctx.client);
    ctx.db = 0;
    ctx.engine.log_out(ctx.client);
    let client = ctx.caller();
    (client.output.protocol, reply.protocol) = (Protocol::Resp2, Protocol::Resp2);
    (client.name, client.reply_mode) = (Box::default(), ReplyMode::On);
    client.no_touch = false;
    client.no_evict = false;
    client.accepts_replicas = false;
    reply.status("RESET");
    Ok(())
}

fn quit(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    ctx.engine.close_client(ctx.client, Closing::AfterReply);
    reply.ok();
    Ok(())
}
