//! MIGRATE: moves keys to another server. As in Redis, nothing else runs until that has answered,
//! so that no write to a key can be lost on the way.

use std::{ops::Range, time::Duration};

use super::dump::encoder;
use crate::{
    commands::prelude::*,
    net::Link,
    rdb::payload,
    resp::{Word, encode_request_from},
};

const MOVED: &[KeyFlag] = &[Rw, Access, Delete];
const CREDENTIAL_COUNTS: &[(&str, usize)] = &[("AUTH", 1), ("AUTH2", 2)];
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(1);
/// So few replies fit any socket's buffer, so the target never waits for us while we wait for it.
const BATCH_LEN: usize = 128;

pub const FAMILY: Family = Family {
    group: "generic",
    categories: &[Category::Keyspace, Category::Dangerous],
    commands: &[Command::new("migrate", -6, migrate)
        .flags(&[Write])
        .keys(&[
            Keys::at(3, MOVED),
            Keys::after(
                "KEYS",
                -2,
                Extent::Range { last: -1, limit: 0 },
                &[Rw, Access, Delete, Incomplete],
            ),
        ])
        .key_finder(find_keys)
        .tips(&["nondeterministic_output"])
        .syntax(
            "host port:int <key|\"\"> destination-db:int timeout:int [COPY] [REPLACE] \
             [AUTH password|AUTH2 username password] [KEYS key...]",
        )
        .about(
            "2.6.0",
            "O(N) for N bytes, and the target's time",
            "Moves keys to another server.",
        )],
};

#[derive(Default)]
struct Options<'a> {
    copies: bool,
    replaces: bool,
    credentials: &'a [&'a [u8]],
    key_positions: Range<usize>,
}

impl<'a> Options<'a> {
    fn parse(request: &'a [&'a [u8]]) -> Result<Self> {
        let (mut options, mut rest) =
            (Self { key_positions: 3..4, ..Self::default() }, &request[6..]);
        while let Some(option) = rest.split_off_first() {
            if option.is("COPY") {
                options.copies = true;
            } else if option.is("REPLACE") {
                options.replaces = true;
            } else if let Some(count) = option.choice(CREDENTIAL_COUNTS) {
                options.credentials = rest.split_off(..count).ok_or(Error::SYNTAX)?;
            } else if !option.is("KEYS") {
                return Err(Error::SYNTAX);
            } else if request[3].is_empty() {
                options.key_positions = request.len() - rest.len()..request.len();
                break;
            } else {
                return Err(Error::new(
                    "ERR When using MIGRATE KEYS option, the key argument must be set to the empty string",
                ));
            }
        }
        Ok(options)
    }
}

/// Unlike [`Options::parse`] it passes over unknown words, as Redis does.
fn find_keys(request: &[&[u8]]) -> Vec<KeyUse> {
    let mut at = 6;
    while let Some(option) = request.get(at).filter(|option| !option.is("KEYS")) {
        at += 1 + option.choice(CREDENTIAL_COUNTS).unwrap_or(0);
    }
    let positions = match (at < request.len(), request[3].is_empty()) {
        (false, _) => 3..4,
        (true, true) => at + 1..request.len(),
        (true, false) => 0..0,
    };
    positions.map(|position| KeyUse::new(position, MOVED)).collect()
}

fn migrate(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let options = Options::parse(args.request())?;
    let [host, port, _, db, timeout] = args.words()?;
    let timeout = match timeout.integer()? {
        millis @ 1.. => Duration::from_millis(millis as u64),
        _ => DEFAULT_TIMEOUT,
    };
    let db = db.integer()?;
    let mut keys = args.request()[options.key_positions.clone()].to_vec();
    keys.retain(|key| ctx.entry(key).is_some());
    if keys.is_empty() {
        reply.status("NOKEY");
        return Ok(());
    }

    let port = port.integer().ok().and_then(|port| port.try_into().ok()).unwrap_or(0);
    let address = (&*String::from_utf8_lossy(host), port);
    let mut link = Link::open(ctx.caller().migration_link.take(), address, timeout)
        .or(Err(Error::new("IOERR error or timeout connecting to the client")))?;
    // No key leaves before it is certain to land in the right database.
    if !options.credentials.is_empty() {
        call(&mut link, "AUTH", options.credentials)?;
    }
    call(&mut link, "SELECT", &[db])?;
    let mut refusal = None;
    for batch in keys.chunks(BATCH_LEN) {
        for key in send_keys(ctx, &mut link, batch, &options)? {
            if let Err(error) = receive(&mut link)? {
                refusal.get_or_insert(error);
            } else if !options.copies && ctx.open(key).remove(Event::DEL) {
                ctx.log_as(&[&"DEL", &key]);
            }
        }
    }
    ctx.caller().migration_link = Some(link);
    reply.ok();
    refusal.map_or(Ok(()), Err)
}

/// Returns those that are still here, and so were sent.
fn send_keys<'k>(
    ctx: &mut Context,
    link: &mut Link,
    keys: &[&'k [u8]],
    options: &Options,
) -> Result<Vec<&'k [u8]>> {
    let (now_ms, mut sent) = (ctx.now_ms(), Vec::new());
    for key in keys {
        let encoder = encoder(ctx);
        let Some(entry) = ctx.engine.keyspace.peek(ctx.db, key) else { continue };
        let ttl_ms = entry.deadline_ms().map_or(0, |deadline_ms| (deadline_ms - now_ms).max(1));
        let payload = payload::of_value(entry.contents(), encoder);
        let replace = options.replaces.then_some("REPLACE");
        send(link, &[&"RESTORE", key, &ttl_ms, &payload], replace.as_slice())?;
        sent.push(*key);
    }
    Ok(sent)
}

fn call(link: &mut Link, name: &str, args: &[impl Word]) -> Result {
    send(link, &[&name], args)?;
    receive(link)?
}

fn send(link: &mut Link, head: &[&dyn Word], tail: &[impl Word]) -> Result {
    let mut request = Vec::new();
    encode_request_from(&mut request, head, tail);
    link.send(&request).or(Err(Error::new("IOERR error or timeout writing to target instance")))
}

/// The outer error is the connection's, and the inner one the target's answer.
fn receive(link: &mut Link) -> Result<Result> {
    match link.receive_line().as_deref() {
        Ok(b"+OK") => Ok(Ok(())),
        Ok([b'-', text @ ..]) => {
            Ok(Err(Error::joined(&[b"ERR Target instance replied with error: ", text])))
        }
        _ => Err(Error::new("IOERR error or timeout reading to target instance")),
    }
}
