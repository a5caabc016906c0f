//! A connection that is sent messages, so that its replies cannot be read one to a command.

use crate::support::{Client, Value, encode};

const END: &str = "nothing more was sent";
const SEPARATOR: &str = "the next command follows";

/// Has the listener hear of every change to a key, in every form.
pub fn subscribe_to_events(listener: &mut Client) {
    listener.expect("CONFIG SET notify-keyspace-events AKEmnocSTIV", "+OK");
    listener.call("PSUBSCRIBE __*");
}

/// Sends a command, if there are words. Returns all that the listener has been sent since it was
/// last asked.
pub fn hear(listener: &mut Client, words: &[Vec<u8>]) -> Value {
    let mut heard = Vec::new();
    if !words.is_empty() {
        heard = hear_after(listener, encode(words));
    }
    // Broadcast invalidations go out when the server's turn ends, which may be after the first PING.
    heard.extend(hear_after(listener, Vec::new()));
    // Redis's commands differ in whether an invalidation comes before their events or after.
    heard.sort_by_key(
        |value| matches!(value, Value::Many('>', items) if items[0].bytes() == b"invalidate"),
    );
    Value::Many('*', heard)
}

fn hear_after(listener: &mut Client, request: Vec<u8>) -> Vec<Value> {
    listener.write(&[request, encode(&["PING", END])].concat());
    let end = Value::Blob('$', END.into());
    // A RESP2 subscriber gets the echo inside an array.
    let is_end = |value: &Value| {
        *value == end || matches!(value, Value::Many(_, items) if items.last() == Some(&end))
    };
    std::iter::repeat_with(|| listener.read()).take_while(|value| !is_end(value)).collect()
}

/// The request that goes between the commands of a pipeline, to tell their events apart.
pub fn separator() -> Vec<u8> {
    encode(&["PUBLISH", "__separator", SEPARATOR])
}

/// What was heard of each of the commands that got these replies.
pub fn events(listener: &mut Client, replies: &[Value]) -> Vec<Value> {
    let separator = Value::Blob('$', SEPARATOR.into());
    let heard = hear(listener, &[]);
    let parts = heard.items().splitn(replies.len(), |it| it.items().last() == Some(&separator));
    parts.chain(std::iter::repeat(&[][..])).zip(replies).map(comparable).collect()
}

fn comparable((events, reply): (&[Value], &Value)) -> Value {
    let is_miss = |event: &Value| {
        event
            .items()
            .iter()
            .any(|it| matches!(it, Value::Blob(_, text) if text.ends_with(b"keymiss")))
    };
    let mut events = events.to_vec();
    // Redis stops looking keys up at the first of a wrong type.
    events.retain(|event| !(is_miss(event) && reply.to_string().contains("-WRONGTYPE")));
    // The order in which one command looks keys up is its own affair.
    let miss_count = events.iter().take_while(|event| is_miss(event)).count();
    events[..miss_count].sort();
    Value::Many('*', events)
}
