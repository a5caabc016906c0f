//! Redis's glob patterns: `*`, `?`, `[a-z]`, `[^abc]` and `\` to escape.
//!
//! Only the latest `*` is ever retried, so a match takes at most pattern length times text length
//! steps and no stack, however many wildcards there are.

/// As in Redis, a pattern with more runs of `*` than this, apart from a last one, matches nothing.
const STAR_COUNT_MAX: usize = 1000;

#[derive(Clone, Copy)]
pub struct Glob<'a> {
    pattern: &'a [u8],
    /// How many leading bytes stand for themselves: most patterns are `prefix*`.
    literal_len: usize,
    /// The last byte of every text that matches, if that is plain to see.
    last_byte: Option<u8>,
}

impl<'a> Glob<'a> {
    pub fn new(pattern: &'a [u8]) -> Self {
        let literal_len = pattern.iter().take_while(|byte| !b"*?[\\".contains(byte)).count();
        let last_byte = pattern
            .last()
            .copied()
            .filter(|last| !b"*?".contains(last) && !pattern.contains(&b'['));
        Self { pattern, literal_len, last_byte }
    }

    /// The only text that matches, if the pattern has no wildcard.
    pub fn literal(&self) -> Option<&'a [u8]> {
        (self.literal_len == self.pattern.len()).then_some(self.pattern)
    }

    /// What every text that matches starts with.
    pub fn prefix(&self) -> &'a [u8] {
        &self.pattern[..self.literal_len]
    }

    pub fn matches_everything(&self) -> bool {
        self.pattern == b"*"
    }

    pub fn matches(&self, text: &[u8]) -> bool {
        // In Redis no wildcard matches the empty text.
        if text.is_empty() {
            return self.pattern.is_empty();
        }
        if self.last_byte.is_some_and(|last| text.last() != Some(&last)) {
            return false;
        }
        let (literal, mut pattern) = self.pattern.split_at(self.literal_len);
        let Some(mut text) = text.strip_prefix(literal) else { return false };
        let (mut retry, mut star_count) = (None, 0);
        loop {
            match (pattern, text) {
                ([b'*'], _) | ([], []) => return true,
                ([b'*', after @ ..], _) => {
                    star_count += usize::from(after[0] != b'*');
                    if star_count > STAR_COUNT_MAX {
                        return false;
                    }
                    (pattern, retry) = (after, Some((after, text)));
                    continue;
                }
                (_, []) => return false,
                (_, [byte, rest @ ..]) => {
                    if let Some(after) = match_one(pattern, *byte) {
                        (pattern, text) = (after, rest);
                        continue;
                    }
                }
            }
            let Some((after_star, [_, rest @ ..])) = retry else { return false };
            (pattern, text, retry) = (after_star, rest, Some((after_star, rest)));
        }
    }
}

/// If the pattern's first element matches `byte`, returns the pattern after it.
fn match_one(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    match pattern {
        [] => None,
        [b'?', after @ ..] => Some(after),
        [b'[', b'^', class @ ..] => match_class(class, byte, false),
        [b'[', class @ ..] => match_class(class, byte, true),
        [b'\\', literal, after @ ..] | [literal, after @ ..] => (*literal == byte).then_some(after),
    }
}

/// A class that is never closed runs to the end of the pattern.
fn match_class(mut class: &[u8], byte: u8, wanted: bool) -> Option<&[u8]> {
    let mut found = false;
    loop {
        let (from, to, after) = match class {
            [] => return (found == wanted).then_some(class),
            [b']', after @ ..] => return (found == wanted).then_some(after),
            [b'\\', literal, after @ ..] => (literal, literal, after),
            [from, b'-', to, after @ ..] => (from, to, after),
            [literal, after @ ..] => (literal, literal, after),
        };
        // Redis compares the ends of a range as signed bytes.
        let (from, to) = (*from as i8, *to as i8);
        found |= (from.min(to)..=from.max(to)).contains(&(byte as i8));
        class = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_in_redis() {
        for (pattern, text, expected) in [
            ("h?llo", "hello", true),
            ("h*llo", "hllo", true),
            ("h*l*o", "hellol", false),
            ("h[ae]llo", "hillo", false),
            ("h[^e]llo", "hallo", true),
            ("h[b-a]llo", "hallo", true),
            ("h\\*", "h*", true),
            ("h\\*", "hi", false),
            ("a[bc", "ac", true),
            ("a**", "a", true),
        ] {
            assert_eq!(
                Glob::new(pattern.as_bytes()).matches(text.as_bytes()),
                expected,
                "{pattern}"
            );
        }
    }

    #[test]
    fn many_wildcards_do_not_explode() {
        let matches = |pattern: String| Glob::new(pattern.as_bytes()).matches(&[b'a'; 50_000]);
        assert!(!matches("a*".repeat(900) + "b"));
        assert!(matches("*?".repeat(1000)));
        assert!(!matches("*?".repeat(1001)));
    }
}
