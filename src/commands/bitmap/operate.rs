//! BITOP.

use smallvec::SmallVec;

use crate::{
    commands::prelude::*,
    types::{
        Text,
        bitmap::Operator::{self, *},
    },
};

pub const FAMILY: Family = Family {
    group: "bitmap",
    categories: &[Category::Bitmap],
    commands: &[Command::new("bitop", -4, bitop)
        .flags(&[Write, DenyOom])
        .keys(&[Keys::at(2, &[Ow, Update]), Keys::from(3, &[Ro, Access])])
        .syntax("<AND|OR|XOR|NOT|DIFF|DIFF1|ANDOR|ONE> destkey:key key...")
        .about(
            "2.6.0",
            "O(N) for N bytes in all",
            "Combines strings bit by bit, and stores the result.",
        )],
};

const OPERATORS: &[(&str, Operator)] = &[
    ("AND", And),
    ("OR", Or),
    ("XOR", Xor),
    ("NOT", Not),
    ("DIFF", Diff),
    ("DIFF1", Diff1),
    ("ANDOR", AndOr),
    ("ONE", One),
];

fn bitop(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let ([name, destination], keys) = (args.words()?, args.rest());
    let operator = name.choice(OPERATORS).ok_or(Error::SYNTAX)?;
    let misuse = |needs: &[u8]| {
        Error::joined(&[b"ERR BITOP ", &name.to_ascii_uppercase(), b" must be called with ", needs])
    };
    match (operator, keys.len()) {
        (Not, 2..) => return Err(misuse(b"a single source key.")),
        (Diff | Diff1 | AndOr, 1) => return Err(misuse(b"at least two source keys.")),
        _ => {}
    }
    let strings =
        ctx.entries(keys).map(|entry| entry.map_or(Ok(&[][..]), |entry| Ok(entry.string()?.bytes)));
    let mut sources: SmallVec<[&[u8]; 16]> = strings.collect::<Result<_>>()?;
    let result = operator.apply(sources[0], &mut sources[1..]);
    drop(sources);
    reply.integer(result.len());
    match result.is_empty() {
        true => _ = ctx.open(destination).remove(Event::DEL),
        false => ctx.open(destination).store(Text::from(result), Event::string("set")),
    }
    Ok(())
}
