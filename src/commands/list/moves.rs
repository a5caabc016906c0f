//! Moving an element from one list to another.

use smallvec::SmallVec;

use super::{
    ENDS, limit,
    pop::{pop_event, wait},
    push::push_event,
};
use crate::{
    commands::{common::deadline::timeout_in_seconds, prelude::*},
    types::list::{Element, End, List},
};

pub const FAMILY: Family = Family {
    group: "list",
    categories: &[Category::List],
    commands: &[
        row("lmove", 5, |ctx, args, reply| move_now(ctx, Move::parse(args)?, reply))
            .syntax("source:key destination:key <LEFT|RIGHT> <LEFT|RIGHT>")
            .about(
                "6.2.0",
                "O(1)",
                "Moves an element from an end of one list to an end of another.",
            ),
        row("rpoplpush", 3, |ctx, args, reply| move_now(ctx, Move::back_to_front(args)?, reply))
            .syntax("source:key destination:key")
            .about("1.2.0", "O(1)", "Moves the back element of one list to the front of another."),
        row("blmove", 6, |ctx, args, reply| {
            move_or_wait(ctx, Move::parse(args)?, "LMOVE", args, reply)
        })
        .flags(&[Blocking])
        .syntax("source:key destination:key <LEFT|RIGHT> <LEFT|RIGHT> timeout:float")
        .about("6.2.0", "O(1)", "Like LMOVE, but waits for an element."),
        row("brpoplpush", 4, |ctx, args, reply| {
            move_or_wait(ctx, Move::back_to_front(args)?, "RPOPLPUSH", args, reply)
        })
        .flags(&[Blocking])
        .syntax("source:key destination:key timeout:float")
        .about("2.2.0", "O(1)", "Like RPOPLPUSH, but waits for an element."),
    ],
};

const fn row(name: &'static str, arity: i32, handler: Handler) -> Command {
    Command::new(name, arity, handler)
        .flags(&[Write, DenyOom])
        .keys(const { &[Keys::at(1, &[Rw, Access, Delete]), Keys::at(2, &[Rw, Insert])] })
}

#[derive(Clone, Copy)]
struct Move<'a> {
    source: &'a [u8],
    destination: &'a [u8],
    from: End,
    to: End,
}

impl<'a> Move<'a> {
    fn back_to_front(args: &mut Args<'a>) -> Result<Self> {
        let [source, destination] = args.words()?;
        Ok(Self { source, destination, from: End::Back, to: End::Front })
    }

    fn parse(args: &mut Args<'a>) -> Result<Self> {
        let [source, destination] = args.words()?;
        let (from, to) = args.choice(ENDS).zip(args.choice(ENDS)).ok_or(Error::SYNTAX)?;
        Ok(Self { source, destination, from, to })
    }

    /// Replies with the element. Returns whether there was one.
    fn perform(self, ctx: &mut Context, reply: &mut Reply) -> Result<bool> {
        let (Self { source, destination, from, to }, limit) = (self, limit(ctx));
        let text: SmallVec<[u8; 256]> =
            match ctx.open(source).get::<List>()?.and_then(|list| list.peek(from)) {
                Some(element) => element.text(&mut itoa::Buffer::new()).into(),
                None => return Ok(false),
            };
        let mut list = ctx.write_or_create::<List>(destination, push_event(to))?;
        if source == destination {
            list.remove(from, 1, limit);
        }
        list.push(to, Element::new(&text), limit);
        drop(list);

        // Redis announces the push first, and counts the two halves as one change.
        let mut key = ctx.open(source);
        key.announce(pop_event(from));
        if let Some(mut list) = key.edit::<List>(pop_event(from))?.filter(|_| source != destination)
        {
            list.remove(from, 1, limit);
            list.count_changes(0);
        }
        reply.bulk(text);
        Ok(true)
    }
}

fn move_now(ctx: &mut Context, step: Move, reply: &mut Reply) -> Result {
    if !step.perform(ctx, reply)? {
        reply.null();
    }
    Ok(())
}

fn move_or_wait(
    ctx: &mut Context,
    step: Move,
    plain_name: &str,
    args: &mut Args,
    reply: &mut Reply,
) -> Result {
    let deadline_ms = timeout_in_seconds(args.word()?, ctx.now_ms())?;
    if step.perform(ctx, reply)? {
        let request = args.request();
        ctx.log_as_many(&[&plain_name], &request[1..request.len() - 1]);
    } else if !wait(ctx, args, &[step.source], deadline_ms) {
        reply.null();
    }
    Ok(())
}
