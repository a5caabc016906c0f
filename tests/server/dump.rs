//! RESTORE with payloads that are old or damaged, and MIGRATE when the target says no.

use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

use crate::support::{Client, Embedded, samples};

/// Forms that Cinnabar reads and never writes: a body in hex, a request, and its reply.
const FOREIGN_FORMS: &[(&str, &str, &str)] = &[
    ("0302016103312e350162ff", "ZRANGE k 0 -1 WITHSCORES", "b -inf a 1.5"),
    ("090d0201610101785f0162010079ff", "HGETALL k", "a x b y"),
    (
        "0a1c1c00000016000000050000016103f302feff03c0000104f0000080ff",
        "LRANGE k 0 -1",
        "a 2 -1 256 -8388608",
    ),
    ("0b0c0200000002000000ffff2c01", "SMEMBERS k", "-1 300"),
    (
        "0c181800000012000000040000016103f20201620303322e35ff",
        "ZRANGE k 0 -1 WITHSCORES",
        "a 1 b 2.5",
    ),
    ("0d161600000012000000040000016203f1020161030178ff", "HGETALL k", "b 0 a x"),
    ("0e020e0e0000000a0000000100000161ff0e0e0000000a0000000100000162ff", "LRANGE k 0 -1", "a b"),
    ("10121200000004008162020701816102817802ff", "HGETALL k", "b 7 a x"),
    ("1114140000000400816102010181620283696e6604ff", "ZRANGE k 0 -1 WITHSCORES", "a 1 b inf"),
    ("1202020d0d0000000200816102dfff02ff010162", "LRANGE k 0 -1", "a -1 b"),
    ("160281000003ba9b0b2800016101780001620179", "HPEXPIRETIME k FIELDS 2 a b", "4100000000000 -1"),
    (
        "171d1d00000006008161020101f400280b9bba0300000981620202010001ff",
        "HPEXPIRETIME k FIELDS 2 a b",
        "4100000000000 -1",
    ),
];

const WELL_FRAMED_NONSENSE: &[(&str, &str)] = &[
    ("a member twice", "020201610161"),
    ("an integer twice", "0202c0010131"),
    ("a field twice", "1010100000000400010101018131020201ff"),
    ("a field without a value", "100a0a0000000100816102ff"),
    ("a score that is NaN", "05010161000000000000f87f"),
    ("an intset out of order", "0b0c020000000200000003000100"),
    ("an empty list", "0100"),
    ("a list of empty blocks", "12010207070000000000ff"),
    ("2^63 fields", "04818000000000000000"),
    ("a string of 3 GB", "0080c000000061"),
    ("two bytes that expand to 3 GB", "00c30280c00000000061"),
    ("a type that Cinnabar lacks", "1c00"),
];

/// Gives the body version 14 and no checksum.
fn restore(client: &mut Client, body: &[u8]) -> String {
    let payload = [body, &[14, 0], &[0; 8]].concat();
    client.call_words(&[b"RESTORE", &b"k"[..], b"0", &payload, b"REPLACE"]).text()
}

#[test]
fn the_forms_of_older_servers_are_read() {
    let server = Embedded::start("");
    let mut client = server.client();
    for (body, request, expected) in FOREIGN_FORMS {
        assert_eq!(restore(&mut client, &hex::decode(body).unwrap()), "OK", "{body}");
        let items: Vec<_> = client.call(request).items().iter().map(|item| item.text()).collect();
        assert_eq!(items.join(" "), *expected);
    }
}

#[test]
fn a_payload_must_make_sense_and_a_refused_one_changes_nothing() {
    let server = Embedded::start("");
    let mut client = server.client();
    client.expect("SET k kept", "+OK");
    for (what, body) in WELL_FRAMED_NONSENSE {
        assert_eq!(
            restore(&mut client, &hex::decode(body).unwrap()),
            "ERR Bad data format",
            "{what}"
        );
    }
    assert_eq!(client.call("GET k").text(), "kept");
}

