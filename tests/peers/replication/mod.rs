//! Replication with real Redis and Valkey, and failover under real Sentinels.

mod links;
mod sentinel;
