//! Hides passwords and user names before a request is shown to anyone.

use crate::{
    engine::{Argument, command::Command},
    resp::Words,
};

const SECRET_SETTINGS: &[&str] =
    &["requirepass", "masterauth", "masteruser", "tls-key-file-pass", "tls-client-key-file-pass"];

/// It goes by the words alone, so a request that is refused halfway gives nothing away either.
pub fn redacted<'a>(command: &Command, words: &[&'a [u8]]) -> Words<'a> {
    let mut shown = Words::from_slice(words);
    // Where the options start, and how many secrets follow a word among them.
    let (start, secret_count): (usize, fn(&[u8]) -> usize) = match command.name {
        "auth" => (0, |_| usize::MAX),
        "acl|setuser" | "acl|getuser" | "acl|deluser" => (1, |_| usize::MAX),
        "hello" => (1, |word| if word.is("AUTH") { 2 } else { 0 }),
        "config|set" => (2, |word| SECRET_SETTINGS.iter().any(|name| word.is(name)).into()),
        "migrate" => (6, |word| word.choice(&[("AUTH", 1), ("AUTH2", 2)]).unwrap_or(0)),
        _ => return shown,
    };
    let mut hidden_count = 0;
    for word in shown.iter_mut().skip(start) {
        if hidden_count == 0 && command.name == "migrate" && word.is("KEYS") {
            break;
        }
        let following = secret_count(word);
        if hidden_count > 0 {
            *word = b"(redacted)";
            hidden_count -= 1;
        } else {
            hidden_count = following;
        }
    }
    shown
}
