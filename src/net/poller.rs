//! Waits for sockets without running them as tasks.
//!
//! Each socket gets a waker that only queues its token. The loop enters tokio's runtime to wait
//! for that queue, and leaves it to do the work. A runtime cannot be entered twice, so this is
//! what lets a long script poll the sockets from inside a command.
//!
//! Other threads wake a loop through the same queue. That takes a system call only while the loop
//! sleeps; a busy one finds the token on its next turn.

use std::{
    future::poll_fn,
    io,
    pin::Pin,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    task::{Poll, Wake, Waker},
    time::Duration,
};

use tokio::{
    runtime::{EnterGuard, Handle, Runtime},
    time::{Instant, Sleep},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Token {
    Listener,
    Connection(usize),
    /// Another thread has news for the loop.
    Notice,
}

#[derive(Default)]
struct Queue {
    woken: Vec<Arc<TokenWaker>>,
    sleeper: Option<Waker>,
}

struct TokenWaker {
    token: Token,
    is_queued: AtomicBool,
    queue: std::sync::Weak<Mutex<Queue>>,
}

impl Wake for TokenWaker {
    fn wake(self: Arc<Self>) {
        if let Some(queue) =
            self.queue.upgrade().filter(|_| !self.is_queued.swap(true, Ordering::AcqRel))
        {
            let mut queue = lock(&queue);
            queue.woken.push(self);
            let sleeper = queue.sleeper.take();
            // The first thing that the sleeper wants is this lock.
            drop(queue);
            sleeper.into_iter().for_each(Waker::wake);
        }
    }
}

fn lock(queue: &Mutex<Queue>) -> MutexGuard<'_, Queue> {
    queue.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Poller {
    queue: Arc<Mutex<Queue>>,
    alarm: Pin<Box<Sleep>>,
    runtime: Runtime,
}

impl Poller {
    pub fn new() -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let alarm = runtime
            .block_on(poll_fn(|_| Poll::Ready(Box::pin(tokio::time::sleep(Duration::ZERO)))));
        Ok(Self { queue: Arc::default(), alarm, runtime })
    }

    /// Sockets can be registered only while this guard lives.
    pub fn enter(&self) -> EnterGuard<'_> {
        self.runtime.enter()
    }

    /// For those who must enter it later.
    pub fn runtime(&self) -> Handle {
        self.runtime.handle().clone()
    }

    pub fn waker(&self, token: Token) -> Waker {
        Arc::new(TokenWaker {
            token,
            is_queued: AtomicBool::new(false),
            queue: Arc::downgrade(&self.queue),
        })
        .into()
    }

    /// Appends the woken tokens to `ready`, waiting up to `timeout` for the first. It may return early.
    pub fn wait(&mut self, timeout: Option<Duration>, ready: &mut Vec<Token>) {
        let Self { queue, alarm, runtime } = self;
        if timeout == Some(Duration::ZERO) || !lock(queue).woken.is_empty() {
            // Yielding polls the sockets once, so that work in hand cannot starve them.
            runtime.block_on(tokio::task::yield_now());
        } else {
            // Setting an alarm may cost a system call, so one that rings too early is left alone.
            let wanted =
                timeout.map(|timeout| Instant::now() + timeout.min(Duration::from_secs(3600)));
            if let Some(wanted) = wanted.filter(|wanted| {
                alarm.is_elapsed() || *wanted + Duration::from_millis(1) < alarm.deadline()
            }) {
                alarm.as_mut().reset(wanted);
            }
            runtime.block_on(poll_fn(|context| {
                let mut queue = lock(queue);
                if !queue.woken.is_empty()
                    || (wanted.is_some() && alarm.as_mut().poll(context).is_ready())
                {
                    queue.sleeper = None;
                    return Poll::Ready(());
                }
                queue.sleeper = Some(context.waker().clone());
                Poll::Pending
            }));
        }
        ready.extend(lock(queue).woken.drain(..).map(|waker| {
            waker.is_queued.store(false, Ordering::Release);
            waker.token
        }));
    }
}
