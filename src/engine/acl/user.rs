//! A user: a name, passwords, and selectors, of which any one may allow a request.

use sha2::{Digest, Sha256};
use subtle::{Choice, ConstantTimeEq};

use super::{
    DEFAULT_USER,
    rule_error::{Flaw, RuleError},
    selector::{Denial, Selector},
};
use crate::engine::{CommandTable, Listed};

type PasswordHash = [u8; 32];

/// What the meaning of a rule depends on.
#[derive(Clone, Copy)]
pub struct RuleContext<'a> {
    pub commands: &'a CommandTable,
    /// Whether a new selector starts with all channels.
    pub grants_channels: bool,
}

#[derive(Clone)]
pub struct User {
    pub name: Box<[u8]>,
    pub is_enabled: bool,
    pub takes_any_password: bool,
    /// Kept only to be shown: every payload is checked in full.
    skips_sanitizing: bool,
    password_hashes: Vec<PasswordHash>,
    /// What the rules outside parentheses say.
    pub root: Selector,
    pub selectors: Vec<Selector>,
}

pub fn hash(password: &[u8]) -> PasswordHash {
    Sha256::digest(password).into()
}

/// Whether it could be written to an ACL file and read back.
pub fn is_one_word(text: &[u8]) -> bool {
    !text.iter().any(|byte| b"\0\t\n\x0b\x0c\r ".contains(byte))
}

impl User {
    pub(super) fn powerless(name: &[u8]) -> Self {
        Self {
            name: name.into(),
            is_enabled: false,
            takes_any_password: false,
            skips_sanitizing: false,
            password_hashes: Vec::new(),
            root: Selector::default(),
            selectors: Vec::new(),
        }
    }

    pub(super) fn new(name: &[u8], context: RuleContext) -> Self {
        Self { root: Selector::new(context), ..Self::powerless(name) }
    }

    pub(super) fn default_with_password(password: &[u8]) -> Self {
        let root = Selector::allowing_everything();
        let mut user = Self { is_enabled: true, root, ..Self::powerless(DEFAULT_USER) };
        user.require_password(password);
        user
    }

    /// Makes it the only one. The empty password asks for none.
    pub(super) fn require_password(&mut self, password: &[u8]) {
        self.takes_any_password = password.is_empty();
        self.password_hashes = Vec::from_iter((!password.is_empty()).then(|| hash(password)));
    }

    pub(super) fn accepts(&self, hash: &PasswordHash) -> bool {
        let matches = self.password_hashes.iter().map(|known| known.ct_eq(hash));
        self.takes_any_password || matches.fold(Choice::from(0), |any, this| any | this).into()
    }

    pub(super) fn may_do_everything(&self) -> bool {
        self.all_selectors().any(Selector::allows_everything)
    }

    pub(super) fn all_selectors(&self) -> impl Iterator<Item = &Selector> {
        std::iter::once(&self.root).chain(&self.selectors)
    }

    /// If no selector allows the request, the one that came closest says why.
    pub fn check(&self, command: Listed, words: &[&[u8]]) -> Result<(), Denial> {
        let mut closest = Denial::Command;
        for selector in self.all_selectors() {
            let Err(denial) = selector.check(command, words) else { return Ok(()) };
            closest = closest.max(denial);
        }
        Err(closest)
    }

    /// On `Err` some of the rules have been applied.
    pub(super) fn apply_all(
        &mut self,
        rules: &[impl AsRef<[u8]>],
        context: RuleContext,
    ) -> Result<(), RuleError> {
        (1..).zip(join_selectors(rules)?).try_for_each(|(number, rule)| {
            self.apply(&rule, context).map_err(|flaw| RuleError { number, rule, flaw })
        })
    }

    fn apply(&mut self, rule: &[u8], context: RuleContext) -> Result<(), Flaw> {
        match &rule.to_ascii_lowercase()[..] {
            b"" => {}
            b"on" => self.is_enabled = true,
            b"off" => self.is_enabled = false,
            b"sanitize-payload" => self.skips_sanitizing = false,
            b"skip-sanitize-payload" => self.skips_sanitizing = true,
            b"nopass" => self.require_password(b""),
            b"resetpass" => (self.takes_any_password, self.password_hashes) = (false, Vec::new()),
            b"clearselectors" => self.selectors.clear(),
            b"reset" => *self = Self::new(&self.name, context),
            [b'>', ..] => self.add_password(hash(&rule[1..])),
            [b'#', ..] => self.add_password(parse_hash(&rule[1..])?),
            [b'<', ..] => self.remove_password(hash(&rule[1..]))?,
            [b'!', ..] => self.remove_password(parse_hash(&rule[1..])?)?,
            [b'(', .., b')'] => {
                let mut selector = Selector::new(context);
                let mut rules = crate::config::words(&rule[1..rule.len() - 1]).into_iter();
                rules.try_for_each(|rule| selector.apply(rule, context.commands))?;
                self.selectors.push(selector);
            }
            _ => self.root.apply(rule, context.commands)?,
        }
        Ok(())
    }

    fn add_password(&mut self, hash: PasswordHash) {
        self.takes_any_password = false;
        if !self.password_hashes.contains(&hash) {
            self.password_hashes.push(hash);
        }
    }

    fn remove_password(&mut self, hash: PasswordHash) -> Result<(), Flaw> {
        let index = self.password_hashes.iter().position(|known| *known == hash);
        self.password_hashes.remove(index.ok_or(Flaw::NoSuchPassword)?);
        Ok(())
    }

    pub fn flags(&self) -> Vec<&'static str> {
        let sanitizing =
            if self.skips_sanitizing { "skip-sanitize-payload" } else { "sanitize-payload" };
        let state = if self.is_enabled { "on" } else { "off" };
        let flags = [Some(state), self.takes_any_password.then_some("nopass"), Some(sanitizing)];
        flags.into_iter().flatten().collect()
    }

    pub fn password_hashes(&self) -> impl ExactSizeIterator<Item = String> {
        self.password_hashes.iter().map(hex::encode)
    }

    /// The line that defines the user in an ACL file.
    pub fn describe(&self) -> Vec<u8> {
        let mut words = vec![b"user".to_vec(), self.name.to_vec()];
        words.extend(self.flags().into_iter().map(Vec::from));
        words.extend(self.password_hashes().map(|hash| format!("#{hash}").into()));
        words.push(self.root.describe());
        words.extend(self.selectors.iter().map(|it| [b"(", &it.describe()[..], b")"].concat()));
        words.join(&b' ')
    }
}

fn parse_hash(text: &[u8]) -> Result<PasswordHash, Flaw> {
    let mut hash = PasswordHash::default();
    let is_valid =
        !text.iter().any(u8::is_ascii_uppercase) && hex::decode_to_slice(text, &mut hash).is_ok();
    is_valid.then_some(hash).ok_or(Flaw::MalformedHash)
}

/// Makes one rule of a selector that is spread over several words.
fn join_selectors(words: &[impl AsRef<[u8]>]) -> Result<Vec<Vec<u8>>, RuleError> {
    let (mut words, mut rules) = (words.iter().map(AsRef::as_ref), Vec::new());
    while let Some(first) = words.next() {
        let mut rule = first.to_vec();
        while rule.starts_with(b"(") && !rule.ends_with(b")") {
            let unclosed = || RuleError {
                number: rules.len() + 1,
                rule: first.into(),
                flaw: Flaw::OpenSelector,
            };
            rule.push(b' ');
            rule.extend(words.next().ok_or_else(unclosed)?);
        }
        rules.push(rule);
    }
    Ok(rules)
}
