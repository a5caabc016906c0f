//! XTRIM, and the options that it shares with XADD.

use super::{family, ids};
use crate::{
    commands::prelude::*,
    text::parse_integer,
    types::{
        Stream,
        stream::{References, Threshold, Trim, Trimmed},
    },
};

pub const FAMILY: Family = family(&[Command::new("xtrim", -4, xtrim)
    .flags(&[Write])
    .keys(&[Keys::at(1, &[Rw, Delete])])
    .tips(&["nondeterministic_output"])
    .syntax("key <MAXLEN|MINID> [=|~] threshold [LIMIT count:int] [KEEPREF|DELREF|ACKED]")
    .about("5.0.0", "O(N) in the entries removed", "Removes the oldest entries of a stream.")]);

pub const XTRIM: Event = Event::stream("xtrim");

pub const REFERENCES: &[(&str, References)] = &[
    ("KEEPREF", References::Keep),
    ("DELREF", References::Delete),
    ("ACKED", References::Respect),
];

#[derive(Default)]
pub struct TrimOptions {
    threshold: Option<Threshold>,
    is_approximate: bool,
    limit: Option<usize>,
    references: Option<References>,
}

impl TrimOptions {
    /// Reads the option that `word` starts, and returns false if it starts none.
    pub fn read(&mut self, word: &[u8], args: &mut Args) -> Result<bool> {
        let not_negative = |text: &[u8], error| {
            usize::try_from(parse_integer(text).ok_or(Error::NOT_INTEGER)?).map_err(|_| error)
        };
        if (word.is("MAXLEN") || word.is("MINID")) && !args.is_empty() {
            if self.threshold.is_some() {
                return Err(Error::new(
                    "ERR syntax error, MAXLEN and MINID options at the same time are not compatible",
                ));
            }
            self.is_approximate =
                args.len() > 1 && args.choice(&[("~", true), ("=", false)]) == Some(true);
            self.threshold = Some(if word.is("MINID") {
                Threshold::MinId(ids::parse(args.word()?)?)
            } else {
                let negative = Error::new("ERR The MAXLEN argument must be >= 0.");
                Threshold::MaxLen(not_negative(args.word()?, negative)?)
            });
        } else if word.is("LIMIT") && !args.is_empty() {
            let negative = Error::new("ERR The LIMIT argument must be >= 0.");
            self.limit = Some(not_negative(args.word()?, negative)?);
        } else if self.references.is_none() {
            self.references = word.choice(REFERENCES);
            return Ok(self.references.is_some());
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    pub fn references(&self) -> References {
        self.references.unwrap_or_default()
    }

    /// Checks the options against each other.
    #[inline]
    pub fn finish(&self, ctx: &Context, is_required: bool) -> Result<Option<Trim>> {
        let problem = match (self.threshold, self.limit) {
            (None, Some(1..)) => "LIMIT cannot be used without specifying a trimming strategy",
            (None, _) if is_required => "XTRIM must be called with a trimming strategy",
            (_, Some(_)) if !self.is_approximate && !ctx.is_replaying() => {
                "LIMIT cannot be used without the special ~ option"
            }
            (None, _) => return Ok(None),
            (Some(threshold), _) => {
                let (is_approximate, count_max) = (self.is_approximate, self.count_max(ctx));
                return Ok(Some(Trim { threshold, is_approximate, count_max }));
            }
        };
        Err(format!("ERR syntax error, {problem}").into())
    }

    fn count_max(&self, ctx: &Context) -> usize {
        match (self.limit, ctx.config().stream_node_max_entries) {
            _ if !self.is_approximate => usize::MAX,
            (Some(0), _) => usize::MAX,
            (Some(limit), _) => limit,
            (None, 0) => 10_000,
            (None, block_len) => 100 * block_len.min(10_000),
        }
    }
}

fn xtrim(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, mut options) = (args.word()?, TrimOptions::default());
    while let Some(word) = args.optional() {
        if !options.read(word, args)? {
            return Err(Error::SYNTAX);
        }
    }
    let trim = options.finish(ctx, true)?.ok_or(Error::SYNTAX)?;
    let mut trimmed = Trimmed::default();
    if let Some(mut stream) = ctx.write::<Stream>(key, XTRIM)? {
        trimmed = stream.trim(trim, options.references());
        stream.count_changes(trimmed.count);
    }
    if trimmed.count > 0 {
        let [strategy, threshold, references] = exact_options(&trimmed, options.references());
        ctx.log_as(&[&"XTRIM", &key, &&*strategy, &&*threshold, &&*references]);
    }
    reply.integer(trimmed.count);
    free(ctx, &mut trimmed);
    Ok(())
}

#[inline]
pub fn free(ctx: &mut Context, trimmed: &mut Trimmed) {
    ctx.engine.keyspace.dispose(trimmed.blocks_size, 1, std::mem::take(&mut trimmed.blocks));
}

/// Options that remove the same entries again, wherever the blocks of whoever replays them end.
pub fn exact_options(trimmed: &Trimmed, references: References) -> [Spelled; 3] {
    let spell = Spelled::from_slice;
    let name = REFERENCES.iter().find(|(_, each)| *each == references).map_or("", |(name, _)| name);
    match trimmed.last.next() {
        Some(first_kept) => [spell(b"MINID"), spell(&first_kept.text()), spell(name.as_bytes())],
        None => [spell(b"MAXLEN"), spell(b"0"), spell(name.as_bytes())],
    }
}

type Spelled = smallvec::SmallVec<[u8; 24]>;
