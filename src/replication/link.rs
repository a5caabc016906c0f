//! The replica's side: keeps a link to the primary, and makes a new one when that breaks.
//!
//! ```text
//! Off -> Due -> Joining -> Up        a passing failure leads back to Due,
//!                                    and a lasting one to Stopped
//! ```

use std::{
    cell::{Cell, RefCell},
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, Waker},
    time::{Duration, Instant},
};

use tokio::runtime::Handle;

use super::{
    download::Downloaded,
    feed::Feed,
    handshake::{self, Failure, Joined, Plan, Progress, Start},
    history::History,
    session::Session,
    staging::Staging,
};
use crate::{
    config::Address,
    engine::{Engine, Host},
    net::TlsClient,
    persistence::Persistence,
};

const RETRY_DELAY_MIN: Duration = Duration::from_millis(25);
const RETRY_DELAY_MAX: Duration = Duration::from_secs(1);

type Attempt = Pin<Box<dyn Future<Output = Result<(Joined, Start), Failure>>>>;

pub enum State {
    Off,
    Due(Instant),
    Joining(Attempt, Rc<Cell<Progress>>),
    Up(Box<Session>),
    /// Until REPLICAOF is given again.
    Stopped,
}

pub struct Link {
    pub state: State,
    /// When it was last up, if it has been.
    pub lost: Option<Instant>,
    /// Why it is not up.
    pub failure: Option<String>,
    /// The next attempt asks the other server to take over as primary.
    is_failover: bool,
    retry_delay: Duration,
    runtime: Handle,
    waker: Waker,
}

impl Link {
    pub fn new(runtime: Handle, waker: Waker) -> Self {
        Self {
            state: State::Off,
            lost: None,
            failure: None,
            is_failover: false,
            retry_delay: RETRY_DELAY_MIN,
            runtime,
            waker,
        }
    }

    /// Starts afresh with the primary that the settings name, if any.
    pub fn reset(&mut self, engine: &mut Engine, is_failover: bool) {
        self.enter(
            engine,
            if engine.is_replica() { State::Due(Instant::now()) } else { State::Off },
        );
        self.failure = None;
        self.is_failover = is_failover;
        self.retry_delay = RETRY_DELAY_MIN;
        self.lost = self.lost.filter(|_| engine.is_replica());
    }

    pub fn progress(&self) -> Option<Progress> {
        if let State::Joining(_, progress) = &self.state { Some(progress.get()) } else { None }
    }

    /// Whether the other server has answered as a primary.
    pub fn is_accepted(&self) -> bool {
        matches!(self.state, State::Up(_))
            || matches!(self.progress(), Some(Progress::Downloading(_)))
    }

    /// When [`Self::tend`] has work, unless the waker is called first.
    pub fn next_work(&self, engine: &Engine) -> Option<Instant> {
        match &self.state {
            State::Due(time) => Some(*time),
            State::Up(session) => Some(session.next_work(engine)),
            State::Off | State::Joining(..) | State::Stopped => None,
        }
    }

    /// No command may be in progress.
    pub fn tend(&mut self, engine: &mut Engine, host: &mut dyn Host, feed: &RefCell<Feed>) {
        let Err(failure) = self.advance(engine, host, feed) else { return };
        let (primary, cause) = (primary(engine), failure.to_string());
        if let Failure::Lasting(_) = failure {
            tracing::error!(
                "Replication from {primary} has STOPPED, and the data here goes stale: {cause}. \
                 Remove the cause, then give REPLICAOF again"
            );
            if let State::Up(_) = self.state {
                feed.borrow_mut().forget_history(engine);
            }
            self.enter(engine, State::Stopped);
        } else {
            if self.failure.as_ref() != Some(&cause) {
                tracing::warn!("No link to the primary {primary}: {cause}");
            }
            // A snapshot costs the primary too much to be asked for in quick succession.
            let was_downloading = matches!(self.progress(), Some(Progress::Downloading(_)));
            let delay = if was_downloading { RETRY_DELAY_MAX } else { self.retry_delay };
            self.retry_delay = RETRY_DELAY_MAX.min(2 * delay);
            self.enter(engine, State::Due(Instant::now() + delay));
        }
        self.failure = Some(cause);
    }

    fn advance(
        &mut self,
        engine: &mut Engine,
        host: &mut dyn Host,
        feed: &RefCell<Feed>,
    ) -> Result<(), Failure> {
        if matches!(self.state, State::Due(time) if time <= Instant::now()) {
            let plan = self.plan(engine, &feed.borrow().history)?;
            let progress = plan.progress.clone();
            self.state = State::Joining(Box::pin(handshake::join(plan)), progress);
        }
        if let State::Joining(attempt, _) = &mut self.state {
            let runtime = self.runtime.enter();
            let polled = attempt.as_mut().poll(&mut Context::from_waker(&self.waker));
            drop(runtime);
            if let Poll::Ready(outcome) = polled {
                let (joined, start) = outcome?;
                adopt(engine, &mut feed.borrow_mut(), start)?;
                let session = Session::new(engine, joined, self.waker.clone());
                self.enter(engine, State::Up(session.into()));
                (self.failure, self.retry_delay) = (None, RETRY_DELAY_MIN);
            }
        }
        match &mut self.state {
            State::Up(session) => {
                session.work(engine, host, |bytes| feed.borrow_mut().history.append(bytes))
            }
            _ => Ok(()),
        }
    }

    fn plan(&mut self, engine: &Engine, history: &History) -> Result<Plan, Failure> {
        let config = &engine.config;
        let tls = config.tls_replication.then(|| TlsClient::new(config));
        Ok(Plan {
            primary: primary(engine),
            tls: tls.transpose().map_err(Failure::passing)?,
            introduction: handshake::introduction(config),
            timeout: Duration::from_secs(config.repl_timeout),
            position: history.is_recorded().then(|| history.position()),
            is_failover: std::mem::take(&mut self.is_failover),
            staging: Staging::new(engine),
            copy_name: Persistence::of(engine).borrow_mut().name_received_copy(engine),
            progress: Rc::default(),
        })
    }

    fn enter(&mut self, engine: &mut Engine, state: State) {
        engine.standing.is_link_up = matches!(state, State::Up(_));
        if let State::Up(session) = std::mem::replace(&mut self.state, state) {
            engine.remove_client(session.client);
            self.lost = Some(Instant::now());
        }
    }
}

fn primary(engine: &Engine) -> Address {
    engine.config.replicaof.clone().expect("only a replica's link does anything")
}

/// Makes the data and the history those that the primary's stream goes on from.
fn adopt(engine: &mut Engine, feed: &mut Feed, start: Start) -> Result<(), Failure> {
    match start {
        Start::Continued(id) => {
            if let Some(id) = id.filter(|id| *id != feed.history.id) {
                feed.history.branch(id);
                feed.drop_replicas(engine);
            }
            tracing::info!(
                "Partial resync from {} at offset {}",
                primary(engine),
                feed.history.offset
            );
        }
        Start::Snapshot(position, Downloaded { staged, copy }) => {
            staged.install(engine)?;
            Persistence::of(engine).borrow_mut().start_log_from(engine, copy);
            feed.history = History::recorded_from(position);
            feed.drop_replicas(engine);
            tracing::info!("Full sync from {} is finished", primary(engine));
        }
    }
    Ok(())
}
