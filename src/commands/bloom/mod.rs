//! The commands of RedisBloom's Bloom filter, and MODULE, which shows them as the module `bf`.

mod create;
mod dump;
mod items;
mod module;
mod reading;

pub use module::reply_modules;

use super::prelude::*;

pub const FAMILIES: &[&Family] =
    &[&create::FAMILY, &dump::FAMILY, &items::FAMILY, &module::FAMILY, &reading::FAMILY];

/// RedisBloom publishes no keyspace events.
const CHANGE: Event = Event::UNANNOUNCED;
const NOT_FOUND: Error = Error::new("ERR not found");

const fn family(commands: &'static [Command]) -> Family {
    Family { group: "bf", categories: &[Category::Bloom], commands }
}

const fn reader(name: &'static str, arity: i32, handler: Handler) -> Command {
    Command::new(name, arity, handler).flags(&[ReadOnly, Module, Fast]).keys(READ_KEY)
}

const fn writer(name: &'static str, arity: i32, handler: Handler) -> Command {
    Command::new(name, arity, handler)
        .flags(&[Write, DenyOom, Module])
        .keys(const { &[Keys::at(1, &[Rw, Access, Update])] })
}
