//! The reference pages of the manual are written from the rows. `UPDATE_DOCS=1` rewrites them.

use std::{collections::BTreeMap, fmt::Write, fs};

use crate::{
    commands::{self, without_types},
    config::{SETTINGS, Trait, foreign},
};

const MARK: &str = "<!-- The rest of this page is generated from the code. -->\n";

fn check(page: &str, generated: &str) {
    let path = format!("{}/docs/{page}", env!("CARGO_MANIFEST_DIR"));
    let text = fs::read_to_string(&path).unwrap();
    let (written, old) = text.split_once(MARK).expect("the page should have the mark");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, [written, MARK, generated].concat()).unwrap();
    } else {
        assert!(old == generated, "docs/{page} is stale; run UPDATE_DOCS=1 cargo test docs");
    }
}

fn row(cells: &[&str]) -> String {
    format!(
        "| {} |\n",
        cells.iter().map(|cell| cell.replace('|', "\\|")).collect::<Vec<_>>().join(" | ")
    )
}

#[test]
fn docs_list_every_command() {
    let (table, mut groups) = (commands::table(), BTreeMap::<_, Vec<_>>::new());
    for command in table.iter().filter(|command| command.handler.is_some()) {
        let usage = format!(
            "{} {}",
            command.name.replace('|', " ").to_uppercase(),
            without_types(command.syntax)
        );
        let cells = row(&[
            &format!("`{}`", usage.trim_end()),
            command.summary,
            &command.complexity.replace('*', "\\*"),
        ]);
        groups.entry(table.group(command.id)).or_default().push(cells);
    }
    let mut page = String::new();
    for (group, mut rows) in groups {
        rows.sort();
        write!(
            page,
            "\n## {group}\n\n| Command | What it does | Cost |\n|---|---|---|\n{}",
            rows.concat()
        )
        .unwrap();
    }
    check("commands.md", &page);
}

#[test]
fn docs_list_every_setting() {
    let mut page =
        "\n## Settings\n\n| Setting | Default | CONFIG SET | Meaning |\n|---|---|---|---|\n"
            .to_owned();
    for setting in SETTINGS {
        let names: Vec<_> = setting.names().map(|name| format!("`{name}`")).collect();
        let default = if setting.default.is_empty() {
            String::new()
        } else {
            format!("`{}`", setting.default)
        };
        let has = |wanted| setting.traits.contains(&wanted);
        let change = if has(Trait::Fixed) {
            "no"
        } else if has(Trait::Protected) {
            "protected"
        } else {
            "yes"
        };
        page += &row(&[&names.join(", "), &default, change, setting.help]);
    }
    page += "\n## Settings with one possible value\n\nAny other value stops the start, since it asks for something that Cinnabar does not do.\n\n";
    foreign::UNSUPPORTED
        .iter()
        .for_each(|(name, value)| writeln!(page, "- `{name} \"{value}\"`").unwrap());
    page += "\n## Settings without effect\n\nThese tune mechanisms that Cinnabar does not have. They are accepted, and the log names those that were given.\n\n";
    foreign::IGNORED.iter().for_each(|(name, _)| writeln!(page, "`{name}`").unwrap());
    check("configuration.md", &page);
}
