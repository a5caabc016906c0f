//! Changing part of a string.

use crate::commands::prelude::*;

pub const FAMILY: Family = Family {
    group: "string",
    categories: &[Category::String],
    commands: &[
        Command::new("append", 3, append)
            .flags(&[Write, DenyOom, Fast])
            .keys(&[Keys::at(1, &[Rw, Insert])])
            .syntax("key value")
            .about(
                "2.0.0",
                "O(1) amortised",
                "Adds to the end of a string, creating it if need be.",
            ),
        Command::new("setrange", 4, setrange)
            .flags(&[Write, DenyOom])
            .keys(&[Keys::at(1, &[Rw, Update])])
            .syntax("key offset:int value")
            .about(
                "2.2.0",
                "O(N) for N bytes written or padded",
                "Overwrites part of a string, padding it with zeros.",
            ),
    ],
};

fn check_string_len(len: usize, len_max: usize) -> Result {
    if len <= len_max {
        Ok(())
    } else {
        Err(Error::new("ERR string exceeds maximum allowed size (proto-max-bulk-len)"))
    }
}

fn append(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    const APPEND: Event = Event::string("append");
    let ([key, suffix], len_max) = (args.words()?, ctx.string_len_max());
    let mut key = ctx.open(key);
    let len = key.string()?.unwrap_or_default().len() + suffix.len();
    check_string_len(len, len_max)?;
    match key.exists() {
        true => key.edit_string(len, APPEND, |string, _| patch_at(string, len, suffix))?,
        false => key.update_string(suffix, APPEND),
    }
    reply.integer(len);
    Ok(())
}

fn setrange(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, offset, patch, len_max) =
        (args.word()?, args.integer()?, args.word()?, ctx.string_len_max());
    let offset = usize::try_from(offset).map_err(|_| Error::new("ERR offset is out of range"))?;
    let key = ctx.open(key);
    let mut len = key.string()?.unwrap_or_default().len();
    if !patch.is_empty() {
        let end = offset + patch.len();
        check_string_len(end, len_max)?;
        key.edit_string(end, Event::string("setrange"), |string, _| patch_at(string, end, patch))?;
        len = len.max(end);
    }
    reply.integer(len);
    Ok(())
}

/// Writes `patch` so that it ends at `end`. That is one change.
fn patch_at(string: &mut [u8], end: usize, patch: &[u8]) -> usize {
    string[end - patch.len()..end].copy_from_slice(patch);
    1
}
