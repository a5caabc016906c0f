//! Templates from which random commands are drawn.
//!
//! | Piece | Draws |
//! |---|---|
//! | `<key>` | a word of the vocabulary `key`; `<key#a>` repeats what it first drew for `#a` |
//! | `<1..9>` | an integer from 1 to 9 |
//! | `(a b\|c)` | one of the choices; `[a\|b]` likewise, or nothing |
//! | `{a b}` | one to three times; `{{a b}}` up to 40 times |
//!
//! The result is split as redis-cli splits a line. ` ; ` separates commands. Inside quotes nothing
//! but `<word>` is special, in what that draws too.

use std::collections::HashMap;

use rand::{RngExt, rngs::SmallRng, seq::IndexedRandom};

/// A name and the templates that it stands for.
pub type Vocabulary = (&'static str, &'static [&'static str]);

const COMMON: &[Vocabulary] = &[
    ("key", &["k<0..5>", "k<0..5>", "k<0..11>"]),
    ("index", &["<-4..4>", "<-4..4>", "<-40..40>", "<-300..300>", "0", "-1"]),
    (
        "int",
        &[
            "<-3..3>",
            "<-1000..1000>",
            "<0..99>",
            "9223372036854775807",
            "-9223372036854775808",
            "<1..9>000000000000",
        ],
    ),
    (
        "float",
        &[
            "<-9..9>",
            "<-99..99>.<0..999>",
            "1.<0..99>E<-9..20>",
            "0.<1..99999999><0..99999999>",
            "<0..3>",
            "(inf|-inf|+inf)",
        ],
    ),
    ("member", &["m<0..9>", "m<0..9>", "m<0..60>", "<-9..30>", "<value>"]),
    ("value", &["v<0..9>", "<int>", "<float>", "\"\"", "\"a\\r\\n\\x00\\xff b\"", "<long>"]),
    ("long", &["0123456789abcdefghijklmnopqrstuvwxyz0123456789abcdefghijklmnopqrstuvwxyz<0..3>"]),
    ("pattern", &["*", "*<0..9>", "?<0..9>*", "\"[k-m][^1-3]\"", "k1", "\"\\\\k*\"", "\"\""]),
    // Deadlines are far away or long past, so that no reply depends on the speed of the test.
    ("seconds", &["<1..9>0000"]),
    ("millis", &["<1..9>0000000"]),
    ("unix-seconds", &["41000000<10..99>", "41000000<10..99>", "1"]),
    ("unix-millis", &["41000000<10000..99999>", "41000000<10000..99999>", "1"]),
    ("lifetime", &["EX <seconds>", "PX <millis>", "EXAT <unix-seconds>", "PXAT <unix-millis>"]),
];

pub struct Drawing<'a> {
    rng: &'a mut SmallRng,
    vocabularies: &'a [Vocabulary],
    remembered: HashMap<&'a str, String>,
    is_quoted: bool,
}

/// `vocabularies` come before the common ones.
pub fn draw<'a>(
    template: &'a str,
    vocabularies: &'a [Vocabulary],
    rng: &'a mut SmallRng,
) -> String {
    Drawing { rng, vocabularies, remembered: HashMap::new(), is_quoted: false }.expand(template)
}

impl<'a> Drawing<'a> {
    fn expand(&mut self, mut template: &'a str) -> String {
        let mut text = String::new();
        while let Some(first) = template.chars().next() {
            let mut len = first.len_utf8();
            if first == '<'
                && template[1..]
                    .starts_with(|next: char| next.is_ascii_alphanumeric() || next == '-')
            {
                len = template.find('>').expect("a word should be closed") + 1;
                text += &self.word(&template[1..len - 1]);
            } else if "([{".contains(first) && !self.is_quoted {
                let choices = choices(template);
                len = choices.iter().map(|choice| choice.len() + 1).sum::<usize>() + 1;
                let times = match first {
                    '(' => 1,
                    '[' => self.rng.random_range(0..=1),
                    _ => self.rng.random_range(1..=if template.starts_with("{{") { 13 } else { 3 }),
                };
                for time in 0..times {
                    let choice = choices.choose(self.rng).unwrap();
                    text += &format!("{}{}", if time > 0 { " " } else { "" }, self.expand(choice));
                }
            } else if template.starts_with("\\\"") || template.starts_with("\\\\") {
                len = 2;
                text += &template[..len];
            } else {
                self.is_quoted ^= first == '"';
                text.push(first);
            }
            template = &template[len..];
        }
        text
    }

    fn word(&mut self, name: &'a str) -> String {
        if let Some((word, _)) = name.split_once('#') {
            let fresh = self.word(word);
            return self.remembered.entry(name).or_insert(fresh).clone();
        }
        if let Some((low, high)) = name.split_once("..") {
            return self
                .rng
                .random_range::<i64, _>(low.parse().unwrap()..=high.parse().unwrap())
                .to_string();
        }
        let found = self.vocabularies.iter().chain(COMMON).find(|(known, _)| *known == name);
        let template = found
            .unwrap_or_else(|| panic!("there is no vocabulary {name}"))
            .1
            .choose(self.rng)
            .unwrap();
        self.expand(template)
    }
}

/// The choices of the bracket that `template` starts with.
fn choices(template: &str) -> Vec<&str> {
    let (mut choices, mut start, mut depth, mut is_quoted) = (Vec::new(), 1, 0, false);
    for (index, letter) in template.char_indices() {
        match letter {
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => continue,
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
        if depth == 0 || (depth == 1 && letter == '|') {
            choices.push(&template[start..index]);
            start = index + 1;
        }
        if depth == 0 {
            return choices;
        }
    }
    panic!("a bracket is not closed in {template}");
}
