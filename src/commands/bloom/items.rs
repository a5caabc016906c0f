//! Adding items to a filter.

use super::{
    CHANGE, NOT_FOUND,
    create::{allocate, create, default_plan},
    family, writer,
};
use crate::{
    commands::prelude::*,
    config::{BLOOM_CAPACITIES, BLOOM_EXPANSIONS, parse_error_rate},
    resp::Word,
    types::bloom::{Bloom, Plan},
};

pub const FAMILY: Family = family(&[
    writer("bf.add", 3, add)
        .member(2)
        .syntax("key item")
        .about("1.0.0", "O(K) for K hashes", "Adds an item to a Bloom filter, creating it if need be."),
    writer("bf.madd", -3, madd)
        .member(2)
        .syntax("key item...")
        .about("1.0.0", "O(K) for each item", "Adds items to a Bloom filter, creating it if need be."),
    writer("bf.insert", -4, insert)
        .member(-1)
        .syntax("key [CAPACITY capacity:int] [ERROR error:float] [EXPANSION expansion:int] [NOCREATE] [NONSCALING] ITEMS item...")
        .about("1.0.0", "O(K) for each item", "Adds items to a Bloom filter, and says how to create it."),
]);

/// How many items of one command are prefetched together.
pub const BATCH_LEN: usize = 32;

fn add(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, item] = args.words()?;
    reply.boolean(add_item(ctx, key, item)?);
    Ok(())
}

fn madd(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    add_items(ctx, args.word()?, Some(default_plan(ctx)), args.rest(), reply)
}

fn insert(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, mut plan, mut may_create) = (args.word()?, default_plan(ctx), true);
    let arity = args.wrong_arity();
    let mut next = || args.optional().ok_or_else(|| arity.clone());
    loop {
        match next()? {
            word if word.is("ITEMS") => break,
            word if word.is("NOCREATE") => may_create = false,
            word if word.is("NONSCALING") => plan.is_scaling = false,
            word if word.is("ERROR") => {
                plan.error_rate = parse_error_rate(next()?).ok_or(Error::new("Bad error rate"))?
            }
            word if word.is("CAPACITY") => {
                plan.capacity =
                    next()?.integer_in(BLOOM_CAPACITIES, Error::new("Bad capacity"))? as u64
            }
            word if word.is("EXPANSION") => {
                plan.expansion =
                    next()?.integer_in(BLOOM_EXPANSIONS, Error::new("Bad expansion"))? as u32
            }
            _ => return Err(Error::new("Unknown argument received")),
        }
    }
    if args.is_empty() {
        return Err(arity);
    }
    add_items(ctx, key, may_create.then_some(plan), args.rest(), reply)
}

/// An item that cannot be added ends the reply with its error; those before it stay.
fn add_items(
    ctx: &mut Context,
    key: &[u8],
    plan: Option<Plan>,
    items: &[&[u8]],
    reply: &mut Reply,
) -> Result {
    if ctx.open(key).get::<Bloom>()?.is_none() {
        create_for(ctx, key, plan.ok_or(NOT_FOUND)?, items)?;
    }
    let (deferred, mut len) = (reply.defer(), 0);
    let outcome = items.chunks(BATCH_LEN).try_for_each(|batch| {
        if let Some(bloom) = ctx.open(key).get::<Bloom>()? {
            batch.iter().for_each(|item| bloom.prefetch_item(item));
        }
        batch.iter().try_for_each(|item| {
            len += 1;
            add_item(ctx, key, item).map(|is_new| reply.boolean(is_new))
        })
    });
    if let Err(error) = outcome {
        ctx.engine.report(&error, reply);
    }
    reply.finish(deferred, Reply::array, len);
    Ok(())
}

#[inline]
fn add_item(ctx: &mut Context, key: &[u8], item: &[u8]) -> Result<bool> {
    loop {
        if let Some(mut bloom) = ctx.write::<Bloom>(key, CHANGE)? {
            let outcome = bloom.insert(item);
            bloom.count_changes((outcome == Some(true)).into());
            if let Some(is_new) = outcome {
                return Ok(is_new);
            }
        }
        make_room(ctx, key, item)?;
    }
}

/// Creates the filter, or extends it if it exists.
#[cold]
fn make_room(ctx: &mut Context, key: &[u8], item: &[u8]) -> Result {
    let found = ctx.open(key).get::<Bloom>()?.map(|bloom| (bloom.is_scaling(), bloom.next_shape()));
    let next = match found {
        None => return create_for(ctx, key, default_plan(ctx), &[item]),
        Some((false, _)) => return Err(Error::new("ERR non scaling filter is full")),
        Some((true, shape)) => {
            allocate(ctx, shape).ok_or(Error::new("ERR problem inserting into filter"))?
        }
    };
    ctx.write::<Bloom>(key, CHANGE)?.ok_or(NOT_FOUND)?.grow(next);
    Ok(())
}

/// Creates a filter for its first items. The log gets the whole plan, because whoever replays it
/// may have other settings.
fn create_for(ctx: &mut Context, key: &[u8], plan: Plan, items: &[&[u8]]) -> Result {
    create(ctx, key, plan)?;
    let expansion = u64::from(plan.expansion);
    let mut head: Vec<&dyn Word> = vec![
        &"BF.INSERT",
        &key,
        &"CAPACITY",
        &plan.capacity,
        &"ERROR",
        &plan.error_rate,
        &"EXPANSION",
        &expansion,
    ];
    if !plan.is_scaling {
        head.push(&"NONSCALING");
    }
    head.push(&"ITEMS");
    ctx.log_as_many(&head, items);
    Ok(())
}
