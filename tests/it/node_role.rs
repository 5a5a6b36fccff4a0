//! `node-cannot-read`: the node's role against the objects that it fetches.

use crate::support::cli::Finding;
use crate::support::project::Project;

const TEMPLATE: &str = "Transform: PcsLifecycle
Metadata: {PcsLifecycle: {Source: !Sub 's3://${Bucket}/boot/'}}
Parameters:
  Bucket: {Type: String, Default: example-hpc-assets}
  Other: {Type: String}
  Flag: {Type: String, Default: 'off'}
Conditions: {IsOn: !Equals [!Ref Flag, 'on']}
Resources:
  Role: {Type: 'AWS::IAM::Role', Properties: {ROLE}}
  Profile: {Type: 'AWS::IAM::InstanceProfile', Properties: {Roles: [!Ref Role]}}
  Data: {Type: 'AWS::S3::Bucket'}
  Compute:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      IamInstanceProfileArn: !GetAtt Profile.Arn
      NodeLifecycleActions: [ACTION]
";
const MANIFEST: &str = "bucket: example-hpc-assets
prefix: boot/
entries:
  - {source: tune.sh, key: tune.sh}
  - {source: tune.sh, key: outer.sh, fetches: [lib/helper.sh]}
  - {source: tune.sh, key: lib/helper.sh}
";
const ALL: &str = "{Effect: Allow, Action: 's3:Get*', Resource: '*'}";

#[derive(Default)]
struct Case {
    role: String,
    action: &'static str,
    resource: String,
    flags: &'static str,
    edit: Option<(&'static str, &'static str)>,
}

fn role(properties: &str) -> Case {
    Case { role: properties.into(), action: "tune", ..Case::default() }
}

fn statements(list: &str) -> Case {
    role(&format!("Policies: [{{PolicyName: p, PolicyDocument: {{Statement: [{list}]}}}}]"))
}

fn allowing(resource: &str) -> Case {
    statements(&format!("{{Effect: Allow, Action: 's3:Get*', Resource: {resource}}}"))
}

impl Case {
    fn running(self, action: &'static str) -> Self {
        Self { action, ..self }
    }

    fn beside(kind: &str, properties: &str) -> Self {
        Self { resource: format!("  Beside: {{Type: '{kind}', Properties: {{{properties}}}}}\n"), ..role("") }
    }

    #[track_caller]
    fn finding(&self) -> Option<Finding> {
        let project = Project::empty();
        project.write("tune.sh", "#!/bin/bash\nset -e\ntrue\n").write("publish-manifest.yml", MANIFEST);
        project.write("t.yaml", TEMPLATE.replace("ROLE", &self.role).replace("ACTION", self.action) + &self.resource);
        if let Some((old, new)) = self.edit {
            project.edit("t.yaml", old, new);
        }
        let run = project.run(&format!("check t.yaml --format json {}", self.flags)).exits(0);
        run.findings().into_iter().find(|finding| finding.rule == "node-cannot-read")
    }

    #[track_caller]
    fn passes(&self) {
        assert_eq!(self.finding(), None, "{} {}", self.role, self.resource);
    }

    #[track_caller]
    fn fails(&self, words: &str) -> Finding {
        let finding = self.finding().unwrap_or_else(|| panic!("no finding: {} {}", self.role, self.resource));
        assert!(finding.message.contains(words), "{}", finding.message);
        finding
    }
}

#[test]
fn the_statement_in_the_help_fixes_it() {
    let help = role("").fails("lacks s3:GetObject on").help.unwrap();
    assert!(help.contains("example-hpc-assets/boot/*"), "{help}");
    statements(help.strip_prefix("give the role ").unwrap()).passes();
}

#[test]
fn a_pin_needs_the_content_key_and_its_version() {
    let plain = || allowing("'arn:aws:s3:::example-hpc-assets/boot/tune.sh'");
    plain().fails("boot/pcs-lifecycle/sha256/");
    plain().running("{Script: tune, Pin: None}").passes();

    let current = || statements("{Effect: Allow, Action: [S3:getobject], Resource: '*'}");
    assert!(current().fails("lacks s3:GetObjectVersion").help.unwrap().contains("`Pin: Content`"));
    current().running("{Script: tune, Pin: Content}").passes();
    current()
        .running("{Name: a, ScriptSource: {ScriptLocation: 's3://theirs/a.sh', S3VersionId: v1}}")
        .fails("lacks s3:GetObjectVersion");
}

#[test]
fn helpers_and_the_scripts_of_aws_count_and_https_does_not() {
    allowing("'arn:aws:s3:::*/pcs-lifecycle/*'").running("outer").fails("a helper of `outer`");
    let ldaps = "{'aws/configure-ldaps:1.0.0': {ldap-uri: 'ldaps://a', search-base: a}}";
    allowing("'arn:aws:s3:::example-hpc-assets/*'").running(ldaps).fails("aws-pcs-repo-${AWS::Region}");
    allowing("!Sub 'arn:${AWS::Partition}:s3:::aws-pcs-repo-${AWS::Region}/*'").running(ldaps).passes();
    allowing("'arn:aws:s3:::aws-pcs-repo-us-east-1/*'").running(ldaps).passes();
    role("").running("'https://theirs.s3.amazonaws.com/a.sh'").passes();
}

