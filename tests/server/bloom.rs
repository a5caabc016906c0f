//! The Bloom commands, with the replies that RedisBloom gives.

use crate::support::{Client, Embedded, Value};

#[track_caller]
fn fact(client: &mut Client, line: &str) -> i64 {
    client.call(&format!("BF.INFO {line}")).items()[0].integer()
}

fn load_chunk(client: &mut Client, key: &str, iterator: i64, data: &[u8]) -> String {
    client
        .call_words(&[b"BF.LOADCHUNK", key.as_bytes(), iterator.to_string().as_bytes(), data])
        .to_string()
}

fn dump(client: &mut Client, key: &str) -> Vec<(i64, Vec<u8>)> {
    let mut iterator = 0;
    std::iter::from_fn(|| {
        let reply = client.call(&format!("BF.SCANDUMP {key} {iterator}"));
        iterator = reply.items()[0].integer();
        (iterator != 0).then(|| (iterator, reply.items()[1].bytes().to_vec()))
    })
    .collect()
}

fn hundred_items() -> String {
    (0..100).map(|item| format!(" {item}")).collect()
}

#[test]
fn replies_have_redisblooms_types_in_both_protocols() {
    let server = Embedded::start("");
    let mut client = server.client();
    client.expect("BF.RESERVE f 1.0E-3 100", "+OK");
    client.expect("BF.ADD f a", ":1");
    client.expect("BF.MADD f a b", "*[:0 :1]");
    client.expect("BF.MEXISTS f b c", "*[:1 :0]");
    client.expect("BF.CARD f", ":2");
    client.expect("TYPE f", "+MBbloom--");
    client.expect("BF.INFO f", "*[+Capacity :100 +Size :296 +Number of filters :1 +Number of items inserted :2 +Expansion rate :2]");
    client.expect("BF.INFO f size", "*[:296]");
    let hello = client.call("HELLO 3");
    assert_eq!(hello.field("modules").unwrap().items()[0].field("name").unwrap().text(), "bf");
    assert_eq!(hello.field("modules"), Some(&client.call("MODULE LIST")));
    client.expect("BF.ADD f a", "#f");
    client.expect("BF.EXISTS f a", "#t");
    client.expect("BF.INSERT g NONSCALING ITEMS a a", "*[#t #f]");
    client.expect("BF.INFO g EXPANSION", "%[+Expansion rate _]");
}

#[test]
fn bad_requests_are_refused_and_create_nothing() {
    let server = Embedded::start("");
    let mut client = server.client();
    for (line, error) in [
        ("BF.RESERVE f x 10", "ERR bad error rate"),
        ("BF.RESERVE f 1 10", "ERR error rate must be in the range (0.000000, 1.000000)"),
        ("BF.RESERVE f 0.1 x", "ERR bad capacity"),
        ("BF.RESERVE f 0.1 0", "ERR capacity must be in the range [1, 1073741824]"),
        ("BF.RESERVE f 0.1 1 EXPANSION", "ERR no expansion"),
        ("BF.RESERVE f 0.1 1 EXPANSION x", "ERR bad expansion"),
        ("BF.RESERVE f 0.1 1 EXPANSION -1", "ERR expansion must be in the range [0, 32768]"),
        ("BF.RESERVE f 0.1 1 NONSCALING EXPANSION 2", "Nonscaling filters cannot expand"),
        ("BF.RESERVE f 5e-324 1", "ERR Insufficient memory to create filter"),
        ("BF.INSERT f ERROR 2 ITEMS a", "Bad error rate"),
        ("BF.INSERT f CAPACITY 0 ITEMS a", "Bad capacity"),
        ("BF.INSERT f EXPANSION x ITEMS a", "Bad expansion"),
        ("BF.INSERT f WHAT ITEMS a", "Unknown argument received"),
        ("BF.INSERT f NOCREATE ITEMS a", "ERR not found"),
        ("BF.INSERT f NONSCALING ITEMS", "ERR wrong number of arguments for 'bf.insert' command"),
        ("BF.INFO f", "ERR not found"),
        ("BF.SCANDUMP f 0", "ERR not found"),
        ("BF.LOADCHUNK f 2 x", "ERR not found"),
        ("BF.LOADCHUNK f x x", "ERR Second argument must be numeric"),
        ("BF.LOADCHUNK f 1 x", "ERR received bad data"),
    ] {
        client.expect(line, &format!("-{error}"));
    }
    client.expect("BF.CARD f", ":0");
    client.expect("DBSIZE", ":0");
    client.expect("BF.ADD f a", ":1");
    client.expect("BF.RESERVE f 0.1 1", "-ERR item exists");
    client.expect("BF.INFO f WHAT", "-Invalid information value");
    client.expect("BF.SCANDUMP f x", "-Second argument must be numeric");
    for line in ["MODULE LOAD x", "MODULE LOADEX x", "MODULE UNLOAD bf"] {
        assert!(client.call(line).to_string().starts_with("-ERR MODULE command not allowed"));
    }
}

