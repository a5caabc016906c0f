//! Asking a filter about items, and about itself.

use super::{NOT_FOUND, family, items::BATCH_LEN, reader};
use crate::{commands::prelude::*, types::Bloom};

pub const FAMILY: Family = family(&[
    reader("bf.exists", 3, exists).member(2).syntax("key item").about(
        "1.0.0",
        "O(K) for K hashes",
        "Tells whether an item may have been added to a Bloom filter.",
    ),
    reader("bf.mexists", -3, mexists).member(2).syntax("key item...").about(
        "1.0.0",
        "O(K) for each item",
        "Tells which items may have been added to a Bloom filter.",
    ),
    reader("bf.card", 2, card).syntax("key").about(
        "2.4.4",
        "O(1)",
        "Returns how many items a Bloom filter has taken as new.",
    ),
    reader("bf.info", -2, info).syntax("key [CAPACITY|SIZE|FILTERS|ITEMS|EXPANSION]").about(
        "1.0.0",
        "O(1)",
        "Describes a Bloom filter.",
    ),
]);

/// Here a key of another type counts as missing.
#[inline]
fn filter_or_nothing<'a>(ctx: &'a mut Context, key: &[u8]) -> Option<&'a Bloom> {
    ctx.read(key).unwrap_or_default()
}

fn exists(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, item] = args.words()?;
    reply.boolean(filter_or_nothing(ctx, key).is_some_and(|bloom| bloom.contains(item)));
    Ok(())
}

fn mexists(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let bloom = filter_or_nothing(ctx, args.word()?);
    reply.array(args.len());
    for batch in args.rest().chunks(BATCH_LEN) {
        if let Some(bloom) = bloom {
            batch.iter().for_each(|item| bloom.prefetch_item(item));
        }
        batch
            .iter()
            .for_each(|item| reply.boolean(bloom.is_some_and(|bloom| bloom.contains(item))));
    }
    Ok(())
}

fn card(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(ctx.read(args.word()?)?.map_or(0, Bloom::item_count));
    Ok(())
}

fn info(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    if args.len() > 2 {
        return Err(args.wrong_arity());
    }
    let bloom = ctx.read::<Bloom>(args.word()?)?.ok_or(NOT_FOUND)?;
    let facts = [
        ("CAPACITY", ("Capacity", Some(bloom.capacity()))),
        ("SIZE", ("Size", Some(bloom.nominal_size()))),
        ("FILTERS", ("Number of filters", Some(bloom.filters().len() as u64))),
        ("ITEMS", ("Number of items inserted", Some(bloom.item_count()))),
        ("EXPANSION", ("Expansion rate", bloom.is_scaling().then_some(bloom.expansion().into()))),
    ];
    let write = |reply: &mut Reply, is_labelled: bool, (label, value): (&str, Option<u64>)| {
        if is_labelled {
            reply.status(label);
        }
        match value {
            Some(value) => reply.integer(value),
            None => reply.null(),
        }
    };
    if args.is_empty() {
        reply.map(facts.len());
        facts.iter().for_each(|(_, fact)| write(reply, true, *fact));
    } else {
        let fact = args.choice(&facts).ok_or(Error::new("Invalid information value"))?;
        let is_map = reply.is_resp3();
        if is_map {
            reply.map(1)
        } else {
            reply.array(1)
        }
        write(reply, is_map, fact);
    }
    Ok(())
}
