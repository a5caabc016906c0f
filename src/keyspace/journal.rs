//! What happened to which keys since the engine last looked.
//!
//! The engine reads it after every command, for WATCH, blocked clients, tracking and keyspace
//! events. While none of those is in use, recording costs one branch.

use std::ops::Range;

/// A keyspace event: its name, and its class as a letter of `notify-keyspace-events`.
#[derive(Clone, Copy, PartialEq)]
pub struct Event {
    pub class: u8,
    pub name: &'static str,
    is_watched: bool,
}

macro_rules! classes {
    ($($constructor:ident = $letter:literal),+) => {$(
        pub const fn $constructor(name: &'static str) -> Self {
            Self::new($letter, name)
        }
    )+};
}

impl Event {
    classes!(
        generic = b'g',
        string = b'$',
        list = b'l',
        set = b's',
        hash = b'h',
        sorted_set = b'z',
        stream = b't'
    );

    pub const DEL: Self = Self::generic("del");
    pub const EXPIRE: Self = Self::generic("expire");
    pub const PERSIST: Self = Self::generic("persist");
    pub const EXPIRED: Self = Self::new(b'x', "expired");
    pub const EVICTED: Self = Self::new(b'e', "evicted");
    pub const FIELDS_EXPIRED: Self = Self::hash("hexpired");
    pub const KEY_MISS: Self = Self::new(b'm', "keymiss");
    pub const NEW: Self = Self::new(b'n', "new");
    pub(super) const OVERWRITTEN: Self = Self::new(b'o', "overwritten");
    pub(super) const TYPE_CHANGED: Self = Self::new(b'c', "type_changed");
    /// A change that WATCH and tracking see, but that publishes no event.
    pub const UNANNOUNCED: Self = Self::new(0, "");

    const fn new(class: u8, name: &'static str) -> Self {
        Self { class, name, is_watched: !matches!(class, b'm' | b'n' | b'o' | b'c') }
    }

    /// The same event, published but unseen by WATCH, tracking and blocked clients.
    pub const fn unwatched(self) -> Self {
        Self { is_watched: false, ..self }
    }

    /// False for the events that are unwatched, only describe a lookup or accompany another event.
    pub fn modifies(self) -> bool {
        self.is_watched
    }
}

pub struct Change<'a> {
    pub db: usize,
    pub key: &'a [u8],
    pub event: Event,
    /// The keyspace made this change by itself, so no command in the log implies it.
    pub is_automatic: bool,
    journal: &'a Journal,
    fields: Range<usize>,
}

impl<'a> Change<'a> {
    /// The hash fields concerned, if any.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = &'a [u8]> + use<'a> {
        let Journal { fields, bytes, .. } = self.journal;
        fields[self.fields.clone()].iter().map(|field| &bytes[field.clone()])
    }
}

struct Line {
    db: usize,
    key: Range<usize>,
    event: Event,
    is_automatic: bool,
    fields: Range<usize>,
}

#[derive(Default)]
pub struct Journal {
    /// Whether anyone wants to hear of changes that commands make.
    pub is_observed: bool,
    lines: Vec<Line>,
    bytes: Vec<u8>,
    fields: Vec<Range<usize>>,
    /// Where the fields of the next line start.
    next_field: usize,
    replaced_databases: Vec<usize>,
}

impl Journal {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.replaced_databases.is_empty()
    }

    pub fn changes(&self) -> impl Iterator<Item = Change<'_>> {
        self.lines.iter().map(|Line { db, key, event, is_automatic, fields }| Change {
            db: *db,
            key: &self.bytes[key.clone()],
            event: *event,
            is_automatic: *is_automatic,
            journal: self,
            fields: fields.clone(),
        })
    }

    /// The databases that were flushed or swapped.
    pub fn replaced_databases(&self) -> &[usize] {
        &self.replaced_databases
    }

    pub fn clear(&mut self) {
        const KEPT_LEN_MAX: usize = 64 * 1024;
        if self.bytes.len() > KEPT_LEN_MAX {
            *self = Self { is_observed: self.is_observed, ..Self::default() };
        }
        self.lines.clear();
        self.bytes.clear();
        self.fields.clear();
        self.next_field = 0;
        self.replaced_databases.clear();
    }

    #[inline]
    pub fn record(&mut self, db: usize, key: &[u8], event: Event) {
        if self.is_observed {
            self.push(db, key, event, false);
        }
    }

    pub(super) fn record_automatic(&mut self, db: usize, key: &[u8], event: Event) {
        self.push(db, key, event, true);
    }

    pub(super) fn record_database(&mut self, db: usize) {
        self.replaced_databases.push(db);
    }

    /// Names a field for the next change that is recorded.
    pub(super) fn record_field(&mut self, field: &[u8]) {
        let field = self.store(field);
        self.fields.push(field);
    }

    pub(super) fn forget_fields(&mut self) {
        self.fields.truncate(self.next_field);
    }

    fn push(&mut self, db: usize, key: &[u8], event: Event, is_automatic: bool) {
        let key = self.store(key);
        let fields =
            self.next_field..if event.modifies() { self.fields.len() } else { self.next_field };
        self.next_field = fields.end;
        self.lines.push(Line { db, key, event, is_automatic, fields });
    }

    fn store(&mut self, bytes: &[u8]) -> Range<usize> {
        self.bytes.extend_from_slice(bytes);
        self.bytes.len() - bytes.len()..self.bytes.len()
    }
}
