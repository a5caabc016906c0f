//! A row as COMMAND INFO shows it.

use crate::{
    commands::prelude::*,
    engine::{CommandTable, Extent, KeyFlag, Listed, Start},
};

pub fn write(table: &CommandTable, command: Listed, reply: &mut Reply) {
    reply.array(10);
    reply.bulk(command.name);
    reply.integer(command.arity);
    write_names(Flag::names(command.flags), reply);
    key_range(command.keys).into_iter().for_each(|number| reply.integer(number));
    write_names(
        Category::names(table.categories(command.id)).map(|name| format!("@{name}")),
        reply,
    );
    reply.set(command.tips.len());
    command.tips.iter().for_each(|tip| reply.bulk(tip));
    reply.set(command.keys.len());
    command.keys.iter().for_each(|keys| write_keys(keys, reply));
    let subcommands: Vec<_> = table.subcommands(command.command).collect();
    if subcommands.is_empty() {
        reply.set(0)
    } else {
        reply.array(subcommands.len())
    }
    subcommands.into_iter().for_each(|subcommand| write(table, subcommand, reply));
}

pub fn write_names(names: impl Iterator<Item: AsRef<[u8]>> + Clone, reply: &mut Reply) {
    reply.set(names.clone().count());
    names.for_each(|name| reply.status(name));
}

/// First key, last key and step, for clients older than key specifications. It covers the runs at
/// fixed positions that follow each other without a gap.
fn key_range(runs: &[Keys]) -> [isize; 3] {
    let mut range = [0; 3];
    for run in runs {
        let (Start::Index(first), Extent::Range { last, .. }) = (run.start, run.extent) else {
            continue;
        };
        let (first, step) = (first as isize, run.step as isize);
        let last = if last < 0 { last } else { first + last };
        match range {
            [0, ..] => range = [first, last, step],
            [start, end, 1] if end + 1 == first && step == 1 => range = [start, last, 1],
            _ => {}
        }
    }
    range
}

fn write_keys(keys: &Keys, reply: &mut Reply) {
    let begin = |reply: &mut Reply, name, kind, len| {
        reply.field(name).map(2);
        reply.field("type").bulk(kind);
        reply.field("spec").map(len);
    };
    reply.map(3);
    write_names(KeyFlag::names(keys.flags), reply.field("flags"));
    match keys.start {
        Start::Index(index) => {
            begin(reply, "begin_search", "index", 1);
            reply.field("index").integer(index);
        }
        Start::Keyword(keyword, from) => {
            begin(reply, "begin_search", "keyword", 2);
            reply.field("keyword").bulk(keyword);
            reply.field("startfrom").integer(from);
        }
        Start::Unknown => begin(reply, "begin_search", "unknown", 0),
    }
    let step = keys.step as isize;
    let (kind, fields): (_, &[_]) = match keys.extent {
        Extent::Range { last, limit } => {
            ("range", &[("lastkey", last), ("keystep", step), ("limit", limit as isize)])
        }
        Extent::Counted => ("keynum", &[("keynumidx", 0), ("firstkey", 1), ("keystep", step)]),
        Extent::Unknown => ("unknown", &[]),
    };
    begin(reply, "find_keys", kind, fields.len());
    fields.iter().for_each(|(name, number)| reply.field(name).integer(*number));
}