#[test]
fn unknown_parts_are_compared_by_name() {
    let unknown = |resource| Case { edit: Some((", Default: example-hpc-assets", "")), ..allowing(resource) };
    unknown("!Sub 'arn:aws:s3:::${Bucket}/boot/*'").passes();
    unknown("!Sub 'arn:aws:s3:::${Bucket}/data/*'").fails("s3://${Bucket}/boot/");
    unknown("'arn:aws:s3:::perhaps/*'").passes();
    for maybe in ["!Ref Other", "!Sub 'arn:aws:s3:::${Other}/*'", "'arn:aws:s3:::${aws:PrincipalTag/b}/*'"] {
        allowing(maybe).passes();
    }
    allowing("!Sub '${Data.Arn}/*'").fails("lacks");
    Case { flags: "--region cn-north-1", ..allowing("!Sub 'arn:${AWS::Partition}:s3:::${Bucket}/b??t/*'") }.passes();
}

#[test]
fn an_arn_counts_only_in_its_own_partition() {
    let case =
        |partition: &str, flags| Case { flags, ..allowing(&format!("'arn:{partition}:s3:::example-hpc-assets/*'")) };
    case("aws", "--region us-gov-west-1").fails("lacks s3:GetObject");
    case("aws-cn", "--region us-east-1").fails("lacks s3:GetObject");
    case("aws-us-gov", "--region us-gov-west-1").passes();
    case("aws*", "--region cn-north-1").passes();
    case("aws-cn", "").passes();

    let edit = Some(("s3://${Bucket}/", "s3://example-hpc-assets/"));
    let named = "  Own: {Type: 'AWS::S3::Bucket', Properties: {BucketName: example-hpc-assets}}\n".into();
    Case { flags: "--region cn-north-1", edit, resource: named, ..allowing("!Sub '${Own.Arn}/*'") }.passes();
}

#[test]
fn a_deny_counts_only_when_it_is_certain() {
    let denying = |rest: &str| statements(&format!("{ALL}, {{Effect: Deny, {rest}}}"));
    denying("Action: 's3:*', Resource: '*'").fails("is denied");
    denying("NotAction: 'ec2:*', NotResource: 'arn:aws:s3:::data/*'").fails("is denied");
    denying("NotAction: 's3:Get*', Resource: '*'").passes();
    denying("Action: '*', Resource: !Sub 'arn:aws:s3:::${Other}/*'").passes();
    denying("Action: '*', Resource: '*', Condition: {Bool: {'aws:SecureTransport': 'false'}}").passes();
    statements("{Effect: Allow, NotAction: 'iam:*', Resource: '*'}").passes();
}

#[test]
fn a_conditional_statement_serves_an_action_under_the_same_condition() {
    let conditional = || statements(&format!("!If [IsOn, {ALL}, !Ref AWS::NoValue]"));
    conditional().fails("lacks");
    conditional().running("{Script: tune, If: IsOn}").passes();
    Case { flags: "--parameter Flag=on", ..conditional() }.passes();
    role("").running("{Script: tune, If: IsOn}").fails("lacks");
}

#[test]
fn policies_beside_the_role_count() {
    let document = format!("PolicyDocument: {{Statement: {ALL}}}");
    Case::beside("AWS::IAM::Policy", &format!("Roles: [!Ref Role], {document}")).passes();
    Case::beside("AWS::IAM::RolePolicy", &format!("RoleName: !Ref Role, {document}")).passes();
    Case::beside("AWS::IAM::ManagedPolicy", &document).fails("lacks");
    Case { role: "ManagedPolicyArns: [!Ref Beside]".into(), ..Case::beside("AWS::IAM::ManagedPolicy", &document) }
        .passes();

    let for_principal = |principal: &str| {
        let document = document.replace("Effect:", &format!("Principal: {principal}, Effect:"));
        Case::beside("AWS::S3::BucketPolicy", &format!("Bucket: !Ref Bucket, {document}"))
    };
    for_principal("{AWS: !GetAtt Role.Arn}").passes();
    for_principal("'*'").passes();
    for_principal("{Service: logs.amazonaws.com}").fails("lacks");
}

#[test]
fn a_policy_that_cannot_be_seen_raises_no_alarm() {
    role("ManagedPolicyArns: [!Sub 'arn:${AWS::Partition}:iam::aws:policy/AmazonSSMManagedInstanceCore']")
        .fails("lacks");
    for arn in ["'arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess'", "!Ref Other", "!ImportValue policy"] {
        role(&format!("ManagedPolicyArns: [{arn}]")).passes();
    }
    role("Policies: [{PolicyName: p, PolicyDocument: {'Fn::Transform': {Name: 'AWS::Include'}}}]").passes();
    Case::beside("Custom::Grant", "Role: !Ref Role").passes();
    Case { edit: Some(("!GetAtt Profile.Arn", "!Ref Other")), ..role("") }.passes();
}

