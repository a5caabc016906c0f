//! The sessions that clients may resume: rustls's cache, with the lifetime that it lacks.

use std::{sync::Arc, time::Instant};

use tokio_rustls::rustls::server::{ServerSessionMemoryCache, StoresServerSessions};

use crate::config::Config;

/// The cache takes all its room at once, so "no limit" must have one.
const COUNT_MAX: usize = 1 << 18;

#[derive(Debug)]
pub struct Sessions {
    /// Each value ends in the second, counted from `started`, at which it lapses.
    cache: Arc<ServerSessionMemoryCache>,
    started: Instant,
    lifetime_seconds: u64,
}

impl Sessions {
    pub fn new(config: &Config) -> Self {
        let count =
            Some(config.tls_session_cache_size).filter(|count| (1..COUNT_MAX).contains(count));
        Self {
            cache: ServerSessionMemoryCache::new(count.unwrap_or(COUNT_MAX)),
            started: Instant::now(),
            lifetime_seconds: config.tls_session_cache_timeout,
        }
    }

    fn unless_lapsed(&self, stored: Vec<u8>) -> Option<Vec<u8>> {
        let (session, lapse) = stored.split_last_chunk()?;
        (self.started.elapsed().as_secs() < u64::from_le_bytes(*lapse)).then(|| session.into())
    }
}

impl StoresServerSessions for Sessions {
    fn put(&self, key: Vec<u8>, mut session: Vec<u8>) -> bool {
        session.extend((self.started.elapsed().as_secs() + self.lifetime_seconds).to_le_bytes());
        self.cache.put(key, session)
    }

    fn get(&self, key: &[u8]) -> Option<Vec<u8>> {
        self.unless_lapsed(self.cache.get(key)?)
    }

    fn take(&self, key: &[u8]) -> Option<Vec<u8>> {
        self.unless_lapsed(self.cache.take(key)?)
    }

    fn can_cache(&self) -> bool {
        true
    }
}
