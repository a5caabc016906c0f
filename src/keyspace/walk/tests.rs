use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng, rngs::SmallRng};

use super::*;
use crate::{
    config::Config,
    keyspace::{Event, Expiry},
    rdb::{self, Limits, Reader, Record},
    types::{Hash, hash},
};

const EVENT: Event = Event::generic("test");
const DATABASES: usize = 3;

/// By database and key: the deadline, and the value's parts in order.
type Contents = BTreeMap<(usize, Vec<u8>), (Option<i64>, Vec<Vec<u8>>)>;

fn parts(entry: &Entry) -> Vec<Vec<u8>> {
    let Ok(hash) = entry.get::<Hash>() else { return vec![entry.string().unwrap().to_vec()] };
    let describe = |field: hash::Field| {
        [field.name, field.value, &field.deadline_ms.unwrap_or(0).to_le_bytes()].concat()
    };
    let mut fields: Vec<_> = hash.iter().map(describe).collect();
    fields.sort();
    fields
}

fn contents(keyspace: &Keyspace) -> Contents {
    let databases = keyspace.databases.iter().enumerate();
    let entries = databases.flat_map(|(db, all)| all.table.iter().map(move |entry| (db, entry)));
    entries.map(|(db, it)| ((db, it.key().to_vec()), (it.deadline_ms(), parts(it)))).collect()
}

fn decode(records: &[u8], version: Version) -> Contents {
    let file = [&rdb::header(version), records, &rdb::footer(version, None)].concat();
    let mut reader = Reader::new(&file[..], Limits::from(&Config::default())).unwrap();
    let (mut found, mut db) = (Contents::new(), 0);
    while let Some(record) = reader.next_record().unwrap() {
        match record {
            Record::Select(number) => db = number as usize,
            Record::Key { key, info, value } => {
                let described = (info.deadline_ms, parts(&Entry::with_loaded(key, value)));
                assert!(found.insert((db, key.to_vec()), described).is_none(), "a key came twice");
            }
            _ => {}
        }
    }
    found
}

fn add_fields(keyspace: &mut Keyspace, db: usize, key: &[u8], fields: std::ops::Range<u32>) {
    let limits = hash::Limits::of(&Config::default());
    if let Ok(mut hash) = keyspace.open(db, key).edit_or_else(EVENT, Hash::default) {
        fields.for_each(|field| {
            _ = hash.set(&field.to_le_bytes(), &[b'v'; 400], hash::Lifetime::Endless, limits)
        });
    }
}

fn random_key(rng: &mut SmallRng) -> (usize, Vec<u8>) {
    let number =
        if rng.random_ratio(1, 40) { rng.random_range(0..3) } else { rng.random_range(3..4000) };
    (rng.random_range(0..DATABASES), number.to_string().into_bytes())
}

fn change_something(keyspace: &mut Keyspace, rng: &mut SmallRng) {
    let ((db, key), (other_db, other_key)) = (random_key(rng), random_key(rng));
    let deadline_ms = keyspace.state.now_ms + rng.random_range(1..200);
    let string = vec![rng.random(); rng.random_range(0..3)];
    match rng.random_range(0..1000) {
        0 => keyspace.flush(db),
        1..5 => keyspace.swap(db, other_db),
        5..50 => {
            keyspace.state.now_ms += 1;
            keyspace.expire_some();
        }
        50..200 => _ = keyspace.open(db, &key).remove(EVENT),
        200..350 => {
            if let Some(entry) = keyspace.open(db, &key).take(EVENT) {
                let expiry = entry.deadline_ms().into();
                keyspace.open(other_db, &other_key).insert(entry, expiry, EVENT);
            }
        }
        350..450 => keyspace.open(db, &key).set_deadline(deadline_ms),
        450..550 => {
            let field = rng.random_range(0..2000);
            add_fields(keyspace, db, &key, field..field + 1);
        }
        550..600 => _ = keyspace.must_wait_for_walk(db, &key, true),
        600..650 => _ = keyspace.read(db, &key),
        _ => keyspace.open(db, &key).set_string(&string, Expiry::Never, EVENT),
    }
}

