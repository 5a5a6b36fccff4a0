//! Faults in the manifest, the scripts and the bucket.

use super::Edit::{Append, DeleteObjects, DenyObjects, In, OverwriteObjects, Publish, Write};
use super::{CHECK_ALL, CHECK_NATIVE, CHECK_SHORTHAND, Case, DIRECTORY_SCRIPT, Edit, GUARD_SCRIPT, MANIFEST};

const EVERY_CHECK: &[&str] = &[CHECK_ALL, CHECK_SHORTHAND, CHECK_NATIVE];
const ONLINE: &[&str] = &["check shorthand.yaml --online", "check native.yaml --online"];

const GUARD_ENTRY: &str = "  - source: scripts/needrestart-guard.sh
    key: aws-pcs/scripts/needrestart-guard.sh
    execution_policy: FIRST_BOOT_ONLY
    on_error: CONTINUE
";
const GUARD_ENTRY_AS_COMMENT: &str = "#  - source: scripts/needrestart-guard.sh
#    key: aws-pcs/scripts/needrestart-guard.sh
";
const HELPER_ENTRY: &str = "  - source: scripts/ldap-add-user.sh\n    key: aws-pcs/scripts/ldap-add-user.sh\n";
const OBSOLETE_GUARD: Edit = In(MANIFEST, "keys: []", "keys: [aws-pcs/scripts/needrestart-guard.sh]");
const OBSOLETE_HELPER: Edit = In(MANIFEST, "keys: []", "keys: [aws-pcs/scripts/ldap-add-user.sh]");

pub const CASES: &[Case] = &[
    // The manifest.
    Case("unknown-script", EVERY_CHECK, &[In(MANIFEST, GUARD_ENTRY, "")]),
    Case("unknown-script", EVERY_CHECK, &[In(MANIFEST, GUARD_ENTRY, GUARD_ENTRY_AS_COMMENT)]),
    Case("unpublished-helper", EVERY_CHECK, &[In(MANIFEST, HELPER_ENTRY, "")]),
    Case(
        "unpublished-helper",
        EVERY_CHECK,
        &[In(MANIFEST, "pcs/scripts/ldap-add-user.sh", "pcs/scripts/ldap-add-user.sh.bak")],
    ),
    Case(
        "unpublished-helper",
        EVERY_CHECK,
        &[Append(DIRECTORY_SCRIPT, "aws s3 cp \"s3://${BUCKET}/${PREFIX}scripts/other_helper.sh\" /opt/\n")],
    ),
    Case(
        "name-mismatch",
        &[CHECK_ALL],
        &[
            In(MANIFEST, "source: scripts/needrestart-guard.sh", "source: swapped"),
            In(MANIFEST, "source: scripts/ldap-add-user.sh", "source: scripts/needrestart-guard.sh"),
            In(MANIFEST, "source: swapped", "source: scripts/ldap-add-user.sh"),
        ],
    ),
    Case("invalid-manifest", &[CHECK_ALL], &[In(MANIFEST, "source: scripts/ldap", "source: gone/ldap")]),
    Case("invalid-manifest", &[CHECK_ALL], &[In(MANIFEST, "- source: scripts/ldap-add-user.sh\n    key", "- key")]),
    Case("invalid-manifest", &[CHECK_ALL], &[Append(MANIFEST, HELPER_ENTRY)]),
    Case("invalid-manifest", &[CHECK_ALL], &[In(MANIFEST, "aws-pcs/parent.yaml", "aws-pcs/../parent.yaml")]),
    Case(
        "invalid-manifest",
        &["check --manifest scripts/publish-manifest.yml"],
        &[Write(
            "scripts/publish-manifest.yml",
            "bucket: example-hpc-assets\nprefix: templates/\nentries: [{source: ../native.yaml, key: native.yaml}]\n",
        )],
    ),
    Case("invalid-manifest", &[CHECK_ALL], &[OBSOLETE_GUARD]),
    Case("obsolete-key-in-use", &[CHECK_ALL], &[In(MANIFEST, GUARD_ENTRY, ""), OBSOLETE_GUARD]),
    Case("obsolete-key-in-use", &[CHECK_ALL], &[In(MANIFEST, HELPER_ENTRY, ""), OBSOLETE_HELPER]),
    Case(
        "obsolete-key-in-use",
        &["publish"],
        &[
            Append(MANIFEST, "version: 1.0.0\n"),
            Publish,
            In(MANIFEST, "version: 1.0.0", "version: 2.0.0"),
            Write(DIRECTORY_SCRIPT, "#!/bin/bash\nset -eu\necho \"$@\"\n"),
            In(MANIFEST, HELPER_ENTRY, ""),
            OBSOLETE_HELPER,
        ],
    ),
    // The bucket.
    Case("unpublished-source", &["check shorthand.yaml --online"], &[]),
    Case("missing-object", &["check native.yaml --online"], &[]),
    Case("missing-object", ONLINE, &[Publish, DeleteObjects("needrestart-guard.sh")]),
    Case("missing-object", ONLINE, &[Publish, DeleteObjects("ldap-add-user.sh")]),
    Case("stale-object", ONLINE, &[Publish, OverwriteObjects("needrestart-guard.sh")]),
    Case("unreadable-object", ONLINE, &[Publish, DenyObjects("needrestart-guard.sh")]),
    // The scripts.
    Case("unset-environment", EVERY_CHECK, &[Append(GUARD_SCRIPT, "ldapwhoami -w \"${LDAP_PASSWORD:?}\"\n")]),
    Case("script-encoding", EVERY_CHECK, &[In(GUARD_SCRIPT, "\n", "\r\n")]),
    Case("script-encoding", EVERY_CHECK, &[In(GUARD_SCRIPT, "#!", "\u{feff}#!")]),
    Case("script-size", EVERY_CHECK, &[Write(GUARD_SCRIPT, "")]),
    Case("script-syntax", EVERY_CHECK, &[In(DIRECTORY_SCRIPT, "\nfi\n", "\n")]),
    Case("script-shebang", EVERY_CHECK, &[In(GUARD_SCRIPT, "#!", "# Keeps slurmd running.\n#!")]),
    Case("undelivered-sibling", EVERY_CHECK, &[Append(GUARD_SCRIPT, "source \"$(dirname \"$0\")/common.sh\"\n")]),
];
