//! Adding to HyperLogLogs, counting them and merging them.

use super::checked;
use crate::{
    commands::prelude::*,
    keyspace::{OpenKey, Writer},
    types::{
        Text,
        hyperloglog::{self, Registers},
    },
};

pub const FAMILY: Family = Family {
    group: "hyperloglog",
    categories: &[Category::HyperLogLog],
    commands: &[
        Command::new("pfadd", -2, pfadd)
            .flags(&[Write, DenyOom, Fast])
            .keys(&[Keys::at(1, &[Rw, Insert])])
            .member(2)
            .syntax("key [element...]")
            .about(
                "2.8.9",
                "O(1) for each element",
                "Adds elements to a HyperLogLog, creating it if need be.",
            ),
        Command::new("pfcount", -2, pfcount)
            .flags(&[ReadOnly, MayReplicate])
            .keys(&[Keys::from(1, &[Rw, Access])])
            .syntax("key...")
            .about(
                "2.8.9",
                "O(K) for K keys",
                "Estimates how many different elements some HyperLogLogs have seen.",
            ),
        Command::new("pfmerge", -2, pfmerge)
            .flags(&[Write, DenyOom])
            .keys(&[Keys::at(1, &[Rw, Access, Insert]), Keys::from(2, &[Ro, Access])])
            .syntax("destkey:key [sourcekey:key...]")
            .about("2.8.9", "O(K) for K keys", "Merges HyperLogLogs into the first."),
    ],
};

/// Opens a HyperLogLog for PFADD or PFMERGE. One that is refused is left as it was.
#[inline]
fn edit_or_create(key: OpenKey<'_>) -> Result<Writer<'_, Text>> {
    key.string()?.map(|string| checked(string.bytes)).transpose()?;
    key.edit_or_else(Event::string("pfadd"), || hyperloglog::empty().into())
}

fn pfadd(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, sparse_size_max) = (args.word()?, ctx.config().hll_sparse_max_bytes);
    let mut text = edit_or_create(ctx.open(key))?;
    let mut change_count = usize::from(text.is_new());
    let mut counter = checked(text.to_mut())?;
    if change_count > 0 {
        counter.forget_count();
    }
    let outcome = args.rest().iter().try_for_each(|element| {
        counter
            .add(element, sparse_size_max)
            .map(|has_changed| change_count += usize::from(has_changed))
    });
    text.count_changes(change_count);
    outcome?;
    reply.integer(change_count > 0);
    Ok(())
}

fn pfcount(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let count = match args.rest() {
        [key] => count_one(ctx, key)?,
        keys => {
            let mut registers = Registers::new(ctx.engine.hyperloglog_uses_simd);
            merge_keys(ctx, keys, &mut registers)?;
            registers.estimate()
        }
    };
    reply.integer(count);
    Ok(())
}

/// The count is cached in the string, which makes this read a change to log.
fn count_one(ctx: &mut Context, key: &[u8]) -> Result<u64> {
    let uses_simd = ctx.engine.hyperloglog_uses_simd;
    let Some(string) = ctx.read_string(key)? else { return Ok(0) };
    let counter = checked(string.bytes)?;
    if let Some(count) = counter.cached_count() {
        return Ok(count);
    }
    let mut registers = Registers::new(uses_simd);
    registers.merge(&counter)?;
    let count = registers.estimate();
    if let Some(mut text) = ctx.write::<Text>(key, Event::UNANNOUNCED)? {
        checked(text.to_mut())?.cache_count(count);
    }
    Ok(count)
}

fn pfmerge(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (keys, sparse_size_max) = (args.rest(), ctx.config().hll_sparse_max_bytes);
    let mut registers = Registers::new(ctx.engine.hyperloglog_uses_simd);
    merge_keys(ctx, keys, &mut registers)?;
    checked(edit_or_create(ctx.open(keys[0]))?.to_mut())?.assign(&registers, sparse_size_max)?;
    reply.ok();
    Ok(())
}

fn merge_keys(ctx: &mut Context, keys: &[&[u8]], registers: &mut Registers) -> Result {
    for key in keys {
        if let Some(string) = ctx.read_string(key)? {
            registers.merge(&checked(string.bytes)?)?;
        }
    }
    Ok(())
}
