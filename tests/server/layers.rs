//! A folder under `src/` imports only from those below it.

use std::{fs, path::Path};

/// Top to bottom. Folders in one row may not import each other.
const LAYERS: &[&[&str]] = &[
    &["server"],
    &["commands"],
    &["replication"],
    &["scripting", "persistence"],
    &["engine"],
    &["keyspace"],
    &["rdb"],
    &["types"],
    &["net"],
    &["resp", "config"],
    &["text"],
];

fn depth(folder: &str) -> Option<usize> {
    LAYERS.iter().position(|row| row.contains(&folder))
}

/// The first word of each path that starts at `crate::`, also inside `crate::{a::b, c}`.
fn imported_folders(source: &str) -> Vec<&str> {
    fn first_word(path: &str) -> &str {
        path.trim_start()
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .next()
            .unwrap()
    }
    let mut folders = Vec::new();
    for path in source.split("crate::").skip(1) {
        folders.push(first_word(path));
        let mut nesting = 0;
        for (index, letter) in path.char_indices().take_while(|_| path.starts_with('{')) {
            nesting += i32::from(letter == '{') - i32::from(letter == '}');
            match (nesting, letter) {
                (0, _) => break,
                (1, '{' | ',') => folders.push(first_word(&path[index + 1..])),
                _ => {}
            }
        }
    }
    folders
}

fn check(path: &Path, folder: &str, faults: &mut Vec<String>) {
    if path.is_dir() {
        return fs::read_dir(path)
            .unwrap()
            .for_each(|child| check(&child.unwrap().path(), folder, faults));
    }
    let source = fs::read_to_string(path).unwrap();
    for imported in imported_folders(&source) {
        if imported != folder
            && depth(imported).is_some_and(|imported| Some(imported) <= depth(folder))
        {
            faults.push(format!("{} imports {imported}", path.display()));
        }
    }
}

#[test]
fn imports_run_one_way() {
    let mut faults = Vec::new();
    for child in
        fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap().map(Result::unwrap)
    {
        let folder = child.file_name().into_string().unwrap();
        if child.path().is_dir() && folder != "bin" {
            assert!(depth(&folder).is_some(), "src/{folder} has no layer");
            check(&child.path(), &folder, &mut faults);
        }
    }
    assert_eq!(faults, [""; 0]);
}
