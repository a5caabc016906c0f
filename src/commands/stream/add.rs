//! Appending to a stream, and setting where it goes on.

use super::{
    family,
    idempotence::{self, Token},
    ids::{self, StreamReply},
    trim::{self, TrimOptions},
};
use crate::{
    commands::prelude::*,
    resp::Word,
    types::{
        Stream,
        stream::{
            BlockLimits, Field, Id, References, Retention, SIZE_MAX, Trimmed, size_of_fields,
        },
    },
};

pub const FAMILY: Family = family(&[
    Command::new("xadd", -5, xadd)
        .flags(&[Write, DenyOom, Fast])
        .keys(&[Keys::at(1, &[Rw, Update])])
        .tips(&["nondeterministic_output"])
        .syntax(
            "key [NOMKSTREAM] [KEEPREF|DELREF|ACKED] [IDMPAUTO pid|IDMP pid iid] \
             [<MAXLEN|MINID> [=|~] threshold [LIMIT count:int]] <*|id> <field value>...",
        )
        .about("5.0.0", "O(1), and O(N) in the entries trimmed", "Appends an entry to a stream."),
    Command::new("xsetid", -3, xsetid)
        .flags(&[Write, DenyOom, Fast])
        .keys(&[Keys::at(1, &[Rw, Update])])
        .syntax("key last-id [ENTRIESADDED entries-added:int] [MAXDELETEDID max-deleted-id]")
        .about("5.0.0", "O(1)", "Sets a stream's last id and its counters."),
]);

#[derive(Clone, Copy, Default, PartialEq)]
enum WantedId {
    /// `*`
    #[default]
    Any,
    /// `ms-*`
    Within(u64),
    Exact(Id),
}

impl WantedId {
    fn parse(text: &[u8]) -> Result<Self> {
        if text.ends_with(b"-*")
            && let (ms, Some(b"*")) = ids::split(text)?
        {
            return Ok(Self::Within(ms));
        }
        ids::parse(text).map(Self::Exact)
    }

    #[inline]
    fn after(self, last: Id, now_ms: i64) -> Result<Id> {
        let next = last.next().ok_or(Error::new(
            "ERR The stream has exhausted the last possible ID, unable to add more items",
        ))?;
        let id = match self {
            Self::Any => next.max(Id { ms: now_ms as u64, seq: 0 }),
            Self::Within(ms) if ms == next.ms => next,
            Self::Within(ms) => Id { ms, seq: 0 },
            Self::Exact(id) => id,
        };
        (id > last).then_some(id).ok_or(Error::new(
            "ERR The ID specified in XADD is equal or smaller than the target stream top item",
        ))
    }
}

#[derive(Default)]
struct Options<'a> {
    id: WantedId,
    needs_stream: bool,
    /// The producer, and its token unless that is to be derived from the fields.
    producer: Option<(&'a [u8], Option<&'a [u8]>)>,
    trim: TrimOptions,
}

impl<'a> Options<'a> {
    /// Reads up to and including the id.
    #[inline]
    fn read(&mut self, args: &mut Args<'a>) -> Result {
        while let Some(word) = args.optional().filter(|word| *word != b"*") {
            if word.is("NOMKSTREAM") {
                self.needs_stream = true;
            } else if word.is("IDMPAUTO") && !args.is_empty() {
                self.set_producer("IDMPAUTO", args.word()?, None)?;
            } else if word.is("IDMP") && args.len() >= 2 {
                self.set_producer("IDMP", args.word()?, args.optional())?;
            } else if !self.trim.read(word, args)? {
                self.id = WantedId::parse(word)?;
                break;
            }
        }
        Ok(())
    }

    fn set_producer(&mut self, option: &str, name: &'a [u8], token: Option<&'a [u8]>) -> Result {
        let problem = match (self.producer.replace((name, token)), name, token) {
            (Some(_), ..) => "IDMP/IDMPAUTO specified multiple times".into(),
            (_, [], _) => format!("{option} requires a non-empty producer ID"),
            (.., Some([])) => format!("{option} requires a non-empty idempotent ID"),
            _ => return Ok(()),
        };
        Err(format!("ERR syntax error, {problem}").into())
    }
}

