//! One run of Lua code: what the functions that it calls may use, and what it may change. All of
//! that ends with the run, so none of it reaches the next script.

use std::time::{Duration, Instant};

use super::{
    invocation::Invocation,
    library::{JsonSettings, Rand48},
    registry::Functions,
};
use crate::resp::{Error, Result};

/// Scripts and functions have a Lua state each, and commands of their own.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Script,
    Function,
}

pub enum Task<'a, 'b> {
    /// EVAL, FCALL or one of their forms.
    Invoke(Invocation<'a, 'b>),
    Load(Loading<'a>),
}

/// The top level of a function library.
pub struct Loading<'a> {
    pub functions: &'a mut Functions,
    deadline: Instant,
}

impl<'a> Loading<'a> {
    pub fn new(functions: &'a mut Functions, time_limit: Duration) -> Self {
        Self { functions, deadline: Instant::now() + time_limit }
    }
}

pub struct Run<'a, 'b> {
    pub task: Task<'a, 'b>,
    pub json_settings: JsonSettings,
    /// Made by `math.randomseed`.
    pub seeded: Option<Rand48>,
    pub has_tuned_collector: bool,
    /// Why the code must end, whatever it catches.
    pub halt_reason: Option<Error>,
}

impl<'a, 'b> Run<'a, 'b> {
    #[inline]
    pub fn new(task: Task<'a, 'b>) -> Self {
        Self {
            task,
            json_settings: JsonSettings::DEFAULT,
            seeded: None,
            has_tuned_collector: false,
            halt_reason: None,
        }
    }

    #[inline]
    pub fn invocation(&mut self) -> Result<&mut Invocation<'a, 'b>> {
        match &mut self.task {
            Task::Invoke(invocation) => Ok(invocation),
            Task::Load(_) => {
                Err(Error::new("ERR This can only be called inside a script invocation"))
            }
        }
    }

    /// Looks at the clock, serves other clients if it is time to, and fails if the code must end.
    pub fn poll(&mut self) -> Result {
        if let Task::Invoke(invocation) = &mut self.task {
            invocation.ctx.engine.clock.tick();
        }
        self.poll_by_last_tick()
    }

    /// The same for a caller that has a recent reading of the clock.
    #[inline(always)]
    pub fn poll_by_last_tick(&mut self) -> Result {
        if let Some(reason) = &self.halt_reason {
            return Err(reason.clone());
        }
        let outcome = match &mut self.task {
            Task::Invoke(invocation) => invocation.serve_others_if_due(),
            Task::Load(loading) if Instant::now() < loading.deadline => Ok(()),
            Task::Load(_) => Err(Error::new("ERR FUNCTION LOAD timeout")),
        };
        outcome.map_err(|reason| self.halt(reason))
    }

    #[cold]
    pub fn halt(&mut self, reason: Error) -> Error {
        self.halt_reason.insert(reason).clone()
    }
}
