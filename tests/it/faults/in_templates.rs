//! Faults that are one edit to a template.

use super::Edit::{Append, In, InBoth, Repeat};
use super::{CHECK_NATIVE, CHECK_PARENT, CHECK_SHORTHAND, Case, Edit, MANIFEST, NATIVE, PARENT, SHORTHAND};

const BOTH: &[&str] = &[CHECK_SHORTHAND, CHECK_NATIVE];

const GUARD_LOCATION: &str = "!Sub s3://${S3BucketName}/${S3KeyPrefix}scripts/needrestart-guard.sh";
/// The end of that action's `ScriptSource`.
const AFTER_GUARD_LOCATION: &str = "needrestart-guard.sh\n";
const HOME_PATTERN: &str = "HomeId: {Type: String, AllowedPattern: '^fs-[0-9a-f]{8,17}$'}";
const LUSTRE_BY_NAME: &str = "{mount-name: !Ref LustreMountName, filesystem-id: !Ref LustreId}";
const LUSTRE_BY_PLACE: &str = "[!Ref LustreId, !Ref LustreMountName]";
const LUSTRE_AS_LIST: Edit = In(SHORTHAND, LUSTRE_BY_NAME, LUSTRE_BY_PLACE);
const SECRET: Edit = InBoth("\nParameters:\n", "\nParameters:\n  Token: {Type: String, NoEcho: true}\n");
const RIGHT_CHECKSUM: Edit = In(
    NATIVE,
    AFTER_GUARD_LOCATION,
    "needrestart-guard.sh
                Checksum: 5a577aafff55b109c9196fb5ee9f2233ee5fae2db991d92ada57a75f0fde1e6d\n",
);
const WITH_257_CHARACTERS: [Edit; 3] =
    [Append(SHORTHAND, "        - ldap-add-user: "), Repeat(SHORTHAND, 257, "x"), Append(SHORTHAND, "\n")];

