//! Requests to stop, from other threads.

use std::{
    sync::{Arc, Mutex, PoisonError},
    task::Waker,
};

use crate::config::{Config, ShutdownOptions};

/// Asks a [`Server`](super::Server) to stop. It saves its data first, and if that fails, logs why
/// and goes on running.
#[derive(Clone)]
pub struct Stopper {
    request: Arc<Mutex<Option<StopRequest>>>,
    waker: Waker,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum StopRequest {
    Interrupt,
    Terminate,
    /// The server's owner is gone, so it stops even if it cannot save.
    Abandon,
}

impl Stopper {
    pub(super) fn new(waker: Waker) -> Self {
        Self { request: Arc::default(), waker }
    }

    /// As SIGTERM does. Returns without waiting for the server.
    pub fn stop(&self) {
        self.send(StopRequest::Terminate);
    }

    /// As SIGINT does. Returns without waiting for the server.
    pub fn interrupt(&self) {
        self.send(StopRequest::Interrupt);
    }

    pub(super) fn send(&self, request: StopRequest) {
        let mut pending = self.request.lock().unwrap_or_else(PoisonError::into_inner);
        *pending = pending.max(Some(request));
        self.waker.wake_by_ref();
    }

    pub(super) fn take_request(&self) -> Option<StopRequest> {
        self.request.lock().unwrap_or_else(PoisonError::into_inner).take()
    }
}

impl StopRequest {
    pub fn options(self, config: &Config) -> ShutdownOptions {
        match self {
            Self::Interrupt => config.shutdown_on_sigint,
            Self::Terminate => config.shutdown_on_sigterm,
            Self::Abandon => ShutdownOptions { is_forced: true, ..config.shutdown_on_sigterm },
        }
    }
}