#[test]
fn a_damaged_payload_is_refused_or_gives_a_value_that_works() {
    let server = Embedded::frozen("");
    let (mut client, mut rng) = (server.client(), SmallRng::seed_from_u64(1));
    client.call("BF.RESERVE bloom 0.1 2");
    client.call("BF.MADD bloom a b c d e");
    let mut bodies: Vec<_> =
        FOREIGN_FORMS.iter().map(|(body, ..)| hex::decode(body).unwrap()).collect();
    for key in samples::fill(&mut client).into_iter().chain(["bloom".into()]) {
        let payload = client.call(&format!("DUMP {key}"));
        bodies.extend(payload.bytes().split_last_chunk::<10>().map(|(body, _)| body.to_vec()));
    }
    bodies.retain(|body| body.len() < 1000);
    let (mut dumper, mut accepted_count) = (server.client(), 0);
    for _ in 0..3000 {
        let mut body = bodies.choose(&mut rng).unwrap().clone();
        for _ in 0..rng.random_range(1..=2) {
            let at = rng.random_range(0..body.len());
            match rng.random_range(0..5) {
                0 => body[at] = rng.random(),
                1 => body[at] ^= 1 << rng.random_range(0..8),
                2 => {
                    body[at] = *[0, 1, 0x7f, 0x80, 0x81, 0xc3, 0xfe, 0xff].choose(&mut rng).unwrap()
                }
                3 => _ = body.splice(at..=at, [0x81].into_iter().chain([rng.random(); 8])),
                _ => body.truncate(at + 1),
            }
        }
        let reply = restore(&mut client, &body);
        if reply != "OK" {
            assert_eq!(reply, "ERR Bad data format");
        } else if client.call("EXISTS k").integer() == 1 {
            accepted_count += 1;
            let digest = client.call("DEBUG DIGEST-VALUE k").to_string();
            samples::carry(&mut dumper, &mut client, "k");
            client.expect("DEBUG DIGEST-VALUE k", &digest);
        }
    }
    assert!(accepted_count > 150, "{accepted_count}");
}

#[test]
fn a_bloom_filter_is_dumped_under_redisblooms_name_and_restored_bit_for_bit() {
    let server = Embedded::start("");
    let mut client = server.client();
    client.call("BF.RESERVE k 0.01 2");
    client.call("BF.MADD k a b c d e f g");
    let facts = |client: &mut Client| {
        ["BF.INFO k", "BF.SCANDUMP k 0", "BF.SCANDUMP k 1", "BF.MEXISTS k a g z"]
            .map(|request| client.call(request).to_string())
    };
    let (original, payload) = (facts(&mut client), client.call("DUMP k"));
    // The module, 7 items, 3 filters, options 5, expansion 2, and the first capacity.
    let start = "07813016e5a289bef80402070203020502020202";
    assert_eq!(hex::encode(&payload.bytes()[..20]), start);
    samples::carry(&mut server.client(), &mut client, "k");
    assert_eq!(facts(&mut client), original);
}

#[test]
fn migrate_removes_only_what_the_target_has_taken() {
    // An I/O thread might close a killed connection only after CLIENT KILL has been answered.
    let (source, target) = (Embedded::frozen(""), Embedded::frozen("--io-threads 1"));
    let (mut here, mut there) = (source.client(), target.client());
    here.call("MSET a 1 b 2 c 3");
    here.call("PEXPIRE c 5000");
    there.call("CONFIG SET requirepass secret");
    there.call("SET b other");
    let port = target.address().port();
    let mut migrate = |db: i32, options: &str| {
        let reply =
            here.call(&format!("MIGRATE 127.0.0.1 {port} '' {db} 30000 {options} KEYS a b c d"));
        (
            reply.text().replace("ERR Target instance replied with error: ", ""),
            here.call("DBSIZE").integer(),
        )
    };
    assert_eq!(migrate(0, ""), ("NOAUTH Authentication required.".into(), 3));
    assert_eq!(migrate(99, "AUTH secret"), ("ERR DB index is out of range".into(), 3));
    there.expect("DBSIZE", ":1");
    assert_eq!(
        migrate(0, "AUTH2 default secret"),
        ("BUSYKEY Target key name already exists.".into(), 1)
    );
    there.expect("PTTL c", ":5000");
    assert_eq!(migrate(0, "AUTH secret COPY REPLACE"), ("OK".into(), 1));
    // The connection that was kept is found closed, and replaced.
    there.expect("CLIENT KILL TYPE normal", ":1");
    assert_eq!(migrate(0, "AUTH secret REPLACE"), ("OK".into(), 0));
    assert_eq!(migrate(0, ""), ("NOKEY".into(), 0));
}

#[test]
fn migrate_gives_up_on_a_silent_target_and_keeps_the_key() {
    let (server, silent) =
        (Embedded::start(""), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let mut client = server.client();
    client.call("SET a 1");
    let reply =
        client.call(&format!("MIGRATE 127.0.0.1 {} a 0 20", silent.local_addr().unwrap().port()));
    assert!(reply.text().starts_with("IOERR"), "{reply}");
    client.expect("EXISTS a", ":1");
}
