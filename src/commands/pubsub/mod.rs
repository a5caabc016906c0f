//! Publish and subscribe: by channel, by pattern, and by shard channel.

mod publish;
mod subscribe;

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[&publish::FAMILY, &subscribe::FAMILY];
