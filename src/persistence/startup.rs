//! Decides at start-up which files hold the data, loads them, and opens the log.
//!
//! | Log setting | On disk                              | Outcome                          |
//! |-------------|--------------------------------------|----------------------------------|
//! | on          | no log                               | the dump, if any, starts the log |
//! | on          | a log, and a dump from elsewhere     | stop, unless their data is equal |
//! | on          | a log otherwise                      | the log                          |
//! | off         | a log, and no dump from elsewhere    | stop, unless their data is equal |
//! | off         | otherwise                            | the dump, if any                 |

use std::{
    fs::{self, File},
    io,
    os::unix::fs::MetadataExt,
    path::PathBuf,
    rc::Rc,
};

use super::{
    Persistence,
    files::{self, At, Draft, Paths, if_present},
    load::{self, Loader},
    log::Log,
    manifest::{Manifest, Part},
    provenance::{self, Provenance},
    replay,
    rewrite::create_increment,
    task::Task,
};
use crate::{
    engine::{Engine, Host, Stats},
    keyspace::{Detail, ExpiryMode},
};

/// A log that lies on disk.
pub struct FoundLog {
    manifest: Manifest,
    /// In the order of replay.
    pub files: Vec<PathBuf>,
}

impl FoundLog {
    pub fn find(paths: &Paths) -> io::Result<Option<Self>> {
        let single = Part { name: paths.log_name.clone(), sequence: 1 };
        let manifest = match Manifest::read(paths)? {
            Some(manifest) => manifest,
            None if paths.single_log.is_file() => {
                Manifest { base: Some(single.clone()), increments: Vec::new() }
            }
            None => return Ok(None),
        };
        // A single file moves into the directory only once the manifest lists it.
        let place = |part: &Part| match part.path(paths) {
            path if *part == single && !path.exists() => paths.single_log.clone(),
            path => path,
        };
        Ok(Some(Self { files: manifest.parts().map(place).collect(), manifest }))
    }

    /// What to move away in order to be rid of it.
    fn place<'a>(&self, paths: &'a Paths) -> std::path::Display<'a> {
        let is_single = self.files.contains(&paths.single_log);
        if is_single { paths.single_log.display() } else { paths.log_directory.display() }
    }

    fn is_superseded_by_dump(&self, paths: &Paths) -> io::Result<bool> {
        let Some(dump) = if_present(fs::metadata(&paths.dump)).at(&paths.dump)? else {
            return Ok(false);
        };
        // Copying a directory scrambles its files' times, so they count only where nothing else does.
        let dump_time = match provenance::of_dump(paths)? {
            Provenance::Noted => return Ok(false),
            Provenance::Unnoted => return Ok(true),
            // A backup may keep its old date, but not the time at which it was put here.
            Provenance::Foreign => (dump.ctime(), dump.ctime_nsec()),
            Provenance::Unknown => (dump.mtime(), dump.mtime_nsec()),
        };
        let is_older = |path: &PathBuf| {
            fs::metadata(path).at(path).map(|file| (file.mtime(), file.mtime_nsec()) <= dump_time)
        };
        self.files
            .iter()
            .map(is_older)
            .try_fold(true, |all, is_older: io::Result<_>| Ok(all & is_older?))
    }
}

/// Gives up, without an error, if the server is told to stop meanwhile.
pub fn restore(engine: &mut Engine, host: &mut dyn Host) -> io::Result<()> {
    let outcome = restore_fully(engine, host);
    if engine.is_stopping { Ok(()) } else { outcome }
}

fn restore_fully(engine: &mut Engine, host: &mut dyn Host) -> io::Result<()> {
    let persistence = Persistence::of(engine);
    persistence.borrow_mut().claim_files(engine)?;
    let paths = persistence.borrow().paths.clone();
    let found = FoundLog::find(&paths)?;
    if engine.config.appendonly {
        let manifest = match found {
            Some(found) => restore_from_log(engine, host, &paths, found)?,
            None => seed_log(engine, host, &paths)?,
        };
        persistence.borrow_mut().open_log(engine, manifest)?;
    } else {
        restore_from_dump(engine, host, &paths, found)?;
    }
    persistence.borrow_mut().dump = super::dump::Dump::new(engine);
    engine.keyspace.state.counters = Default::default();
    engine.stats = Stats::new(engine.commands.len());
    Ok(())
}

fn restore_from_log(
    engine: &mut Engine,
    host: &mut dyn Host,
    paths: &Paths,
    found: FoundLog,
) -> io::Result<Manifest> {
    let (dump, log) = (paths.dump.display(), found.place(paths));
    let conflict = || {
        io::Error::other(format!(
            "{dump} may be newer than the append log and holds other data. To start from the dump, move {log} \
             away; to start from the log, move {dump} away"
        ))
    };
    let mut dump_digest = None;
    if found.is_superseded_by_dump(paths)? {
        tracing::info!("{dump} may be newer than the append log; comparing their data");
        load_dump(engine, host, paths)
            .map_err(|error| io::Error::new(error.kind(), format!("{} ({error})", conflict())))?;
        dump_digest = Some(digest(engine, paths)?);
        load::clear(engine);
    }
    let tail = replay::replay(engine, host, &found.files)?;
    if let Some(dump_digest) = dump_digest
        && dump_digest != digest(engine, paths)?
    {
        return Err(conflict());
    }
    tail.iter().try_for_each(replay::Tail::cut_off)?;
    if found.files.contains(&paths.single_log) {
        let moved = paths.log_directory.join(&paths.log_name);
        found.manifest.write(paths)?;
        fs::rename(&paths.single_log, &moved).at(&moved)?;
        files::sync_parent(&moved)?;
    }
    Ok(found.manifest)
}

