//! The one path that every command takes, whether from a client, a transaction or a script.

use super::{
    Args, Argument, ClientKey, Closing, Context, Engine, Host, Origin, ReplyMode,
    admission::Verdict,
    cluster::CROSS_SLOT,
    command::{NeverQueued, Write},
    command_table::Listed,
    monitoring::Call,
};
use crate::resp::{Error, Reply, Result};

impl Engine {
    /// Handles one request of a client. Returns false if it must be offered again later.
    #[inline(never)]
    pub(super) fn dispatch(
        &mut self,
        host: &mut dyn Host,
        key: ClientKey,
        command: Option<Listed>,
        words: &[&[u8]],
        reply: &mut Reply,
    ) -> bool {
        self.clients[key].last_command = command.map(|command| command.id);
        let verdict = self.admit(key, command, words);
        if self.config.maxmemory != 0 {
            // The client hears first of the keys that were evicted to make room for its request.
            self.take_pushed(key, reply);
        }
        let start = reply.mark();
        match verdict {
            Ok(Verdict::Run(command)) => self.queue_or_execute(host, key, command, words, reply),
            Ok(Verdict::Postpone) => return false,
            Err(_) if is_http(words) => self.drop_http_client(key),
            Err(error) => self.reject(key, command, error, reply),
        }
        let client = &mut self.clients[key];
        if client.reply_mode != ReplyMode::On {
            reply.roll_back(start);
            client.reply_mode = match client.reply_mode {
                ReplyMode::SkipNext => ReplyMode::SkipThis,
                ReplyMode::SkipThis if client.blocked.is_none() => ReplyMode::On,
                lasting => lasting,
            };
        }
        self.follow_up(host, key, reply);
        true
    }

    /// Like [`Self::dispatch`], for a request that is known to be admitted and answered.
    #[inline(always)]
    pub(super) fn dispatch_admitted(
        &mut self,
        host: &mut dyn Host,
        key: ClientKey,
        command: Listed,
        words: &[&[u8]],
        reply: &mut Reply,
    ) {
        self.clients[key].last_command = Some(command.id);
        self.queue_or_execute(host, key, command, words, reply);
        self.follow_up(host, key, reply);
    }

    #[inline(always)]
    fn queue_or_execute(
        &mut self,
        host: &mut dyn Host,
        key: ClientKey,
        command: Listed,
        words: &[&[u8]],
        reply: &mut Reply,
    ) {
        if self.clients[key].transaction.is_some() && !command.has(NeverQueued) {
            self.queue(key, command, words);
            reply.encoded(b"+QUEUED\r\n");
        } else {
            self.execute(host, key, command, words, reply);
        }
    }

    #[inline(always)]
    fn follow_up(&mut self, host: &mut dyn Host, key: ClientKey, reply: &mut Reply) {
        if self.blocking.has_ready_keys() && self.busy.is_none() {
            self.serve_blocked_clients(host);
        }
        self.take_pushed(key, reply);
    }

    /// Moves the messages that a running client has been sent to its place in the replies.
    #[inline]
    fn take_pushed(&mut self, key: ClientKey, reply: &mut Reply) {
        let pushed = &mut self.clients[key].output;
        if !pushed.is_empty() {
            reply.append(pushed);
        }
    }

    /// Runs an admitted request, with all that it calls, as one atomic unit. Returns false if it blocked.
    #[inline(always)]
    pub(super) fn execute(
        &mut self,
        host: &mut dyn Host,
        key: ClientKey,
        command: Listed,
        words: &[&[u8]],
        reply: &mut Reply,
    ) -> bool {
        let (is_outermost, start) = (self.busy.is_none(), reply.mark());
        if is_outermost {
            self.keyspace.state.access.is_suspended = self.clients[key].no_touch;
        }
        let outer_caller = self.caller.replace(key);
        let mut context = Context::new(self, host, key);
        let outcome = context.call(command, words, reply);
        let (db, has_blocked) = (context.db, context.has_blocked);
        (self.clients[key].db, self.caller) = (db, outer_caller);
        if let Err(error) = outcome {
            self.report(&error, reply);
        }
        if is_outermost {
            if self.effects.has_open_unit() {
                self.effects.commit();
                self.note_write(key, start..reply.mark());
            }
            self.is_writing = false;
        }
        !has_blocked
    }

