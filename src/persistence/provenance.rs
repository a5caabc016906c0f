//! Tells the dump that was saved beside the log from one that someone has put there.
//!
//! A note among the log's files holds the size and checksum of the dump that the log knows of. A
//! new dump's note is written under a second name first, so a crash leaves one that fits.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use super::{
    files::{self, At, Draft, Paths, if_present},
    snapshot::OWN_VERSION_FACT,
};

/// Enough for the facts that open a dump: who wrote it, and when.
const HEAD_SIZE: u64 = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Provenance {
    /// The log knows all that the dump does.
    Noted,
    /// Cinnabar saved it, but not beside this log while that was on.
    Unnoted,
    /// It is a backup of Redis's, or Redis has run here since.
    Foreign,
    /// The log keeps no note, as Redis's does not.
    Unknown,
}

pub fn of_dump(paths: &Paths) -> io::Result<Provenance> {
    let is_own = || -> io::Result<bool> {
        let Some(file) = if_present(File::open(&paths.dump))? else { return Ok(false) };
        Ok(memchr::memmem::find(&head(&file)?, OWN_VERSION_FACT.as_bytes()).is_some())
    };
    Ok(match is_dump_known(paths)? {
        None => Provenance::Unknown,
        Some(true) => Provenance::Noted,
        Some(false) if is_own().at(&paths.dump)? => Provenance::Unnoted,
        Some(false) => Provenance::Foreign,
    })
}

/// `None` if there is no note.
fn is_dump_known(paths: &Paths) -> io::Result<Option<bool>> {
    let (current, mut is_known) = (fingerprint_at(&paths.dump)?, None);
    for note in notes(paths) {
        if let Some(noted) = if_present(fs::read(&note)).at(&note)? {
            is_known = is_known.max(Some(noted == current.as_bytes()));
        }
    }
    Ok(is_known)
}

/// Notes that the dump, or the lack of one, tells nothing that the log does not know.
pub fn note_dump(paths: &Paths) -> io::Result<()> {
    if is_dump_known(paths)? == Some(true) {
        return Ok(());
    }
    let [note, _] = notes(paths);
    files::replace(&note, fingerprint_at(&paths.dump)?.as_bytes())
}

/// Puts a dump in place that was saved while the log was on.
pub fn commit_dump(paths: &Paths, draft: Draft) -> io::Result<()> {
    let [note, next_note] = notes(paths);
    files::replace(&next_note, fingerprint(&draft.file)?.as_bytes())?;
    draft.commit()?;
    fs::rename(next_note, &note).at(&note)
}

fn notes(paths: &Paths) -> [PathBuf; 2] {
    ["dump-note", "dump-note.next"].map(|suffix| paths.log_file(suffix))
}

fn fingerprint_at(path: &Path) -> io::Result<String> {
    let file = if_present(File::open(path)).at(path)?;
    file.map_or(Ok("none\n".into()), |file| fingerprint(&file).at(path))
}

fn fingerprint(file: &File) -> io::Result<String> {
    let (size, mut checksum) = (file.metadata()?.len(), [0; 8]);
    if let Some(offset) = size.checked_sub(8) {
        file.read_exact_at(&mut checksum, offset)?;
    }
    let checksum = match u64::from_le_bytes(checksum) {
        // Redis writes none under `rdbchecksum no`.
        0 => xxhash_rust::xxh3::xxh3_64(&head(file)?),
        checksum => checksum,
    };
    Ok(format!("size {size} checksum {checksum:016x}\n"))
}

fn head(file: &File) -> io::Result<Vec<u8>> {
    let mut head = vec![0; file.metadata()?.len().min(HEAD_SIZE) as usize];
    file.read_exact_at(&mut head, 0).map(|()| head)
}
