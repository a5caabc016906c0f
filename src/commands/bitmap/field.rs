//! BITFIELD: integers of any width inside a string.

use smallvec::SmallVec;

use super::{SETBIT, bit_offset};
use crate::{
    commands::prelude::*,
    types::bitmap::{Field, Overflow},
};

pub const FAMILY: Family = Family {
    group: "bitmap",
    categories: &[Category::Bitmap],
    commands: &[
        Command::new("bitfield", -2, bitfield)
            .flags(&[Write, DenyOom])
            .keys(&[Keys::at(1, &[Rw, Access, Update, VariableFlags])])
            .key_finder(find_key)
            .syntax("key [<GET encoding offset:int|[OVERFLOW <WRAP|SAT|FAIL>] <SET encoding offset:int value:int|INCRBY encoding offset:int increment:int>>...]")
            .about("3.2.0", "O(1) for each operation", "Reads, sets and increments integers inside a string."),
        Command::new("bitfield_ro", -2, bitfield)
            .flags(&[ReadOnly, Fast])
            .keys(READ_KEY)
            .syntax("key [<GET encoding offset:int>...]")
            .about("6.0.0", "O(1) for each operation", "Reads integers inside a string."),
    ],
};

const OVERFLOWS: &[(&str, Overflow)] =
    &[("WRAP", Overflow::Wrap), ("SAT", Overflow::Saturate), ("FAIL", Overflow::Fail)];

#[derive(Clone, Copy)]
enum Action {
    Get,
    Set(i64, Overflow),
    Increment(i64, Overflow),
}

type Steps = SmallVec<[(Field, Action); 8]>;

/// A request that only reads needs only the right to read.
fn find_key(words: &[&[u8]]) -> Vec<KeyUse> {
    let mut rest = words.get(2..).unwrap_or_default();
    loop {
        rest = match rest {
            [] => return vec![KeyUse::new(1, &[Ro, Access])],
            [name, _, _, rest @ ..] if name.is("GET") => rest,
            [name, _, rest @ ..] if name.is("OVERFLOW") => rest,
            _ => return vec![KeyUse::new(1, &[Rw, Access, Update])],
        };
    }
}

fn bitfield(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let (key, steps) = (args.word()?, parse_steps(ctx, args)?);
    let written = steps.iter().filter(|(_, action)| !matches!(action, Action::Get));
    reply.array(steps.len());
    let Some(len) = written.map(|(field, _)| field.end()).max() else {
        let string = ctx.read_string(key)?.unwrap_or_default();
        steps.iter().for_each(|(field, _)| reply.integer(field.read(&string)));
        return Ok(());
    };
    if args.command().has(ReadOnly) {
        return Err(Error::new("ERR BITFIELD_RO only supports the GET subcommand"));
    }
    ctx.open(key)
        .edit_string(len, SETBIT, |bytes, has_grown| run_steps(&steps, bytes, has_grown, reply))
}

/// Returns how many of them count as changes.
fn run_steps(steps: &Steps, bytes: &mut [u8], has_grown: bool, reply: &mut Reply) -> usize {
    let mut change_count = 0;
    for &(field, action) in steps {
        let old = field.read(bytes);
        let new = match action {
            Action::Get => {
                reply.integer(old);
                continue;
            }
            // To an unsigned field, a negative number is a very large one.
            Action::Set(value, overflow) if !field.is_signed => {
                field.fit((value as u64).into(), overflow)
            }
            Action::Set(value, overflow) => field.fit(value.into(), overflow),
            Action::Increment(step, overflow) => {
                field.fit(i128::from(old) + i128::from(step), overflow)
            }
        };
        let Some(new) = new else {
            reply.null();
            continue;
        };
        field.write(bytes, new);
        change_count += usize::from(has_grown || new != old);
        reply.integer(if matches!(action, Action::Set(..)) { old } else { new });
    }
    change_count
}

fn parse_steps(ctx: &Context, args: &mut Args) -> Result<Steps> {
    let (mut steps, mut overflow) = (Steps::new(), Overflow::Wrap);
    while let Some(name) = args.optional() {
        if name.is("OVERFLOW") {
            overflow = args
                .word()?
                .choice(OVERFLOWS)
                .ok_or(Error::new("ERR Invalid OVERFLOW type specified"))?;
        } else if name.is("GET") {
            steps.push((parse_field(ctx, args.words()?)?, Action::Get));
        } else {
            let action = name
                .choice::<fn(_, _) -> _>(&[("SET", Action::Set), ("INCRBY", Action::Increment)])
                .ok_or(Error::SYNTAX)?;
            let [encoding, offset, operand] = args.words()?;
            steps.push((
                parse_field(ctx, [encoding, offset])?,
                action(operand.integer()?, overflow),
            ));
        }
    }
    Ok(steps)
}

fn parse_field(ctx: &Context, [encoding, offset]: [&[u8]; 2]) -> Result<Field> {
    const INVALID: Error = Error::new(
        "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.",
    );
    let (is_signed, width) = match encoding {
        [b'i', width @ ..] => (true, width.integer_in(1..=64, INVALID)? as u32),
        [b'u', width @ ..] => (false, width.integer_in(1..=63, INVALID)? as u32),
        _ => return Err(INVALID),
    };
    let offset = match offset {
        [b'#', index @ ..] => bit_offset(ctx, index, width)?,
        _ => bit_offset(ctx, offset, 1)?,
    };
    Ok(Field { offset, width, is_signed })
}
