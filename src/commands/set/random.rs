//! Picking members at random.

use rand::{SeedableRng, rngs::SmallRng};
use smallvec::SmallVec;

use super::reply_members;
use crate::{
    commands::{
        common::picks::{self, Picks},
        prelude::*,
    },
    types::Set,
};

/// The most members in one logged SREM.
const LOGGED_COUNT_MAX: usize = 1024;

pub const FAMILY: Family = Family {
    group: "set",
    categories: &[Category::Set],
    commands: &[
        Command::new("spop", -2, spop)
            .flags(&[Write, Fast])
            .keys(&[Keys::at(1, &[Rw, Access, Delete])])
            .tips(&["nondeterministic_output"])
            .syntax("key [count:int]")
            .about("1.0.0", "O(N) for N members returned", "Removes members at random."),
        Command::new("srandmember", -2, srandmember)
            .flags(&[ReadOnly])
            .keys(READ_KEY)
            .tips(&["nondeterministic_output"])
            .syntax("key [count:int]")
            .about("1.0.0", "O(N) for N members returned", "Picks members at random."),
    ],
};

fn spop(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let key = args.word()?;
    let stated_count = match args.len() {
        0 => None,
        1 => Some(args.count()?),
        _ => return Err(Error::SYNTAX),
    };
    let (count, mut rng) = (stated_count.unwrap_or(1), SmallRng::from_rng(&mut ctx.engine.rng));
    let is_logged = ctx.engine.effects.is_wanted();
    let Some(mut set) = ctx.write::<Set>(key, Event::set("spop"))? else {
        match stated_count {
            Some(_) => reply.set(0),
            None => reply.null(),
        }
        return Ok(());
    };
    let len = set.len();
    set.count_changes(count.min(len));
    if stated_count.is_some() && count >= len {
        reply_members(Some(&std::mem::take(&mut *set)), reply);
        drop(set);
        ctx.log_as(&[&"DEL", &key]);
        return Ok(());
    }
    if stated_count.is_some() {
        reply.set(count);
    }
    let mut popped = SmallVec::<[SmallVec<[u8; 40]>; 1]>::new();
    for _ in 0..count {
        set.pop(&mut rng, |member| {
            reply.bulk(member);
            popped.extend(is_logged.then(|| SmallVec::from_slice(member)));
        });
    }
    drop(set);
    for batch in popped.chunks(LOGGED_COUNT_MAX) {
        let members: SmallVec<[&[u8]; 8]> = batch.iter().map(SmallVec::as_slice).collect();
        ctx.log_as_many(&[&"SREM", &key], &members);
    }
    Ok(())
}

fn srandmember(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let key = args.word()?;
    let picks = match args.len() {
        0 => None,
        1 => Some(Picks::parse(args)?),
        _ => return Err(Error::SYNTAX),
    };
    let mut rng = SmallRng::from_rng(&mut ctx.engine.rng);
    match (ctx.read::<Set>(key)?, picks) {
        (set, None) => reply.bulk_or_null(set.and_then(|set| set.random(&mut rng))),
        (None, Some(_)) => reply.array(0),
        (Some(set), Some(Picks::Distinct(count))) => reply.bulks(set.sample(count, &mut rng)),
        (Some(set), Some(Picks::Repeating(count))) => {
            let mut draws = set.draws(&mut rng);
            reply.array(count);
            picks::repeat(count, reply, |reply| reply.bulk_or_null(draws.next()))?;
        }
    }
    Ok(())
}
