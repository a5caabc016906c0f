//! The manual's links lead somewhere, and its examples are true.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::support::Embedded;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(children) => children.flat_map(|child| files_under(&child.unwrap().path())).collect(),
        Err(_) => vec![path.into()],
    }
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(root().join(path)).unwrap()
}

fn pages() -> Vec<PathBuf> {
    ["README.md", "CHANGELOG.md", "docs"].map(|name| files_under(&root().join(name))).concat()
}

fn between<'a>(text: &'a str, opening: &'a str, closing: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(opening).skip(1).filter_map(move |rest| Some(rest.split_once(closing)?.0))
}

/// As GitHub makes it of a heading.
fn anchor(heading: &str) -> String {
    let mut anchor = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
    anchor.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
    anchor
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for page in pages() {
        for link in between(&read(&page), "](", ")").filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_meant = |line: &str| line.starts_with('#') && anchor(line) == heading;
            assert!(
                target.exists() && (heading.is_empty() || read(&target).lines().any(is_meant)),
                "{} links to {link}",
                page.display()
            );
        }
    }
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read("README.md");
    let is_page = |path: &&PathBuf| path.extension().is_some_and(|it| it == "md");
    for page in files_under(&root().join("docs")).iter().filter(is_page) {
        let name = page.strip_prefix(root()).unwrap().display();
        assert!(readme.contains(&format!("]({name}) |")), "{name} is not in the README's table");
    }
}

#[test]
fn the_source_files_that_pages_name_exist() {
    let is_source =
        |word: &&str| word.contains('/') && word.ends_with(".rs") && !word.contains(' ');
    for page in pages() {
        for path in read(&page).split('`').filter(is_source) {
            let exists = root().join(path).exists() || root().join("src").join(path).exists();
            assert!(exists, "{} names {path}", page.display());
        }
    }
}

#[test]
fn rust_snippets_are_excerpts_of_code_that_compiles() {
    let squeezed = |code: &str| code.replace("//!", "").split_whitespace().collect::<String>();
    let sources: String = files_under(&root().join("src")).iter().map(read).collect();
    let sources = squeezed(&sources);
    for page in pages() {
        for snippet in between(&read(&page), "```rust\n", "```") {
            assert!(sources.contains(&squeezed(snippet)), "{} has\n{snippet}", page.display());
        }
    }
}

#[test]
fn the_example_users_may_do_what_they_are_given() {
    let (page, file) = (read("docs/security.md"), tempfile::NamedTempFile::new().unwrap());
    fs::write(&file, between(&page, "```text\n", "```").next().unwrap()).unwrap();
    let server = Embedded::start(&format!("--aclfile '{}'", file.path().display()));
    let mut client = server.client();
    client.expect("PING", "-NOAUTH Authentication required.");
    client.expect("AUTH orders 8c1f0a77d2", "+OK");
    client.expect("SET orders:1 new", "+OK");
    client.expect("STRLEN catalog:1", ":0");
    client.expect("SET catalog:1 new", "-NOPERM No permissions to access a key");
    client.expect("AUTH monitor 5be3916c04", "+OK");
    client.expect("PING", "+PONG");
    client.expect("GET orders:1", "-NOPERM No permissions to access a key");
}

#[test]
fn the_settings_that_the_example_file_suggests_load_too() {
    let (example, file) = (read("redis.conf.example"), tempfile::NamedTempFile::new().unwrap());
    let is_setting = |line: &&str| line.starts_with(|letter: char| letter.is_ascii_lowercase());
    let lines = example.lines().map(|line| line.trim_start_matches("# ")).filter(is_setting);
    fs::write(&file, lines.collect::<Vec<_>>().join("\n")).unwrap();
    assert!(read(&file).contains("maxmemory-policy"));
    cinnabar::Config::from_args([file.path()]).unwrap();
}
