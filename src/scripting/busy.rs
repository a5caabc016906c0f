//! A script that runs past `busy-reply-threshold`: it lets the other clients in now and then, to
//! be told BUSY or to end it.

use std::{cell::RefCell, time::Duration};

use super::{invocation::Invocation, run::Kind};
use crate::{
    engine::{Engine, Tick},
    resp::{Error, OwnedRequest, Result},
};

const SERVING_INTERVAL_NANOS: u64 = 1_000_000;

const KILLED: Error = Error::new("ERR Script killed by user with SCRIPT KILL...");
const STOPPED: Error = Error::new("ERR Script killed because the server is shutting down.");

/// What other clients can learn of a busy script.
pub struct Busy {
    pub kind: Kind,
    pub name: Box<[u8]>,
    pub request: OwnedRequest,
    pub duration: Duration,
    has_written: bool,
    is_killed: bool,
}

impl Busy {
    pub fn refusal(&self) -> Error {
        Error::new(match self.kind {
            Kind::Script => {
                "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE."
            }
            Kind::Function => {
                "BUSY Redis is busy running a script. You can only call FUNCTION KILL or SHUTDOWN NOSAVE."
            }
        })
    }

    pub(super) fn kill(&mut self, kind: Kind) -> Result {
        if self.has_written {
            return Err(Error::new(
                "UNKILLABLE Sorry the script already executed write commands against the dataset. You can either \
                 wait the script termination or kill the server in a hard way using the SHUTDOWN NOSAVE command.",
            ));
        }
        if self.kind != kind {
            return Err(self.refusal());
        }
        self.is_killed = true;
        Ok(())
    }
}

/// Times one invocation.
pub struct Watch<'a> {
    started: Tick,
    /// How long after the start the others are served next.
    due_nanos: u64,
    busy: &'a RefCell<Option<Busy>>,
    is_busy: bool,
}

impl<'a> Watch<'a> {
    #[inline]
    pub fn new(engine: &Engine, busy: &'a RefCell<Option<Busy>>) -> Self {
        let due_nanos = match engine.config.busy_reply_threshold {
            threshold_ms @ 1.. if engine.busy.is_none() => threshold_ms.saturating_mul(1_000_000),
            _ => u64::MAX,
        };
        Self { started: engine.clock.last_tick(), due_nanos, busy, is_busy: false }
    }
}

impl Invocation<'_, '_> {
    /// Fails if the script must end.
    #[inline]
    pub(super) fn serve_others_if_due(&mut self) -> Result {
        let nanos = self.ctx.engine.clock.nanos_since(self.watch.started);
        if nanos < self.watch.due_nanos { Ok(()) } else { self.serve_others(nanos) }
    }

    #[cold]
    fn serve_others(&mut self, nanos: u64) -> Result {
        if !self.watch.is_busy {
            self.become_busy();
        }
        if let Some(busy) = &mut *self.watch.busy.borrow_mut() {
            (busy.duration, busy.has_written) = (Duration::from_nanos(nanos), self.has_written);
        }
        self.watch.due_nanos = nanos + SERVING_INTERVAL_NANOS;
        self.ctx.host.serve_while_busy(self.ctx.engine);
        if self.ctx.engine.is_stopping {
            self.ctx.abandon_request();
            return Err(STOPPED);
        }
        let is_killed = self.watch.busy.borrow().as_ref().is_some_and(|busy| busy.is_killed);
        if is_killed { Err(KILLED) } else { Ok(()) }
    }

    fn become_busy(&mut self) {
        tracing::warn!(
            "Script {} is still running after {} ms; other clients are told BUSY",
            self.program.name.escape_ascii(),
            self.ctx.config().busy_reply_threshold
        );
        let busy = Busy {
            kind: self.program.kind,
            name: self.program.name.into(),
            request: OwnedRequest::new(self.request.words),
            duration: Duration::ZERO,
            has_written: false,
            is_killed: false,
        };
        self.ctx.engine.busy = Some(busy.refusal());
        self.watch.busy.replace(Some(busy));
        self.watch.is_busy = true;
    }

    #[inline]
    pub(super) fn stop_being_busy(&mut self) {
        if self.watch.is_busy {
            self.ctx.engine.busy = None;
            self.watch.busy.take();
        }
    }
}