#[test]
fn only_the_questions_about_items_accept_another_type() {
    let server = Embedded::start("");
    let mut client = server.client();
    client.expect("SET s text", "+OK");
    client.expect("BF.EXISTS s a", ":0");
    client.expect("BF.MEXISTS s a b", "*[:0 :0]");
    for line in [
        "ADD s a",
        "MADD s a",
        "INSERT s ITEMS a",
        "RESERVE s 0.1 1",
        "CARD s",
        "INFO s",
        "SCANDUMP s 0",
        "LOADCHUNK s 1 x",
    ] {
        assert!(client.call(&format!("BF.{line}")).to_string().starts_with("-WRONGTYPE"), "{line}");
    }
}

#[test]
fn a_full_filter_ends_the_reply_with_its_error() {
    let server = Embedded::start("");
    let mut client = server.client();
    client.expect("BF.RESERVE f 0.001 2 EXPANSION 0", "+OK");
    client.expect("BF.MADD f a b a c d", "*[:1 :1 :0 -ERR non scaling filter is full]");
    client.expect("BF.ADD f c", "-ERR non scaling filter is full");
    client.expect("BF.CARD f", ":2");
}

#[test]
fn the_settings_shape_a_filter_that_is_not_reserved() {
    let server = Embedded::start("--bf-initial-size 10 --bf-expansion-factor 3");
    let mut client = server.client();
    client.call(&format!("BF.MADD f {}", hundred_items()));
    assert_eq!(fact(&mut client, "f CAPACITY"), 10 + 30 + 90);
    client.expect("CONFIG SET bf-initial-size 100 bf-error-rate 0.001", "+OK");
    client.expect("BF.ADD g a", ":1");
    assert_eq!(fact(&mut client, "g SIZE"), 296);
    assert!(client.call("CONFIG SET bf-error-rate 1").is_error());
}

#[test]
fn a_filter_moves_in_chunks() {
    let server = Embedded::start("");
    let mut client = server.client();
    client.call(&format!("BF.INSERT f ERROR 0.01 CAPACITY 10 ITEMS {}", hundred_items()));
    let chunks = dump(&mut client, "f");
    let layout: Vec<_> = chunks.iter().map(|(iterator, data)| (*iterator, data.len())).collect();
    assert_eq!(layout, [(1, 20 + 4 * 53), (17, 16), (49, 32), (121, 72), (281, 160)]);
    for (iterator, data) in &chunks {
        assert_eq!(load_chunk(&mut client, "copy", *iterator, data), "+OK");
    }
    for (iterator, error) in [
        (i64::MIN, "-ERR received bad data"),
        (2, "-ERR invalid offset - no link found"),
        (i64::MAX, "-ERR invalid offset - no link found"),
        (18, "-ERR invalid chunk - Too big for current filter"),
    ] {
        assert_eq!(load_chunk(&mut client, "copy", iterator, b"xx"), error);
    }
    assert_eq!(dump(&mut client, "copy"), chunks);
    client.expect("BF.CARD copy", ":99");
    let found = client.call(&format!("BF.MEXISTS copy {}", hundred_items()));
    assert_eq!(found.items().iter().map(Value::integer).sum::<i64>(), 100);
}

#[test]
fn a_filter_larger_than_the_machine_is_refused() {
    let server = Embedded::start("");
    let mut client = server.client();
    client.expect("BF.ADD f a", ":1");
    // 64 TB is few enough for the kernel to grant as address space.
    let (_, mut header) = dump(&mut client, "f").remove(0);
    header[20..36]
        .copy_from_slice(&[(1u64 << 46).to_le_bytes(), (1u64 << 49).to_le_bytes()].concat());
    assert_eq!(
        load_chunk(&mut client, "huge", 1, &header),
        "-ERR Insufficient memory to create filter"
    );
    client.expect("EXISTS huge", ":0");
}
