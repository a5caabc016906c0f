//! A consumer group: how far it has read, its consumers, and what they have not acknowledged.
//!
//! A pending entry is in three sorted maps: the group's by id, the group's by time of delivery, and
//! its consumer's by id. That makes 96 bytes, and O(log n) to deliver, claim or acknowledge it.

use std::collections::BTreeMap;

use slab::Slab;

use super::{Entries, Id, ordered::Ordered};
use crate::types::allocated;

/// Names a consumer within its group, until that consumer is removed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ConsumerKey(u32);

#[derive(Clone)]
pub struct Consumer {
    name: Box<[u8]>,
    pending: Ordered<Id, ()>,
    /// When it last tried to read or claim, and when it last got something.
    pub seen_ms: i64,
    pub active_ms: Option<i64>,
}

impl Consumer {
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    pub fn pending_count(&self) -> usize {
        self.pending.len()
    }

    /// Its pending ids from `start` up.
    pub fn pending_ids(&self, start: Id) -> impl Iterator<Item = Id> {
        self.pending.ascending(start).map(|(id, ())| *id)
    }

    fn heap_size(&self) -> usize {
        size_of::<(Self, Box<[u8]>, ConsumerKey)>() + 2 * allocated(self.name.len())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Delivery {
    /// An entry that its consumer has given back has none, and anyone may claim it at once.
    pub owner: Option<ConsumerKey>,
    pub time_ms: i64,
    pub count: i64,
}

impl Delivery {
    pub fn released(count: i64) -> Self {
        Self { owner: None, time_ms: 0, count }
    }

    pub fn idle_ms(&self, now_ms: i64) -> i64 {
        now_ms.saturating_sub(self.time_ms).max(0)
    }

    pub fn has_idled(&self, idle_ms_min: i64, now_ms: i64) -> bool {
        self.owner.is_none() || self.idle_ms(now_ms) >= idle_ms_min
    }

    /// Released entries come first, and equal times keep their order of arrival.
    #[inline]
    fn turn(&self, serial: u64) -> Turn {
        (if self.owner.is_some() { self.time_ms.max(i64::MIN + 1) } else { i64::MIN }, serial)
    }
}

type Turn = (i64, u64);

const PENDING_SIZE: usize = size_of::<((Id, (Delivery, u64)), (Turn, Id), Id)>();

#[derive(Clone, Default)]
pub struct Group {
    /// The last id that was delivered, and how many entries were added up to it, if that is known.
    pub last_id: Id,
    pub read_count: Option<u64>,
    by_id: Ordered<Id, (Delivery, u64)>,
    by_turn: Ordered<Turn, Id>,
    serial: u64,
    released_count: usize,
    consumers: Slab<Consumer>,
    consumer_keys: BTreeMap<Box<[u8]>, ConsumerKey>,
    consumers_size: usize,
}

impl Group {
    pub fn new(last_id: Id, read_count: Option<u64>) -> Self {
        Self { last_id, read_count, ..Self::default() }
    }

    /// Leaves out the spare room in chunks.
    #[inline]
    pub fn heap_size(&self) -> usize {
        self.consumers_size + self.by_id.len() * PENDING_SIZE
    }

    /// Moves on to the next entry, `id`. `first_id` is that of `entries`.
    #[inline]
    pub fn advance(&mut self, id: Id, entries: &Entries, first_id: Id) {
        let has_missed_none = self.last_id >= first_id && !entries.has_gaps_from(self.last_id);
        match &mut self.read_count {
            Some(count) if has_missed_none => *count = count.wrapping_add(1),
            count if entries.added_count > 0 => *count = entries.added_count_up_to(id),
            _ => {}
        }
        self.last_id = id;
    }

    /// How many entries it has yet to read, unless deletions make that unknowable.
    pub fn lag(&self, entries: &Entries) -> Option<i64> {
        if entries.added_count == 0 || entries.is_empty() {
            return Some(0);
        }
        if self.last_id.max(entries.max_deleted_id) < entries.first_id() {
            return Some(entries.len() as i64);
        }
        let counted = self.read_count.filter(|_| !entries.has_gaps_from(self.last_id));
        let read_count = counted.or_else(|| entries.added_count_up_to(self.last_id))?;
        Some(entries.added_count.wrapping_sub(read_count) as i64)
    }

    /// In the order of their names.
    pub fn consumers(&self) -> impl ExactSizeIterator<Item = &Consumer> {
        self.consumer_keys.values().map(|key| self.consumer(*key))
    }

    #[inline]
    pub fn find_consumer(&self, name: &[u8]) -> Option<ConsumerKey> {
        self.consumer_keys.get(name).copied()
    }

    #[inline]
    pub fn consumer(&self, key: ConsumerKey) -> &Consumer {
        &self.consumers[key.0 as usize]
    }

    #[inline]
    pub fn consumer_mut(&mut self, key: ConsumerKey) -> &mut Consumer {
        &mut self.consumers[key.0 as usize]
    }

    /// Empty for a released entry.
    pub fn owner_name(&self, delivery: Delivery) -> &[u8] {
        delivery.owner.map_or(&[], |owner| self.consumer(owner).name())
    }

    /// The name must be new.
    pub fn add_consumer(&mut self, name: &[u8], seen_ms: i64) -> ConsumerKey {
        let consumer =
            Consumer { name: name.into(), pending: Ordered::default(), seen_ms, active_ms: None };
        self.consumers_size += consumer.heap_size();
        let key = ConsumerKey(self.consumers.insert(consumer) as u32);
        self.consumer_keys.insert(name.into(), key);
        key
    }

    /// Its pending entries go with it. Returns how many there were.
    pub fn remove_consumer(&mut self, name: &[u8]) -> Option<usize> {
        let consumer = self.consumers.remove(self.consumer_keys.remove(name)?.0 as usize);
        self.consumers_size -= consumer.heap_size();
        for id in consumer.pending_ids(Id::MIN) {
            let (delivery, serial) = self.by_id.remove(id).expect("the group has it pending too");
            self.by_turn.remove(delivery.turn(serial));
        }
        Some(consumer.pending_count())
    }

    pub fn pending_count(&self) -> usize {
        self.by_id.len()
    }

    pub fn released_count(&self) -> usize {
        self.released_count
    }

    pub fn last_pending_id(&self) -> Option<Id> {
        self.by_id.last_key()
    }

    pub fn delivery(&self, id: Id) -> Option<Delivery> {
        self.by_id.get(id).map(|(delivery, _)| *delivery)
    }

    /// The pending entries from `start` up.
    pub fn pending(&self, start: Id) -> impl Iterator<Item = (Id, Delivery)> {
        self.by_id.ascending(start).map(|(id, (delivery, _))| (*id, *delivery))
    }

    /// Like [`Self::pending`], for one consumer.
    pub fn pending_of(
        &self,
        consumer: &Consumer,
        start: Id,
    ) -> impl Iterator<Item = (Id, Delivery)> {
        consumer.pending_ids(start).filter_map(|id| Some((id, self.delivery(id)?)))
    }

    /// The released entries, and then those delivered at or before `time_ms`, the oldest first.
    pub fn delivered_by(&self, time_ms: i64) -> impl Iterator<Item = Id> {
        let turns = self.by_turn.ascending((i64::MIN, 0));
        turns.take_while(move |((turn_ms, _), _)| *turn_ms <= time_ms).map(|(_, id)| *id)
    }

    /// The time of the first pending delivery after `time_ms`.
    pub fn delivery_after(&self, time_ms: i64) -> Option<i64> {
        self.by_turn.ascending((time_ms, u64::MAX)).next().map(|((turn_ms, _), _)| *turn_ms)
    }

    /// Makes an entry pending, whether or not it already was.
    #[inline]
    pub fn deliver(&mut self, id: Id, delivery: Delivery) {
        self.serial += 1;
        if let Some(earlier) = self.by_id.insert(id, (delivery, self.serial)) {
            self.unlist(id, earlier);
        }
        self.by_turn.insert(delivery.turn(self.serial), id);
        match delivery.owner {
            Some(owner) => _ = self.consumer_mut(owner).pending.insert(id, ()),
            None => self.released_count += 1,
        }
    }

    /// Returns whether the entry was pending.
    #[inline]
    pub fn acknowledge(&mut self, id: Id) -> bool {
        self.by_id.remove(id).map(|pending| self.unlist(id, pending)).is_some()
    }

    #[inline]
    fn unlist(&mut self, id: Id, (delivery, serial): (Delivery, u64)) {
        self.by_turn.remove(delivery.turn(serial));
        match delivery.owner {
            Some(owner) => _ = self.consumer_mut(owner).pending.remove(id),
            None => self.released_count -= 1,
        }
    }
}

/// The groups of a stream, by name.
#[derive(Clone, Default)]
pub struct Groups {
    by_name: BTreeMap<Box<[u8]>, Box<Group>>,
    heap_size: usize,
}

impl Groups {
    #[inline]
    pub(super) fn heap_size(&self) -> usize {
        self.heap_size
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&[u8], &Group)> {
        self.by_name.iter().map(|(name, group)| (&**name, &**group))
    }

    #[inline]
    pub fn get(&self, name: &[u8]) -> Option<&Group> {
        self.by_name.get(name).map(|group| &**group)
    }

    #[inline]
    pub fn edit<T>(&mut self, name: &[u8], edit: impl FnOnce(&mut Group) -> T) -> Option<T> {
        let group = self.by_name.get_mut(name)?;
        self.heap_size -= group.heap_size();
        let outcome = edit(group);
        self.heap_size += group.heap_size();
        Some(outcome)
    }

    /// Returns false, and changes nothing, if the name is taken.
    pub fn insert(&mut self, name: &[u8], group: Group) -> bool {
        let is_new = !self.by_name.contains_key(name);
        if is_new {
            self.heap_size += Self::size_of(name, &group);
            self.by_name.insert(name.into(), Box::new(group));
        }
        is_new
    }

    pub fn remove(&mut self, name: &[u8]) -> Option<Box<Group>> {
        let group = self.by_name.remove(name)?;
        self.heap_size -= Self::size_of(name, &group);
        Some(group)
    }

    /// Whether some group has yet to read or to acknowledge this entry.
    pub fn need(&self, id: Id) -> bool {
        self.by_name.values().any(|group| group.last_id < id || group.by_id.get(id).is_some())
    }

    /// No group needs an entry below this id.
    pub fn first_needed(&self) -> Id {
        let first_of = |group: &Group| {
            group.pending(Id::MIN).next().map_or(group.last_id, |(id, _)| id.min(group.last_id))
        };
        self.by_name.values().map(|group| first_of(group)).min().unwrap_or(Id::MAX)
    }

    /// Acknowledges an entry in every group. Returns whether it was pending in any.
    pub fn acknowledge(&mut self, id: Id) -> bool {
        let count: usize =
            self.by_name.values_mut().map(|group| usize::from(group.acknowledge(id))).sum();
        self.heap_size -= count * PENDING_SIZE;
        count > 0
    }

    fn size_of(name: &[u8], group: &Group) -> usize {
        allocated(name.len()) + allocated(size_of::<Group>()) + group.heap_size()
    }
}
