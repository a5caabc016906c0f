//! What Linux lets a server's process use, and what it has used.

use std::{fmt::Display, fs, process::Command};

use super::Process;

impl Process {
    /// Sets one of its soft limits, as `prlimit` names them: `("nofile", 20)`.
    pub fn set_limit(&self, resource: &str, limit: impl Display) {
        let arguments = [format!("--pid={}", self.child.id()), format!("--{resource}={limit}:")];
        assert!(Command::new("prlimit").args(arguments).status().unwrap().success());
    }

    /// A size from its status, such as `VmRSS`, in bytes.
    pub fn status_size(&self, name: &str) -> usize {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let text = status.lines().find_map(|line| line.strip_prefix(name)?.strip_suffix(" kB"));
        text.expect("the server should be running")[1..].trim().parse::<usize>().unwrap() << 10
    }
}
