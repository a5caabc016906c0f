//! `--help` and `--version`. Every other flag is a setting, and is read by the library.

use std::ffi::OsString;

use cinnabar::Config;
use clap::{Arg, Command, value_parser};

const ABOUT: &str = "A Redis-compatible in-memory server.

Settings come from variables such as CINNABAR_MAXMEMORY_POLICY or CINNABAR_REQUIREPASS_FILE, then
from the config file, if one is given (`-` is standard input), then from the flags. The last wins.";

/// Returns the arguments that are settings; exits if help or the version is asked for.
pub fn read() -> Vec<OsString> {
    let settings = Arg::new("settings")
        .num_args(0..)
        .allow_hyphen_values(true)
        .value_parser(value_parser!(OsString))
        .hide(true);
    let mut command = Command::new("cinnabar")
        .version(env!("CARGO_PKG_VERSION"))
        .about(ABOUT)
        .override_usage("cinnabar [redis.conf] [--name value ...]")
        .disable_version_flag(true)
        .arg(
            Arg::new("version")
                .short('v')
                .long("version")
                .action(clap::ArgAction::Version)
                .help("Print the version"),
        )
        .arg(settings.trailing_var_arg(true));
    command = command.after_help(format!("Settings:\n{}", Config::help()));
    command.get_matches().remove_many("settings").into_iter().flatten().collect()
}
