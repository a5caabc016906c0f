//! Judges slow inputs and the length of a run by CPU time. libFuzzer's own limits go by the wall
//! clock, and so mislead on a busy or suspended machine.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    thread,
    time::Duration,
};

use nix::sys::{
    resource::{UsageWho, getrusage},
    signal::{Signal, raise},
};

const INPUT_SECONDS_MAX: i64 = 10;

static INPUT_COUNT: AtomicU64 = AtomicU64::new(0);

pub fn note_progress() {
    INPUT_COUNT.fetch_add(1, Relaxed);
}

pub fn start(run_seconds: Option<i64>) {
    thread::spawn(move || {
        let (mut input_count, mut input_started) = (0, 0);
        loop {
            thread::sleep(Duration::from_millis(500));
            let usage = getrusage(UsageWho::RUSAGE_SELF).unwrap();
            let now = (usage.user_time() + usage.system_time()).tv_sec();
            if INPUT_COUNT.load(Relaxed) != input_count {
                (input_count, input_started) = (INPUT_COUNT.load(Relaxed), now);
            }
            assert!(now - input_started <= INPUT_SECONDS_MAX, "an input takes too long");
            if run_seconds.is_some_and(|seconds| now >= seconds) {
                // libFuzzer then stops after this input.
                raise(Signal::SIGUSR1).unwrap();
            }
        }
    });
}
