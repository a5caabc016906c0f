//! SORT's options.

use std::ops::Range;

use super::pattern::Pattern;
use crate::{commands::prelude::*, engine::Slot};

#[derive(Default)]
pub struct Options<'a> {
    /// False after a BY that names no key.
    pub sorts: bool,
    pub by: Option<Pattern<'a>>,
    pub gets: Vec<Pattern<'a>>,
    pub is_descending: bool,
    pub is_alphabetic: bool,
    /// Whether the source has no order of its own for equal weights to keep.
    pub is_unordered: bool,
    pub destination: Option<&'a [u8]>,
    offset: usize,
    count: Option<usize>,
}

impl<'a> Options<'a> {
    pub fn parse(ctx: &Context, args: &mut Args<'a>) -> Result<Self> {
        let (mut options, request) = (Self { sorts: true, ..Self::default() }, args.request());
        while let Some(word) = args.optional() {
            if let Some(is_descending) = word.choice(&[("ASC", false), ("DESC", true)]) {
                options.is_descending = is_descending;
            } else if word.is("ALPHA") {
                options.is_alphabetic = true;
            } else if word.is("LIMIT") {
                let [offset, count] = args.words()?;
                options.offset = offset.integer()?.max(0) as usize;
                options.count = count.integer()?.try_into().ok();
            } else if word.is("STORE") && args.command().has(Write) {
                options.destination = Some(args.word()?);
            } else if word.is("BY") {
                let pattern = args.word()?;
                match *options.by.insert(Pattern::parse(pattern)) {
                    Pattern::Key { .. } => permit(ctx, request, "BY", Some(pattern))?,
                    _ => options.sorts = false,
                }
            } else if word.is("GET") {
                let pattern = args.word()?;
                options.gets.push(Pattern::parse(pattern));
                permit(ctx, request, "GET", Some(pattern).filter(|pattern| *pattern != b"#"))?;
            } else {
                return Err(Error::SYNTAX);
            }
        }
        Ok(options)
    }

    /// A set's own order differs between servers, so it must not reach the data.
    pub fn adapt_to_set(&mut self, is_in_script: bool) {
        self.is_unordered = true;
        if !self.sorts && (is_in_script || self.destination.is_some()) {
            self.sorts = true;
            self.is_alphabetic = true;
            self.by = None;
        }
    }

    /// The places, among `len` in the final order, that LIMIT asks for.
    pub fn window(&self, len: usize) -> Range<usize> {
        let start = self.offset.min(len);
        start..start + self.count.unwrap_or(len).min(len - start)
    }

    pub fn to_collect(&self, len: usize) -> Range<usize> {
        if self.sorts { 0..len } else { self.window(len) }
    }
}

/// A pattern leads to keys that the request does not name, so neither routing nor ACL saw them.
fn permit(ctx: &Context, request: &[&[u8]], option: &str, pattern: Option<&[u8]>) -> Result {
    let may_stray = |pattern| Slot::of_pattern(pattern) != Some(Slot::of(request[1]));
    let reason = if ctx.engine.binds_to_slots(ctx.client) && pattern.is_some_and(may_stray) {
        "in Cluster mode when keys formed by the pattern may be in different slots"
    } else if !ctx.may_read_any_key(request) {
        "due to insufficient ACL permissions"
    } else {
        return Ok(());
    };
    Err(format!("ERR {option} option of SORT denied {reason}.").into())
}

/// The source, and the last destination.
pub fn find_keys(words: &[&[u8]]) -> Vec<KeyUse> {
    let (mut keys, mut position) = (vec![KeyUse::new(1, &[Ro, Access])], 2);
    while position + 1 < words.len() {
        if words[position].is("STORE") {
            keys.truncate(1);
            keys.push(KeyUse::new(position + 1, &[Ow, Update]));
        }
        position += words[position]
            .choice(&[("LIMIT", 3), ("BY", 2), ("GET", 2), ("STORE", 2)])
            .unwrap_or(1);
    }
    keys
}
