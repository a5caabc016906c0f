//! Slow work on files, done on a thread of its own so that no client waits for the disk.

use std::{io, sync::mpsc, task::Waker, thread};

pub struct Task<T>(mpsc::Receiver<io::Result<T>>);

impl<T: Send + 'static> Task<T> {
    /// `waker` is called when the outcome is there.
    pub fn spawn(
        name: &str,
        waker: &Waker,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> Self {
        let (sender, outcome) = mpsc::channel();
        let report = {
            let waker = waker.clone();
            move |outcome| {
                let _ = sender.send(outcome);
                waker.wake_by_ref();
            }
        };
        let report_failure = report.clone();
        if let Err(error) = thread::Builder::new().name(name.into()).spawn(move || report(work())) {
            report_failure(Err(error));
        }
        Self(outcome)
    }

    /// The outcome, once; with `waits`, however long that takes.
    pub fn outcome(&self, waits: bool) -> Option<io::Result<T>> {
        match if waits { self.0.recv().map_err(Into::into) } else { self.0.try_recv() } {
            Ok(outcome) => Some(outcome),
            Err(mpsc::TryRecvError::Empty) => None,
            Err(mpsc::TryRecvError::Disconnected) => Some(Err(io::Error::other("a thread died"))),
        }
    }

    pub fn wait(self) -> io::Result<T> {
        self.outcome(true).expect("it has waited")
    }
}
