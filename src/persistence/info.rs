//! The persistence section of INFO.

use std::{fmt::Display, time::Duration};

use super::Persistence;
use crate::engine::Engine;

impl Persistence {
    pub fn describe(&self, engine: &Engine, mut add: impl FnMut(&str, &dyn Display)) {
        let status = |has_failed: bool| if has_failed { "err" } else { "ok" };
        let seconds = |span: Option<Duration>| span.map_or(-1, |span| span.as_secs() as i64);
        let (saves, rewrites) = (&self.dump.attempts, &self.rewrite.attempts);
        let (key_count, key_count_total) = engine.keyspace.walk_progress();

        add("loading", &u8::from(self.is_loading()));
        add("async_loading", &0);
        add("current_save_keys_processed", &key_count);
        add("current_save_keys_total", &key_count_total);
        add("rdb_changes_since_last_save", &self.dump.unsaved_change_count(engine));
        add("rdb_bgsave_in_progress", &u8::from(self.is_saving()));
        add("rdb_last_save_time", &(self.dump.saved_ms / 1000));
        add("rdb_last_bgsave_status", &status(saves.has_failed()));
        add("rdb_last_bgsave_time_sec", &seconds(saves.last_duration));
        add("rdb_current_bgsave_time_sec", &seconds(saves.started.map(|at| at.elapsed())));
        add("rdb_saves", &saves.count);
        add("rdb_saves_consecutive_failures", &saves.failure_count);
        add("rdb_last_load_keys_expired", &self.load.expired_key_count);
        add("rdb_last_load_keys_loaded", &self.load.key_count);

        // Switching the log on counts from the start, so that nobody takes it for finished.
        let is_rewriting =
            self.is_rewrite_running() || (engine.config.appendonly && !self.is_log_whole);
        let is_scheduled = self.is_rewrite_scheduled();
        add("aof_enabled", &u8::from(engine.config.appendonly));
        add("aof_rewrite_in_progress", &u8::from(is_rewriting && !is_scheduled));
        add("aof_rewrite_scheduled", &u8::from(is_scheduled));
        add("aof_last_rewrite_time_sec", &seconds(rewrites.last_duration));
        add("aof_current_rewrite_time_sec", &seconds(rewrites.started.map(|at| at.elapsed())));
        add("aof_last_bgrewrite_status", &status(rewrites.has_failed()));
        add("aof_rewrites", &rewrites.count);
        add("aof_rewrites_consecutive_failures", &rewrites.failure_count);
        add("aof_last_write_status", &status(self.log_error().is_some()));
        if engine.config.appendonly {
            let log = self.log.as_ref();
            add("aof_current_size", &log.map_or(0, |log| log.size));
            add("aof_base_size", &log.map_or(0, |log| log.rewritten_size));
            add("aof_pending_rewrite", &u8::from(is_scheduled));
            add("aof_buffer_length", &log.map_or(0, |log| log.unwritten_size()));
            add("aof_pending_bio_fsync", &u8::from(log.is_some_and(|log| log.is_syncing())));
        }
        if let Some(progress) = &self.load.progress {
            let elapsed = progress.started.elapsed();
            add("loading_start_time", &(engine.clock.now_ms() / 1000 - elapsed.as_secs() as i64));
            add("loading_total_bytes", &progress.total_size);
            add("loading_loaded_bytes", &progress.size);
            add("loading_loaded_perc", &format_args!("{:.2}", progress.percentage()));
            let rest = (100.0 - progress.percentage()) / progress.percentage().max(0.01);
            add("loading_eta_seconds", &((elapsed.as_secs_f64() * rest) as u64));
        }
    }
}
