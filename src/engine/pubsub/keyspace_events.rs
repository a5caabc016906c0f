//! Publishes changes to keys, in the forms that `notify-keyspace-events` asks for.

use super::{KEPT_SIZE_MAX, Topic};
use crate::{engine::Engine, keyspace::Change, text::Glob};

/// A piece of a channel's name or of a payload.
#[derive(Clone, Copy)]
enum Piece {
    Text(&'static str),
    Event,
    Key,
    /// `3:key`
    CountedKey,
    /// `1:a,2:bc`
    CountedFields,
    /// The one field that the message is about.
    Field,
}

struct Form {
    /// The letter that turns it on.
    letter: u8,
    /// The channel is `__family@db__:` and then these pieces.
    family: &'static str,
    channel: &'static [Piece],
    payload: &'static [Piece],
}

use Piece::*;

const KEY_FORMS: &[Form] = &[
    Form { letter: b'K', family: "keyspace", channel: &[Key], payload: &[Event] },
    Form { letter: b'E', family: "keyevent", channel: &[Event], payload: &[Key] },
];

/// For changes to a hash's fields.
const FIELD_FORMS: &[Form] = &[
    Form {
        letter: b'S',
        family: "subkeyspace",
        channel: &[Key],
        payload: &[Event, Text("|"), CountedFields],
    },
    Form {
        letter: b'T',
        family: "subkeyevent",
        channel: &[Event],
        payload: &[CountedKey, Text("|"), CountedFields],
    },
    Form {
        letter: b'I',
        family: "subkeyspaceitem",
        channel: &[Key, Text("\n"), Field],
        payload: &[Event],
    },
    Form {
        letter: b'V',
        family: "subkeyspaceevent",
        channel: &[Event, Text("|"), Key],
        payload: &[CountedFields],
    },
];

/// False if the subscription can never receive an event, so that it need not slow writes down.
pub fn may_reach(topic: Topic, name: &[u8]) -> bool {
    let prefix = match topic {
        Topic::Channel => name,
        Topic::Pattern => Glob::new(name).prefix(),
        Topic::ShardChannel => return false,
    };
    [&b"__key"[..], b"__subkey"].iter().any(|start| {
        prefix.starts_with(start) || (topic == Topic::Pattern && start.starts_with(prefix))
    })
}

impl Engine {
    pub(in crate::engine) fn has_event_listeners(&self) -> bool {
        self.pubsub.event_topic_count > 0 && !self.config.notify_keyspace_events.is_empty()
    }

    pub(in crate::engine) fn publish_change(&mut self, change: &Change) {
        let wanted = self.config.notify_keyspace_events;
        if !wanted.has(change.event.class) {
            return;
        }
        let field_forms = if change.fields().len() > 0 { FIELD_FORMS } else { &[] };
        for form in KEY_FORMS.iter().chain(field_forms).filter(|form| wanted.has(form.letter)) {
            if form.letter != b'I' {
                self.publish_form(form, change, b"");
            } else if !change.key.contains(&b'\n') {
                // With a line break in the key, nobody could tell where the field starts.
                change.fields().for_each(|field| self.publish_form(form, change, field));
            }
        }
    }

    fn publish_form(&mut self, form: &Form, change: &Change, field: &[u8]) {
        let mut text = std::mem::take(&mut self.pubsub.event_text);
        for part in ["__", form.family, "@", itoa::Buffer::new().format(change.db), "__:"] {
            text.extend_from_slice(part.as_bytes());
        }
        form.channel.iter().for_each(|piece| piece.write(&mut text, change, field));
        let channel_len = text.len();
        form.payload.iter().for_each(|piece| piece.write(&mut text, change, field));
        let (channel, payload) = text.split_at(channel_len);
        self.publish(Topic::Channel, channel, payload);
        text.clear();
        text.shrink_to(KEPT_SIZE_MAX);
        self.pubsub.event_text = text;
    }
}

impl Piece {
    fn write(self, text: &mut Vec<u8>, change: &Change, field: &[u8]) {
        match self {
            Text(fixed) => text.extend_from_slice(fixed.as_bytes()),
            Event => text.extend_from_slice(change.event.name.as_bytes()),
            Key => text.extend_from_slice(change.key),
            Field => text.extend_from_slice(field),
            CountedKey => write_counted(text, change.key),
            CountedFields => {
                for (index, field) in change.fields().enumerate() {
                    text.extend((index > 0).then_some(b','));
                    write_counted(text, field);
                }
            }
        }
    }
}

fn write_counted(text: &mut Vec<u8>, word: &[u8]) {
    for part in [itoa::Buffer::new().format(word.len()).as_bytes(), b":", word] {
        text.extend_from_slice(part);
    }
}
