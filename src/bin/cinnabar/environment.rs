//! Settings from `CINNABAR_<SETTING>`, and from the file that `CINNABAR_<SETTING>_FILE` names.

use std::{env, ffi::OsStr, fs, os::unix::ffi::OsStrExt, path::Path};

use cinnabar::{Config, SetError};

const PREFIX: &str = "CINNABAR_";

/// Returns the variables that have the prefix but are not settings. They are no error, because
/// Kubernetes and Docker's links make up such names for any service called `cinnabar`.
pub fn apply(config: &mut Config) -> Result<Vec<String>, String> {
    let mut strangers = Vec::new();
    for (variable, value) in env::vars_os() {
        let variable = variable.to_string_lossy();
        if !variable.starts_with(PREFIX) {
            continue;
        }
        match set(config, &variable, &value) {
            Ok(()) => {}
            Err(SetError::Unknown) => strangers.push(variable.into()),
            Err(SetError::Refused(cause)) => return Err(format!("{variable}: {cause}")),
        }
    }
    Ok(strangers)
}

fn set(config: &mut Config, variable: &str, value: &OsStr) -> Result<(), SetError> {
    let name = variable[PREFIX.len()..].to_ascii_lowercase().replace('_', "-");
    if name.ends_with("port") && value.as_bytes().starts_with(b"tcp://") {
        return Err(SetError::Unknown);
    }
    // Some settings, such as `tls-key-file`, have the suffix in their own names.
    match name.strip_suffix("-file").filter(|name| Config::knows(name)) {
        Some(name) => {
            let plain = &variable[..variable.len() - "_FILE".len()];
            if env::var_os(plain).is_some() {
                return Err(SetError::Refused(format!("{plain} is set too; keep one of them")));
            }
            config.set(name, read_secret(value.as_ref()).map_err(SetError::Refused)?)
        }
        None => config.set(&name, value.as_bytes()),
    }
}

fn read_secret(path: &Path) -> Result<Vec<u8>, String> {
    let mut text =
        fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    while text.pop_if(|byte| b"\r\n".contains(byte)).is_some() {}
    // An empty password would let everyone in.
    if text.is_empty() { Err(format!("{} is empty", path.display())) } else { Ok(text) }
}
