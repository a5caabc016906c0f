//! The command thread's loop. A turn polls the sockets, runs the requests that have arrived, runs
//! the timers, writes the log, and only then sends the replies.

use std::{cell::RefCell, io, net::SocketAddr, rc::Rc, time::Duration};

use super::{Stopper, connections::Connections, listeners::Listeners, stopper::StopRequest};
use crate::{
    config::Config,
    engine::{ClientKey, Engine, Host},
    net::{Poller, Token},
    persistence::Persistence,
    replication::Replication,
};

/// How many connections are read before their requests run. Their keys are prefetched together.
const BATCH_LEN: usize = 32;

pub struct EventLoop {
    connections: Connections,
    listeners: Listeners,
    stopper: Stopper,
    /// It may have to wait for a script to end.
    stop_request: Option<StopRequest>,
    persistence: Rc<RefCell<Persistence>>,
    replication: Rc<Replication>,
    tokens: Vec<Token>,
    has_callers: bool,
    poller: Poller,
}

impl EventLoop {
    pub fn new(engine: &mut Engine) -> io::Result<Self> {
        let poller = Poller::new()?;
        Ok(Self {
            connections: Connections::new(engine.config.io_threads - 1, &poller)?,
            listeners: Listeners::open(&poller, &mut engine.config)?,
            stopper: Stopper::new(poller.waker(Token::Notice)),
            stop_request: None,
            persistence: Persistence::install(engine, poller.waker(Token::Notice)),
            replication: Replication::install(engine, &poller),
            tokens: Vec::new(),
            has_callers: false,
            poller,
        })
    }

    pub fn address(&self) -> Option<SocketAddr> {
        self.listeners.address()
    }

    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    pub fn run(&mut self, engine: &mut Engine) -> io::Result<()> {
        let ignored: Vec<_> = engine.config.ignored_settings().collect();
        if !ignored.is_empty() {
            tracing::info!("These settings have no effect in Cinnabar: {}", ignored.join(", "));
        }
        if !engine.is_stopping {
            self.listeners.announce();
        }
        while !engine.is_stopping {
            let persistence_timeout = self.persistence.borrow_mut().time_to_work(engine);
            let timeout = [
                persistence_timeout,
                self.replication.time_to_work(engine),
                engine.time_to_next_timer(),
                self.listeners.time_to_retry(),
            ]
            .into_iter()
            .flatten()
            .min();
            self.serve_requests(engine, timeout);
            if !engine.is_stopping {
                self.replication.clone().tend(engine, self);
            }
            engine.run_timers(self);
            self.send_replies(engine);
            self.accept(engine);
            self.stop_if_asked(engine);
            if !engine.is_stopping {
                self.persistence.borrow_mut().tend(engine);
            }
        }
        self.connections.send_last_replies(engine);
        self.persistence.borrow_mut().close(engine);
        if engine.is_damaged {
            return Err(io::Error::other("stopped because the data in memory is damaged"));
        }
        tracing::info!("Cinnabar is now ready to exit");
        Ok(())
    }

    /// No reply leaves before the log has the writes that it may tell of.
    fn send_replies(&mut self, engine: &mut Engine) {
        self.persistence.borrow_mut().write_log(engine);
        self.replication.send(engine);
        engine.effects.discard_committed();
        self.connections.send_replies(engine);
    }

    /// It comes late in the turn, so that those who have hung up no longer count as clients.
    fn accept(&mut self, engine: &mut Engine) {
        if std::mem::take(&mut self.has_callers)
            || self.listeners.time_to_retry() == Some(Duration::ZERO)
        {
            self.listeners.accept(engine, &self.poller, &mut self.connections);
        }
    }

    fn stop_if_asked(&mut self, engine: &mut Engine) {
        let Some(options) = self.stop_request.map(|request| request.options(&engine.config)) else {
            return;
        };
        let mut persistence = self.persistence.borrow_mut();
        if !engine.is_stopping
            && (engine.busy.is_none() || persistence.can_stop_while_busy(engine, options))
        {
            self.stop_request = None;
            // A failure is logged, and the server goes on.
            let _ = persistence.shut_down(engine, options);
        }
    }

    fn serve_requests(&mut self, engine: &mut Engine, timeout: Option<Duration>) {
        let timeout = if engine.clients.need_attention() { Some(Duration::ZERO) } else { timeout };
        self.poller.wait(timeout, &mut self.tokens);
        engine.read_clock();

        engine.clients.take_resumed().for_each(|key| self.connections.mark_ready(key));
        self.connections.take_news(engine);
        for token in self.tokens.drain(..) {
            match token {
                Token::Connection(index) => self.connections.mark_ready(ClientKey(index)),
                Token::Listener => self.has_callers = true,
                Token::Notice => {
                    self.stop_request = self.stop_request.max(self.stopper.take_request())
                }
            }
        }
        // A busy script comes back here from inside `serve`, and goes on with the same queues.
        while self.connections.receive_batch(engine, BATCH_LEN) {
            while let Some((key, mut inbox)) = self.connections.lend_next_inbox(engine) {
                let progress = engine.serve(self, key, &mut inbox);
                self.connections.return_inbox(engine, key, inbox, progress);
            }
        }
    }
}

impl Host for EventLoop {
    fn serve_while_busy(&mut self, engine: &mut Engine) {
        self.serve_requests(engine, Some(Duration::ZERO));
        self.send_replies(engine);
        self.accept(engine);
        self.stop_if_asked(engine);
    }

    fn reconfigure(&mut self, config: &mut Config) -> Result<(), (&'static str, String)> {
        let mut earlier = self.listeners.applied().clone();
        self.listeners.reconfigure(&self.poller, config)?;
        let outcome = self.persistence.borrow_mut().reconfigure(config);
        if outcome.is_err() {
            self.listeners.reconfigure(&self.poller, &mut earlier)?;
        }
        outcome
    }
}
