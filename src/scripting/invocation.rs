//! Runs a script or a function for a client, and the commands that it calls.

use std::cell::RefCell;

use super::{
    busy::{Busy, Watch},
    flags::Flags,
    footprint::Footprint,
    lua::{Fixed, Lua, Reference, Stack},
    run::{Kind, Run, Task},
    to_reply::{self, Failure},
};
use crate::{
    engine::{Context, Listed, OUT_OF_MEMORY, Origin, PRIMARY_DOWN, Slot, Targets, command::*},
    resp::{Error, Protocol, Reply, Result},
};

/// A run that leaves this much behind pays for collecting it, so that an idle server holds none.
const LEFTOVER_SIZE_MIN: usize = 4 << 20;
const REUSED_LEN_MAX: usize = 16;
const SCRATCH_CAPACITY_MAX: usize = 64 << 10;

/// EVAL, FCALL or one of their forms, parsed.
pub struct Request<'a> {
    pub command: &'static Command,
    pub words: &'a [&'a [u8]],
    pub keys: &'a [&'a [u8]],
    pub arguments: &'a [&'a [u8]],
}

/// A script or a function, compiled.
pub struct Program<'a> {
    pub kind: Kind,
    /// A script's digest, or a function's name.
    pub name: &'a [u8],
    /// `None` for a script without a `#!` line.
    pub flags: Option<Flags>,
    pub lua: &'a Lua,
    pub function: Reference,
    pub footprint: Footprint,
}

pub struct Invocation<'a, 'b> {
    pub ctx: &'a mut Context<'b>,
    pub program: &'a Program<'a>,
    pub request: &'a Request<'a>,
    /// Takes the reply of each command. Its protocol is the one that `redis.setresp` chose.
    pub scratch: &'a mut Reply,
    pub has_written: bool,
    pub(super) watch: Watch<'a>,
    is_read_only: bool,
    /// Memory was full at the start, and the script does not declare `allow-oom`.
    lacks_memory: bool,
    /// In a cluster, the slot of the declared keys, or else of the first key that it uses.
    slot: Option<Slot>,
}

impl Invocation<'_, '_> {
    /// Runs a command, leaving its reply in `scratch`. An error has been counted in the statistics.
    #[inline]
    pub fn call(&mut self, words: &[&[u8]]) -> Result {
        self.scratch.clear();
        self.admit(words)
            .and_then(|command| {
                self.has_written |= command.has(Write);
                self.ctx.call_from(Origin::Script, command, words, self.scratch)
            })
            .inspect_err(|error| self.ctx.engine.stats.count_error(error))
    }

    #[inline]
    fn admit(&mut self, words: &[&[u8]]) -> Result<Listed> {
        let command =
            self.find(words).ok_or(Error::new("ERR Unknown Redis command called from script"))?;
        self.check(command, words)
            .inspect_err(|_| self.ctx.engine.stats.command(command.id).rejected_count += 1)?;
        Ok(command)
    }

    #[inline]
    pub fn find(&self, words: &[&[u8]]) -> Option<Listed> {
        self.ctx.engine.commands.find(words[0], || words.get(1).copied())
    }

    /// Every reason to refuse a script's command, in Redis's order.
    #[inline]
    fn check(&mut self, command: Listed, words: &[&[u8]]) -> Result {
        if !command.accepts_word_count(words.len()) {
            return Err(Error::new("ERR Wrong number of args calling Redis command from script"));
        }
        if command.has(NoScript) {
            return Err(Error::new("ERR This Redis command is not allowed from script"));
        }
        if self.ctx.engine.is_stale() && !command.has(Stale) {
            return Err(Error::new("ERR Can not execute the command on a stale replica"));
        }
        self.ctx.engine.authorize(self.ctx.client, Origin::Script, command, words)?;
        if self.is_read_only && (command.has(Write) || command.has(MayReplicate)) {
            return Err(Error::new("ERR Write commands are not allowed from read-only scripts."));
        }
        // Once it has written, a script is let finish.
        if command.has(Write) && !self.has_written {
            self.ctx.engine.check_writable()?;
        }
        if let Some(refusal) = &self.ctx.engine.durability.refusal
            && command.has(Write)
            && !self.has_written
        {
            return Err(refusal.clone());
        }
        if self.lacks_memory && command.has(DenyOom) && !self.has_written {
            return Err(OUT_OF_MEMORY);
        }
        if self.ctx.engine.binds_to_slots(self.ctx.client) {
            self.check_slot(command, words)?;
        }
        Ok(())
    }

    /// Each command must keep to one slot. So must the whole script, if it has a `#!` line that
    /// does not say otherwise.
    #[inline(never)]
    fn check_slot(&mut self, command: Listed, words: &[&[u8]]) -> Result {
        let slot = Slot::of_request(&command, words).map_err(|_| {
            let name = command.name;
            format!("ERR Command '{name}' in script attempted to access keys that don't hash to the same slot")
        })?;
        let is_confined =
            self.program.flags.is_some_and(|flags| !flags.has(Flags::ALLOW_CROSS_SLOT_KEYS));
        match slot {
            Some(slot) if is_confined => slot.join(&mut self.slot).map_err(|_| {
                Error::new("ERR Script attempted to access keys that do not hash to the same slot")
            }),
            _ => Ok(()),
        }
    }
}

