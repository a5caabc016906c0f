//! Holds requests to their user's rules, wherever they come from, and words the refusals.

use super::{Clearance, Denial, Place, Reason};
use crate::{
    engine::{ClientKey, Context, Engine, Listed, Origin, command::NoAuth},
    resp::{Error, Result},
};

const NO_AUTH: Error = Error::new("NOAUTH Authentication required.");

impl Denial {
    /// The command, key or channel that was refused.
    fn object<'a>(self, command: Listed, words: &[&'a [u8]]) -> &'a [u8] {
        match self {
            Self::Command => command.command.name.as_bytes(),
            Self::Key(position) | Self::Channel(position) => words[position],
        }
    }

    /// In full, for an operator.
    pub fn explain(self, user: &[u8], command: Listed, words: &[&[u8]]) -> Vec<u8> {
        let (verb, noun): (&[u8], &[u8]) = match self {
            Self::Command => (b"run", b"command"),
            Self::Key(_) => (b"access", b"key"),
            Self::Channel(_) => (b"access", b"channel"),
        };
        let object = self.object(command, words);
        [b"User ", user, b" has no permissions to ", verb, b" the '", object, b"' ", noun].concat()
    }

    fn in_brief(self, user: &[u8], command: Listed) -> Vec<u8> {
        match self {
            Self::Command => self.explain(user, command, &[]),
            Self::Key(_) => "No permissions to access a key".into(),
            Self::Channel(_) => "No permissions to access a channel".into(),
        }
    }

    fn after_queueing(self) -> Error {
        let reason = match self {
            Self::Command => "execute the command or subcommand",
            Self::Key(_) => "touch the specified keys",
            Self::Channel(_) => "access one of the channels used as arguments",
        };
        Error::from(format!(
            "NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call. \
             This command is no longer allowed for the following reason: no permission to {reason}"
        ))
    }
}

impl Engine {
    /// A refusal goes into the log.
    #[inline]
    pub fn authorize(
        &mut self,
        key: ClientKey,
        origin: Origin,
        command: Listed,
        words: &[&[u8]],
    ) -> Result {
        match self.clients[key].clearance {
            Clearance::Full => Ok(()),
            _ => self.apply_rules(key, origin, command, words),
        }
    }

    #[inline(never)]
    fn apply_rules(
        &mut self,
        key: ClientKey,
        origin: Origin,
        command: Listed,
        words: &[&[u8]],
    ) -> Result {
        let client = &self.clients[key];
        if client.clearance == Clearance::None && !command.has(NoAuth) {
            return Err(NO_AUTH);
        }
        let Some(user) = &client.user else { return Ok(()) };
        let Err(denial) = user.check(command, words) else { return Ok(()) };

        let (name, place) = (user.name.clone(), Place::of(origin, client));
        let reason = match denial {
            Denial::Command => Reason::Command,
            Denial::Key(_) => Reason::Key,
            Denial::Channel(_) => Reason::Channel,
        };
        self.log_refusal(key, (reason, place), denial.object(command, words), &name);
        let brief = denial.in_brief(&name, command);
        Err(match origin {
            Origin::Client => Error::joined(&[b"NOPERM ", &brief]),
            Origin::Transaction => denial.after_queueing(),
            Origin::Script => Error::joined(&[b"ERR ACL failure in script: ", &brief]),
        })
    }
}

impl Context<'_> {
    /// Whether the caller could run this request. Asking leaves no trace.
    pub fn may_run(&self, command: Listed, words: &[&[u8]]) -> bool {
        let user = &self.engine.clients[self.client].user;
        user.as_ref().is_none_or(|user| user.check(command, words).is_ok())
    }

    /// Whether this request may read keys that it does not name, as SORT's patterns do.
    pub fn may_read_any_key(&self, request: &[&[u8]]) -> bool {
        let client = &self.engine.clients[self.client];
        let Some(user) = client.user.as_ref().filter(|_| client.clearance != Clearance::Full)
        else {
            return true;
        };
        self.engine.commands.by_full_name(request[0]).is_some_and(|command| {
            user.all_selectors()
                .any(|it| it.may_read_every_key() && it.check(command, request).is_ok())
        })
    }
}
