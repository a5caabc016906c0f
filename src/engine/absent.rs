//! Redis's commands that Cinnabar lacks. ACL rules and `rename-command` lines that were written
//! for Redis may name them, and then have nothing to do.

const COMMANDS: &str = "\
    arcount ardel ardelrange arget argetrange argrep arinfo arinsert arlastitems arlen armget \
    armset arnext arop arring arscan arseek arset trimslots \
    vadd vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange vrem vsetattr vsim";
/// Of the modules that come with Redis 8.
const PREFIXES: &[&str] = &["cf.", "cms.", "ft.", "json.", "tdigest.", "topk.", "ts."];

/// `name` is in lower case, and may be that of a subcommand.
pub fn is_absent(name: &[u8]) -> bool {
    let parent = name.split(|byte| *byte == b'|').next().unwrap_or_default();
    COMMANDS.split(' ').any(|absent| absent.as_bytes() == parent)
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
}
