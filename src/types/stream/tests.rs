use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

use super::*;

type Fields = Vec<[Vec<u8>; 2]>;

fn decode(entry: Entry) -> (Id, Fields) {
    let text = |item: Item| item.text(&mut itoa::Buffer::new()).to_vec();
    (entry.id, entry.fields().map(|(name, value)| [text(name), text(value)]).collect())
}

fn random_fields(rng: &mut SmallRng) -> Fields {
    let long = "x".repeat(200);
    let values = ["", "0", "007", "-5", "64", "9223372036854775807", "text", &long];
    let names = [&["a"][..], &["a"], &["a", "b"], &["1", ""]].choose(rng).copied().unwrap();
    names.iter().map(|name| [(*name).into(), (*values.choose(rng).unwrap()).into()]).collect()
}

#[test]
fn random_edits_of_entries_agree_with_a_tree() {
    let mut rng = SmallRng::seed_from_u64(1);
    let (mut entries, mut model) = (Entries::default(), BTreeMap::<Id, Fields>::new());
    for _ in 0..6000 {
        let ids: Vec<Id> = model.keys().copied().collect();
        let some_id = ids.choose(&mut rng).copied().unwrap_or(Id::MIN);
        match rng.random_range(0..40) {
            0..6 => assert_eq!(entries.delete(some_id), model.remove(&some_id).is_some()),
            6 => {
                let threshold = Threshold::MinId(some_id);
                let trim = Trim { threshold, is_approximate: false, count_max: usize::MAX };
                let is_choosy = rng.random();
                let trimmed = entries.trim(trim, bool::then_some(is_choosy, |id: Id| id.seq != 1));
                model.retain(|id, _| *id >= some_id || (is_choosy && id.seq == 1));
                assert_eq!(trimmed.count, ids.len() - model.len());
            }
            7 => entries.last_id = ids.last().copied().unwrap_or(Id::MIN),
            8 => entries = entries.clone(),
            _ => {
                let Id { ms, seq } = entries.last_id;
                let steps = [(0, seq + 1), (0, seq + 300), (1, 0), (62, 0), (63, 0), (1 << 40, 7)];
                let (step, seq) = *steps.choose(&mut rng).unwrap();
                let (id, fields) = (Id { ms: ms + step, seq }, random_fields(&mut rng));
                let borrowed: Vec<Field> = fields.iter().map(|[a, b]| [&a[..], b]).collect();
                entries.push(id, &borrowed, BlockLimits { size_max: 600, entry_count_max: 7 });
                model.insert(id, fields);
            }
        }
        let cloned = |(id, fields): (&Id, &Fields)| (*id, fields.clone());
        let (above, below) = (model.range(some_id..), model.range(..=some_id).rev());
        assert!(entries.ascending(some_id).take(9).map(decode).eq(above.take(9).map(cloned)));
        let count = rng.random_range(0..10);
        assert!(entries.descending(some_id, count).map(decode).eq(below.take(count).map(cloned)));
        let mut finder = Finder::new(&entries);
        for id in ids.iter().take(9).chain([&some_id, &Id::MAX, &some_id]) {
            assert_eq!(finder.get(*id).is_some(), model.contains_key(id));
        }
        assert_eq!(entries.len(), model.len());
    }
    model.keys().for_each(|id| assert!(entries.delete(*id)));
    let all = Trim { threshold: Threshold::MinId(Id::MAX), is_approximate: true, count_max: 1 };
    entries.trim(all, None::<fn(Id) -> bool>);
    assert_eq!(entries.heap_size(), 0);
}

#[test]
fn random_deliveries_agree_with_a_list() {
    let mut rng = SmallRng::seed_from_u64(2);
    let (mut group, mut model) = (Group::default(), Vec::<(Id, Delivery)>::new());
    for step in 0..3000 {
        let (id, name) = (Id { ms: rng.random_range(0..300), seq: 0 }, [rng.random_range(0..3)]);
        let key = group.find_consumer(&name).unwrap_or_else(|| group.add_consumer(&name, 0));
        let len_before = model.len();
        if step % 700 == 699 {
            model.retain(|(_, delivery)| delivery.owner != Some(key));
            assert_eq!(group.remove_consumer(&name), Some(len_before - model.len()));
            continue;
        }
        model.retain(|(other, _)| *other != id);
        let owned = Delivery { owner: Some(key), time_ms: rng.random_range(0..9), count: step };
        match [Some(owned), Some(owned), Some(Delivery::released(step)), None].choose(&mut rng) {
            Some(Some(delivery)) => {
                group.deliver(id, *delivery);
                model.push((id, *delivery));
            }
            _ => assert_eq!(group.acknowledge(id), model.len() < len_before),
        }
        if step % 10 == 0 {
            model.sort_by_key(|(_, delivery)| (delivery.owner.is_some(), delivery.time_ms));
            assert!(group.delivered_by(i64::MAX).eq(model.iter().map(|(id, _)| *id)));
            let mut by_id = model.clone();
            by_id.sort_by_key(|(id, _)| *id);
            assert!(group.pending(Id::MIN).eq(by_id.iter().copied()));
            let released = by_id.iter().filter(|(_, delivery)| delivery.owner.is_none());
            assert_eq!(group.released_count(), released.count());
            by_id.retain(|(_, delivery)| delivery.owner == Some(key));
            assert!(group.pending_of(group.consumer(key), Id::MIN).eq(by_id));
        }
    }
}

#[test]
fn lapsed_tokens_give_back_their_memory() {
    let mut producers = Producers::new(Retention { seconds: 1, count_max: 2 });
    for ms in 0..30 {
        producers.record(&[ms as u8 % 5], &[ms as u8], Id { ms, seq: 0 });
    }
    assert_eq!(producers.find(&[4], &[19], 0), None);
    assert_eq!(producers.find(&[4], &[24], 1023), Some(Id { ms: 24, seq: 0 }));
    assert_eq!(producers.find(&[4], &[24], 1024), None);
    (0..3).for_each(|_| producers.sweep(1029));
    assert_eq!(producers.heap_size(), 0);
}

#[test]
fn derived_tokens_are_those_in_a_dump_from_redis() {
    let token = |fields: &[Field]| hex::encode(token_of(fields));
    assert_eq!(token(&[[b"a", b"2"]]), "24e542a55e77b8da287ecaeeeab674a2");
    assert_eq!(token(&[[b"b", b"3"], [b"a", b"2"]]), "4314c0c5bf8cc5a3c772aadc6d897216");
}
