//! The settings that take one of a few words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub trait Keyword: Copy + 'static {
    const ALL: &'static [Self];
    const WORDS: &'static [&'static str];

    fn word(self) -> &'static str;

    fn from_word(word: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|known| known.word() == word)
    }
}

macro_rules! keywords {
    ($($(#[$about:meta])* $type:ident { $($variant:ident = $word:literal),+ })+) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
        pub enum $type {
            $(#[serde(rename = $word)] $variant),+
        }

        impl Keyword for $type {
            const ALL: &'static [Self] = &[$(Self::$variant),+];
            const WORDS: &'static [&'static str] = &[$($word),+];

            fn word(self) -> &'static str {
                Self::WORDS[self as usize]
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.word())
            }
        }
    )+};
}
pub(super) use keywords;

keywords! {
    /// When an action runs: before the node joins Slurm, or after.
    Stage { Bootstrapped = "NodeBootstrapped", Ready = "NodeReady" }
    /// What PCS does when an action fails. It terminates the node unless told otherwise.
    OnError { Terminate = "TERMINATE", StopSequence = "STOP_SEQUENCE", Continue = "CONTINUE" }
    /// Whether an action runs again after a reboot.
    ExecutionPolicy { FirstBootOnly = "FIRST_BOOT_ONLY", EveryBoot = "EVERY_BOOT" }
    /// Whether a node downloads its scripts again after a reboot.
    CachingPolicy { CacheOnce = "CACHE_ONCE", RefreshOnReboot = "REFRESH_ON_REBOOT" }
    /// How an action is tied to its script's bytes.
    Pin { Version = "Version", Content = "Content", None = "None" }
}

impl OnError {
    /// What a failure of an action does to a node, under the policy that is stated, if any.
    pub fn consequence(stated: Option<Self>) -> &'static str {
        match stated {
            Some(Self::Continue) => "under OnError CONTINUE the node would take jobs without it",
            Some(Self::StopSequence) => "under OnError STOP_SEQUENCE the actions after it would not run",
            Some(Self::Terminate) | None => "under OnError TERMINATE every replacement node would fail the same way",
        }
    }
}
