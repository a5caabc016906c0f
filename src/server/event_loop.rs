//! The command thread's loop. A turn polls the sockets, runs the requests that have arrived, runs
//! the timers, and only then sends the replies.

use std::{io, net::SocketAddr, time::Duration};

use super::{Stopper, connections::Connections, listeners::Listeners};
use crate::{
    config::Config,
    engine::{ClientKey, Engine, Host},
    net::{Poller, Token},
};

/// How many connections are read before their requests run. Their keys are prefetched together.
const BATCH_LEN: usize = 32;

pub struct EventLoop {
    connections: Connections,
    listeners: Listeners,
    stopper: Stopper,
    tokens: Vec<Token>,
    poller: Poller,
}

impl EventLoop {
    pub fn new(engine: &mut Engine) -> io::Result<Self> {
        let poller = Poller::new()?;
        Ok(Self {
            connections: Connections::default(),
            listeners: Listeners::open(&poller, &mut engine.config)?,
            stopper: Stopper {
                is_requested: Default::default(),
                waker: poller.waker(Token::Notice),
            },
            tokens: Vec::new(),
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
        self.listeners.announce();
        while !engine.is_stopping {
            let timeout = [engine.time_to_next_timer(), self.listeners.time_to_retry()]
                .into_iter()
                .flatten()
                .min();
            self.serve_requests(engine, timeout);
            engine.run_timers(self);
            self.connections.send_replies(engine);
        }
        if engine.is_damaged {
            return Err(io::Error::other("stopped after a panic in a write"));
        }
        tracing::info!("Cinnabar is now ready to exit");
        Ok(())
    }

    fn serve_requests(&mut self, engine: &mut Engine, timeout: Option<Duration>) {
        let timeout = if engine.clients.need_attention() { Some(Duration::ZERO) } else { timeout };
        self.poller.wait(timeout, &mut self.tokens);
        engine.read_clock();

        engine.clients.take_resumed().for_each(|key| self.connections.mark_ready(key));
        let mut may_accept = self.listeners.time_to_retry() == Some(Duration::ZERO);
        for token in self.tokens.drain(..) {
            match token {
                Token::Connection(index) => self.connections.mark_ready(ClientKey(index)),
                Token::Listener => may_accept = true,
                Token::Notice => engine.is_stopping |= self.stopper.take_request(),
            }
        }
        if may_accept {
            let _runtime = self.poller.enter();
            let keepalive = Duration::from_secs(engine.config.tcp_keepalive);
            self.listeners
                .accept(keepalive, |accepted| self.connections.add(engine, &self.poller, accepted));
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
        self.connections.send_replies(engine);
    }

    fn reconfigure(&mut self, config: &mut Config) -> Result<(), (&'static str, String)> {
        self.listeners.reconfigure(&self.poller, config)
    }
}