fn populate(keyspace: &mut Keyspace, rng: &mut SmallRng) {
    for db in 0..DATABASES {
        keyspace.open(db, b"0").remove(EVENT);
        add_fields(keyspace, db, b"0", 0..700);
        let deadline_ms = keyspace.state.now_ms + rng.random_range(1..100);
        keyspace.open(db, b"0").set_deadline(deadline_ms);
        keyspace.open(db, b"1").set_string(
            &vec![rng.random(); LARGE_SIZE_MIN],
            Expiry::Never,
            EVENT,
        );
        for number in 3..rng.random_range(4..2500) {
            keyspace.open(db, number.to_string().as_bytes()).set_string(b"x", Expiry::Never, EVENT);
        }
    }
}

#[test]
fn the_image_is_the_data_of_its_first_moment_whatever_happens_next() {
    let mut rng = SmallRng::seed_from_u64(1);
    let mut keyspace = Keyspace::new(DATABASES);
    for round in 0..std::env::var("RUNS").map_or(12, |runs| runs.parse().unwrap()) {
        populate(&mut keyspace, &mut rng);
        let (expected, version) = (contents(&keyspace), keyspace.rdb_version());
        let (pace, is_abandoned) = ([2, 20, 200][round % 3], round % 4 == 3);
        keyspace.begin_walk(Encoder::new(false));
        let mut records = Vec::new();
        let mut walk = loop {
            (0..rng.random_range(0..pace)).for_each(|_| change_something(&mut keyspace, &mut rng));
            let walk = keyspace.walk().unwrap();
            records.extend(walk.take_chunk(false).unwrap_or_default());
            if is_abandoned && rng.random_ratio(1, 20) {
                walk.abandon();
            }
            if let Some(walk) = keyspace.step_walk() {
                break walk;
            }
        };
        records.extend(std::iter::from_fn(|| walk.take_chunk(true)).flatten());
        assert!(is_abandoned || decode(&records, version) == expected, "round {round}");
        assert!(keyspace.databases.iter().flat_map(|db| db.table.iter()).all(|it| !it.is_marked()));
    }
}

#[test]
fn a_large_value_holds_up_only_its_writers_and_only_until_it_is_saved() {
    let mut keyspace = Keyspace::new(1);
    add_fields(&mut keyspace, 0, b"large", 0..2000);
    keyspace.open(0, b"small").set_string(b"x", Expiry::Never, EVENT);
    keyspace.begin_walk(Encoder::new(false));
    assert!(keyspace.must_wait_for_walk(0, b"large", true));
    assert!(!keyspace.must_wait_for_walk(0, b"large", false));
    assert!(!keyspace.must_wait_for_walk(0, b"small", true));
    while keyspace.must_wait_for_walk(0, b"large", true) {
        let size_before = keyspace.walk().unwrap().pending_size();
        assert!(keyspace.step_walk().is_none());
        assert!(keyspace.walk().unwrap().pending_size() - size_before < LARGE_SIZE_MIN);
    }
    let walk = keyspace.walk().unwrap();
    assert!(walk.take_relief());
    walk.set_congested(true);
    assert!(keyspace.must_wait_for_walk(0, b"small", true));
    assert!(!keyspace.must_wait_for_walk(0, b"large", true));
}

#[test]
fn a_large_value_expires_only_once_it_is_saved() {
    let mut keyspace = Keyspace::new(1);
    add_fields(&mut keyspace, 0, b"large", 0..2000);
    keyspace.open(0, b"large").set_deadline(5);
    keyspace.begin_walk(Encoder::new(false));
    keyspace.state.now_ms = 6;
    keyspace.expire_some();
    assert_eq!((keyspace.databases[0].len(), keyspace.walk().unwrap().pending_size()), (1, 0));
    assert!(keyspace.must_wait_for_walk(0, b"large", false));
    while keyspace.step_walk().is_none() {}
    keyspace.state.now_ms = 1000;
    keyspace.expire_some();
    assert!(!keyspace.has_keys());
}
