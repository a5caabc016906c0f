//! SORT: a list, set or sorted set in the order of its elements or of the keys that they name.

mod options;
mod order;
mod pattern;
mod texts;

use options::Options;
use texts::Texts;

use super::prelude::*;
use crate::types::{
    List, Set, SortedSet,
    list::{Element, End, Limit},
    sorted_set::Direction,
};

pub const FAMILIES: &[&Family] = &[&Family {
    group: "generic",
    categories: &[Category::Set, Category::SortedSet, Category::List, Category::Dangerous],
    commands: &[
        Command::new("sort", -2, sort)
            .flags(&[Write, DenyOom])
            .keys(&[Keys::at(1, &[Ro, Access]), Keys::unknown(&[Ro, Access]), Keys::unknown(&[Ow, Update])])
            .key_finder(options::find_keys)
            .syntax("key [BY pattern:pattern] [LIMIT offset:int count:int] [<GET pattern:pattern>...] [ASC|DESC] [ALPHA] [STORE destination:key]")
            .about("1.0.0", COST, "Sorts a list, set or sorted set, and returns or stores the result."),
        Command::new("sort_ro", -2, sort)
            .flags(&[ReadOnly])
            .keys(&[Keys::at(1, &[Ro, Access]), Keys::unknown(&[Ro, Access])])
            .key_finder(|_| vec![KeyUse::new(1, &[Ro, Access])])
            .syntax("key [BY pattern:pattern] [LIMIT offset:int count:int] [<GET pattern:pattern>...] [ASC|DESC] [ALPHA]")
            .about("7.0.0", COST, "Returns a list, set or sorted set, sorted."),
    ],
}];

const COST: &str = "O(N + M log M) for M of N elements returned";

fn sort(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, mut options) = (args.word()?, Options::parse(ctx, args)?);
    let mut elements = collect(ctx, key, &mut options)?;
    if options.sorts {
        elements = order::sort(ctx, &elements, &options)?;
    }
    let columns: Vec<Texts> = match &options.gets[..] {
        [] => vec![elements],
        patterns => patterns.iter().map(|pattern| pattern.look_up(ctx, &elements)).collect(),
    };
    let results =
        (0..columns[0].len()).flat_map(|row| columns.iter().map(move |column| column.get(row)));
    let len = columns.len() * columns[0].len();
    let Some(destination) = options.destination else {
        reply.array(len);
        results.for_each(|result| reply.bulk_or_null(result));
        return Ok(());
    };
    let (mut list, limit) = (List::default(), Limit::of(ctx.config()));
    results
        .for_each(|result| list.push(End::Back, Element::new(result.unwrap_or_default()), limit));
    ctx.open(destination).store(list, Event::list("sortstore"));
    // Redis counts each element as a change.
    ctx.engine.keyspace.state.change_count += len.saturating_sub(1) as u64;
    reply.integer(len);
    Ok(())
}

/// Copies the elements out: all of them if they are to be sorted, or else just the result.
fn collect(ctx: &mut Context, key: &[u8], options: &mut Options) -> Result<Texts> {
    let (mut texts, is_in_script) = (Texts::default(), ctx.origin == crate::engine::Origin::Script);
    let Some(entry) = ctx.entry(key) else { return Ok(texts) };
    if let Ok(set) = entry.get::<Set>() {
        options.adapt_to_set(is_in_script);
        let wanted = options.to_collect(set.len());
        set.iter().take(wanted.end).skip(wanted.start).for_each(|member| texts.push(Some(&member)));
        return Ok(texts);
    }
    let is_reversed = options.is_descending && !options.sorts;
    let positions = |len: usize| {
        let wanted = options.to_collect(len);
        if is_reversed { len - wanted.end..len - wanted.start } else { wanted }
    };
    if let Ok(list) = entry.get::<List>() {
        let elements = list.range(positions(list.len()));
        let push = |element: Element| texts.push(Some(element.text(&mut itoa::Buffer::new())));
        if is_reversed {
            elements.rev().for_each(push)
        } else {
            elements.for_each(push)
        }
        return Ok(texts);
    }
    let set = entry.get::<SortedSet>()?;
    let direction = if is_reversed { Direction::Descending } else { Direction::Ascending };
    set.range(positions(set.len()), direction).for_each(|(member, _)| texts.push(Some(member)));
    // Redis leaves a sorted set in its large encoding, which OBJECT ENCODING shows.
    if set.is_listpack()
        && let Some(mut set) = ctx.write::<SortedSet>(key, Event::UNANNOUNCED)?
    {
        set.leave_listpack();
        set.count_changes(0);
    }
    Ok(texts)
}