fn restore_from_dump(
    engine: &mut Engine,
    host: &mut dyn Host,
    paths: &Paths,
    found: Option<FoundLog>,
) -> io::Result<()> {
    let Some(found) = found else { return load_dump(engine, host, paths) };
    if found.is_superseded_by_dump(paths)? {
        return load_dump(engine, host, paths);
    }
    let (dump, log) = (paths.dump.display(), found.place(paths));
    let conflict = format!(
        "the append log is off, but {log} holds data that {dump} does not. To start from the log, pass \
         --appendonly yes; to start without it, move {log} away"
    );
    tracing::info!("The append log is off, but {log} is there; comparing it with the dump");
    replay::replay(engine, host, &found.files)
        .map_err(|error| io::Error::new(error.kind(), format!("{conflict} ({error})")))?;
    let log_digest = digest(engine, paths)?;
    load::clear(engine);
    load_dump(engine, host, paths)?;
    if log_digest == digest(engine, paths)? { Ok(()) } else { Err(io::Error::other(conflict)) }
}

/// A copy of the dump is the log's first base, so the first write is as safe as any other.
fn seed_log(engine: &mut Engine, host: &mut dyn Host, paths: &Paths) -> io::Result<Manifest> {
    let mut manifest = Manifest::default();
    if let Some(mut dump) = if_present(File::open(&paths.dump)).at(&paths.dump)? {
        let base = manifest.base.insert(manifest.next_base(paths)).path(paths);
        let copy = Task::spawn("seed", std::task::Waker::noop(), move || {
            let mut draft = Draft::create(&base)?;
            io::copy(&mut dump, &mut draft.file).at(&base)?;
            draft.sync().map(|()| draft)
        });
        let (loaded, copied) = (load_dump(engine, host, paths), copy.wait());
        loaded.and(copied)?.commit()?;
    }
    Ok(manifest)
}

fn load_dump(engine: &mut Engine, host: &mut dyn Host, paths: &Paths) -> io::Result<()> {
    let Some(metadata) = if_present(fs::metadata(&paths.dump)).at(&paths.dump)? else {
        return Ok(());
    };
    let mut loader = Loader::new(engine, host, metadata.len());
    loader.drops_expired = !loader.engine.config.appendonly;
    loader.load_dump(&paths.dump)
}

#[derive(PartialEq)]
struct Digest {
    keys: [u8; 20],
    libraries: Vec<Rc<[u8]>>,
}

/// Equal for equal data. What has expired is removed first, which the journal keeps for the log.
fn digest(engine: &mut Engine, paths: &Paths) -> io::Result<Digest> {
    let mode = std::mem::replace(&mut engine.keyspace.state.expiry_mode, ExpiryMode::Remove);
    while engine.keyspace.next_timer_ms() < engine.keyspace.state.now_ms {
        engine.keyspace.expire_some();
    }
    engine.keyspace.state.expiry_mode = mode;
    let detail = match provenance::of_dump(paths)? {
        Provenance::Noted | Provenance::Unnoted => Detail::Full,
        // Redis's own log and dump may differ in a deadline's last digit, or in a pending entry.
        Provenance::Foreign | Provenance::Unknown => Detail::AsInRedis,
    };
    let mut libraries = engine.scripts.library_sources();
    libraries.sort();
    Ok(Digest { keys: engine.keyspace.digest(detail), libraries })
}

impl Persistence {
    fn claim_files(&mut self, engine: &Engine) -> io::Result<()> {
        let mut claim = || {
            if !engine.config.save.is_empty() {
                self.lock_dump()?;
                // This proves the directory writable, and clears away what a crash has left.
                Draft::create(&self.paths.dump)?;
            }
            if engine.config.appendonly { self.lock_log() } else { Ok(()) }
        };
        claim().map_err(|error| match error.kind() {
            io::ErrorKind::ResourceBusy => error,
            _ => io::Error::other(format!(
                "cannot write to the data directory ({error}). Name another with --dir, or keep no data \
                 with --save \"\" --appendonly no"
            )),
        })
    }

    fn open_log(&mut self, engine: &mut Engine, mut manifest: Manifest) -> io::Result<()> {
        let paths = &self.paths;
        let file = match manifest.increments.last().map(|last| last.path(paths)) {
            Some(path) => File::options().append(true).open(&path).at(&path)?,
            None => {
                let (part, file) = create_increment(paths, &manifest)?;
                manifest.increments.push(part);
                manifest.write(paths)?;
                file
            }
        };
        provenance::note_dump(paths)?;
        let size_of = |part: &Part| fs::metadata(part.path(paths)).map_or(0, |file| file.len());
        let mut log = Log::new(file, manifest.parts().map(size_of).sum(), engine);
        log.rewritten_size = manifest.base.as_ref().map_or(0, size_of);
        (self.log, self.is_log_whole) = (Some(log), true);
        engine.apply_changes();
        engine.effects.commit_separately();
        self.publish_state(engine);
        Ok(())
    }
}
