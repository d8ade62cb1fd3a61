//! Every request and view, by topic.
//!
//! A field that the reference protocol lacks is nullable or has a default, so its payloads validate.

mod activity;
mod auth;
mod daemon;
mod json_object;
mod lifecycle;
mod phase;
mod quotas;
mod review;
mod search;
mod sessions;
mod steering;
mod tickets;
mod usage;
mod workspaces;

pub use activity::*;
pub use auth::*;
pub use daemon::*;
pub use json_object::JsonObject;
pub use lifecycle::*;
pub use phase::*;
pub use quotas::*;
pub use review::*;
pub use search::*;
pub use sessions::*;
pub use steering::*;
pub use tickets::*;
pub use usage::*;
pub use workspaces::*;

fn is_false(flag: &bool) -> bool {
    !flag
}