#[test]
fn policies_that_a_loop_makes_are_followed() {
    let in_loop = |role: &str| {
        let properties = format!("RoleName: !Ref {role}, PolicyDocument: {{Statement: {ALL}}}");
        let policy = format!("'Policy${{Name}}': {{Type: 'AWS::IAM::RolePolicy', Properties: {{{properties}}}}}");
        Case { resource: format!("  'Fn::ForEach::Policies': [Name, [A, B], {{{policy}}}]\n"), ..self::role("") }
    };
    in_loop("Role").passes();
    in_loop("Other").fails("lacks");

    // The item comes from the Region, so it is bound in the policy's scope and not in the role's.
    let statement = "{Effect: Allow, Action: 's3:*', Resource: !Sub 'arn:aws:s3:::${Name}/*'}";
    let policy = format!(
        "{{Type: 'AWS::IAM::RolePolicy', Properties: {{RoleName: !Ref Role, PolicyDocument: {{Statement: {statement}}}}}}}"
    );
    let resource =
        format!("  'Fn::ForEach::Policies': [Name, [!Ref 'AWS::Region'], {{'Policy&{{Name}}': {policy}}}]\n");
    Case { resource, flags: "--region us-east-1", ..role("") }.fails("lacks");
}

#[test]
fn properties_under_a_condition_are_followed() {
    let branch = |statements: &str| format!("{{Roles: [!Ref Role], PolicyDocument: {{Statement: [{statements}]}}}}");
    let properties = format!("!If [IsOn, {}, {}]", branch(ALL), branch(""));
    let resource = format!("  Beside: {{Type: 'AWS::IAM::Policy', Properties: {properties}}}\n");
    Case { resource: resource.clone(), ..role("") }.fails("lacks");
    Case { resource, flags: "--parameter Flag=on", ..role("") }.passes();

    let own = "!If [IsOn, {ManagedPolicyArns: ['arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess']}, {}]";
    let edit = Some(("{Path: /}", own));
    Case { edit, ..role("Path: /") }.fails("lacks");
    Case { edit, flags: "--parameter Flag=on", ..role("Path: /") }.passes();
}

#[test]
fn the_scripts_of_aws_need_their_own_permissions() {
    let with = |statement: &str| statements(&format!("{ALL}, {statement}"));
    let managed = |name: &str| {
        role(&format!(
            "ManagedPolicyArns: ['arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess', 'arn:aws:iam::aws:policy/{name}']"
        ))
    };
    let efs = "{aws/mount-efs: {file-system-id: fs-01234567, mount-point: /shared}}";
    with("").running(efs).fails("lacks elasticfilesystem:ClientMount, which `mount-efs` needs on the file system");
    with("").running("{aws/configure-efs-homes: {efs-id: fs-01234567, options: tls}}").passes();
    let when_off = "!If [IsOn, !Ref AWS::NoValue, {Effect: Allow, Action: 'elasticfilesystem:*', Resource: '*'}]";
    for with_iam_when_off in [
        "{aws/configure-efs-homes: {efs-id: fs-01234567, options: !If [IsOn, tls, 'tls,iam']}}",
        "{aws/configure-efs-homes: {efs-id: fs-01234567, options: !If [IsOn, tls, !Ref AWS::NoValue]}}",
    ] {
        with("").running(with_iam_when_off).fails("lacks elasticfilesystem:ClientMount");
        with(when_off).running(with_iam_when_off).passes();
    }
    with("{Effect: Allow, Action: '*', Resource: 'arn:aws:s3:::a/*'}").running(efs).fails("lacks elasticfilesystem");
    with("{Effect: Allow, Action: 'elasticfilesystem:Client*', Resource: !Ref Other}").running(efs).passes();
    managed("AmazonElasticFileSystemClientReadOnlyAccess").running(efs).fails("lacks elasticfilesystem:ClientWrite");
    managed("AmazonElasticFileSystemClientReadWriteAccess").running(efs).passes();
    let resource = Case::beside("AWS::EFS::FileSystem", "FileSystemPolicy: {Statement: []}").resource;
    Case { resource, ..with("").running(efs) }.passes();

    with("").running("{aws/configure-ldaps: {ldap-uri: 'ldaps://a', search-base: a}}").passes();
    let ldaps =
        "{aws/configure-ldaps: {ldap-uri: 'ldaps://a', search-base: a, secret-arn: !If [IsOn, a, !Ref AWS::NoValue]}}";
    with("").running(ldaps).fails("lacks secretsmanager:GetSecretValue");
    with("!If [IsOn, {Effect: Allow, Action: 'secretsmanager:*', Resource: '*'}, !Ref AWS::NoValue]")
        .running(ldaps)
        .passes();

    let logs = "aws/configure-cloudwatch-logs";
    with("{Effect: Allow, Action: 'logs:Create*', Resource: '*'}").running(logs).fails("lacks logs:PutLogEvents");
    with("{Effect: Deny, Action: 'logs:*', Resource: '*'}").running(logs).fails("is denied logs:CreateLogGroup");
    managed("CloudWatchAgentServerPolicy").running(logs).passes();
}
