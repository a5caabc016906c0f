//! A reply, shown on one line: `+OK`, `:1`, `"bulk"`, `$nil`, `*[:1 "a"]`, `%["key" ,1.5]`.

use std::{
    fmt,
    io::{self, BufRead},
};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    /// Its RESP type character, and the rest of its line.
    Line(char, Vec<u8>),
    Blob(char, Vec<u8>),
    /// A map's keys and values alternate.
    Many(char, Vec<Value>),
}

/// In what way two right replies may differ.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Leeway {
    #[default]
    None,
    /// `~set`: the order of elements, at every depth.
    Order,
    /// `~pairs`: the order of the pairs in a flat array or a map.
    PairOrder,
    /// `~shape`: everything but types and lengths.
    Contents,
    /// `~type`: everything but the outermost type.
    Length,
    /// `~prefix`: an error's text after its code.
    ErrorText,
    /// `~stream`: the times that stream commands report, and the shape of Redis's tree.
    StreamTimes,
}

impl Leeway {
    pub fn named(word: &[u8]) -> Option<Self> {
        Some(match word {
            b"~set" => Self::Order,
            b"~pairs" => Self::PairOrder,
            b"~shape" => Self::Contents,
            b"~type" => Self::Length,
            b"~prefix" => Self::ErrorText,
            b"~stream" => Self::StreamTimes,
            _ => return None,
        })
    }
}

impl Value {
    pub fn read(input: &mut impl BufRead) -> io::Result<Self> {
        let mut line = Vec::new();
        input.read_until(b'\n', &mut line)?;
        let [kind, text @ .., b'\r', b'\n'] = &line[..] else {
            return Err(io::ErrorKind::UnexpectedEof.into());
        };
        let len = str::from_utf8(text).ok().and_then(|text| text.parse::<usize>().ok());
        Ok(match (char::from(*kind), len) {
            (kind @ ('$' | '=' | '!'), Some(len)) => {
                let mut bytes = vec![0; len + 2];
                input.read_exact(&mut bytes)?;
                assert_eq!(bytes.split_off(len), b"\r\n");
                Self::Blob(kind, bytes)
            }
            (kind @ ('*' | '~' | '>' | '%'), Some(len)) => {
                let len = if kind == '%' { 2 * len } else { len };
                Self::Many(kind, (0..len).map(|_| Self::read(input)).collect::<Result<_, _>>()?)
            }
            (kind @ ('$' | '*'), None) => Self::Line(kind, b"nil".into()),
            (kind, _) => Self::Line(kind, text.into()),
        })
    }

    /// Removes what may differ.
    pub fn relaxed(self, leeway: Leeway) -> Self {
        match (self, leeway) {
            (Self::Line('-', text), Leeway::ErrorText) => {
                Self::Line('-', text.split(|byte| *byte == b' ').next().unwrap().into())
            }
            (error @ Self::Line('-', _), _) => error,
            (Self::Line(kind, _), Leeway::Contents | Leeway::Length) => {
                Self::Line(kind, Vec::new())
            }
            (Self::Blob(kind, _), Leeway::Contents | Leeway::Length) => {
                Self::Blob(kind, Vec::new())
            }
            (Self::Many(kind, _), Leeway::Length) => Self::Many(kind, Vec::new()),
            (Self::Many(kind, items), _) => {
                let mut items: Vec<_> =
                    items.into_iter().map(|item| item.relaxed(leeway)).collect();
                let is_flat =
                    kind == '%' || !items.iter().any(|item| matches!(item, Self::Many(..)));
                match leeway {
                    Leeway::Order => items.sort(),
                    Leeway::StreamTimes => blank_stream_times(&mut items),
                    Leeway::PairOrder if is_flat => items.as_chunks_mut::<2>().0.sort(),
                    _ => {}
                }
                Self::Many(kind, items)
            }
            (other, _) => other,
        }
    }

    #[track_caller]
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Line(_, bytes) | Self::Blob(_, bytes) => bytes,
            Self::Many(..) => panic!("expected one value, got {self}"),
        }
    }

    #[track_caller]
    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.bytes()).into()
    }

    #[track_caller]
    pub fn integer(&self) -> i64 {
        self.text().parse().unwrap_or_else(|_| panic!("expected an integer, got {self}"))
    }

    #[track_caller]
    pub fn items(&self) -> &[Self] {
        let Self::Many(_, items) = self else { panic!("expected several values, got {self}") };
        items
    }

    /// The value under `key` in a map or a flat array of pairs.
    #[track_caller]
    pub fn field(&self, key: &str) -> Option<&Self> {
        self.items().chunks(2).find(|pair| pair[0].bytes() == key.as_bytes()).map(|pair| &pair[1])
    }

    pub fn is_error(&self) -> bool {
        matches!(self, Self::Line('-', _))
    }
}

/// A time is a named field, or comes before the count that ends a pending entry. -1 means none.
fn blank_stream_times(items: &mut [Value]) {
    const NAMES: [&str; 5] = ["idle", "inactive", "seen-time", "active-time", "radix-tree-nodes"];
    for at in 1..items.len() {
        let is_time = match &items[at - 1..] {
            [_, _, Value::Line(':', _)] => true,
            [Value::Blob(_, name), ..] => NAMES.iter().any(|known| known.as_bytes() == name),
            _ => false,
        };
        if is_time && matches!(&items[at], Value::Line(':', time) if time != b"-1") {
            items[at] = Value::Line(':', b"0".into());
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let escaped = |bytes: &[u8]| bytes.escape_ascii().to_string().replace("\\'", "'");
        match self {
            Self::Line(kind, text) => write!(out, "{kind}{}", escaped(text)),
            Self::Blob('$', bytes) => write!(out, "\"{}\"", escaped(bytes)),
            Self::Blob(kind, bytes) => write!(out, "{kind}\"{}\"", escaped(bytes)),
            Self::Many(kind, items) => write!(
                out,
                "{kind}[{}]",
                items.iter().map(Self::to_string).collect::<Vec<_>>().join(" ")
            ),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
