//! One of the servers being compared, and what the kernel says it uses.

use std::{fs, ops::Deref, process::Command, time::Duration};

use crate::{
    load::{Limit, Load, Requests},
    support::Process,
};

pub const SERVER_CORE: usize = 0;
pub const LOAD_CORE: usize = 1;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Cinnabar,
    Redis,
    Valkey,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Cinnabar, Self::Redis, Self::Valkey];

    pub fn name(self) -> &'static str {
        ["Cinnabar", "Redis", "Valkey"][self as usize]
    }
}

pub struct Contender(pub Process);

impl Contender {
    /// Unless `flags` say otherwise, nothing is saved.
    pub fn start(kind: Kind, flags: &str) -> Self {
        let start = [Process::cinnabar, Process::redis, Process::valkey][kind as usize];
        let process = start(&format!("--save '' {flags}"));
        pin(process.child.id(), SERVER_CORE);
        Self(process)
    }

    /// It runs on the load's core. The peers are set to load a snapshot straight from the socket.
    pub fn start_replica(kind: Kind) -> Self {
        let replica = Self::start(kind, "--repl-diskless-load swapdb");
        pin(replica.child.id(), LOAD_CORE);
        replica
    }

    /// Returns when it has all of the primary's data.
    pub fn follow(&self, primary: &Self) {
        primary.client().expect("CONFIG SET repl-diskless-sync-delay 0", "+OK");
        let mut client = self.client();
        client.follow(primary.address);
        client.await_info("master_link_status:up");
    }

    /// Sends each request once, in order.
    pub fn fill(&self, requests: &Requests) {
        Load::connect(self, requests, 1).run(Limit::OnePass);
    }

    /// Of all its threads, those that have ended included, in the kernel and out of it.
    #[allow(unsafe_code)]
    pub fn cpu_time(&self) -> Duration {
        let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
        // SAFETY: each call writes only to the variable that it is given.
        let has_worked = unsafe {
            libc::clock_getcpuclockid(self.child.id() as i32, &mut clock) == 0
                && libc::clock_gettime(clock, &mut time) == 0
        };
        assert!(has_worked, "cannot read the server's CPU time");
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }

    pub fn resident_size(&self) -> usize {
        resident_size(self.child.id())
    }

    /// After time to finish a rehash.
    pub fn settled_resident_size(&self) -> usize {
        std::thread::sleep(Duration::from_millis(700));
        self.resident_size()
    }
}

impl Deref for Contender {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.0
    }
}

pub fn resident_size(process: u32) -> usize {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB")).unwrap();
    kilobytes.trim().parse::<usize>().unwrap() * 1024
}

/// With all its threads.
pub fn pin(process: u32, core: usize) {
    taskset("-acp", process, core);
}

pub fn pin_thread(thread: u32, core: usize) {
    taskset("-cp", thread, core);
}

fn taskset(options: &str, id: u32, core: usize) {
    let output = Command::new("taskset")
        .args([options, &core.to_string(), &id.to_string()])
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "the benchmark needs two cores: {}",
        String::from_utf8_lossy(&output.stderr)
    );
}
