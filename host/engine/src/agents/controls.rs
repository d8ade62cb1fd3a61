//! The slash commands, skills and MCP servers that an agent finds on disk.

use std::io::Read;
use std::path::Path;

use contracts::caps::{STATUS_TEXT, cap};
use contracts::{ControlScope, ControlView};

const MOST_PER_FOLDER: usize = 500;

/// `a/b.md` is the command `a:b`.
pub(super) fn commands(project: &Path, user: &Path) -> Vec<ControlView> {
    in_both(project, user, |relative| Some(relative.to_str()?.strip_suffix(".md")?.replace('/', ":")))
}

pub(super) fn skills(project: &Path, user: &Path) -> Vec<ControlView> {
    let name = |relative: &Path| Some(relative.to_str()?.strip_suffix("/SKILL.md")?.to_owned());
    in_both(project, user, |relative| name(relative).filter(|name| !name.contains('/')))
}

/// Names only: a server's settings may hold secrets.
pub(super) fn mcp_servers(project: &Path, user: Option<&Path>) -> Vec<ControlView> {
    #[derive(serde::Deserialize)]
    struct Servers {
        #[serde(rename = "mcpServers")]
        by_name: std::collections::BTreeMap<String, serde::de::IgnoredAny>,
    }
    let read = |(file, scope): (Option<&Path>, _)| {
        let servers: Servers =
            serde_json::from_slice(&std::fs::read(file.filter(|file| file.is_file())?).ok()?).ok()?;
        Some(servers.by_name.into_keys().map(move |name| ControlView { name, scope, detail: None }))
    };
    first_of_each_name(
        [(Some(project), ControlScope::Project), (user, ControlScope::User)]
            .into_iter()
            .filter_map(read)
            .flatten(),
    )
}

fn in_both(project: &Path, user: &Path, name_of: impl Fn(&Path) -> Option<String>) -> Vec<ControlView> {
    let in_folder = |(folder, scope): (&Path, _)| {
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.standard_filters(false).follow_links(true).max_depth(Some(4)).sort_by_file_name(Ord::cmp);
        let control = |entry: ignore::DirEntry| {
            let name = name_of(entry.path().strip_prefix(folder).ok()?).filter(|_| entry.path().is_file())?;
            Some(ControlView { name, scope, detail: description(entry.path()) })
        };
        walk.build().flatten().filter_map(control).take(MOST_PER_FOLDER).collect::<Vec<_>>()
    };
    first_of_each_name(
        [(project, ControlScope::Project), (user, ControlScope::User)].into_iter().flat_map(in_folder),
    )
}

fn first_of_each_name(controls: impl Iterator<Item = ControlView>) -> Vec<ControlView> {
    let mut seen = std::collections::HashSet::new();
    controls.filter(|control| seen.insert(control.name.clone())).collect()
}

/// The `description:` line of a Markdown file's front matter.
fn description(path: &Path) -> Option<String> {
    let mut head = Vec::new();
    std::fs::File::open(path).ok()?.take(8192).read_to_end(&mut head).ok()?;
    let head = String::from_utf8_lossy(crate::files::without_bom(&head));
    let mut front_matter = head.strip_prefix("---")?.lines().take_while(|line| !line.starts_with("---"));
    let text = front_matter.find_map(|line| line.strip_prefix("description:"))?;
    Some(cap(text.trim().trim_matches(['"', '\'']), STATUS_TEXT).into())
}
