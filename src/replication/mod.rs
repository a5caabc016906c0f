//! Redis's replication protocol, as primary and as replica.
//!
//! ```text
//! primary                                       replica
//! effects -> History -> Feed ==== stream ====>  Link -> Session -> engine, History -> Feed
//! walk ---------------> Upload == snapshot ==>  download -> Staging
//! ```
//!
//! The loop calls [`Replication::tend`] between requests, and [`Replication::send`] once the log
//! has been written, so no replica holds a write that its primary's crash could undo.

mod download;
mod failover;
mod feed;
mod handshake;
mod history;
mod link;
mod report;
mod session;
mod staging;
mod upload;

use std::{
    cell::RefCell,
    rc::Rc,
    time::{Duration, Instant},
};

use failover::Failover;
pub use failover::Handover;
use feed::Feed;
pub use history::Position;
use history::random_id;
use link::{Link, State};
use upload::Upload;

use crate::{
    config::Address,
    engine::{Ack, ClientKey, Engine, Host},
    net::{Poller, Token},
    persistence::{Contents, Persistence},
    resp::{Error, Result},
};

/// The parts are borrowed separately: a command that the link applies may end a snapshot, and so
/// reach the feed.
pub struct Replication {
    feed: RefCell<Feed>,
    link: RefCell<Link>,
    failover: RefCell<Option<Failover>>,
}

/// How a client asks to become a replica.
pub enum SyncRequest {
    /// SYNC.
    Plain,
    /// PSYNC, with what the client holds already.
    From(Option<Position>),
}

impl Replication {
    pub fn install(engine: &mut Engine, poller: &Poller) -> Rc<Self> {
        let mut link = Link::new(poller.runtime(), poller.waker(Token::Notice));
        link.reset(engine, false);
        engine.update_expiry_mode();
        let replication =
            Rc::new(Self { feed: Feed::new().into(), link: link.into(), failover: None.into() });
        engine.replication = Some(replication.clone());
        replication
    }

    pub fn of(engine: &Engine) -> Rc<Self> {
        let installed = engine.replication.clone().and_then(|any| any.downcast().ok());
        installed.expect("the server installs it")
    }

    /// Applies the primary's stream, and does what time calls for. No command may be in progress.
    pub fn tend(&self, engine: &mut Engine, host: &mut dyn Host) {
        self.link.borrow_mut().tend(engine, host, &self.feed);
        self.tend_failover(engine);
        self.feed.borrow_mut().tend(engine, self.is_failing_over());
    }

    /// Passes this turn's writes down to the replicas, and word of them up to the primary.
    pub fn send(&self, engine: &mut Engine) {
        self.feed.borrow_mut().send(engine);
        if let State::Up(session) = &mut self.link.borrow_mut().state {
            session.acknowledge(engine, self.offset());
        }
    }

    /// How long the loop may sleep, unless it is woken.
    pub fn time_to_work(&self, engine: &Engine) -> Option<Duration> {
        let times = [
            self.feed.borrow().next_tick(),
            self.link.borrow().next_work(engine),
            self.failover_deadline(),
        ];
        Some(times.into_iter().flatten().min()?.saturating_duration_since(Instant::now()))
    }

    pub fn id(&self) -> String {
        self.feed.borrow().history.id.clone()
    }

    /// Whether the link has given up, as it does on what it cannot apply.
    pub fn has_stopped(&self) -> bool {
        matches!(self.link.borrow().state, State::Stopped)
    }

    /// Becomes a replica. The history stays, since the new primary may share it.
    pub fn follow(&self, engine: &mut Engine, primary: Address) {
        tracing::info!("Now a replica of {primary}");
        if !engine.is_replica() {
            engine.dismiss_blocked_clients();
        }
        self.change_role(engine, Some(primary));
    }

    pub fn promote(&self, engine: &mut Engine) {
        tracing::info!("Now a primary");
        self.change_role(engine, None);
        let mut feed = self.feed.borrow_mut();
        if feed.history.is_recorded() {
            feed.history.branch(random_id());
        }
        feed.drop_replicas(engine);
    }

    /// Makes a client a replica: from where it stands if the backlog allows, or else from a
    /// snapshot. The answer is put in its output.
    pub fn attach(&self, engine: &mut Engine, key: ClientKey, request: SyncRequest) -> Result {
        if self.is_failing_over() {
            return Err(Error::new("NOMASTERLINK Can't SYNC while failing over"));
        }
        if engine.is_replica() && !engine.standing.is_link_up {
            return Err(Error::new("NOMASTERLINK Can't SYNC while not connected with my master"));
        }
        let (client, mut feed) = (&engine.clients[key], self.feed.borrow_mut());
        let (id, wishes) = (client.id, client.sync_wishes.clone().unwrap_or_default());
        feed.take_effects(engine);
        if let SyncRequest::From(Some(position)) = &request {
            // More than its output may hold would only have it closed, again and again.
            let size_max = engine.config.client_output_buffer_limit.replica.hard_size as u64;
            if feed.history.can_go_on_from(position)
                && !(1..=feed.history.offset - position.offset).contains(&size_max)
            {
                let id = if wishes.takes_new_id {
                    format!(" {}", feed.history.id)
                } else {
                    String::new()
                };
                engine.clients.output(key).status(format!("CONTINUE{id}"));
                engine.stats.partial_syncs += 1;
                feed.add(engine, key, true, Some(position.offset));
                return Ok(());
            }
            engine.stats.refused_partial_syncs += 1;
        }
        engine.stats.full_syncs += 1;
        feed.add(engine, key, matches!(request, SyncRequest::From(_)), None);
        drop(feed);
        let contents =
            Contents { has_functions: !wishes.omits_functions, has_keys: !wishes.omits_keys };
        let upload = Box::new(Upload::new(id, wishes.takes_delimiter));
        Persistence::of(engine).borrow_mut().send_snapshot(engine, upload, contents);
        Ok(())
    }

    /// Does nothing unless the client is a replica.
    pub fn acknowledge(&self, engine: &mut Engine, key: ClientKey, ack: Ack) {
        self.feed.borrow_mut().acknowledge(engine, key, ack);
    }

    /// Makes the next resync of any replica a full one.
    pub fn forget_history(&self, engine: &mut Engine) {
        self.feed.borrow_mut().forget_history(engine);
        self.link.borrow_mut().reset(engine, false);
    }

    pub fn offset(&self) -> u64 {
        self.feed.borrow().history.offset
    }

    fn change_role(&self, engine: &mut Engine, primary: Option<Address>) {
        let mut feed = self.feed.borrow_mut();
        feed.take_effects(engine);
        engine.config.replicaof = primary;
        engine.apply_config();
        engine.update_expiry_mode();
        // A transaction that has written before the change would be half in the history.
        if engine.effects.has_open_unit() {
            feed.forget_history(engine);
        }
        feed.record_effects(engine);
        self.link.borrow_mut().reset(engine, self.is_failing_over());
    }
}
