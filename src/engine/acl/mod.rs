//! Access control: users, what each may do, and who each client is.
//!
//! A client carries its [`Clearance`], which is worked out when it logs in and whenever users
//! change. A user who may do everything therefore costs a command one branch.

mod command_rules;
mod enforcement;
mod file;
mod log;
mod rule_error;
mod selector;
mod user;

use std::{collections::BTreeMap, rc::Rc};

pub use log::{Log, Place, Reason};
pub use selector::{Denial, Selector};
use user::RuleContext;
pub use user::User;

use super::{ClientKey, Closing, Engine, pubsub::Topic};
use crate::resp::{Error, Result};

pub const DEFAULT_USER: &[u8] = b"default";
/// The most input, and the most output, held for a client that has not logged in: room for the
/// longest password that Redis takes.
pub const STRANGER_BUFFER_SIZE: usize = 17 * 1024;

type Users = BTreeMap<Box<[u8]>, Rc<User>>;

#[derive(Clone, Copy, PartialEq)]
pub enum Clearance {
    Full,
    /// Its user's rules decide.
    Limited,
    /// It must log in first.
    None,
}

pub struct Acl {
    pub log: Log,
    /// Never without the default user.
    users: Users,
    /// The setting as it was last put into effect.
    requirepass: Vec<u8>,
}

impl Default for Acl {
    fn default() -> Self {
        let users = [(DEFAULT_USER.into(), Rc::new(User::default_with_password(b"")))].into();
        Self { log: Log::default(), users, requirepass: Vec::new() }
    }
}

impl Acl {
    pub fn user(&self, name: &[u8]) -> Option<&User> {
        self.users.get(name).map(Rc::as_ref)
    }

    /// In order of name.
    pub fn users(&self) -> impl ExactSizeIterator<Item = &User> {
        self.users.values().map(Rc::as_ref)
    }

    pub fn default_user(&self) -> &Rc<User> {
        &self.users[DEFAULT_USER]
    }
}

impl Engine {
    /// Whether a new connection may run commands without AUTH.
    pub fn is_open_to_all(&self) -> bool {
        let user = self.acl.default_user();
        user.is_enabled && user.takes_any_password
    }

    #[inline]
    pub fn needs_authentication(&self, key: ClientKey) -> bool {
        self.clients[key].clearance == Clearance::None
    }

    /// Empty for the server's own clients.
    pub fn user_name(&self, key: ClientKey) -> &[u8] {
        self.clients[key].user.as_ref().map_or(b"", |user| &user.name)
    }

    /// Gives a client the standing of a new connection.
    pub fn log_out(&mut self, key: ClientKey) {
        self.clients[key].is_authenticated = self.is_open_to_all();
        self.assign_user(key, self.acl.default_user().clone());
    }

    /// Returns whether there is such a user, enabled and with that password.
    pub fn log_in(&mut self, key: ClientKey, name: &[u8], password: &[u8]) -> bool {
        // An unknown name takes as long to refuse as a wrong password.
        let hash = user::hash(password);
        self.log_in_if(key, name, |user| user.accepts(&hash))
    }

    /// Logs in the user whom a client's verified certificate names, if there is one.
    pub fn log_in_by_certificate(&mut self, key: ClientKey, name: &[u8]) {
        if !self.log_in_if(key, name, |_| true) {
            self.log_refusal(key, (Reason::Certificate, Place::Request), b"", name);
        }
    }

    fn log_in_if(&mut self, key: ClientKey, name: &[u8], passes: impl Fn(&User) -> bool) -> bool {
        let user = self.acl.users.get(name).filter(|user| user.is_enabled && passes(user));
        let Some(user) = user.cloned() else { return false };
        self.clients[key].is_authenticated = true;
        self.assign_user(key, user);
        true
    }

    fn assign_user(&mut self, key: ClientKey, user: Rc<User>) {
        let is_let_in = self.clients[key].is_authenticated || self.is_open_to_all();
        let client = &mut self.clients[key];
        client.clearance = match (is_let_in, user.may_do_everything()) {
            (false, _) => Clearance::None,
            (true, false) => Clearance::Limited,
            (true, true) => Clearance::Full,
        };
        client.user = Some(user);
    }

    /// Creates or changes a user by all of the rules, or by none.
    pub fn set_user(&mut self, name: &[u8], rules: &[&[u8]]) -> Result {
        if !user::is_one_word(name) {
            return Err(Error::new("ERR Usernames can't contain spaces or null characters"));
        }
        let context = self.rule_context();
        let mut user = self.acl.user(name).cloned().unwrap_or_else(|| User::new(name, context));
        user.apply_all(rules, context).map_err(|error| error.reply())?;
        self.acl.users.insert(name.into(), Rc::new(user));
        self.review_clients();
        Ok(())
    }

    /// Returns how many there were.
    pub fn delete_users(&mut self, names: &[&[u8]]) -> Result<usize> {
        if names.contains(&DEFAULT_USER) {
            return Err(Error::new("ERR The 'default' user cannot be removed"));
        }
        let count = names.iter().filter_map(|name| self.acl.users.remove(*name)).count();
        self.review_clients();
        Ok(count)
    }

    /// A new `requirepass` becomes the default user's only password.
    pub(super) fn apply_access_settings(&mut self) {
        if self.acl.requirepass != self.config.requirepass {
            self.acl.requirepass = self.config.requirepass.clone();
            let mut user = User::clone(self.acl.default_user());
            user.require_password(&self.config.requirepass);
            self.acl.users.insert(DEFAULT_USER.into(), Rc::new(user));
            self.review_clients();
        }
    }

    fn rule_context(&self) -> RuleContext<'_> {
        RuleContext { commands: &self.commands, grants_channels: self.config.acl_pubsub_default }
    }

    /// Brings each client up to date with its user, and closes those that have lost the user, or
    /// the right to a channel that they listen to.
    fn review_clients(&mut self) {
        let logins = self.clients.iter().filter_map(|(key, it)| Some((key, it.user.clone()?)));
        for (key, old) in logins.collect::<Vec<_>>() {
            let new = self.acl.users.get(&old.name).cloned();
            let stays = new
                .as_ref()
                .is_some_and(|new| Rc::ptr_eq(new, &old) || self.may_keep_listening(key, new));
            // The rest of a transaction may yet run, and must not do so as the deleted user.
            self.assign_user(key, new.unwrap_or_else(|| Rc::new(User::powerless(&old.name))));
            if !stays {
                let is_running = self.clients[key].is_running;
                self.close_client(key, if is_running { Closing::AfterReply } else { Closing::Now });
            }
        }
    }

    fn may_keep_listening(&self, key: ClientKey, user: &User) -> bool {
        Topic::ALL.into_iter().all(|topic| {
            self.clients[key].subscriptions(topic).all(|name| {
                user.all_selectors().any(|it| it.allows_channel(name, topic == Topic::Pattern))
            })
        })
    }
}
