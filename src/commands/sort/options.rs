//! SORT's options.

use std::ops::Range;

use super::pattern::Pattern;
use crate::commands::prelude::*;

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
        let permit = |option: &str| match ctx.may_read_any_key(request) {
            true => Ok(()),
            false => Err(Error::from(format!(
                "ERR {option} option of SORT denied due to insufficient ACL permissions."
            ))),
        };
        while let Some(word) = args.optional() {
            if let Some(is_descending) = word.choice(&[("ASC", false), ("DESC", true)]) {
                options.is_descending = is_descending;
            } else if word.is("ALPHA") {
                options.is_alphabetic = true;
            } else if word.is("LIMIT") {
                let [offset, count] = args.words()?;
                (options.offset, options.count) =
                    (offset.integer()?.max(0) as usize, count.integer()?.try_into().ok());
            } else if word.is("STORE") && args.command().has(Write) {
                options.destination = Some(args.word()?);
            } else if word.is("BY") {
                match *options.by.insert(Pattern::parse(args.word()?)) {
                    Pattern::Key { .. } => permit("BY")?,
                    _ => options.sorts = false,
                }
            } else if word.is("GET") {
                options.gets.push(Pattern::parse(args.word()?));
                permit("GET")?;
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
            (self.sorts, self.is_alphabetic, self.by) = (true, true, None);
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