/// What outlasts an invocation.
#[derive(Default)]
pub struct Runner {
    scratch: RefCell<Reply>,
    pub busy: RefCell<Option<Busy>>,
}

impl Runner {
    #[inline]
    pub fn run(
        &self,
        ctx: &mut Context,
        program: &Program,
        request: &Request,
        reply: &mut Reply,
    ) -> Result {
        if ctx.config().cluster_enabled
            && program.flags.is_some_and(|flags| flags.has(Flags::NO_CLUSTER))
        {
            return Err(Error::new("ERR Can not run script on cluster, 'no-cluster' flag is set."));
        }
        if ctx.engine.is_stale()
            && !program.flags.is_some_and(|flags| flags.has(Flags::ALLOW_STALE))
        {
            return Err(PRIMARY_DOWN);
        }
        let declares_writes = program.flags.map(|flags| !flags.has(Flags::NO_WRITES));
        if request.command.has(ReadOnly) && declares_writes == Some(true) {
            return Err(Error::new(
                "ERR Can not execute a script with write flag using *_ro command.",
            ));
        }
        let (db, start, memory_limit) = (ctx.db, reply.mark(), ctx.config().lua_memory_limit);
        let scratch = &mut *self.scratch.borrow_mut();
        scratch.protocol = Protocol::Resp2;
        let mut run = Run::new(Task::Invoke(Invocation {
            watch: Watch::new(ctx.engine, &self.busy),
            is_read_only: request.command.has(ReadOnly) || declares_writes == Some(false),
            lacks_memory: ctx.engine.memory.is_full
                && !program.flags.is_some_and(|flags| flags.has(Flags::ALLOW_OOM)),
            has_written: false,
            slot: ctx.caller().slot,
            ctx,
            program,
            request,
            scratch,
        }));
        let outcome = program.lua.enter(memory_limit, |stack| {
            let size_before = stack.heap_size();
            let outcome = call_program(stack, &mut run, program, request, reply);
            clean_up(stack, &run, program, size_before);
            outcome
        });
        run.invocation()?.stop_being_busy();

        (ctx.db, ctx.targets) = (db, Targets::ALL);
        scratch.clear();
        if scratch.capacity() > SCRATCH_CAPACITY_MAX {
            *scratch = Reply::default();
        }
        outcome.or_else(|failure| {
            reply.roll_back(start);
            fail(ctx, request, failure, reply)
        })
    }
}

#[inline]
fn call_program(
    stack: &mut Stack,
    run: &mut Run,
    program: &Program,
    request: &Request,
    reply: &mut Reply,
) -> std::result::Result<(), Failure> {
    let outcome = stack.call_noting_place(run, program.function, |stack| {
        pass_arguments(stack, program, request.keys, request.arguments)
    });
    let mut failure = match (outcome, &run.halt_reason) {
        (_, Some(reason)) => Failure::from(reason.clone()),
        (Err(()), None) => to_reply::describe_error(stack),
        (Ok(()), None) => {
            let invocation = run.invocation()?;
            let stats = &mut invocation.ctx.engine.stats;
            return to_reply::write(stack, invocation.scratch.protocol, stats, reply);
        }
    };
    if let Some(place) = stack.take_error_place() {
        let line = format!(":{}.", place.line);
        let parts = [b" script: ", program.name, b", on ", &place.source, line.as_bytes()];
        failure.text.extend(parts.concat());
    }
    Err(failure)
}

/// Sets KEYS and ARGV for a script, or pushes the same for a function.
#[inline]
fn pass_arguments(stack: &mut Stack, program: &Program, keys: &[&[u8]], arguments: &[&[u8]]) {
    let Footprint { spares_globals, spares_arguments } = program.footprint;
    let globals = (program.kind == Kind::Script).then(|| {
        stack.push_fixed(if spares_globals { Fixed::DirectGlobals } else { Fixed::Globals })
    });
    for (name, reused, strings) in
        [(Fixed::Keys, Fixed::ReusedKeys, keys), (Fixed::Argv, Fixed::ReusedArguments, arguments)]
    {
        if globals.is_some() {
            stack.push_fixed(name);
        }
        if spares_arguments && strings.len() <= REUSED_LEN_MAX {
            let table = stack.push_fixed(reused);
            stack.fill(table, strings, stack.len(table));
        } else {
            stack.push_strings(strings);
        }
        globals.inspect(|globals| stack.set_entry(*globals));
    }
    globals.inspect(|_| stack.pop(1));
}

#[inline]
fn clean_up(stack: &mut Stack, run: &Run, program: &Program, size_before: usize) {
    if run.has_tuned_collector {
        stack.reset_collector();
    }
    if stack.heap_size() > 2 * size_before + LEFTOVER_SIZE_MIN {
        stack.truncate(0);
        // The arguments may be the garbage.
        pass_arguments(stack, program, &[], &[]);
        stack.collect_garbage();
    }
}

/// An error that a command gave the script is not counted again when the script passes it on.
#[cold]
fn fail(ctx: &mut Context, request: &Request, failure: Failure, reply: &mut Reply) -> Result {
    let error = failure.to_error();
    match ctx.engine.commands.by_full_name(request.command.name.as_bytes()) {
        Some(command) if failure.is_counted => {
            ctx.engine.stats.command(command.id).failed_count += 1;
            reply.error(&error);
            Ok(())
        }
        _ => Err(error),
    }
}
