use std::collections::{BTreeSet, HashMap};

use rand::{SeedableRng, rngs::SmallRng};

use super::*;

impl Keyed for [u8; 4] {
    fn key(&self) -> &[u8] {
        self
    }
}

fn add(table: &mut Table<[u8; 4]>, number: u32) -> bool {
    let item = number.to_le_bytes();
    let is_new = table.get(&item).is_none();
    if is_new {
        table.insert_new(table.hash(&item), item);
    }
    is_new
}

fn filled(len: u32) -> Table<[u8; 4]> {
    let mut table = Table::default();
    (0..len).for_each(|number| assert!(add(&mut table, number)));
    table
}

#[test]
fn agrees_with_a_set_while_growing_and_shrinking() {
    let mut rng = SmallRng::seed_from_u64(1);
    let (mut table, mut model) = (Table::with_capacity(4000), BTreeSet::new());
    for share_of_inserts in [0.9, 0.02, 0.6, 0.0] {
        for _ in 0..50_000 {
            let number = rng.random_range(0..12_000u32);
            if rng.random_bool(share_of_inserts) {
                assert_eq!(add(&mut table, number), model.insert(number));
            } else {
                assert_eq!(table.remove(&number.to_le_bytes()).is_some(), model.remove(&number));
            }
        }
        assert_eq!(table.len(), model.len());
        assert_eq!(
            table.iter().map(|item| u32::from_le_bytes(*item)).collect::<BTreeSet<_>>(),
            model
        );
    }
}

#[test]
fn an_emptied_table_gives_its_memory_back() {
    let mut table = filled(30_000);
    (0..30_000u32).for_each(|number| assert!(table.remove(&number.to_le_bytes()).is_some()));
    assert!(table.heap_size() < 512, "{}", table.heap_size());
}

#[test]
fn a_scan_returns_each_lasting_item_once_across_resizes() {
    let mut table = filled(700);
    let (mut cursor, mut seen, mut steps) = (0, Vec::new(), 0);
    loop {
        cursor = table.scan(cursor, 40, |item| seen.push(u32::from_le_bytes(*item)));
        for passing in 1000..9000u32 {
            match steps % 4 {
                0 => assert!(add(&mut table, passing)),
                2 => assert!(table.remove(&passing.to_le_bytes()).is_some()),
                _ => break,
            }
        }
        steps += 1;
        if cursor == 0 {
            break;
        }
    }
    seen.retain(|number| *number < 700);
    seen.sort_unstable();
    assert!(steps > 8);
    assert_eq!(seen, (0..700).collect::<Vec<_>>());
}

#[test]
fn a_small_table_is_scanned_in_one_call() {
    for len in 0..=10 {
        let mut count = 0;
        assert_eq!(filled(len).scan(0, 10, |_| count += 1), 0);
        assert_eq!(count, len);
    }
}

#[test]
fn random_picks_are_even_and_samples_distinct() {
    let mut rng = SmallRng::seed_from_u64(1);
    let table = filled(2000);
    let mut counts = HashMap::new();
    for _ in 0..100_000 {
        *counts.entry(table[table.random(&mut rng).unwrap()]).or_insert(0) += 1;
    }
    assert_eq!(counts.len(), 2000);
    assert!(counts.values().all(|count| (8..120).contains(count)));
    for count in [0, 100, 1500, 3000] {
        assert_eq!(
            table.sample(count, &mut rng).into_iter().collect::<BTreeSet<_>>().len(),
            count.min(2000)
        );
    }
}
