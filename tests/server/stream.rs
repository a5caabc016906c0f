//! What streams do as time passes, and with damaged payloads.

use crate::support::{Client, Embedded, eventually};

fn wait_until_blocked(client: &mut Client, count: &str) {
    eventually("clients are blocked", || client.info("blocked_clients") == count);
}

fn with_one_pending(server: &Embedded) -> Client {
    let mut client = server.client();
    client.expect("XADD s 1-1 a 1", r#""1-1""#);
    client.expect("XGROUP CREATE s g 0", "+OK");
    client.call("XREADGROUP GROUP g first STREAMS s >");
    client
}

#[test]
fn a_reader_with_claim_wakes_when_an_entry_has_idled() {
    let server = Embedded::frozen("");
    let (mut client, mut reader) = (with_one_pending(&server), server.client());
    reader.send("XREADGROUP GROUP g second BLOCK 0 CLAIM 60000 STREAMS s >");
    wait_until_blocked(&mut client, "1");
    client.call("DEBUG CLOCK ADVANCE 59999");
    client.expect("XPENDING s g - + 9", r#"*[*["1-1" "first" :59999 :1]]"#);
    client.call("DEBUG CLOCK ADVANCE 1");
    assert_eq!(reader.read().to_string(), r#"*[*["s" *[*["1-1" *["a" "1"] :60000 :1]]]]"#);
    client.expect("XPENDING s g - + 9", r#"*[*["1-1" "second" :0 :2]]"#);
}

#[test]
fn a_reader_with_claim_wakes_when_an_entry_is_given_back() {
    let server = Embedded::frozen("");
    let (mut client, mut reader) = (with_one_pending(&server), server.client());
    reader.send("XREADGROUP GROUP g second BLOCK 0 CLAIM 60000 STREAMS s >");
    wait_until_blocked(&mut client, "1");
    client.expect("XNACK s g FAIL IDS 1 1-1", ":1");
    assert!(reader.read().to_string().contains("1-1"));
}

#[test]
fn consumers_tell_how_long_they_have_been_idle_and_inactive() {
    let server = Embedded::frozen("");
    let mut client = with_one_pending(&server);
    client.call("DEBUG CLOCK ADVANCE 500");
    client.expect("XREADGROUP GROUP g first STREAMS s >", "*nil");
    client.call("DEBUG CLOCK ADVANCE 20");
    let expected = r#"*[*["name" "first" "pending" :1 "idle" :20 "inactive" :520]]"#;
    client.expect("XINFO CONSUMERS s g", expected);
    client.expect("XCLAIM s g second 521 1-1 JUSTID", "*[]");
    client.expect("XCLAIM s g second 520 1-1 JUSTID", r#"*["1-1"]"#);
}

#[test]
fn an_idempotent_id_lapses() {
    let server = Embedded::frozen("--stream-idmp-duration 5");
    let mut client = server.client();
    let first = client.call("XADD s IDMP p t * a 1");
    client.call("DEBUG CLOCK ADVANCE 4999");
    assert_eq!(client.call("XADD s IDMP p t * a 1"), first);
    client.call("DEBUG CLOCK ADVANCE 1");
    assert_eq!(client.call("XINFO STREAM s").field("pids-tracked").unwrap().integer(), 0);
    assert_ne!(client.call("XADD s IDMP p t * a 1"), first);
}

#[test]
fn a_damaged_payload_is_refused_or_gives_a_stream_that_works() {
    let server = Embedded::frozen("--stream-node-max-entries 2");
    let mut client = with_one_pending(&server);
    for line in [
        "XADD s 2-0 b x",
        "XADD s 3-0 a 1",
        "XADD s IDMP p t * a 2",
        "XREADGROUP GROUP g second STREAMS s >",
        "XNACK s g FAIL IDS 1 3-0",
        "XDEL s 2-0",
    ] {
        assert!(!client.call(line).is_error(), "{line}");
    }
    let mut sound = client.call("DUMP s").bytes().to_vec();
    // A checksum of zero is not checked.
    let body_len = sound.len() - 10;
    sound[body_len + 2..].fill(0);
    let mut refused_count = 0;
    for (index, flipped) in (0..body_len).flat_map(|index| [1, 2, 0x80].map(|bit| (index, bit))) {
        let mut payload = sound.clone();
        payload[index] ^= flipped;
        if client.call_words(&[b"RESTORE", &b"t"[..], b"0", &payload, b"REPLACE"]).is_error() {
            refused_count += 1;
            continue;
        }
        let len = client.call("XLEN t").integer();
        assert_eq!(client.call("XREVRANGE t + -").items().len() as i64, len);
        client.call("XAUTOCLAIM t g third 0 0");
        client.call("XADD t * a 3");
        client.call("XINFO STREAM t FULL");
        client.call("XTRIM t MAXLEN 0 DELREF");
        client.expect("XLEN t", ":0");
    }
    assert!(refused_count > body_len, "only {refused_count} were refused");
}

#[test]
fn a_large_trim_and_a_large_group_are_freed_in_the_background() {
    let server = Embedded::start("");
    let mut client = server.client();
    let add = "for i = 1, 9000 do redis.call('XADD', 's', '*', 'f', string.rep('x', 100)) end";
    client.call_words(&["EVAL", add, "0"]);
    client.call_each(&["XGROUP CREATE s g 0", "XREADGROUP GROUP g c STREAMS s >"]);
    for (line, count) in
        [("XGROUP DESTROY s g", "1"), ("XTRIM s MAXLEN 5000", "2"), ("XADD s MAXLEN 1 * f v", "3")]
    {
        client.call_each(&[line]);
        crate::support::eventually(line, || client.info("lazyfreed_objects") == count);
    }
    client.expect("XLEN s", ":1");
}
