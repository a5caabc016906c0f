//! How long a new replica takes to hold its primary's data.

use std::time::Instant;

use super::stalls::longest_wait;
use crate::{
    contender::{Contender, Kind},
    load::Requests,
};

pub fn full_sync(kind: Kind) -> String {
    const KEY_COUNT: usize = 3_000_000;
    let primary = Contender::start(kind, "");
    primary.fill(&Requests::filling("SET key:{n:8} {x64}", KEY_COUNT));
    let (replica, mut time) = (Contender::start_replica(kind), Default::default());
    let wait = longest_wait(&primary, || {
        let started = Instant::now();
        replica.follow(&primary);
        time = started.elapsed();
    });
    assert_eq!(replica.client().call("DBSIZE").integer(), KEY_COUNT as i64);
    format!("{time:.2?}; on the primary, {wait}")
}