    /// Replies with an error, and counts it.
    #[cold]
    pub fn report(&mut self, error: &Error, reply: &mut Reply) {
        self.stats.count_error(error);
        reply.error(error);
    }

    #[cold]
    pub(super) fn reject(
        &mut self,
        key: ClientKey,
        command: Option<Listed>,
        mut error: Error,
        reply: &mut Reply,
    ) {
        if let Some(transaction) = &mut self.clients[key].transaction {
            transaction.has_failed = true;
        }
        if let Some(command) = command {
            self.stats.command(command.id).rejected_count += 1;
            if command.name == "exec" {
                self.discard_transaction(key);
            }
            if command.name == "exec" && error != CROSS_SLOT {
                let cause = error.text().strip_prefix(b"ERR ").unwrap_or(error.text());
                error = Error::joined(&[b"EXECABORT Transaction discarded because of: ", cause]);
            }
        }
        self.use_up_caching_choice(key, command);
        self.report(&error, reply);
    }

    /// A web page can make a browser send such a request, with commands in its body.
    #[cold]
    fn drop_http_client(&mut self, key: ClientKey) {
        tracing::debug!("Client {} closed for sending an HTTP request", self.clients[key].id);
        self.close_client(key, Closing::Now);
    }
}

fn is_http(words: &[&[u8]]) -> bool {
    words.first().is_some_and(|word| word.is("POST") || word.is("Host:"))
}

impl Context<'_> {
    /// Runs a command from inside a transaction or a script. Its arity must be right. On `Err` it
    /// has written nothing.
    pub fn call_from(
        &mut self,
        origin: Origin,
        command: Listed,
        words: &[&[u8]],
        reply: &mut Reply,
    ) -> Result {
        if origin == Origin::Script {
            // The time since the last command was the script's own.
            self.engine.clock.tick();
        }
        let outer_origin = std::mem::replace(&mut self.origin, origin);
        let outcome = self.call(command, words, reply);
        // The inner commands stand for the outer one in the log.
        (self.origin, self.has_logged) = (outer_origin, true);
        outcome
    }

    #[inline(always)]
    fn call(&mut self, command: Listed, words: &[&[u8]], reply: &mut Reply) -> Result {
        if command.is_renamed {
            return self.call_by_original_name(command, words, reply);
        }
        let (started, start) = (self.engine.clock.last_tick(), reply.mark());
        let change_count = self.engine.keyspace.state.change_count;
        self.engine.is_writing |= command.has(Write);
        self.has_logged = false;
        if command.runs_script() {
            self.show_to_monitors(command, words);
        }

        let handler = command.handler.ok_or_else(|| Error::wrong_arity(command.name))?;
        let outcome =
            handler(self, &mut Args::new(command.command, command.is_subcommand, words), reply);

        if outcome.is_err() {
            reply.roll_back(start);
            self.engine.stats.command(command.id).failed_count += 1;
        }
        if self.engine.keyspace.state.change_count != change_count && !self.has_logged {
            self.log_as_many(&[], words);
        }
        self.engine.apply_changes();
        // One command's end is the next one's start, so each costs one reading of the clock.
        self.engine.clock.tick();
        let nanos = self.engine.clock.nanos_since(started);
        if !self.has_blocked {
            self.engine.stats.count_call(command.id, nanos, self.engine.config.latency_tracking);
            self.caller().command_count += 1;
        }
        if nanos >= self.engine.monitoring.nanos_min {
            self.observe(&Call { command, words, nanos, reply_size: reply.len_since(start) });
        }
        outcome
    }

    /// Handlers and the log know nothing of `rename-command`, so any server can replay the log.
    #[cold]
    #[inline(never)]
    fn call_by_original_name(
        &mut self,
        mut command: Listed,
        words: &[&[u8]],
        reply: &mut Reply,
    ) -> Result {
        let mut words = crate::resp::Words::from_slice(words);
        words[0] = command.command.name.split('|').next().unwrap_or_default().as_bytes();
        command.is_renamed = false;
        self.call(command, &words, reply)
    }
}
