//! Measurements other than throughput. Each is run for every server, and returns its finding.

mod messaging;
mod stalls;

use crate::contender::Kind;

type Scenario = fn(Kind) -> String;

pub const ALL: &[(&str, Scenario)] = &[
    ("stall/growth", stalls::growth),
    ("stall/mass-expiry", stalls::mass_expiry),
    ("stall/delete-big-set", stalls::delete_big_set),
    ("messaging/expired-event", messaging::expired_event_delay),
    ("messaging/10000-patterns", messaging::many_patterns),
    ("messaging/10000-subscribers", messaging::many_subscribers),
];
