//! ACL: users and their permissions.

use super::prelude::*;

pub const FAMILIES: &[&Family] = &[];
