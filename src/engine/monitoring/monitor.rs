//! MONITOR: a line for every command, to the clients that asked for it.

use std::fmt::Write as _;

use super::secrets::redacted;
use crate::{
    engine::{ClientKey, Context, Engine, Listed, Origin, Peer, command::Admin},
    text::Quoted,
};

impl Engine {
    pub fn start_monitor(&mut self, key: ClientKey) {
        if !std::mem::replace(&mut self.clients[key].is_monitor, true) {
            self.monitoring.monitors.push(key);
            self.update_monitoring();
        }
    }

    pub(in crate::engine) fn stop_monitor(&mut self, key: ClientKey) {
        if std::mem::take(&mut self.clients[key].is_monitor) {
            self.monitoring.monitors.retain(|monitor| *monitor != key);
            self.update_monitoring();
        }
    }
}

impl Context<'_> {
    #[inline]
    pub(in crate::engine) fn show_to_monitors(&mut self, command: Listed, words: &[&[u8]]) {
        if !self.engine.monitoring.monitors.is_empty() && !command.has(Admin) {
            self.send_to_monitors(&self.monitor_line(&redacted(&command, words)));
        }
    }

    fn monitor_line(&self, words: &[&[u8]]) -> String {
        let (micros, db) = (self.engine.clock.now_micros(), self.db);
        let source =
            match (self.origin, self.engine.clients[self.client].peer, &self.config().unixsocket) {
                (Origin::Script, ..) => "lua".into(),
                (_, Peer::Unix, Some(path)) => format!("unix:{}", path.display()),
                _ => self.engine.client_addresses(self.client).0,
            };
        let mut line = format!("{}.{:06} [{db} {source}]", micros / 1_000_000, micros % 1_000_000);
        words.iter().for_each(|word| _ = write!(line, " {}", Quoted(word)));
        line
    }

    fn send_to_monitors(&mut self, line: &str) {
        // Backwards, because a monitor that is closed leaves the list.
        for index in (0..self.engine.monitoring.monitors.len()).rev() {
            let key = self.engine.monitoring.monitors[index];
            self.engine.clients.output(key).status(line);
            self.engine.enforce_output_limit(key, 0);
        }
    }
}
