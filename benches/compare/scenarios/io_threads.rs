//! What a GET costs the thread that runs commands, when one I/O thread serves the sockets.
//!
//! That thread bounds what a server can do on many cores, and two cores can measure it. Three
//! threads must then share them, which suits each server differently, so every way is tried.
//!
//! Time spent spinning counts. Valkey's main thread polls for its I/O thread rather than sleep, so
//! its figure shows how long it waited, and is only an upper bound on its work.

use std::{fs, time::Duration};

use crate::{
    contender::{Contender, Kind, LOAD_CORE, SERVER_CORE, pin_thread},
    load::{Limit, Load, Requests},
    template::Template,
};

const KEY_COUNT: usize = 1_000_000;
const CONNECTION_COUNT: usize = 500;
const ROUND_COUNT: usize = 3;
const ROUND_TIME: Duration = Duration::from_millis(400);

/// Who has a core to itself, the main thread's core, and the I/O thread's.
const PLACEMENTS: [(&str, usize, usize); 3] = [
    ("main thread", SERVER_CORE, LOAD_CORE),
    ("I/O thread", LOAD_CORE, SERVER_CORE),
    ("load", SERVER_CORE, SERVER_CORE),
];

/// Times are nanoseconds for each request.
struct Round {
    main_nanos: f64,
    other_nanos: f64,
    per_second: f64,
    threaded_read_share: f64,
}

pub fn depth_1(kind: Kind) -> String {
    compare_placements(kind, 1)
}

pub fn depth_16(kind: Kind) -> String {
    compare_placements(kind, 16)
}

fn compare_placements(kind: Kind, depth: usize) -> String {
    let server = Contender::start(kind, "--io-threads 2");
    let (main_thread, io_thread) = find_threads(&server, kind);
    pin_thread(io_thread, LOAD_CORE);
    server.fill(&Requests::filling("SET key:{n:8} {x64}", KEY_COUNT));
    if kind == Kind::Valkey {
        // Otherwise it waits for a load on its main thread that two cores cannot raise.
        server.client().expect("CONFIG SET io-threads-always-active yes", "+OK");
    }
    let template = Template::parse(&format!("GET key:{{r{KEY_COUNT}:8}}"));
    let requests = Requests::render(&template, KEY_COUNT as u64, usize::MAX, false);
    let mut load = Load::connect(&server, &requests, CONNECTION_COUNT).at_depth(depth);
    let lines = PLACEMENTS.map(|(alone, main_core, io_core)| {
        pin_thread(main_thread, main_core);
        pin_thread(io_thread, io_core);
        let rounds = (0..ROUND_COUNT).map(|_| run_round(&server, main_thread, &mut load));
        let best = rounds.min_by(|a, b| a.main_nanos.total_cmp(&b.main_nanos)).unwrap();
        format!(
            "\n    {alone:11} alone: main thread {:5.0} ns (running {:2.0}% of the time), \
             others {:5.0} ns, {:4.0}K requests/s, {:.0}% of reads on the I/O thread",
            best.main_nanos,
            best.main_nanos * best.per_second / 1e9 * 100.0,
            best.other_nanos,
            best.per_second / 1000.0,
            best.threaded_read_share * 100.0
        )
    });
    lines.concat()
}

fn run_round(server: &Contender, main_thread: u32, load: &mut Load) -> Round {
    let mut client = server.client();
    client.expect("CONFIG RESETSTAT", "+OK");
    let cpu_before = cpu_nanos(main_thread);
    let outcome = load.run(Limit::Time(ROUND_TIME));
    let cpu = cpu_nanos(main_thread) - cpu_before;
    let mut figure = |name: &str| client.info(name).parse::<f64>().unwrap();
    let count = figure("keyspace_hits");
    Round {
        main_nanos: cpu / count,
        other_nanos: outcome.cpu_nanos - cpu / count,
        per_second: outcome.per_second,
        threaded_read_share: figure("io_threaded_reads_processed")
            / figure("total_reads_processed"),
    }
}

/// The thread that runs commands, and the I/O thread.
fn find_threads(server: &Contender, kind: Kind) -> (u32, u32) {
    let process = server.child.id();
    let named = |name: &str| {
        let tasks = fs::read_dir(format!("/proc/{process}/task")).unwrap();
        let mut threads = tasks.filter_map(|task| task.ok()?.file_name().to_str()?.parse().ok());
        let has_name = |thread: &u32| {
            fs::read_to_string(format!("/proc/{thread}/comm")).is_ok_and(|it| it.trim() == name)
        };
        threads.find(|thread| *thread != process && has_name(thread)).expect(name)
    };
    match kind {
        Kind::Cinnabar => (named("cinnabar"), named("io-1")),
        _ => (process, named("io_thd_1")),
    }
}

/// In the kernel and out of it.
fn cpu_nanos(thread: u32) -> f64 {
    let figures = fs::read_to_string(format!("/proc/{thread}/task/{thread}/schedstat")).unwrap();
    figures.split(' ').next().unwrap().parse().unwrap()
}
