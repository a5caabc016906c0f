//! Wires the parts together and runs them on the command thread.

mod buffer_pool;
mod connections;
mod event_loop;
mod io_threads;
mod listeners;
#[cfg(test)]
mod panics;
#[cfg(test)]
mod reference;
mod remote_socket;
mod stopper;
mod transport;

use std::{
    io,
    net::SocketAddr,
    rc::Rc,
    sync::mpsc,
    thread::{self, JoinHandle},
};

use event_loop::EventLoop;
use stopper::StopRequest;
pub use stopper::Stopper;

use crate::{commands, config::Config, engine::Engine, persistence, scripting::Scripting};

/// Scripts nest deeply before Lua stops them. Only the pages that are used take memory.
const STACK_SIZE: usize = 32 << 20;

/// A running server. Dropping it stops the server and waits for that.
pub struct Server {
    address: Option<SocketAddr>,
    stopper: Stopper,
    thread: Option<JoinHandle<io::Result<()>>>,
}

impl Server {
    /// Starts a server on a thread of its own, and returns once it has loaded its data.
    pub fn start(config: Config) -> io::Result<Self> {
        Self::start_with(config, |_| Ok(()))
    }

    /// Like [`Self::start`], but first hands out a way to stop the server while it is loading.
    pub fn start_with(
        mut config: Config,
        before_loading: impl FnOnce(Stopper) -> io::Result<()> + Send + 'static,
    ) -> io::Result<Self> {
        config.settle_cluster().map_err(io::Error::other)?;
        let uses_files = config.settle_persistence();
        let (started, has_started) = mpsc::channel();
        let thread = thread::Builder::new().name("cinnabar".into()).stack_size(STACK_SIZE).spawn(
            move || {
                let mut engine =
                    Engine::new(config, commands::table(), Rc::new(Scripting::default()));
                engine.set_up_access()?;
                let mut event_loop = EventLoop::new(&mut engine)?;
                before_loading(event_loop.stopper())?;
                if uses_files {
                    persistence::restore(&mut engine, &mut event_loop)?;
                }
                let _ = started.send((event_loop.address(), event_loop.stopper()));
                event_loop.run(&mut engine)
            },
        )?;
        match has_started.recv() {
            Ok((address, stopper)) => Ok(Self { address, stopper, thread: Some(thread) }),
            Err(_) => Err(join(thread)
                .err()
                .unwrap_or_else(|| io::Error::other("the server stopped at once"))),
        }
    }

    /// An address where this machine reaches the server, unless TCP is off.
    pub fn address(&self) -> Option<SocketAddr> {
        self.address
    }

    /// A handle that stops the server from any thread.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// Waits until the server is stopped, by a [`Stopper`] or by SHUTDOWN.
    pub fn wait(mut self) -> io::Result<()> {
        self.thread.take().map_or(Ok(()), join)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopper.send(StopRequest::Abandon);
        if let Some(Err(error)) = self.thread.take().map(join) {
            tracing::error!("{error}");
        }
    }
}

fn join(thread: JoinHandle<io::Result<()>>) -> io::Result<()> {
    thread.join().unwrap_or_else(|_| Err(io::Error::other("the command thread panicked")))
}
