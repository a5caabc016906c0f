//! What the operating system says about the process and the machine.

use std::{fs, path::Path, time::Duration};

use nix::{
    sys::resource::{UsageWho, getrusage},
    unistd::{SysconfVar, sysconf},
};

fn page_size() -> Option<usize> {
    sysconf(SysconfVar::PAGE_SIZE).ok()??.try_into().ok()
}

/// Where the system tells it, as Linux does.
pub fn resident_size() -> Option<usize> {
    Some(
        fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse::<usize>().ok()?
            * page_size()?,
    )
}

pub fn physical_memory_size() -> Option<usize> {
    Some(usize::try_from(sysconf(SysconfVar::_PHYS_PAGES).ok()??).ok()? * page_size()?)
}

/// Time spent in the kernel, and outside it.
pub fn cpu_times() -> Option<[Duration; 2]> {
    let usage = getrusage(UsageWho::RUSAGE_SELF).ok()?;
    Some(
        [usage.system_time(), usage.user_time()]
            .map(|time| Duration::new(time.tv_sec() as u64, time.tv_usec() as u32 * 1000)),
    )
}

/// The memory limit of the container or service that the process runs in, if it is below the machine's.
pub fn cgroup_memory_limit() -> Option<usize> {
    let limit =
        tightest_limit(&fs::read_to_string("/proc/self/cgroup").ok()?, "/sys/fs/cgroup".as_ref())?;
    (limit < physical_memory_size()?).then_some(limit)
}

/// A group is bound by the limits of its ancestors too. Inside a container only the root may be visible.
fn tightest_limit(membership: &str, root: &Path) -> Option<usize> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, file) = match controllers {
            "" => ("", "memory.max"),
            "memory" => ("memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let read = |group: &Path| {
            fs::read_to_string(root.join(mount).join(group).join(file)).ok()?.trim().parse().ok()
        };
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(read).min()
    };
    membership.lines().filter_map(limit_of).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_on_the_way_to_the_root_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("memory.max", "900\n"),
            ("a/memory.max", "500\n"),
            ("a/b/memory.max", "max\n"),
            ("memory/memory.limit_in_bytes", "700\n"),
        ] {
            let file = root.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, limit).unwrap();
        }
        assert_eq!(tightest_limit("0::/a/b\n", root.path()), Some(500));
        assert_eq!(tightest_limit("0::/\n", root.path()), Some(900));
        assert_eq!(tightest_limit("5:cpu:/a\n4:memory:/docker/hidden\n", root.path()), Some(700));
        assert_eq!(tightest_limit("5:cpu:/a\n", root.path()), None);
    }
}
