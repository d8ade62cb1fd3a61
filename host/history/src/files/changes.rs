//! What changed in some folders since the last look.
//!
//! The kernel's queue is read by whoever asks, not by a thread. So nothing runs while nobody asks,
//! and an answer never lags behind a write that has finished.

pub(super) use platform::Changes;

#[cfg(target_os = "linux")]
mod platform {
    use std::ffi::OsStr;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};

    use foldhash::{HashMap, HashSet};
    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    #[derive(Default)]
    pub struct Changes {
        queue: Option<OwnedFd>,
        folders: HashMap<i32, PathBuf>,
        absent: Vec<PathBuf>,
        sees_everything: bool,
    }

    impl Changes {
        /// Call before walking the folders again.
        pub fn restart(&mut self) {
            if self.queue.is_none() {
                self.queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
            }
            self.folders.clear();
            self.absent.clear();
            self.sees_everything = self.queue.is_some();
        }

        pub fn watch(&mut self, folder: &Path) {
            let events = WatchFlags::MODIFY | WatchFlags::ATTRIB | WatchFlags::CREATE | WatchFlags::DELETE;
            let events = events | WatchFlags::MOVE | WatchFlags::MOVE_SELF | WatchFlags::DELETE_SELF;
            match self.queue.as_ref().map(|queue| inotify::add_watch(queue, folder, events)) {
                Some(Ok(watch)) => drop(self.folders.insert(watch, folder.to_owned())),
                Some(Err(Errno::NOENT)) => self.absent.push(folder.to_owned()),
                Some(Err(_)) | None => self.sees_everything = false,
            }
        }

        /// The files that were written to. `None` if anything else may have happened.
        pub fn take(&mut self) -> Option<HashSet<PathBuf>> {
            let mut buffer = [MaybeUninit::uninit(); 8192];
            let mut events = inotify::Reader::new(self.queue.as_ref()?, &mut buffer);
            let (mut written, mut is_all) = (HashSet::default(), self.sees_everything);
            while let Ok(event) = events.next() {
                match (self.folders.get(&event.wd()), event.file_name()) {
                    (Some(folder), Some(name)) if event.events() == ReadFlags::MODIFY => {
                        written.insert(folder.join(OsStr::from_bytes(name.to_bytes())));
                    }
                    _ => is_all = false,
                }
            }
            (is_all && !self.absent.iter().any(|folder| folder.exists())).then_some(written)
        }
    }
}

/// Without inotify, every look walks the folders.
#[cfg(not(target_os = "linux"))]
mod platform {
    use std::path::{Path, PathBuf};

    #[derive(Default)]
    pub struct Changes;

    impl Changes {
        pub fn restart(&mut self) {}

        pub fn watch(&mut self, _: &Path) {}

        pub fn take(&mut self) -> Option<foldhash::HashSet<PathBuf>> {
            None
        }
    }
}