fn xadd(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, mut options) = (args.word()?, Options::default());
    options.read(args)?;
    // Redis logs this form, though it refuses it from a client.
    if options.producer.is_some() && options.id != WantedId::Any && !ctx.is_replaying() {
        return Err(Error::new(
            "ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs",
        ));
    }
    let (trim, references) = (options.trim.finish(ctx, false)?, options.trim.references());
    let fields = args.pairs()?;
    if fields.is_empty() {
        return Err(args.wrong_arity());
    }
    if options.id == WantedId::Exact(Id::MIN) {
        return Err(Error::new("ERR The ID specified in XADD must be greater than 0-0"));
    }
    let token = options.producer.map(|(producer, given)| Token::new(producer, given, fields));
    let (now_ms, lapse_ms) = (ctx.now_ms(), idempotence::time_for_lapses_ms(ctx));
    let retention = Retention::of(ctx.config());
    let limits = BlockLimits {
        size_max: ctx.config().stream_node_max_bytes,
        entry_count_max: ctx.config().stream_node_max_entries,
    };

    let open = ctx.open(key);
    if options.needs_stream && !open.exists() {
        reply.null();
        return Ok(());
    }
    let mut writer = open.edit_or_else(Event::stream("xadd"), || Stream::new(retention))?;
    writer.count_changes(0);
    let stream = &mut *writer;
    stream.producers.sweep(lapse_ms);
    if let Some(token) = token.as_ref().filter(|_| options.id == WantedId::Any)
        && let Some(id) = stream.producers.find(token.producer, &token.bytes, lapse_ms)
    {
        stream.producers.duplicate_count = stream.producers.duplicate_count.wrapping_add(1);
        reply.id(id);
        return Ok(());
    }
    let id = options.id.after(stream.entries.last_id, now_ms)?;
    if size_of_fields(fields) > SIZE_MAX {
        return Err(Error::new("ERR Elements are too large to be stored"));
    }
    stream.entries.push(id, fields, limits);
    if let Some(token) = &token {
        stream.producers.record(token.producer, &token.bytes, id);
    }
    let mut trimmed = trim.map(|trim| stream.trim(trim, references)).filter(|done| done.count > 0);
    writer.count_changes(1);
    if trimmed.is_some() {
        writer.continue_as(trim::XTRIM);
        writer.announce_uncounted();
    }
    drop(writer);
    trimmed.iter_mut().for_each(|trimmed| trim::free(ctx, trimmed));
    if ctx.engine.effects.is_wanted() {
        log(ctx, (key, id, fields), token, trimmed.map(|trimmed| (trimmed, references)));
    }
    reply.id(id);
    Ok(())
}

/// A token is logged apart from its entry, so that a replay never takes the entry for a duplicate.
fn log(
    ctx: &mut Context,
    (key, id, fields): (&[u8], Id, &[Field]),
    token: Option<Token>,
    trimmed: Option<(Trimmed, References)>,
) {
    let trim = trimmed.map(|(trimmed, references)| trim::exact_options(&trimmed, references));
    let trim = trim.as_ref().map(|words| words.each_ref().map(|word| &word[..]));
    if let (Some([strategy, threshold, references]), None) = (&trim, &token) {
        let head: [&dyn Word; _] = [&"XADD", &key, strategy, threshold, references, &id];
        return ctx.log_as_many(&head, fields.as_flattened());
    }
    ctx.log_as_many(&[&"XADD", &key, &id], fields.as_flattened());
    if let Some(token) = token {
        ctx.log_as(&[&"XIDMPRECORD", &key, &token.producer, &&token.bytes[..], &id]);
    }
    if let Some(trim) = trim {
        ctx.log_as_many(&[&"XTRIM", &key], &trim);
    }
}

fn xsetid(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let too_small = |what| format!("ERR The ID specified in XSETID is smaller than {what}").into();
    let (key, id) = (args.word()?, ids::parse(args.word()?)?);
    let (mut added_count, mut max_deleted_id) = (None, Id::MIN);
    while !args.is_empty() {
        let [option, value] = args.words()?;
        if option.is("ENTRIESADDED") {
            let negative = |_| Error::new("ERR entries_added must be positive");
            added_count = Some(u64::try_from(value.integer()?).map_err(negative)?);
        } else if option.is("MAXDELETEDID") {
            max_deleted_id = ids::parse(value)?;
            if id < max_deleted_id {
                return Err(too_small("the provided max_deleted_entry_id"));
            }
        } else {
            return Err(Error::SYNTAX);
        }
    }
    let event = Event::stream("xsetid").unwatched();
    let mut stream = ctx.write::<Stream>(key, event)?.ok_or(Error::NO_SUCH_KEY)?;
    if id < stream.entries.max_deleted_id {
        return Err(too_small("current max_deleted_entry_id"));
    }
    if stream.entries.last().is_some_and(|last| id < last.id) {
        return Err(too_small("the target stream top item"));
    }
    if added_count.is_some_and(|count| count < stream.entries.len() as u64) {
        return Err(Error::new(
            "ERR The entries_added specified in XSETID is smaller than the target stream length",
        ));
    }
    let entries = &mut stream.entries;
    entries.last_id = id;
    entries.added_count = added_count.unwrap_or(entries.added_count);
    if max_deleted_id != Id::MIN {
        entries.max_deleted_id = max_deleted_id;
    }
    reply.ok();
    Ok(())
}
