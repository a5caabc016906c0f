//! Users that outlive the process: the ACL file, and the `user` lines of the config file.

use std::{
    fs, io,
    path::{Path, PathBuf},
    rc::Rc,
};

use super::{DEFAULT_USER, User, Users, user::is_one_word};
use crate::{
    config,
    engine::Engine,
    resp::{Error, Result},
};

const NO_FILE: Error = Error::new(
    "ERR This Redis instance is not configured to use an ACL file. You may want to specify users via the ACL SETUSER \
     command and then issue a CONFIG REWRITE (assuming you have a Redis configuration file set) in order to store \
     users in the Redis configuration.",
);

/// One for each line that cannot be used.
type Complaints = Vec<String>;

impl Engine {
    /// Renames commands and defines users as the settings say, before any client connects.
    pub fn set_up_access(&mut self) -> io::Result<()> {
        for [old, new] in &self.config.renamed_commands {
            let failure = |cause| format!("rename-command {}: {cause}", old.escape_ascii());
            self.commands.rename(old, new).map_err(failure).map_err(io::Error::other)?;
        }
        let lines = self
            .config
            .users
            .iter()
            .map(|(place, words)| (place.clone(), words.iter().map(Vec::as_slice).collect()));
        let users = match self.acl_path() {
            Ok(_) if lines.len() > 0 => {
                Err(vec!["users are defined by both `user` and `aclfile`; keep one of them".into()])
            }
            Ok(path) => self.read_users(&path),
            Err(_) => self.parse_users(lines),
        };
        self.replace_users(users.map_err(|complaints| io::Error::other(complaints.join("\n")))?);
        Ok(())
    }

    /// Replaces all users with those of the ACL file, or on `Err` changes nothing.
    pub fn reload_users(&mut self) -> Result {
        let users = self.read_users(&self.acl_path()?).map_err(|complaints| {
            format!(
                "ERR {}. WARNING: ACL errors detected, no change to the previously active ACL rules was performed",
                complaints.join(". ")
            )
        })?;
        self.replace_users(users);
        Ok(())
    }

    pub fn save_users(&self) -> Result {
        let path = self.acl_path()?;
        // Rules are separated by spaces and never quoted, so a few odd ones have no spelling.
        let reads_back = |user: &&User| {
            let line = user.describe();
            let users = self.parse_users([(String::new(), config::words(&line))].into_iter());
            users.is_ok_and(|users| users.get(&user.name).is_some_and(|it| it.describe() == line))
        };
        if let Some(user) = self.acl.users().find(|user| !reads_back(user)) {
            let problem = b"' would not be read back from an ACL file as they are";
            return Err(Error::joined(&[b"ERR The rules of user '", &user.name, problem]));
        }
        let lines = self.acl.users().flat_map(|user| [user.describe(), b"\n".into()]).flatten();
        // A link to the file stays a link.
        let target = fs::canonicalize(&path).unwrap_or(path.clone());
        config::replace_file(&target, &lines.collect::<Vec<_>>()).map_err(|error| {
            tracing::warn!("Cannot save the users to {}: {error}", path.display());
            Error::new("ERR There was an error trying to save the ACLs. Please check the server logs for more information")
        })
    }

    /// The `user` lines for CONFIG REWRITE: none if an ACL file holds the users, and none for a
    /// default user who follows from `requirepass`.
    pub fn user_directives(&self) -> Vec<String> {
        let implied = User::default_with_password(&self.config.requirepass).describe();
        let users = self.acl.users().filter(|_| self.config.aclfile.is_none());
        let quoted = |line: Vec<u8>| {
            line.split(|byte| *byte == b' ')
                .map(crate::text::quote_if_needed)
                .collect::<Vec<_>>()
                .join(" ")
        };
        users.map(User::describe).filter(|line| *line != implied).map(quoted).collect()
    }

    fn acl_path(&self) -> Result<PathBuf> {
        self.config.aclfile.as_ref().map(|path| self.config.dir.join(path)).ok_or(NO_FILE)
    }

    fn read_users(&self, path: &Path) -> std::result::Result<Users, Complaints> {
        let name = path.display();
        let text = fs::read(path)
            .map_err(|error| vec![format!("Error loading ACLs, opening file '{name}': {error}")])?;
        if text.contains(&0) {
            return Err(vec![format!("{name} holds NUL bytes, as UTF-16 does; save it as UTF-8")]);
        }
        let lines = config::lines(&text);
        self.parse_users(
            lines.map(|(number, line)| (format!("{name}:{number}"), config::words(line))),
        )
    }

    /// Takes each line's place and words.
    fn parse_users<'a>(
        &self,
        lines: impl Iterator<Item = (String, Vec<&'a [u8]>)>,
    ) -> std::result::Result<Users, Complaints> {
        let (mut users, mut complaints) = (Users::new(), Complaints::new());
        for (place, words) in lines {
            let complaint = match &words[..] {
                [keyword, _, ..] if !keyword.eq_ignore_ascii_case(b"user") => None,
                [_, name, ..] if users.contains_key(*name) => {
                    Some(format!("Duplicate user '{}' found", name.escape_ascii()))
                }
                [_, name, rules @ ..] if is_one_word(name) => {
                    let mut user = User::new(name, self.rule_context());
                    let Err(error) = user.apply_all(rules, self.rule_context()) else {
                        users.insert(user.name.clone(), Rc::new(user));
                        continue;
                    };
                    Some(error.to_string())
                }
                _ => None,
            };
            let malformed = "should start with user keyword followed by the username";
            complaints.push(format!("{place}: {}", complaint.as_deref().unwrap_or(malformed)));
        }
        if complaints.is_empty() { Ok(users) } else { Err(complaints) }
    }

    fn replace_users(&mut self, mut users: Users) {
        let password = &self.config.requirepass;
        if users.contains_key(DEFAULT_USER) && !password.is_empty() {
            tracing::warn!("`requirepass` is ignored, because the default user has its own rules");
        }
        if !users.contains_key(DEFAULT_USER) && password.is_empty() && self.config.aclfile.is_some()
        {
            tracing::warn!(
                "The ACL file has no default user, so anyone may connect as one; add `user default off`"
            );
        }
        let implied = || Rc::new(User::default_with_password(password));
        users.entry(DEFAULT_USER.into()).or_insert_with(implied);
        self.acl.users = users;
        self.review_clients();
    }
}
