//! The patterns of BY and GET, which lead from an element to a string or a hash's field.

use super::texts::Texts;
use crate::{commands::prelude::*, keyspace::Entry, types::Hash};

#[derive(Clone, Copy)]
pub enum Pattern<'a> {
    /// `#`
    Element,
    /// `prefix*suffix`, perhaps followed by `->field`.
    Key { prefix: &'a [u8], suffix: &'a [u8], field: Option<&'a [u8]> },
    /// Without a `*` it leads nowhere.
    Constant,
}

impl<'a> Pattern<'a> {
    pub fn parse(text: &'a [u8]) -> Self {
        let Some(star) = memchr::memchr(b'*', text) else {
            return if text == b"#" { Self::Element } else { Self::Constant };
        };
        let (prefix, rest) = (&text[..star], &text[star + 1..]);
        match memchr::memmem::find(rest, b"->").filter(|arrow| arrow + 2 < rest.len()) {
            Some(arrow) => {
                Self::Key { prefix, suffix: &rest[..arrow], field: Some(&rest[arrow + 2..]) }
            }
            None => Self::Key { prefix, suffix: rest, field: None },
        }
    }

    /// What each element leads to. A key of the wrong type counts as missing.
    pub fn look_up(self, ctx: &mut Context, elements: &Texts) -> Texts {
        const BATCH_LEN: usize = 32;
        let mut found = Texts::default();
        let (prefix, suffix, field) = match self {
            Self::Key { prefix, suffix, field } => (prefix, suffix, field),
            Self::Element => return elements.clone(),
            Self::Constant => {
                (0..elements.len()).for_each(|_| found.push(None));
                return found;
            }
        };
        let mut keys = [const { Vec::new() }; BATCH_LEN];
        for start in (0..elements.len()).step_by(BATCH_LEN) {
            let keys = &mut keys[..BATCH_LEN.min(elements.len() - start)];
            for (key, index) in keys.iter_mut().zip(start..) {
                key.clear();
                [prefix, elements.get(index).unwrap_or_default(), suffix]
                    .iter()
                    .for_each(|part| key.extend_from_slice(part));
            }
            ctx.for_each_key(keys, Vec::as_slice, |ctx, key| {
                let horizon_ms = ctx.field_horizon_ms();
                found.push(ctx.entry(key).and_then(|entry| read(entry, field, horizon_ms)))
            });
        }
        found
    }
}

fn read<'a>(entry: &'a Entry, field: Option<&'a [u8]>, horizon_ms: i64) -> Option<&'a [u8]> {
    match field {
        Some(field) => entry.get::<Hash>().ok()?.value_at(field, horizon_ms),
        None => Some(entry.string().ok()?.bytes),
    }
}