pub const CASES: &[Case] = &[
    // Names and locations.
    Case("unknown-script", &[CHECK_SHORTHAND], &[In(SHORTHAND, "- needrestart-guard", "- needrestart-gaurd")]),
    Case("unknown-script", &[CHECK_NATIVE, CHECK_PARENT], &[In(NATIVE, "guard.sh", "gaurd.sh")]),
    Case("unknown-script", &[CHECK_NATIVE], &[In(NATIVE, "needrestart-guard.sh", "tune.py")]),
    Case(
        "unknown-script",
        BOTH,
        &[InBoth(
            "\nResources:",
            "\nOutputs:\n  Hint: {Value: !Sub 's3://${S3BucketName}/${S3KeyPrefix}scripts/tune.py'}\nResources:",
        )],
    ),
    Case("unknown-script", &[CHECK_NATIVE], &[In(NATIVE, "${S3KeyPrefix}scripts/needr", "scripts/needr")]),
    Case("unknown-script", &[CHECK_NATIVE], &[In(NATIVE, "}scripts/needr", "}/scripts/needr")]),
    Case("unresolved-source", &[CHECK_SHORTHAND], &[In(SHORTHAND, "templates/aws-pcs/}", "templates/aws-pcs}")]),
    // Pins.
    Case("wrong-pin", &[CHECK_NATIVE], &[RIGHT_CHECKSUM, In(NATIVE, "Checksum: 5a57", "Checksum: ffff")]),
    Case(
        "wrong-pin",
        &[CHECK_NATIVE],
        &[
            In(NATIVE, AFTER_GUARD_LOCATION, "needrestart-guard.sh\n                S3VersionId: abc\n"),
            In(NATIVE, "s3://${S3BucketName}/", "https://${S3BucketName}.s3.amazonaws.com/"),
        ],
    ),
    Case("fragile-pin", &[CHECK_NATIVE], &[RIGHT_CHECKSUM]),
    Case(
        "fragile-pin",
        &[CHECK_NATIVE],
        &[
            RIGHT_CHECKSUM,
            In(
                NATIVE,
                GUARD_LOCATION,
                "!Sub s3://aws-pcs-repo-${AWS::Region}/aws-pcs-node-lifecycle-scripts/\
                 configure-cloudwatch-logs-v1-latest.sh",
            ),
        ],
    ),
    // The limits of PCS.
    Case("invalid-action", &[CHECK_NATIVE], &[In(NATIVE, "ScriptLocation: !Sub ", "ScriptLocation: ")]),
    Case("invalid-action", &[CHECK_NATIVE], &[In(NATIVE, "Name: needrestart-guard", "Name: needrestart.guard")]),
    Case("invalid-action", &[CHECK_SHORTHAND], &[Append(SHORTHAND, "          Name: install.monitoring\n")]),
    Case("invalid-action", &[CHECK_NATIVE], &[In(NATIVE, "OnError: TERMINATE", "OnError: ABORT")]),
    Case("invalid-action", &[CHECK_SHORTHAND], &[Append(SHORTHAND, "          OnError: ABORT\n")]),
    Case("invalid-action", &[CHECK_SHORTHAND], &WITH_257_CHARACTERS),
    Case(
        "invalid-action",
        &[CHECK_SHORTHAND],
        &[Repeat(SHORTHAND, 17, "        - {Script: needrestart-guard, Name: again-#}\n")],
    ),
    Case("duplicate-name", &[CHECK_NATIVE], &[In(NATIVE, "Name: mount-lustre-fsx", "Name: mount-openzfs-home")]),
    Case("duplicate-name", &[CHECK_SHORTHAND], &[Append(SHORTHAND, "        - needrestart-guard\n")]),
    Case(
        "wrong-order",
        &[CHECK_SHORTHAND],
        &[
            In(SHORTHAND, "        - mount-openzfs-home: [!Ref HomeId]\n", ""),
            Append(SHORTHAND, "        - mount-openzfs-home: [!Ref HomeId]\n"),
        ],
    ),
    Case("missing-transform", &[CHECK_SHORTHAND], &[In(SHORTHAND, "Transform: PcsLifecycle\n", "")]),
    // Arguments, and the parameters that they come from.
    Case("argument-count", BOTH, &[LUSTRE_AS_LIST, InBoth(LUSTRE_BY_PLACE, "[!Ref LustreId]")]),
    Case("argument-count", &[CHECK_SHORTHAND], &[In(SHORTHAND, LUSTRE_BY_NAME, "{filesystem-id: !Ref LustreId}")]),
    Case(
        "argument-mismatch|loose-pattern",
        BOTH,
        &[LUSTRE_AS_LIST, InBoth(LUSTRE_BY_PLACE, "[!Ref LustreMountName, !Ref LustreId]")],
    ),
    Case("empty-argument", BOTH, &[InBoth(HOME_PATTERN, "HomeId: {Type: String}")]),
    Case("empty-argument", BOTH, &[InBoth(", AllowedPattern: '^[a-z0-9]+$'", "")]),
    Case("empty-argument", &[CHECK_SHORTHAND], &[In(SHORTHAND, "          If: HasLustre\n", "")]),
    Case("loose-pattern", BOTH, &[InBoth("'^fs-[0-9a-f]{8,17}$'", "'fs-.*'")]),
    Case(
        "path-traversal",
        BOTH,
        &[InBoth("^[A-Za-z0-9][A-Za-z0-9._-]*(/[A-Za-z0-9][A-Za-z0-9._-]*)*$", "^[A-Za-z0-9._/-]+$")],
    ),
    Case(
        "pattern-mismatch",
        BOTH,
        &[InBoth("fsx, AllowedPattern: '^[a-z0-9]+$'", "fsx!, AllowedPattern: '[a-z0-9]+'")],
    ),
    Case(
        "shifting-argument",
        BOTH,
        &[InBoth("[!Ref DirectoryRole, !Ref S3", "[!If [HasLustre, server, !Ref AWS::NoValue], !Ref S3")],
    ),
    Case(
        "packed-argument",
        &[CHECK_SHORTHAND],
        &[Append(SHORTHAND, "        - aws/mount-efs:1.0.0: [--file-system-id, fs-01234567, '--mount-point /fsx']\n")],
    ),
    Case("packed-argument", BOTH, &[InBoth("[!Ref DirectoryRole, !Ref S3", "['--path /fsx', !Ref S3")]),
    Case(
        "unknown-flag",
        &[CHECK_SHORTHAND],
        &[Append(SHORTHAND, "        - aws/mount-efs:1.0.0: [--file-system-id, fs-01234567, --mount-piont, /fsx]\n")],
    ),
    Case("secret-argument", BOTH, &[SECRET, InBoth("!Ref ExporterImage]", "!Ref Token]")]),
    Case("secret-argument", BOTH, &[SECRET, InBoth("!Ref ExporterImage]", "!Sub 'user:${Token}']")]),
    Case("unquoted-value", BOTH, &[InBoth("[!Ref MonitoringVersion]]", "[25.10]]")]),
    Case("unquoted-value", BOTH, &[InBoth("[!Ref MonitoringVersion]]", "[0770]]")]),
    Case("unused-argument", &[CHECK_SHORTHAND], &[In(SHORTHAND, "- needrestart-guard", "- needrestart-guard: [now]")]),
    // Nested stacks.
    Case("source-not-forwarded", &[CHECK_PARENT], &[In(PARENT, "        S3BucketName: !Ref S3BucketName\n", "")]),
    Case("undeclared-parameter", &[CHECK_PARENT], &[Append(PARENT, "        Bogus: x\n")]),
    Case("missing-parameter", &[CHECK_PARENT], &[In(PARENT, "        HomeId: !Ref ClusterHomeId\n", "")]),
    Case("parent-looser", &[CHECK_PARENT], &[In(PARENT, HOME_PATTERN, "HomeId: {Type: String}")]),
    Case("unknown-template", &[CHECK_PARENT], &[In(MANIFEST, "aws-pcs/native.yaml", "aws-pcs/old/native.yaml")]),
];
