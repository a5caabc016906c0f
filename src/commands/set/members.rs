//! Adding, removing, finding and listing members.

use std::ops::Deref;

use smallvec::SmallVec;

use super::reply_members;
use crate::{
    commands::{
        common::scan::{self, Scan},
        prelude::*,
    },
    types::{
        Set,
        set::{BATCH_LEN, Limits, Member},
    },
};

pub const FAMILY: Family = Family {
    group: "set",
    categories: &[Category::Set],
    commands: &[
        Command::new("sadd", -3, sadd)
            .flags(&[Write, DenyOom, Fast])
            .keys(&[Keys::at(1, &[Rw, Insert])])
            .member(2)
            .syntax("key member...")
            .about("1.0.0", "O(1) a member", "Adds members, and counts those that are new."),
        Command::new("srem", -3, srem)
            .flags(&[Write, Fast])
            .keys(&[Keys::at(1, &[Rw, Delete])])
            .member(2)
            .syntax("key member...")
            .about("1.0.0", "O(1) a member", "Removes members, and the key with the last of them."),
        Command::new("smove", 4, smove)
            .flags(&[Write, Fast])
            .keys(&[Keys::at(1, &[Rw, Access, Delete]), Keys::at(2, &[Rw, Insert])])
            .member(3)
            .syntax("source:key destination:key member")
            .about("1.0.0", "O(1)", "Moves a member from one set to another."),
        Command::new("sismember", 3, sismember)
            .flags(&[ReadOnly, Fast])
            .keys(&[Keys::at(1, &[Ro])])
            .member(2)
            .syntax("key member")
            .about("1.0.0", "O(1)", "Tells whether a set has a member."),
        Command::new("smismember", -3, smismember)
            .flags(&[ReadOnly, Fast])
            .keys(READ_KEY)
            .member(2)
            .syntax("key member...")
            .about("6.2.0", "O(1) a member", "Tells which of several members a set has."),
        Command::new("scard", 2, scard)
            .flags(&[ReadOnly, Fast])
            .keys(&[Keys::at(1, &[Ro])])
            .syntax("key")
            .about("1.0.0", "O(1)", "Counts the members of a set."),
        Command::new("smembers", 2, smembers)
            .flags(&[ReadOnly])
            .keys(READ_KEY)
            .tips(&["nondeterministic_output_order"])
            .syntax("key")
            .about("1.0.0", "O(N) for N members", "Lists all members of a set."),
        Command::new("sscan", -3, sscan)
            .flags(&[ReadOnly])
            .keys(READ_KEY)
            .tips(&["nondeterministic_output"])
            .syntax("key cursor:int [MATCH pattern:pattern] [COUNT count:int]")
            .about("2.8.0", "O(N) for a count of N", "Lists a set a page at a time."),
    ],
};

/// Counts the members for which `test` holds, prefetching them a batch ahead.
#[inline]
fn count_members<S: Deref<Target = Set>>(
    mut set: S,
    members: &[&[u8]],
    mut test: impl FnMut(&mut S, &[u8]) -> bool,
) -> usize {
    let mut count = 0;
    for batch in members.chunks(BATCH_LEN) {
        if batch.len() > 1 {
            set.prefetch_members(batch.iter().copied());
        }
        count += batch.iter().filter(|member| test(&mut set, member)).count();
    }
    count
}

fn sadd(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(add(ctx, args.word()?, args.rest())?);
    Ok(())
}

/// There must be a member. Returns how many are new.
#[inline]
fn add(ctx: &mut Context, key: &[u8], members: &[&[u8]]) -> Result<usize> {
    let limits = Limits::of(ctx.config());
    let create = || Set::starting_with(members[0], members.len(), limits);
    let mut writer = ctx.open(key).edit_or_else(Event::set("sadd"), create)?;
    let set = &mut *writer;
    set.expect(members.len(), limits);
    let count = count_members(set, members, |set, member| set.insert(member, limits));
    writer.count_changes(count);
    Ok(count)
}

fn srem(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(remove(ctx, args.word()?, args.rest())?);
    Ok(())
}

/// Returns how many of the members there were.
#[inline]
fn remove(ctx: &mut Context, key: &[u8], members: &[&[u8]]) -> Result<usize> {
    let Some(mut set) = ctx.write::<Set>(key, Event::set("srem"))? else { return Ok(0) };
    let count = count_members(&mut *set, members, |set, member| set.remove(member));
    set.count_changes(count);
    Ok(count)
}

fn smove(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [source, destination, member] = args.words()?;
    let has_member = ctx.open(source).get::<Set>()?.map(|set| set.contains(member));
    if has_member.is_some() {
        ctx.open(destination).get::<Set>()?;
    }
    if has_member == Some(true) && source != destination {
        remove(ctx, source, &[member])?;
        add(ctx, destination, &[member])?;
    }
    reply.integer(has_member == Some(true));
    Ok(())
}

fn sismember(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, member] = args.words()?;
    reply.integer(ctx.read::<Set>(key)?.is_some_and(|set| set.contains(member)));
    Ok(())
}

fn smismember(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let empty = Set::default();
    let set = ctx.read(args.word()?)?.unwrap_or(&empty);
    reply.array(args.len());
    count_members(set, args.rest(), |set, member| {
        let is_member = set.contains(member);
        reply.integer(is_member);
        is_member
    });
    Ok(())
}

fn scard(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply.integer(ctx.read(args.word()?)?.map_or(0, Set::len));
    Ok(())
}

fn smembers(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    reply_members(ctx.read(args.word()?)?, reply);
    Ok(())
}

fn sscan(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, cursor) = (args.word()?, scan::cursor(args)?);
    let (mut members, mut next_cursor) = (SmallVec::<[Member; 32]>::new(), 0);
    if let Some(set) = ctx.read::<Set>(key)? {
        let scan = Scan::parse(args)?;
        next_cursor = set.scan(cursor, scan.count, |member| {
            members.extend(Some(member).filter(|member| scan.matches(member)));
        });
    }
    scan::reply_page(reply, next_cursor, &members);
    Ok(())
}
