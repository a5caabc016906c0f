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

use super::files::{self, At, Draft, Paths, if_present};

/// `None` if the log keeps no note, as Redis's does not.
pub fn is_dump_known(paths: &Paths) -> io::Result<Option<bool>> {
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
    Ok(format!("size {size} checksum {:016x}\n", u64::from_le_bytes(checksum)))
}
