use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng, rngs::SmallRng};

use super::*;

type Model = BTreeMap<Vec<u8>, (Vec<u8>, Option<i64>)>;

fn change_at_random(hash: &mut Hash, model: &mut Model, limits: Limits, rng: &mut SmallRng) {
    let name = rng.random_range(0..60).to_string().repeat([1, 200][rng.random_range(0..2)]);
    let (name, deadline_ms) = (name.into_bytes(), rng.random_range(0..50));
    match rng.random_range(0..20) {
        0..4 => assert_eq!(hash.remove(&name), model.remove(&name).is_some()),
        4..8 => {
            let deadline_ms = rng.random_bool(0.7).then_some(deadline_ms);
            hash.set_deadline(&name, deadline_ms);
            model.entry(name).and_modify(|field| field.1 = deadline_ms);
        }
        8 => {
            let is_due = |due_ms: &Option<i64>| due_ms.is_some_and(|due_ms| due_ms < deadline_ms);
            let (mut count, due_count) = (0, model.values().filter(|it| is_due(&it.1)).count());
            hash.expire_fields(deadline_ms, 5, &mut |name| {
                assert!(is_due(&model.remove(name).unwrap().1));
                count += 1;
            });
            assert_eq!(count, due_count.min(5));
        }
        _ => {
            let value = vec![rng.random(); [0, 3, 3, 255, 256][rng.random_range(0..5)]];
            let lifetime = [Lifetime::Endless, Lifetime::Keep, Lifetime::Until(deadline_ms)]
                [rng.random_range(0..3)];
            let is_new = hash.set(&name, &value, lifetime, limits);
            let deadline_ms = lifetime.applied_to(model.get(&name).and_then(|field| field.1));
            assert_eq!(is_new, model.insert(name, (value, deadline_ms)).is_none());
        }
    }
}

#[test]
fn every_form_agrees_with_a_map() {
    let mut rng = SmallRng::seed_from_u64(1);
    for (field_count_max, encoding) in [(0, "hashtable"), (30, "hashtable"), (999, "listpackex")] {
        let limits = Limits { field_count_max, word_len_max: 999 };
        let (mut hash, mut model) = (Hash::default(), Model::new());
        for _ in 0..1000 {
            change_at_random(&mut hash, &mut model, limits, &mut rng);
            assert_eq!((hash.len(), hash.iter().count()), (model.len(), model.len()));
            assert_eq!(hash.next_field_deadline(), model.values().filter_map(|it| it.1).min());
            for field in hash.iter() {
                assert_eq!(model[field.name], (field.value.to_vec(), field.deadline_ms));
            }
        }
        let copy = hash.clone();
        assert!(hash.iter().all(|field| copy.get(field.name) == Some(field)));
        assert_eq!(hash.encoding(), encoding);
        model.keys().for_each(|name| assert!(hash.remove(name)));
        assert!(hash.is_spent() && hash.heap_size() < 512);
    }
}

#[test]
fn fields_with_the_same_deadline_and_hash_all_expire() {
    let mut large = Large::with_capacity(0);
    let mut seen = hashbrown::HashMap::new();
    let collides = |n: u32| Some([seen.insert(large.table.hash(&n.to_le_bytes()), n)?, n]);
    let twins = (0..).map(|n: u32| n.wrapping_mul(0x9e37_79b1)).find_map(collides).unwrap();
    twins.iter().for_each(|n| assert!(large.set(&n.to_le_bytes(), b"", Lifetime::Until(1))));
    large.expire(2, usize::MAX, &mut |_| {});
    assert_eq!((large.table.len(), large.next_deadline_ms()), (0, None));
}
