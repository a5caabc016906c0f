//! Where the files lie, and how one is replaced so that a crash leaves the old one or the new.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
    task::Waker,
};

use super::task::Task;
use crate::config::Config;

/// Syncing as it goes keeps the dirty pages few, and with them the wait of the log's own syncs.
const SYNC_SIZE: usize = 16 << 20;

#[derive(Clone)]
pub struct Paths {
    pub dump: PathBuf,
    pub log_directory: PathBuf,
    /// What the names of the log's files start with.
    pub log_name: OsString,
    /// Where Redis kept the whole log before version 7.
    pub single_log: PathBuf,
}

impl Paths {
    pub fn new(config: &Config) -> Self {
        Self {
            dump: config.dir.join(&config.dbfilename),
            log_directory: config.dir.join(&config.appenddirname),
            log_name: config.appendfilename.clone(),
            single_log: config.dir.join(&config.appendfilename),
        }
    }

    /// The log's file whose name ends in `.suffix`.
    pub fn log_file(&self, suffix: &str) -> PathBuf {
        self.log_directory.join(&self.log_name).with_added_extension(suffix)
    }

    pub fn lock_dump(&self) -> io::Result<Lock> {
        Lock::take(&self.dump)
    }

    /// Also makes the log's directory.
    pub fn lock_log(&self) -> io::Result<Lock> {
        if !self.log_directory.exists() {
            fs::create_dir_all(&self.log_directory).at(&self.log_directory)?;
            sync_parent(&self.log_directory)?;
        }
        Lock::take(&self.log_directory.join(&self.log_name))
    }
}

/// The sole right to write a file. The kernel takes it back if the process dies.
pub struct Lock(File);

impl Lock {
    /// The file itself gets replaced, so the lock is on a hidden one beside it.
    fn take(guarded: &Path) -> io::Result<Self> {
        let path = sibling(guarded, ".", ".lock");
        let file = File::options().create(true).append(true).open(&path).at(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::Error(error)) => Err(error).at(&path),
            Err(TryLockError::WouldBlock) => Err(io::Error::new(
                io::ErrorKind::ResourceBusy,
                format!("another server is using {}; give each its own --dir", guarded.display()),
            )),
        }
    }
}

impl Drop for Lock {
    /// Closing is not enough while a child process that is just starting shares the descriptor.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// A file under a temporary name. It is removed unless it is committed.
pub struct Draft {
    pub file: File,
    temporary: PathBuf,
    target: PathBuf,
    unsynced_size: usize,
    /// The disk works on one stretch while the next is written.
    sync: Option<Task<()>>,
}

impl Draft {
    /// The name is the same each time, so what a crash leaves is overwritten by the next try.
    pub fn create(target: &Path) -> io::Result<Self> {
        let temporary = Self::temporary_path(target);
        let mut options = File::options();
        options.read(true).write(true).create(true).truncate(true);
        let file = options.open(&temporary).at(&temporary)?;
        Ok(Self { file, temporary, target: target.into(), unsynced_size: 0, sync: None })
    }

    pub fn temporary_path(target: &Path) -> PathBuf {
        sibling(target, "temp-", "")
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes).at(&self.temporary)?;
        self.unsynced_size += bytes.len();
        if self.unsynced_size >= SYNC_SIZE {
            self.finish_stretch()?;
            let file = self.file.try_clone().at(&self.temporary)?;
            self.sync = Some(Task::spawn("snapshot-sync", Waker::noop(), move || file.sync_data()));
            self.unsynced_size = 0;
        }
        Ok(())
    }

    fn finish_stretch(&mut self) -> io::Result<()> {
        self.sync.take().map_or(Ok(()), Task::wait).at(&self.temporary)
    }

    pub fn sync(&mut self) -> io::Result<()> {
        self.finish_stretch()?;
        self.file.sync_all().at(&self.temporary)
    }

    pub fn commit_as(mut self, target: PathBuf) -> io::Result<()> {
        self.target = target;
        self.commit()
    }

    pub fn commit(mut self) -> io::Result<()> {
        self.sync()?;
        fs::rename(&self.temporary, &self.target).at(&self.target)?;
        sync_parent(&self.target)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.temporary);
    }
}

pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut draft = Draft::create(path)?;
    draft.write(contents)?;
    draft.commit()
}

/// Makes the file's name survive a power cut.
pub fn sync_parent(path: &Path) -> io::Result<()> {
    let directory = path.parent().unwrap_or(path);
    File::open(directory).and_then(|directory| directory.sync_all()).at(directory)
}

/// `None` if there is no such file.
pub fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn sibling(path: &Path, prefix: &str, suffix: &str) -> PathBuf {
    let parts = [OsStr::new(prefix), path.file_name().unwrap_or_default(), OsStr::new(suffix)];
    path.with_file_name(parts.into_iter().collect::<OsString>())
}

pub trait At<T> {
    /// Names the file that an error is about.
    fn at(self, path: &Path) -> io::Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: &Path) -> Self {
        self.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
    }
}
