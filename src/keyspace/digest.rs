//! Fingerprints of the data, which are equal for equal data however it is laid out.

use sha1::{Digest as _, Sha1};

use super::{Entry, Keyspace, Value};
use crate::{
    rdb::ValueRef,
    text::FloatText,
    types::stream::{Id, Stream},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// The result is that of Redis's DEBUG DIGEST.
    AsInRedis,
    /// Also when deadlines fall, the bits of Bloom filters, and how far streams and groups have come.
    Full,
}

impl Keyspace {
    pub fn digest(&self, detail: Detail) -> [u8; 20] {
        let mut whole = Digest::default();
        for (db, database) in (0u32..).zip(self.databases()) {
            if !database.is_empty() {
                whole.mix(&db.to_be_bytes());
            }
            for entry in database.entries().iter() {
                let mut digest = Digest::of(&[entry.key()]);
                digest.mix_entry(entry);
                if detail == Detail::Full {
                    digest.mix_details(entry);
                }
                whole.add(&digest.0);
            }
        }
        whole.0
    }
}

impl Entry {
    /// As Redis's DEBUG DIGEST-VALUE gives it.
    pub fn digest(&self) -> [u8; 20] {
        let mut digest = Digest::default();
        digest.mix_entry(self);
        digest.0
    }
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

    fn mix_details(&mut self, entry: &Entry) {
        self.mix(&entry.deadline_ms().unwrap_or(-1).to_le_bytes());
        match entry.value() {
            Some(Value::Hash(hash)) => hash.iter().for_each(|field| {
                if let Some(deadline_ms) = field.deadline_ms {
                    self.add(&[&deadline_ms.to_le_bytes(), field.name].concat());
                }
            }),
            Some(Value::Bloom(bloom)) => {
                bloom.filters().iter().for_each(|filter| self.mix(filter.bits()));
            }
            Some(Value::Stream(stream)) => self.mix_positions(stream),
            _ => {}
        }
    }

    /// Times and counts of deliveries are left out, because the log does not keep them all.
    fn mix_positions(&mut self, stream: &Stream) {
        self.mix(&stream.entries.last_id.text());
        for (name, group) in stream.groups.iter() {
            self.mix(name);
            self.mix(&group.last_id.text());
            for (id, delivery) in group.pending(Id::MIN) {
                self.mix(&id.text());
                self.mix(group.owner_name(delivery));
            }
        }
    }
}
