//! A repo's dev container definition: what `grove trust` shows of it, and what it says.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use contracts::{RefusalCode, TrustItemView};
use serde_json::{Map, Value};

use super::unavailable;
use crate::Result;
use crate::digest::sha256_hex;
use crate::files::{is_taken, text_of, without_bom};
use crate::git::without_dots;

const FOLDER: &str = ".devcontainer";
const PLACES: [&str; 2] = [".devcontainer/devcontainer.json", ".devcontainer.json"];
const MOST_ENTRIES: usize = 500;
const LARGEST_SHOWN: u64 = 256 << 10;

pub(super) struct Definition {
    pub path: PathBuf,
    pub is_default: bool,
    pub keys: Map<String, Value>,
    /// Changes with any file that the definition consists of.
    pub hash: String,
}

impl Definition {
    pub fn read(repo: &Path, default: Option<PathBuf>) -> Result<Self> {
        let own = own_file(repo);
        let is_default = own.is_none();
        let path = own.or(default).ok_or_else(|| {
            unavailable(format!("{} has no {}", repo.display(), PLACES[0]))
                .hint("add one, or set container.default_config")
        })?;
        let keys = parse(&path)?;
        if keys.contains_key("dockerComposeFile") {
            return Err(unavailable("Grove cannot run dev containers that use Docker Compose"));
        }
        if entries(repo).count() > MOST_ENTRIES {
            return Err(unavailable(format!(
                "{FOLDER} holds more than {MOST_ENTRIES} files, too many to trust"
            )));
        }
        let hash = sha256_hex(serde_json::json!([keys, trust_requests(repo)]).to_string());
        Ok(Self { path, is_default, keys, hash })
    }

    /// Left to itself, the CLI would write a lockfile into the repo, and so end its trust.
    pub fn lockfile_flag(&self) -> &'static str {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().replace(".json", "-lock.json");
        if self.path.with_file_name(name).is_file() { "--frozen-lockfile" } else { "--no-lockfile" }
    }
}

/// Every file of the repo's definition, with a Dockerfile that it names elsewhere.
pub(crate) fn trust_requests(repo: &Path) -> Vec<TrustItemView> {
    let Some(own) = own_file(repo) else { return Vec::new() };
    let keys = Value::from(parse(&own).unwrap_or_default());
    let named = [&keys["build"]["dockerfile"], &keys["dockerFile"]].into_iter().filter_map(Value::as_str);
    let mut files: Vec<_> = named.map(|name| without_dots(&own.with_file_name(name))).collect();
    files.extend(entries(repo).filter(|path| path.is_symlink() || !path.is_dir()).chain([own]));
    files.sort();
    files.dedup();
    let request = |path: PathBuf| TrustItemView {
        file: text_of(path.strip_prefix(repo).unwrap_or(&path)),
        key: None,
        value: describe(&path),
    };
    files.into_iter().map(request).collect()
}

fn own_file(repo: &Path) -> Option<PathBuf> {
    PLACES.iter().map(|place| repo.join(place)).find(|path| is_taken(path))
}

/// One more than may be there, at most.
fn entries(repo: &Path) -> impl Iterator<Item = PathBuf> {
    let mut walk = ignore::WalkBuilder::new(repo.join(FOLDER));
    walk.standard_filters(false).sort_by_file_name(Ord::cmp);
    walk.build().flatten().map(ignore::DirEntry::into_path).take(MOST_ENTRIES + 1)
}

/// A file's text, or else something that changes when the file does.
fn describe(path: &Path) -> String {
    match path.metadata() {
        Ok(file) if file.is_file() && file.len() > LARGEST_SHOWN => {
            format!("({} bytes, changed at {}.{})", file.len(), file.ctime(), file.ctime_nsec())
        }
        Ok(file) if file.is_file() => String::from_utf8(std::fs::read(path).unwrap_or_default())
            .unwrap_or_else(|binary| format!("(binary, SHA-256 {})", sha256_hex(binary.as_bytes()))),
        _ => path.read_link().map_or("(no plain file)".into(), |to| format!("(a link to {})", to.display())),
    }
}

fn parse(path: &Path) -> Result<Map<String, Value>> {
    let fault = |problem: String| RefusalCode::ConfigError.because(format!("{}: {problem}", path.display()));
    if !path.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_SHOWN) {
        return Err(fault("must be a plain file of at most 256 KB".into()));
    }
    let bytes = std::fs::read(path).map_err(|error| fault(error.to_string()))?;
    let text = String::from_utf8_lossy(without_bom(&bytes));
    jsonc_parser::parse_to_serde_value(&text, &Default::default()).map_err(|error| fault(error.to_string()))
}
