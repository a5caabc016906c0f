//! The commands, one file or folder to a family. A file starts with its rows, and each row names
//! the function below it that handles the command.

mod acl;
mod bitmap;
mod bloom;
mod cluster;
mod common;
mod connection;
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
mod transaction;

#[cfg(test)]
pub use common::help::without_types;

use crate::engine::{CommandTable, command::Family};

/// What nearly every family uses.
mod prelude {
    pub use super::common::rows::READ_KEY;
    pub use crate::{
        engine::{Args, Argument, Context, command::*},
        keyspace::Event,
        resp::{Error, Reply, Result},
    };
}

const FAMILIES: &[&[&Family]] = &[
    acl::FAMILIES,
    bitmap::FAMILIES,
    bloom::FAMILIES,
    cluster::FAMILIES,
    connection::FAMILIES,
    generic::FAMILIES,
    geo::FAMILIES,
    hash::FAMILIES,
    hyperloglog::FAMILIES,
    list::FAMILIES,
    persistence::FAMILIES,
    pubsub::FAMILIES,
    replication::FAMILIES,
    scripting::FAMILIES,
    server::FAMILIES,
    set::FAMILIES,
    sort::FAMILIES,
    sorted_set::FAMILIES,
    stream::FAMILIES,
    string::FAMILIES,
    &[&transaction::FAMILY],
];

pub fn families() -> Vec<&'static Family> {
    FAMILIES.concat()
}

pub fn table() -> CommandTable {
    CommandTable::new(&families())
}
