//! FAILOVER: a primary holds its writes, lets a replica catch up, and trades places with it.

use std::time::Instant;

use super::{Replication, feed::Replica};
use crate::{
    config::Address,
    engine::Engine,
    resp::{Error, Result},
};

#[derive(Clone, Default)]
pub struct Handover {
    /// Otherwise the first replica that catches up.
    pub target: Option<Address>,
    pub deadline: Option<Instant>,
    /// At the deadline the target takes over even if it lacks some writes.
    pub is_forced: bool,
}

#[derive(Clone)]
pub enum Failover {
    CatchingUp(Handover),
    /// This server is a replica already, and waits for the other to agree.
    Trading,
}

impl Replication {
    pub fn is_failing_over(&self) -> bool {
        self.failover.borrow().is_some()
    }

    pub fn start_failover(&self, engine: &mut Engine, handover: Handover) -> Result {
        let feed = self.feed.borrow();
        let refusal = if self.is_failing_over() {
            "FAILOVER already in progress."
        } else if engine.is_replica() {
            "FAILOVER is not valid when server is a replica."
        } else if feed.listed(engine).next().is_none() {
            "FAILOVER requires connected replicas."
        } else if handover.is_forced && (handover.deadline.is_none() || handover.target.is_none()) {
            "FAILOVER with force option requires both a timeout and target HOST and IP."
        } else {
            let find = |target: &Address| feed.listed(engine).find(|it| it.address() == *target);
            match handover.target.as_ref().map(|target| find(target).map(Replica::is_online)) {
                Some(None) => "FAILOVER target HOST and PORT is not a replica.",
                Some(Some(false)) => "FAILOVER target replica is not online.",
                Some(Some(true)) | None => {
                    self.failover.replace(Some(Failover::CatchingUp(handover)));
                    engine.hold_writes(true);
                    return Ok(());
                }
            }
        };
        Err(Error::from(format!("ERR {refusal}")))
    }

    /// Leaves this server the primary.
    pub fn abort_failover(&self, engine: &mut Engine, cause: &str) {
        tracing::warn!("FAILOVER aborted: {cause}");
        if let Some(Failover::Trading) = self.failover.take() {
            self.promote(engine);
        }
        engine.hold_writes(false);
    }

    pub(super) fn failover_deadline(&self) -> Option<Instant> {
        match &*self.failover.borrow() {
            Some(Failover::CatchingUp(handover)) => handover.deadline,
            _ => None,
        }
    }

    pub(super) fn tend_failover(&self, engine: &mut Engine) {
        let failover = self.failover.borrow().clone();
        match failover {
            None => {}
            Some(Failover::CatchingUp(handover)) => {
                let is_late = handover.deadline.is_some_and(|time| time <= Instant::now());
                let forced = handover.target.clone().filter(|_| is_late && handover.is_forced);
                if let Some(successor) = self.caught_up(engine, &handover).or(forced) {
                    self.failover.replace(Some(Failover::Trading));
                    self.follow(engine, successor);
                } else if is_late {
                    self.abort_failover(engine, "no replica caught up in time");
                }
            }
            Some(Failover::Trading) => {
                let failure = self.link.borrow().failure.clone();
                if self.link.borrow().is_accepted() {
                    self.failover.take();
                    engine.hold_writes(false);
                } else if let Some(cause) = failure {
                    self.abort_failover(engine, &cause);
                }
            }
        }
    }

    fn caught_up(&self, engine: &Engine, handover: &Handover) -> Option<Address> {
        let mut feed = self.feed.borrow_mut();
        feed.take_effects(engine);
        let has_all = |it: &&Replica| it.ack.is_some_and(|ack| ack.applied == feed.history.offset);
        let mut addresses = feed.listed(engine).filter(has_all).map(Replica::address);
        addresses.find(|address| handover.target.as_ref().is_none_or(|target| target == address))
    }
}
