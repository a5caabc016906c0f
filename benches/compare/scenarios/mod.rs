//! Measurements other than throughput. Each is run for every server, and returns its finding.

mod io_threads;
mod memory;
mod messaging;
mod persistence;
mod replication;
mod stalls;
mod start;

use crate::contender::Kind;

type Scenario = fn(Kind) -> String;

pub const ALL: &[(&str, Scenario)] = &[
    ("snapshot/background-save", persistence::background_save),
    ("snapshot/rewrite", persistence::rewrite),
    ("snapshot/big-set", persistence::big_set),
    ("snapshot/save-and-load", persistence::save_and_load),
    ("limit/mixed-sizes", memory::mixed_sizes),
    ("limit/shifting-sizes", memory::shifting_sizes),
    ("limit/lru", memory::lru_hit_rate),
    ("limit/lfu", memory::lfu_hit_rate),
    ("connections/idle", memory::idle_connections),
    ("io-threads/get-1", io_threads::depth_1),
    ("io-threads/get-16", io_threads::depth_16),
    ("stall/growth", stalls::growth),
    ("stall/mass-expiry", stalls::mass_expiry),
    ("stall/delete-big-set", stalls::delete_big_set),
    ("messaging/expired-event", messaging::expired_event_delay),
    ("messaging/10000-patterns", messaging::many_patterns),
    ("scale/connections", messaging::many_connections),
    ("scale/subscribers", messaging::many_subscribers),
    ("scale/blocked", messaging::many_blocked),
    ("replication/full-sync", replication::full_sync),
    ("start/empty-cache", start::empty_cache),
];
