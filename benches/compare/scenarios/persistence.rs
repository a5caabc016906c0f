//! Saving and loading three million keys.

use std::{
    fs,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use super::stalls::longest_wait;
use crate::{
    contender::{Contender, Kind},
    load::{Limit, Load, Requests},
    template::Template,
};

fn filled(kind: Kind, flags: &str) -> Contender {
    let server = Contender::start(kind, flags);
    server.fill(&Requests::filling("SET key:{n:8} {n:8}-{r1000000000:9}-{x45}", 3_000_000));
    server
}

/// Of the server and any child that it has forked, with shared pages counted once.
fn proportional_size(server: &Contender) -> usize {
    let id = server.child.id();
    let children = fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap();
    if children.is_empty() {
        return server.resident_size();
    }
    let kilobytes = |id: &str| {
        let figures = fs::read_to_string(format!("/proc/{id}/smaps_rollup")).ok()?;
        let line =
            figures.lines().find_map(|line| line.strip_prefix("Pss:")?.strip_suffix("kB"))?;
        line.trim().parse::<usize>().ok()
    };
    format!("{id} {children}").split_whitespace().filter_map(kilobytes).sum::<usize>() * 1024
}

/// Runs a background job while other clients send `writes`.
fn under_load(server: &Contender, job: &str, writes: &str) -> String {
    let requests = Requests::render(&Template::parse(writes), 3_000_000, usize::MAX, false);
    let (size_before, is_over) = (server.settled_resident_size(), AtomicBool::new(false));
    let (mut client, mut peak_size, mut time) = (server.client(), 0, Duration::ZERO);
    thread::scope(|scope| {
        let is_wanted = || !is_over.load(Relaxed);
        let writing = scope.spawn(move || {
            Load::connect(server, &requests, 8).at_depth(16).run(Limit::While(&is_wanted))
        });
        let wait = longest_wait(server, || {
            let started = Instant::now();
            client.call(job);
            while client.has_background_jobs() {
                peak_size = peak_size.max(proportional_size(server));
                thread::sleep(Duration::from_millis(50));
            }
            time = started.elapsed();
        });
        is_over.store(true, Relaxed);
        let (writes, growth) = (writing.join().unwrap(), peak_size as f64 / size_before as f64);
        format!(
            "{time:.2?}, memory peak {growth:.2}x, {wait}; writers: {:.0}k/s, longest wait {:.1?}",
            writes.per_second / 1000.0,
            writes.delay_at(1.0)
        )
    })
}

pub fn background_save(kind: Kind) -> String {
    under_load(&filled(kind, ""), "BGSAVE", "SET key:{r3000000:8} {x64}")
}

pub fn rewrite(kind: Kind) -> String {
    let server = filled(kind, "--appendonly yes --auto-aof-rewrite-percentage 0");
    under_load(&server, "BGREWRITEAOF", "SET key:{r3000000:8} {x64}")
}

/// Only the writers may wait.
pub fn big_set(kind: Kind) -> String {
    let server = Contender::start(kind, "");
    server.fill(&Requests::filling("SADD big member-with-a-long-name:{n:8}", 3_000_000));
    under_load(&server, "BGSAVE", "SADD big member-with-a-long-name:{r3000000:8}")
}

pub fn save_and_load(kind: Kind) -> String {
    let server = filled(kind, "");
    let time = |line: &str| {
        let started = Instant::now();
        server.client().expect(line, "+OK");
        started.elapsed()
    };
    let saving = time("SAVE").min(time("SAVE"));
    let size = fs::metadata(server.directory.path().join("dump.rdb")).unwrap().len();
    let Contender(mut process) = server;
    process.kill();
    let started = Instant::now();
    process.restart("--save ''");
    let loading = started.elapsed();
    process.client().expect("DBSIZE", ":3000000");
    format!("saving {saving:.2?}, loading {loading:.2?}, {} MB", size >> 20)
}
