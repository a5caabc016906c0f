//! What a test of someone else's gets from the library: many servers, each with a clock to move.

use crate::support::{Client, Embedded};

#[test]
fn servers_in_one_process_share_nothing_and_stop_when_dropped() {
    let servers: Vec<_> = (0..20).map(|_| Embedded::frozen("")).collect();
    let mut clients: Vec<Client> = servers.iter().map(Embedded::client).collect();
    for (index, client) in clients.iter_mut().enumerate() {
        client.expect("SET key value NX PX 100", "+OK");
        client.expect(&format!("DEBUG CLOCK ADVANCE {index}"), "+OK");
    }
    for (index, (server, mut client)) in servers.into_iter().zip(clients).enumerate() {
        client.expect("PTTL key", &format!(":{}", 100 - index));
        drop(server);
        assert!(client.is_closed());
    }
}

#[test]
fn scripts_and_stream_ids_follow_the_clock() {
    let server = Embedded::frozen("");
    let mut client = server.client();
    let mut times = || {
        let script = "local t = redis.call('TIME'); return t[1] * 1000 + math.floor(t[2] / 1000)";
        let time = client.call_words(&["EVAL", script, "0"]).integer();
        client.expect("XADD stream * field value", &format!("\"{time}-0\""));
        client.expect("DEBUG CLOCK ADVANCE 1800000", "+OK");
        time
    };
    assert_eq!(times() + 1_800_000, times());
}
