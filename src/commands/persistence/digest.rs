//! DEBUG DIGEST and DIGEST-VALUE: fingerprints of data, equal to Redis's for equal data.

use sha1::{Digest as _, Sha1};

use crate::{
    commands::{common::help, prelude::*},
    keyspace::{Entry, Value},
    rdb::ValueRef,
    text::FloatText,
    types::stream::Id,
};

pub fn of_everything(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    args.finish().map_err(|_| help::unknown_subcommand(args))?;
    let mut whole = Digest::default();
    for (db, database) in (0u32..).zip(ctx.engine.keyspace.databases()) {
        if !database.is_empty() {
            whole.mix(&db.to_be_bytes());
        }
        for entry in database.entries().iter() {
            let mut digest = Digest::of(&[entry.key()]);
            digest.mix_entry(entry);
            whole.add(&digest.0);
        }
    }
    reply.status(hex::encode(whole.0));
    Ok(())
}

pub fn of_values(ctx: &mut Context, args: &mut Args, reply: &mut Reply) -> Result {
    let entries = ctx.engine.keyspace.databases()[ctx.db].entries();
    reply.array(args.len());
    for key in args.rest() {
        let mut digest = Digest::default();
        entries.get(key).into_iter().for_each(|entry| digest.mix_entry(entry));
        reply.status(hex::encode(digest.0));
    }
    Ok(())
}

#[derive(Default)]
struct Digest([u8; 20]);

impl Digest {
    fn of(parts: &[&[u8]]) -> Self {
        let mut digest = Self::default();
        parts.iter().for_each(|part| digest.mix(part));
        digest
    }

    /// For parts whose order means nothing.
    fn add(&mut self, part: &[u8]) {
        self.0.iter_mut().zip(Sha1::digest(part)).for_each(|(byte, other)| *byte ^= other);
    }

    /// For parts whose order matters.
    fn mix(&mut self, part: &[u8]) {
        self.add(part);
        self.0 = Sha1::digest(self.0).into();
    }

    fn mix_entry(&mut self, entry: &Entry) {
        const TYPES: [&str; 7] = ["string", "list", "set", "zset", "hash", "MBbloom--", "stream"];
        let type_number = TYPES.iter().take_while(|name| **name != entry.type_name()).count();
        self.mix(&(type_number as u32).to_be_bytes());
        match entry.contents() {
            ValueRef::String(bytes) => self.mix(bytes),
            ValueRef::Other(value) => self.mix_value(value),
        }
        if entry.deadline_ms().is_some() {
            self.add(b"!!expire!!");
        }
    }

    fn mix_value(&mut self, value: &Value) {
        match value {
            Value::Text(text) => self.mix(text),
            Value::List(list) => {
                list.iter().for_each(|element| self.mix(element.text(&mut itoa::Buffer::new())));
            }
            Value::Set(set) => set.iter().for_each(|member| self.add(&member)),
            Value::SortedSet(set) => set.iter().for_each(|(member, score)| {
                self.add(&Self::of(&[member, &FloatText::shortest(score)]).0);
            }),
            Value::Hash(hash) => hash.iter().for_each(|field| {
                let mut digest = Self::of(&[field.name, field.value]);
                if field.deadline_ms.is_some() {
                    digest.add(b"!!hexpire!!");
                }
                self.add(&digest.0);
            }),
            Value::Stream(stream) => stream.entries.ascending(Id::MIN).for_each(|entry| {
                self.mix(format!("{}.{}", entry.id.ms, entry.id.seq).as_bytes());
                for item in entry.fields().flat_map(<[_; 2]>::from) {
                    self.mix(item.text(&mut itoa::Buffer::new()));
                }
            }),
            // RedisBloom gives its filters no digest.
            Value::Bloom(_) => {}
        }
    }
}
