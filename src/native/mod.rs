//! The native form of `NodeLifecycleActions`, which PCS takes. No other module spells its structure.

mod read;
mod write;

pub use read::{NativeAction, Reader, ScriptSource, StageList};
pub use write::{action, block, script_source};

pub const PROPERTY: &str = "NodeLifecycleActions";

pub const CACHING_POLICY: &str = "ScriptCachingPolicy";
pub const STAGES: &str = "Stages";

pub const NAME: &str = "Name";
pub const SCRIPT_SOURCE: &str = "ScriptSource";
pub const ARGUMENTS: &str = "Arguments";
pub const EXECUTION_POLICY: &str = "ExecutionPolicy";
pub const ON_ERROR: &str = "OnError";

pub const LOCATION: &str = "ScriptLocation";
pub const CHECKSUM: &str = "Checksum";
pub const VERSION_ID: &str = "S3VersionId";
