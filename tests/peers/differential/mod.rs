//! The differential test: seeded random commands, valid and invalid, against real Redis.

mod coverage;
mod data;
mod listener;
mod replay;
mod runner;
mod template;

pub use replication::draw_writes;
use runner::{Family, compare};

/// Gives each family's module a test, in which keys of other types get in the way too.
macro_rules! families {
    ($($family:ident,)+) => {
        const FAMILIES: &[&Family] = &[$(&$family::FAMILY),+];

        $(#[test]
        fn $family() {
            let mut mix = vec![&$family::FAMILY; 15];
            mix.push(&INTRUDERS);
            compare(&mix);
        })+
    };
}

mod acl;
mod bitmap;
mod client;
mod cluster;
mod generic;
mod geo;
mod hash;
mod hyperloglog;
mod list;
mod persistence;
mod pubsub;
mod replication;
mod scripting;
mod server;
mod set;
mod sort;
mod sorted_set;
mod stream;
mod string;

families! {
    acl,
    bitmap,
    client,
    cluster,
    generic,
    geo,
    hash,
    hyperloglog,
    list,
    persistence,
    pubsub,
    replication,
    scripting,
    server,
    set,
    sort,
    sorted_set,
    stream,
    string,
}

const INTRUDERS: Family = Family {
    templates: &["SET <key> <value>", "DEL <key>", "DEL <key>"],
    vocabularies: &[],
    excused: &[],
};

#[test]
fn all_families_together() {
    compare(FAMILIES);
}
