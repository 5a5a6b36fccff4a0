//! Things that look like faults and are none.

use super::Edit::{Append, In, InBoth, Write};
use super::{
    CHECK_ALL, CHECK_PARENT, CHECK_SHORTHAND, Case, DIRECTORY_SCRIPT, GUARD_SCRIPT, MANIFEST, NATIVE, PARENT, SILENCE,
};

const EVERY_CHECK: &[&str] = &[CHECK_ALL, CHECK_SHORTHAND];

const MENTIONS: &str = r#"
# aws s3 cp "s3://${BUCKET}/${PREFIX}scripts/in-a-comment.sh" .
echo "aws s3 cp s3://example-hpc-assets/templates/aws-pcs/scripts/in-an-echo.sh ."
cat <<EOF
aws s3 cp s3://example-hpc-assets/templates/aws-pcs/scripts/in-a-here-document.sh .
EOF
"#;
const OTHER_FIRST_ARGUMENTS: &str = r#"
say() { echo "${1:?} $2"; }
say guard ready
awk '{ print $1 }' /proc/loadavg
"#;
const CHILD_WITHOUT_A_BUCKET: &str = "Resources:\n  Topic: {Type: 'AWS::SNS::Topic'}\n";
const ITS_STACK: &str = "  Alerts:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: !Sub https://${S3BucketName}.s3.amazonaws.com/${S3KeyPrefix}alerts.yaml
";

pub const CASES: &[Case] = &[
    // `LustreId` admits the empty string, but its action runs only when it is not empty.
    Case(SILENCE, EVERY_CHECK, &[]),
    Case(SILENCE, &["check shorthand.yaml native.yaml --parameter LustreId="], &[]),
    Case(SILENCE, EVERY_CHECK, &[Append(DIRECTORY_SCRIPT, MENTIONS)]),
    Case(SILENCE, EVERY_CHECK, &[Append(GUARD_SCRIPT, OTHER_FIRST_ARGUMENTS)]),
    // The parent admits the empty string, and then does not create the stack.
    Case(
        SILENCE,
        &[CHECK_PARENT],
        &[
            In(PARENT, "'^fs-", "'^$|^fs-"),
            In(PARENT, "Resources:\n", "Conditions:\n  HasHome: !Not [!Equals [!Ref ClusterHomeId, '']]\nResources:\n"),
            Append(PARENT, "    Condition: HasHome\n"),
        ],
    ),
    // A relative `TemplateURL` in one branch.
    Case(
        SILENCE,
        &[CHECK_PARENT, CHECK_ALL],
        &[
            In(PARENT, "Resources:\n", "Conditions:\n  IsLocal: !Equals [!Ref S3BucketName, local]\nResources:\n"),
            In(
                PARENT,
                "TemplateURL: !Sub ",
                "TemplateURL: !If\n        - IsLocal\n        - ./native.yaml\n        - !Sub ",
            ),
        ],
    ),
    Case(
        SILENCE,
        &[CHECK_PARENT, CHECK_ALL],
        &[
            Write("alerts.yaml", CHILD_WITHOUT_A_BUCKET),
            Append(MANIFEST, "  - {source: alerts.yaml, key: aws-pcs/alerts.yaml}\n"),
            Append(PARENT, ITS_STACK),
        ],
    ),
    // Unquoted numbers that reach no action, and one whose spelling survives.
    Case(
        SILENCE,
        EVERY_CHECK,
        &[InBoth("\nParameters:\n", "\nParameters:\n  Slurm: {Type: String, Default: 25.10}\n")],
    ),
    Case(SILENCE, EVERY_CHECK, &[InBoth("MaxInstanceCount: 8", "MaxInstanceCount: 010")]),
    Case(SILENCE, &[CHECK_ALL], &[In(NATIVE, "[!Ref MonitoringVersion]]", "[25]]")]),
];
