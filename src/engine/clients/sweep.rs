//! Closes the clients that the passing of time puts over a limit: those idle for longer than
//! `timeout`, and those whose output stays above the soft limit. While there can be any, all
//! clients are looked at a few times a second.

use super::{ClientClass, Closing};
use crate::engine::Engine;

const SWEEP_PERIOD_MS: i64 = 250;

impl Engine {
    pub(in crate::engine) fn schedule_client_sweep(&mut self) {
        self.next_client_sweep_ms.get_or_insert(self.clock.now_ms() + SWEEP_PERIOD_MS);
    }

    pub(in crate::engine) fn sweep_clients_if_due(&mut self) {
        let now_ms = self.clock.now_ms();
        if self.next_client_sweep_ms.take_if(|time_ms| *time_ms <= now_ms).is_none() {
            return;
        }
        let timeout = self.config.timeout;
        let (mut idle, mut backed_up) = (Vec::new(), Vec::new());
        for (key, client) in self.clients.iter().filter(|(_, client)| client.is_connected()) {
            let waits =
                client.class() != ClientClass::Normal || client.is_blocked() || client.is_monitor;
            if timeout > 0 && !waits && self.seconds_since(client.active_ms) > timeout {
                idle.push(key);
            } else if client.traffic.backlog_size > 0 {
                backed_up.push(key);
            }
        }
        idle.into_iter().for_each(|key| self.close_client(key, Closing::Now));
        // This schedules the next sweep for any that are over the soft limit.
        backed_up.into_iter().for_each(|key| self.enforce_output_limit(key, 0));
        if timeout > 0 {
            self.schedule_client_sweep();
        }
    }
}
