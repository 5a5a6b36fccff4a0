//! The id, family and usual severity of every rule.

use std::fmt;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::options::{Keyword, keywords};

keywords! {
    /// How much a finding weighs.
    Severity { Note = "note", Warning = "warning", Error = "error" }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Shape,
    Manifest,
    Bucket,
    Patterns,
    Arguments,
    NestedStacks,
    Scripts,
    Policy,
}

macro_rules! rules {
    ($($family:ident { $($rule:ident = $id:literal $severity:ident,)+ })+) => {
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum Rule {
            $($($rule,)+)+
            /// A Guard rule, by its whole id: `guard:NAME`.
            Guard(Rc<str>),
        }

        impl Rule {
            /// Every rule but Guard's.
            pub const ALL: &'static [Self] = &[$($(Self::$rule,)+)+];

            fn row(&self) -> (&str, Family, Severity) {
                match self {
                    $($(Self::$rule => ($id, Family::$family, Severity::$severity),)+)+
                    Self::Guard(id) => (id, Family::Policy, Severity::Error),
                }
            }
        }
    };
}

// Ids are released. A new rule is never an error, since that would fail stacks that deploy today.
rules! {
    Shape {
        InvalidTemplate = "invalid-template" Error,
        InvalidShorthand = "invalid-shorthand" Error,
        InvalidAction = "invalid-action" Error,
        DuplicateName = "duplicate-name" Error,
        UndefinedReference = "undefined-reference" Error,
        UnresolvedSource = "unresolved-source" Error,
        MissingTransform = "missing-transform" Error,
        UnquotedValue = "unquoted-value" Error,
        WrongOrder = "wrong-order" Error,
        LimitExceeded = "limit-exceeded" Error,
        UnusedIgnore = "unused-ignore" Warning,
    }
    Manifest {
        InvalidManifest = "invalid-manifest" Error,
        UnknownScript = "unknown-script" Error,
        UnknownTemplate = "unknown-template" Error,
        UnpublishedHelper = "unpublished-helper" Error,
        ObsoleteKeyInUse = "obsolete-key-in-use" Error,
        ReleaseConflict = "release-conflict" Error,
        NameMismatch = "name-mismatch" Warning,
    }
    Bucket {
        UnpublishedSource = "unpublished-source" Error,
        MissingObject = "missing-object" Error,
        UnreadableObject = "unreadable-object" Error,
        StaleObject = "stale-object" Error,
        WrongPin = "wrong-pin" Error,
        UnverifiedScript = "unverified-script" Warning,
        ChangedHelper = "changed-helper" Warning,
        FragilePin = "fragile-pin" Warning,
        ExpiringObject = "expiring-object" Warning,
        NodeCannotRead = "node-cannot-read" Warning,
        CrossRegionSource = "cross-region-source" Warning,
    }
    Patterns {
        InvalidPattern = "invalid-pattern" Error,
        PatternMismatch = "pattern-mismatch" Error,
        LoosePattern = "loose-pattern" Warning,
        PathTraversal = "path-traversal" Warning,
        UncheckedPattern = "unchecked-pattern" Note,
    }
    Arguments {
        ArgumentCount = "argument-count" Error,
        ArgumentMismatch = "argument-mismatch" Error,
        UnknownFlag = "unknown-flag" Error,
        SecretArgument = "secret-argument" Error,
        EmptyArgument = "empty-argument" Error,
        ShiftingArgument = "shifting-argument" Warning,
        PackedArgument = "packed-argument" Warning,
        UnusedArgument = "unused-argument" Warning,
    }
    NestedStacks {
        UndeclaredParameter = "undeclared-parameter" Error,
        MissingParameter = "missing-parameter" Error,
        SourceNotForwarded = "source-not-forwarded" Warning,
        ParentLooser = "parent-looser" Warning,
        DefaultDrift = "default-drift" Note,
    }
    Scripts {
        ScriptEncoding = "script-encoding" Error,
        ScriptSize = "script-size" Error,
        ScriptSyntax = "script-syntax" Error,
        ScriptShebang = "script-shebang" Warning,
        ScriptSecret = "script-secret" Warning,
        UndeliveredSibling = "undelivered-sibling" Warning,
        UnsetEnvironment = "unset-environment" Warning,
        ScriptReboots = "script-reboots" Warning,
        SlurmBeforeReady = "slurm-before-ready" Warning,
        UnpinnedFetch = "unpinned-fetch" Note,
        CurlWithoutFail = "curl-without-fail" Note,
        TerminateWithoutRetry = "terminate-without-retry" Note,
        FixedTempPath = "fixed-temp-path" Note,
        NotIdempotent = "not-idempotent" Note,
        NoErrexit = "no-errexit" Note,
    }
}

impl Rule {
    pub fn parse(id: &str) -> Option<Self> {
        let guard = id.strip_prefix("guard:").filter(|name| !name.is_empty()).map(|_| Self::Guard(id.into()));
        guard.or_else(|| Self::ALL.iter().find(|rule| rule.id() == id).cloned())
    }

    pub fn ids() -> impl Iterator<Item = &'static str> {
        Self::ALL.iter().map(Self::id)
    }

    pub fn id(&self) -> &str {
        self.row().0
    }

    pub fn family(&self) -> Family {
        self.row().1
    }

    pub fn severity(&self) -> Severity {
        self.row().2
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id())
    }
}
