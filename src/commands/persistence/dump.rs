//! DUMP and RESTORE, of a key and of the functions: data as payloads that any server takes back.

use crate::{
    commands::{
        common::{deadline::invalid_expire_time, help, rows::ON_ALL_SHARDS},
        prelude::*,
    },
    engine::LoadPolicy,
    keyspace::Entry,
    rdb::{
        Encoder, Fault, KeyInfo, Version,
        payload::{self, Payload},
    },
};

const BAD_PAYLOAD: Error = Error::new("ERR DUMP payload version or checksum are wrong");

const fn restore_row(name: &'static str) -> Command {
    Command::new(name, -4, restore)
        .flags(&[Write, DenyOom])
        .categories(&[Category::Dangerous])
        .keys(const { &[Keys::at(1, &[Ow, Update])] })
        .syntax("key ttl:int serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds:int] [FREQ frequency:int]")
}

pub const KEYS: Family = Family {
    group: "generic",
    categories: &[Category::Keyspace],
    commands: &[
        Command::new("dump", 2, dump)
            .flags(&[ReadOnly])
            .keys(READ_KEY)
            .tips(&["nondeterministic_output"])
            .syntax("key")
            .about("2.6.0", "O(N) for N bytes", "Returns a key's value as a payload for RESTORE."),
        restore_row("restore").about(
            "2.6.0",
            "O(N) for N bytes; O(N log N) for a sorted set",
            "Creates a key from a payload of DUMP.",
        ),
    ],
};

pub const FOR_CLUSTERS: Family = Family {
    group: "server",
    categories: &[Category::Keyspace],
    commands: &[restore_row("restore-asking").flags(&[Asking]).about(
        "3.0.0",
        "That of RESTORE",
        "Is RESTORE, as the nodes of a cluster send it.",
    )],
};

pub const FUNCTIONS: Family = Family {
    group: "scripting",
    categories: &[Category::Scripting],
    commands: &[
        Command::new("function|dump", 2, dump_functions).flags(&[NoScript]).about(
            "7.0.0",
            "O(N) for N bytes of code",
            "Returns all libraries as a payload for FUNCTION RESTORE.",
        ),
        Command::new("function|restore", -3, restore_functions)
            .flags(&[Write, DenyOom, NoScript])
            .tips(ON_ALL_SHARDS)
            .syntax("serialized-value [FLUSH|APPEND|REPLACE]")
            .about("7.0.0", "O(N) for N bytes of code", "Loads the libraries in a payload."),
    ],
};

pub fn encoder(ctx: &Context) -> Encoder {
    Encoder::new(ctx.config().rdbcompression)
}

fn dump(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let encoder = encoder(ctx);
    let entry = ctx.entry(args.word()?);
    reply.bulk_or_null(entry.map(|entry| payload::of_value(entry.contents(), encoder)));
    Ok(())
}

#[derive(Default)]
struct RestoreOptions {
    replaces: bool,
    is_absolute: bool,
    usage: KeyInfo,
}

impl RestoreOptions {
    fn parse(args: &mut Args) -> Result<Self> {
        let mut options = Self::default();
        while let Some(option) = args.optional() {
            let usage = &mut options.usage;
            if option.is("REPLACE") {
                options.replaces = true;
            } else if option.is("ABSTTL") {
                options.is_absolute = true;
            } else if option.is("IDLETIME") && usage.frequency.is_none() {
                let negative = Error::new("ERR Invalid IDLETIME value, must be >= 0");
                usage.idle_seconds = Some(args.integer()?.try_into().or(Err(negative))?);
            } else if option.is("FREQ") && usage.idle_seconds.is_none() {
                let outside = Error::new("ERR Invalid FREQ value, must be >= 0 and <= 255");
                usage.frequency = Some(args.integer()?.try_into().or(Err(outside))?);
            } else {
                return Err(Error::SYNTAX);
            }
        }
        Ok(options)
    }

    fn deadline_ms(&self, ttl: &[u8], now_ms: i64, args: &Args) -> Result<Option<i64>> {
        match ttl.integer()? {
            ..0 => Err(Error::new("ERR Invalid TTL value, must be >= 0")),
            0 => Ok(None),
            deadline_ms if self.is_absolute => Ok(Some(deadline_ms)),
            ttl_ms => ttl_ms.checked_add(now_ms).map(Some).ok_or_else(|| invalid_expire_time(args)),
        }
    }
}

fn restore(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, ttl, bytes] = args.words()?;
    let options = RestoreOptions::parse(args)?;
    if !options.replaces && ctx.open(key).exists() {
        return Err(Error::new("BUSYKEY Target key name already exists."));
    }
    let deadline_ms = options.deadline_ms(ttl, ctx.now_ms(), args)?;
    let mut payload = Payload::open(bytes).ok_or(BAD_PAYLOAD)?;
    let is_foreign = payload.version() == Version::VALKEY;
    let value = payload.value(ctx.config().into()).or(Err(Error::new("ERR Bad data format")))?;
    let mut entry = Entry::with_loaded(key, value);
    reply.ok();

    let state = &mut ctx.engine.keyspace.state;
    if deadline_ms.is_some_and(|deadline_ms| state.has_passed(deadline_ms)) {
        state.counters.expired_keys += 1;
        if ctx.open(key).remove(Event::DEL) {
            ctx.log_as(&[&"DEL", &key]);
        }
        return Ok(());
    }
    state.restore_usage(&mut entry, options.usage);
    // Redis must be able to replay the log.
    let translated = is_foreign.then(|| payload::of_value(entry.contents(), encoder(ctx)));
    ctx.open(key).insert(entry, deadline_ms.into(), Event::generic("restore"));
    let bytes = translated.as_deref().unwrap_or(bytes);
    ctx.log_as_many(
        &[&"RESTORE", &key, &deadline_ms.unwrap_or(0), &bytes, &"ABSTTL"],
        &args.request()[4..],
    );
    Ok(())
}

fn dump_functions(ctx: &mut Context, _: &mut Args, reply: &mut Reply) -> Result {
    reply.bulk(payload::of_functions(ctx.engine.scripts.library_sources(), encoder(ctx)));
    Ok(())
}

fn restore_functions(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    const POLICIES: &[(&str, LoadPolicy)] = &[
        ("APPEND", LoadPolicy::Append),
        ("REPLACE", LoadPolicy::Replace),
        ("FLUSH", LoadPolicy::Flush),
    ];
    const BAD_POLICY: Error = Error::new(
        "ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.",
    );
    let (bytes, (policy_name, policy)) = match args.rest() {
        [bytes] => (bytes, POLICIES[0]),
        [bytes, word] => {
            (bytes, *POLICIES.iter().find(|(name, _)| word.is(name)).ok_or(BAD_POLICY)?)
        }
        _ => return Err(help::unknown_subcommand(args)),
    };
    let codes =
        Payload::open(bytes).ok_or(BAD_PAYLOAD)?.functions().map_err(|fault| match fault {
            Fault::Unsupported(_) => Error::new("ERR given type is not a function"),
            _ => Error::new("ERR Failed loading library payload"),
        })?;
    let sources: Vec<_> = codes.iter().map(Vec::as_slice).collect();
    ctx.engine.scripts.load_libraries(&sources, policy)?;
    ctx.engine.keyspace.state.change_count += 1;
    let bytes = payload::of_functions(&codes, encoder(ctx));
    ctx.log_as(&[&"FUNCTION", &"RESTORE", &bytes, &policy_name]);
    reply.ok();
    Ok(())
}
