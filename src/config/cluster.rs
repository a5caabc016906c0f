//! The settings of the one-node cluster.

use super::{
    Config,
    syntax::{OneOf, Syntax},
};

impl Config {
    /// As INFO and HELLO name it.
    pub(crate) fn mode(&self) -> &'static str {
        if self.cluster_enabled { "cluster" } else { "standalone" }
    }

    /// A cluster has one database, and its only node is a primary.
    pub(crate) fn settle_cluster(&mut self) -> Result<(), &'static str> {
        if self.cluster_enabled {
            if self.replicaof.is_some() {
                return Err("`replicaof` cannot be used with `cluster-enabled single`");
            }
            self.databases = 1;
        }
        Ok(())
    }
}

pub(super) struct ClusterMode;

impl ClusterMode {
    const NAMES: OneOf<bool> = OneOf(&[("no", false), ("single", true)]);
}

impl Syntax<bool> for ClusterMode {
    fn assign(&self, value: &mut bool, text: &[u8]) -> Result<(), String> {
        if text.eq_ignore_ascii_case(b"yes") {
            return Err("Cinnabar cannot shard over several nodes; \
                        use \"single\" for a cluster of one node that owns every slot"
                .into());
        }
        Self::NAMES.assign(value, text)
    }

    fn show(&self, value: &bool) -> Vec<u8> {
        Self::NAMES.show(value)
    }
}

/// A host's name or IP address, or nothing. It goes into CLUSTER NODES, which has no quoting.
pub(super) struct AnnouncedHost;

impl Syntax<String> for AnnouncedHost {
    fn assign(&self, value: &mut String, text: &[u8]) -> Result<(), String> {
        let host = String::from_utf8_lossy(text);
        if text.len() > 255 {
            return Err("Hostnames must be less than 256 characters".into());
        }
        let is_name = text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(byte));
        if !is_name && host.parse::<std::net::Ipv6Addr>().is_err() {
            return Err(
                "Hostnames may only contain alphanumeric characters, hyphens or dots".into()
            );
        }
        *value = host.into();
        Ok(())
    }

    fn show(&self, value: &String) -> Vec<u8> {
        value.as_bytes().into()
    }
}

/// What cluster clients are told to connect to.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Endpoint {
    #[default]
    Ip,
    Hostname,
    /// The host that the client has used so far.
    Unknown,
}

pub(super) const ENDPOINTS: OneOf<Endpoint> = OneOf(&[
    ("ip", Endpoint::Ip),
    ("hostname", Endpoint::Hostname),
    ("unknown-endpoint", Endpoint::Unknown),
]);
