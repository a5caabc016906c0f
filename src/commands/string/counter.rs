//! Strings as numbers.

use super::set::log_set;
use crate::{commands::prelude::*, keyspace::Expiry, text::Extended};

const fn counter(name: &'static str, arity: i32, handler: Handler) -> Command {
    Command::new(name, arity, handler)
        .flags(&[Write, DenyOom, Fast])
        .keys(const { &[Keys::at(1, &[Rw, Access, Update])] })
}

pub const FAMILY: Family = Family {
    group: "string",
    categories: &[Category::String],
    commands: &[
        counter("incr", 2, |ctx, args, reply| add(ctx, args.word()?, 1, reply))
            .syntax("key")
            .about("1.0.0", "O(1)", "Adds one to an integer, which starts at zero."),
        counter("decr", 2, |ctx, args, reply| add(ctx, args.word()?, -1, reply))
            .syntax("key")
            .about("1.0.0", "O(1)", "Takes one from an integer, which starts at zero."),
        counter("incrby", 3, |ctx, args, reply| add(ctx, args.word()?, args.integer()?, reply))
            .syntax("key increment:int")
            .about("1.0.0", "O(1)", "Adds to an integer, which starts at zero."),
        counter("decrby", 3, decrby).syntax("key decrement:int").about(
            "1.0.0",
            "O(1)",
            "Subtracts from an integer, which starts at zero.",
        ),
        counter("incrbyfloat", 3, incrbyfloat).syntax("key increment:float").about(
            "2.6.0",
            "O(1)",
            "Adds to a decimal number, which starts at zero.",
        ),
    ],
};

fn decrby(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, amount) = (args.word()?, args.integer()?);
    add(ctx, key, amount.checked_neg().ok_or(Error::new("ERR decrement would overflow"))?, reply)
}

#[inline]
fn add(ctx: &mut Context, key: &[u8], amount: i64, reply: &mut Reply) -> Result {
    let mut key = ctx.open(key);
    let old = key.string()?.map_or(Ok(0), |string| string.integer())?;
    let sum = old.checked_add(amount).ok_or(Error::OVERFLOW)?;
    key.update_string(itoa::Buffer::new().format(sum).as_bytes(), Event::string("incrby"));
    reply.integer(sum);
    Ok(())
}

fn incrbyfloat(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let [key, amount] = args.words()?;
    let mut open = ctx.open(key);
    let old = open.string()?.map_or(Ok(Extended::default()), |string| string.extended())?;
    let sum = old.checked_add(amount.extended()?).ok_or(Error::NOT_FINITE)?.to_string();
    open.update_string(sum.as_bytes(), Event::string("incrbyfloat"));
    // Another machine might round the sum differently.
    log_set(ctx, key, sum.as_bytes(), Expiry::Keep);
    reply.bulk(sum);
    Ok(())
}
