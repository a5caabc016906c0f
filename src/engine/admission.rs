//! Decides whether a client's request may run, with Redis's checks in Redis's order.

use super::{
    Client, ClientKey, Engine, Origin,
    acl::Clearance,
    command::{
        AllowBusy, AllowSubscribed, Loading, MayReplicate, NoMulti, Protected, ReadOnly, Write,
    },
    command_table::Listed,
};
use crate::resp::{Error, Result};

const NOT_IN_TRANSACTION: Error = Error::new("ERR Command not allowed inside a transaction");
const DEBUG_DISABLED: Error = Error::new(
    "ERR DEBUG command not allowed. If the enable-debug-command option is set to \"local\", you can run it from a local \
     connection, otherwise you need to set this option in the configuration file, and then restart the server.",
);

pub enum Verdict {
    Run(Listed),
    /// The request stays in the inbox until the client is resumed.
    Postpone,
}

impl Engine {
    #[inline]
    pub(super) fn admit(
        &mut self,
        key: ClientKey,
        command: Option<Listed>,
        words: &[&[u8]],
    ) -> Result<Verdict> {
        let command = command.ok_or_else(|| self.commands.unknown(words))?;
        let client = &self.clients[key];
        if !command.accepts_word_count(words.len()) {
            return Err(Error::wrong_arity(command.name));
        }
        if command.has(Protected) && !client.peer.is_among(self.config.enable_debug_command) {
            return Err(DEBUG_DISABLED);
        }
        let is_restricted = self.restricts(key);
        if is_restricted {
            self.authorize(key, Origin::Client, command, words)?;
        }
        if command.has(NoMulti) && self.clients[key].transaction.is_some() {
            return Err(NOT_IN_TRANSACTION);
        }
        if is_restricted && self.config.cluster_enabled {
            self.route(key, &command, words)?;
        }
        // A replica holds whatever its primary does.
        if self.config.maxmemory != 0 && !self.is_replica() {
            self.admit_to_memory(key, command, words)?;
        }
        if is_restricted {
            self.admit_to_state(key, command, words)
        } else {
            Ok(Verdict::Run(command))
        }
    }

    /// For a request that has waited for a key: rights, memory and role may have changed meanwhile.
    pub(super) fn admit_again(
        &mut self,
        key: ClientKey,
        command: Listed,
        words: &[&[u8]],
    ) -> Result {
        self.authorize(key, Origin::Client, command, words)?;
        if self.config.maxmemory != 0 && !self.is_replica() {
            self.admit_to_memory(key, command, words)?;
        }
        self.check_disk_and_role(key, command, words)
    }

    fn check_disk_and_role(&mut self, key: ClientKey, command: Listed, words: &[&[u8]]) -> Result {
        self.check_disk(key, command)?;
        if self.is_replica() || self.needs_replicas() {
            self.check_role(key, command, words)?;
        }
        Ok(())
    }

    /// The checks that depend on what the server and the client are in the middle of.
    fn admit_to_state(
        &mut self,
        key: ClientKey,
        command: Listed,
        words: &[&[u8]],
    ) -> Result<Verdict> {
        self.check_disk_and_role(key, command, words)?;
        let client = &self.clients[key];
        if client.is_subscribed() || client.is_monitor || client.partner.is_some() {
            refuse_if_listening(client, command)?;
        }
        if let Some(busy) = self.busy.as_ref().filter(|_| !self.may_interrupt(key, command)) {
            return Err(busy.clone());
        }
        if self.pause.is_on() && self.postpone_if_paused(key, command, words) {
            return Ok(Verdict::Postpone);
        }
        if self.keyspace.is_walking() && self.postpone_for_walk(key, command, words) {
            return Ok(Verdict::Postpone);
        }
        Ok(Verdict::Run(command))
    }

    /// Whether anything but a lack of memory could keep a well-formed data command of this client
    /// from running. No data command changes the answer, so a pipeline of them asks once.
    #[inline]
    pub(super) fn restricts(&self, key: ClientKey) -> bool {
        let client = &self.clients[key];
        client.clearance != Clearance::Full
            || client.is_subscribed()
            || client.is_monitor
            || client.partner.is_some()
            || self.config.cluster_enabled
            || self.durability.refusal.is_some()
            || self.is_replica()
            || self.needs_replicas()
            || self.busy.is_some()
            || self.pause.is_on()
            || self.keyspace.is_walking()
    }

    /// Whether a command may run in the middle of a load or of a long script.
    fn may_interrupt(&self, key: ClientKey, command: Listed) -> bool {
        if !self.durability.is_loading {
            return command.has(AllowBusy);
        }
        let queued = self.clients[key].transaction_run_by(&command);
        command.has(Loading)
            && queued.is_none_or(|queued| queued.requests.iter().all(|(each, _)| each.has(Loading)))
    }
}

fn refuse_if_listening(client: &Client, command: Listed) -> Result {
    if client.only_listens() && !command.has(AllowSubscribed) {
        let allowed = "(P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET";
        return Err(format!(
            "ERR Can't execute '{}': only {allowed} are allowed in this context",
            command.name
        )
        .into());
    }
    // To Redis, a monitor is a kind of replica.
    if (client.is_monitor || client.partner.is_some())
        && [ReadOnly, Write, MayReplicate].into_iter().any(|flag| command.has(flag))
    {
        return Err(Error::new("ERR Replica can't interact with the keyspace"));
    }
    Ok(())
}
