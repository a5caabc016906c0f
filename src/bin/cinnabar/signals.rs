//! Turns SIGTERM and SIGINT into a clean stop.

use std::{future::poll_fn, io, task::Poll};

use cinnabar::Stopper;
use tokio::{
    runtime::{Builder, Runtime},
    signal::unix::{Signal, SignalKind, signal},
};

pub struct Signals {
    runtime: Runtime,
    signals: [(&'static str, Signal); 2],
}

/// From here on the signals no longer kill the process; one that comes early is kept.
pub fn catch() -> io::Result<Signals> {
    let runtime = Builder::new_current_thread().enable_io().build()?;
    let guard = runtime.enter();
    let signals = [
        ("SIGTERM", signal(SignalKind::terminate())?),
        ("SIGINT", signal(SignalKind::interrupt())?),
    ];
    // Caught, a limit on the size of files fails the write, as a full disk does.
    drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
    drop(guard);
    Ok(Signals { runtime, signals })
}

impl Signals {
    pub fn forward_to(mut self, stopper: Stopper) -> io::Result<()> {
        let forward = move || {
            self.runtime.block_on(poll_fn(|context| {
                for (name, signal) in &mut self.signals {
                    while let Poll::Ready(Some(())) = signal.poll_recv(context) {
                        tracing::warn!("Received {name}, shutting down");
                        if *name == "SIGINT" { stopper.interrupt() } else { stopper.stop() }
                    }
                }
                Poll::<()>::Pending
            }));
        };
        std::thread::Builder::new().name("signals".into()).spawn(forward).map(drop)
    }
}
