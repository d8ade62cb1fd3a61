//! Opens plain files only. An agent can put a pipe or a link to a device where a log should be,
//! and reading that would never end.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use rustix::fs::{Mode, OFlags};

const LARGEST_NOTE: u64 = 64 << 20;

pub(super) fn open(path: &Path) -> io::Result<File> {
    let file = File::from(rustix::fs::open(
        path,
        OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC,
        Mode::empty(),
    )?);
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("it is not a plain file")) }
}

/// A small file beside the logs. One that cannot be read is empty.
pub(crate) fn read_note(path: &Path) -> Vec<u8> {
    let mut note = Vec::new();
    let _ = open(path).and_then(|file| file.take(LARGEST_NOTE).read_to_end(&mut note));
    note
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipe_or_a_device_is_not_read() {
        let dir = tempfile::tempdir().unwrap();
        let (pipe, link) = (dir.path().join("pipe.jsonl"), dir.path().join("link.jsonl"));
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        std::os::unix::fs::symlink("/dev/zero", &link).unwrap();
        assert!(open(&pipe).is_err());
        assert_eq!(read_note(&link), b"");
    }
}
