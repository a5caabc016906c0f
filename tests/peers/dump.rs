//! Payloads and keys travel between Cinnabar, Redis and Valkey unchanged.

use crate::support::{
    Client, Embedded, Process,
    samples::{carry, describe, fill},
};

const STRICT: &str = "--save '' --sanitize-dump-payload yes";
const LIBRARY: &str = r##"FUNCTION LOAD "#!lua name=lib\nredis.register_function('seven', function() return 7 end)""##;

fn facts(client: &mut Client, key: &str) -> [String; 3] {
    let [digest, encoding] = ["DEBUG DIGEST-VALUE", "OBJECT ENCODING"]
        .map(|command| client.call(&format!("{command} {key}")).to_string());
    [digest, encoding, describe(client, key)]
}

#[test]
fn every_value_goes_from_redis_and_back_with_its_digest_encoding_and_order() {
    let (ours, redis) = (Embedded::start(""), Process::redis(STRICT));
    let (mut ours, mut redis) = (ours.client(), redis.client());
    for key in fill(&mut redis) {
        let original = facts(&mut redis, &key);
        carry(&mut redis, &mut ours, &key);
        assert_eq!(facts(&mut ours, &key), original, "{key} in Cinnabar");
        carry(&mut ours, &mut redis, &key);
        assert_eq!(facts(&mut redis, &key), original, "{key} back in Redis");
    }
    for client in [&mut ours, &mut redis] {
        client.expect("COPY list:small copy DB 3", ":1");
        client.expect("EXPIRE set:words 1000", ":1");
    }
    assert_eq!(ours.call("DEBUG DIGEST").text(), redis.call("DEBUG DIGEST").text());
}

#[test]
fn every_value_comes_from_valkey_and_goes_back_unless_its_fields_have_deadlines() {
    let (ours, valkey, redis) =
        (Embedded::start(""), Process::valkey(STRICT), Process::redis(STRICT));
    let (mut ours, mut valkey, mut redis) = (ours.client(), valkey.client(), redis.client());
    fill(&mut redis);
    for key in fill(&mut valkey) {
        let digest =
            |client: &mut Client| client.call(&format!("DEBUG DIGEST-VALUE {key}")).to_string();
        carry(&mut valkey, &mut ours, &key);
        assert_eq!(digest(&mut ours), digest(&mut redis), "{key} in Cinnabar");
        if key.contains("timed") {
            let deadlines = format!("HPEXPIRETIME {key} FIELDS 4 f0 f1 f2 f3");
            ours.expect(&deadlines, &valkey.call(&deadlines).to_string());
        } else {
            let original = (digest(&mut valkey), describe(&mut valkey, &key));
            carry(&mut ours, &mut valkey, &key);
            assert_eq!(
                (digest(&mut valkey), describe(&mut valkey, &key)),
                original,
                "{key} back in Valkey"
            );
        }
    }
}

#[test]
fn keys_migrate_and_functions_are_restored_in_both_directions() {
    let (server, peer) = (Embedded::start(""), Process::redis(STRICT));
    let (mut ours, mut redis) = (server.client(), peer.client());
    let keys = fill(&mut ours).join(" ");
    ours.expect("EXPIRE set:words 1000", ":1");
    let digest = ours.call("DEBUG DIGEST").to_string();
    let migrate = |port| format!("MIGRATE 127.0.0.1 {port} '' 0 30000 KEYS {keys}");
    ours.expect(&migrate(peer.address.port()), "+OK");
    ours.expect("DBSIZE", ":0");
    redis.expect("DEBUG DIGEST", &digest);
    redis.expect(&migrate(server.address().port()), "+OK");
    ours.expect("DEBUG DIGEST", &digest);

    assert_eq!(redis.call(LIBRARY).text(), "lib");
    let copy_functions = |from: &mut Client, to: &mut Client| {
        let payload = from.call("FUNCTION DUMP");
        assert_eq!(to.call_words(&[b"FUNCTION", &b"RESTORE"[..], payload.bytes()]).text(), "OK");
        to.expect("FCALL seven 0", ":7");
        from.expect("FUNCTION FLUSH", "+OK");
    };
    copy_functions(&mut redis, &mut ours);
    copy_functions(&mut ours, &mut redis);
}
