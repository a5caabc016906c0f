use std::io::{BufReader, Read};

use rand::{RngExt, SeedableRng, rngs::SmallRng};

use super::*;
use crate::{
    config::Config,
    types::{Data, Hash, List, Set, SortedSet, Value, hash, list, set, sorted_set},
};

const INFO: KeyInfo = KeyInfo { deadline_ms: Some(7), idle_seconds: Some(70), frequency: Some(9) };

fn file(write: impl FnOnce(&mut Encoder, &mut Vec<u8>)) -> Vec<u8> {
    let (mut encoder, mut records) = (Encoder::new(true), Vec::new());
    write(&mut encoder, &mut records);
    let mut checksum = Checksum::default();
    checksum.update(&records);
    let version = encoder.version();
    [&header(version)[..], &records, &footer(version, Some(checksum))].concat()
}

fn small_file() -> Vec<u8> {
    file(|encoder, out| {
        encoder.aux(out, "name", b"12");
        encoder.function(out, b"code");
        encoder.select(out, 3);
        encoder.size_hint(out, 1, 1);
        encoder.key(out, b"key", INFO, ValueRef::String(&[b'x'; 30]));
    })
}

fn read_all(input: impl std::io::BufRead) -> std::result::Result<Vec<String>, Error> {
    let (mut reader, mut lines) = (Reader::new(input, (&Config::default()).into())?, Vec::new());
    let text = |bytes: &[u8]| bytes.escape_ascii().to_string();
    while let Some(record) = reader.next_record()? {
        lines.push(match record {
            Record::Aux { name, value } => text(name) + "=" + &text(value),
            Record::Function(code) => text(code),
            Record::Select(number) | Record::SizeHint(number) => number.to_string(),
            Record::Key { key, info, value: Loaded::String(string) } => {
                text(key) + if info == INFO { "=" } else { " with other facts=" } + &text(string)
            }
            Record::Key { value: Loaded::Other(value), .. } => match value {
                Value::Hash(hash) => format!("hash of {}", hash.len()),
                Value::List(list) => format!("list of {}", list.len()),
                Value::Set(set) => format!("set of {}", set.len()),
                Value::SortedSet(set) => format!("zset of {}", set.len()),
                other => other.type_name().into(),
            },
        });
    }
    Ok(lines)
}

#[test]
fn a_file_is_read_to_its_end_and_no_further_however_it_arrives() {
    let bytes = [small_file(), b"after".into()].concat();
    assert!(bytes.starts_with(b"REDIS0010"));
    for capacity in 1..=bytes.len() {
        let (mut input, mut rest) = (BufReader::with_capacity(capacity, &bytes[..]), String::new());
        let key = format!("key={}", "x".repeat(30));
        assert_eq!(read_all(&mut input).unwrap(), ["name=12", "code", "3", "1", &key]);
        input.read_to_string(&mut rest).unwrap();
        assert_eq!(rest, "after");
    }
}

#[test]
fn a_cut_or_a_changed_byte_anywhere_is_noticed() {
    let bytes = small_file();
    for index in 0..bytes.len() {
        assert!(matches!(read_all(&bytes[..index]), Err(Error { fault: Fault::Truncated, .. })));
        let mut changed = bytes.clone();
        changed[index] ^= 0x40;
        assert!(read_all(&changed[..]).is_err(), "{index}");
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    let complaint = |bytes: &[u8]| read_all(bytes).unwrap_err().to_string();
    assert_eq!(complaint(b"REDIS0015"), "at offset 0: RDB version 15 is not supported");
    assert_eq!(
        complaint(b"REDIS0014\xfe\x00\x1c\x02a\n"),
        r#"at offset 11, key "a\n" of type array (28): this type is not supported"#
    );
    assert_eq!(
        complaint(b"REDIS0012\x07\x01j\x81\x45\xe2\x52\x38\xdf\x91\x2c\x03"),
        r#"at offset 9, key "j" of type module (7): version 3 of the module type ReJSON-RL is not supported"#
    );
}

#[test]
fn a_large_value_is_written_in_slices_of_bounded_size() {
    const LEN: usize = 20_000;
    let (config, mut rng) = (Config::default(), SmallRng::seed_from_u64(1));
    let names: Vec<_> = (0..LEN).map(|n| format!("member{n}").into_bytes()).collect();
    let (mut hash, mut list, mut set) = (Hash::default(), List::default(), Set::default());
    for (deadline_ms, name) in (1..).zip(&names) {
        hash.set(name, name, Some(deadline_ms).into(), hash::Limits::of(&config));
        list.push(list::End::Back, list::Element::new(name), list::Limit::new(-2));
        set.insert(name, set::Limits::of(&config));
    }
    let mut members: Vec<_> = names.iter().map(|name| (name, 1.0)).collect();
    let limits = sorted_set::Limits { len_max: 0, member_len_max: 0 };
    let sorted = SortedSet::from_members(&mut members, limits).unwrap();
    let noise: Vec<u8> = (0..300_000).map(|_| rng.random_range(b'a'..=b'z')).collect();
    let strings = [noise, "abc".repeat(100_000).into()].map(|bytes| {
        let expected = format!("k={}", bytes.escape_ascii());
        (Value::Text(bytes.into()), expected)
    });
    let collections =
        [Value::Hash(hash), Value::List(list), Value::Set(set), Value::SortedSet(sorted)].map(
            |value| {
                let expected = format!("{} of {LEN}", value.type_name());
                (value, expected)
            },
        );
    for (value, expected) in strings.iter().chain(&collections) {
        let (value, mut slice_count) = (ValueRef::Other(value), 0);
        let bytes = file(|encoder, out| {
            let (mut cursor, mut is_done) = (encoder.begin_key(out, b"k", INFO, value), false);
            while !is_done {
                let len_before = out.len();
                is_done = encoder.resume(out, value, &mut cursor, 1000);
                assert!(out.len() - len_before < 70_000);
                slice_count += 1;
            }
        });
        assert!(slice_count >= 4);
        assert!(read_all(&bytes[..]).unwrap() == [expected.as_str()]);
    }
}

#[test]
fn names_that_a_stream_stores_once_are_not_copied_for_every_entry() {
    const COUNT: i64 = 50;
    let (mut block, long_name) = (listpack::Builder::default(), [b'n'; 10_000]);
    let push = |block: &mut listpack::Builder, numbers: &[i64]| {
        numbers.iter().for_each(|number| block.push_integer(*number));
    };
    push(&mut block, &[1 + COUNT, 0, 1]);
    block.push(&long_name);
    // The names end. The first entry has a name of its own, and the others share.
    push(&mut block, &[0, 0, 0, 0, 1, 7, 7, 6]);
    (1..=COUNT).for_each(|seq| push(&mut block, &[2, 0, seq, 7, 4]));
    let block = block.finish();
    let start = [&[format::kind::STREAM_1, 1, 16][..], &[0; 16], &[0x80]].concat();
    // The length, the last id and the count of groups; then the version, and no checksum.
    let end = [1 + COUNT as u8, 1, 0, 0, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    let bytes = [&start[..], &(block.len() as u32).to_be_bytes(), block, &end].concat();
    let mut payload = payload::Payload::open(&bytes).unwrap();
    let Ok(Loaded::Other(Value::Stream(stream))) = payload.value((&Config::default()).into())
    else {
        panic!("it should load");
    };
    assert_eq!(stream.entries.len() as i64, 1 + COUNT);
    assert!(stream.heap_size() < 4 * long_name.len());
}
