//! For the types of resource that node groups tend to refer to: which changes give a resource a new id.
//!
//! A test checks the rows against AWS's resource schemas. For any other type, and for a property that a row does not
//! list, a change may give any attribute a new value.

pub const CLUSTER: &str = "AWS::PCS::Cluster";
pub const LAUNCH_TEMPLATE: &str = "AWS::EC2::LaunchTemplate";
const FSX: &str = "AWS::FSx::FileSystem";

pub struct ResourceType {
    pub name: &'static str,
    /// What a message calls it.
    pub noun: &'static str,
    /// The attributes that, like `Ref`, change only when the resource is replaced.
    pub ids: &'static [&'static str],
    /// The properties whose change replaces it.
    pub replacing: &'static [&'static str],
    /// The properties that change in place.
    pub in_place: &'static [&'static str],
}

impl ResourceType {
    pub fn named(name: &str) -> Option<&'static Self> {
        TYPES.iter().find(|known| known.name == name)
    }

    /// The fields of a property that change in place, where the property as a whole may not.
    pub fn fields_in_place(&self, property: &str) -> &'static [&'static str] {
        // These are from CloudFormation's reference, since the schema says nothing of them.
        match (self.name, property) {
            (FSX, "LustreConfiguration") => &["DataCompressionType", "PerUnitStorageThroughput"],
            (FSX, "OpenZFSConfiguration") => &["ThroughputCapacity"],
            _ => &[],
        }
    }

    /// Whether an attribute changes only with a replacement. `None` stands for `Ref`.
    pub fn is_id(&self, attribute: Option<&str>) -> bool {
        attribute.is_none_or(|attribute| self.ids.contains(&attribute))
    }
}

pub const TYPES: &[ResourceType] = &[
    ResourceType {
        name: CLUSTER,
        noun: "the cluster",
        ids: &["Arn", "Id"],
        replacing: &["Name", "Networking", "Size"],
        in_place: &["Scheduler", "SlurmConfiguration", "Tags"],
    },
    ResourceType {
        name: LAUNCH_TEMPLATE,
        noun: "the launch template",
        // CloudFormation never moves the default version.
        ids: &["DefaultVersionNumber", "LaunchTemplateId"],
        replacing: &["LaunchTemplateName"],
        in_place: &["LaunchTemplateData", "TagSpecifications", "VersionDescription"],
    },
    ResourceType {
        name: "AWS::EC2::CapacityReservation",
        noun: "the capacity reservation",
        ids: &["CapacityReservationArn", "Id"],
        replacing: &["AvailabilityZone", "AvailabilityZoneId", "InstancePlatform", "InstanceType", "PlacementGroupArn"],
        in_place: &["EndDate", "EndDateType", "InstanceCount"],
    },
    ResourceType {
        name: "AWS::EC2::PlacementGroup",
        noun: "the placement group",
        ids: &["GroupId", "GroupName"],
        replacing: &["ParentGroupId", "PartitionCount", "SpreadLevel", "Strategy", "Tags"],
        in_place: &[],
    },
    ResourceType {
        name: "AWS::EC2::SecurityGroup",
        noun: "the security group",
        ids: &["GroupId", "Id"],
        replacing: &["GroupDescription", "GroupName", "VpcId"],
        in_place: &["SecurityGroupEgress", "SecurityGroupIngress", "Tags"],
    },
    ResourceType {
        name: "AWS::EC2::Subnet",
        noun: "the subnet",
        ids: &["SubnetId"],
        replacing: &["AvailabilityZone", "AvailabilityZoneId", "CidrBlock", "VpcId"],
        in_place: &["AssignIpv6AddressOnCreation", "EnableDns64", "MapPublicIpOnLaunch", "Tags"],
    },
    ResourceType {
        name: "AWS::EC2::VPC",
        noun: "the VPC",
        ids: &["DefaultSecurityGroup", "VpcId"],
        replacing: &["CidrBlock"],
        in_place: &["EnableDnsHostnames", "EnableDnsSupport", "Tags"],
    },
    ResourceType {
        name: "AWS::EFS::FileSystem",
        noun: "the file system",
        ids: &["Arn", "FileSystemId"],
        replacing: &["AvailabilityZoneName", "Encrypted", "KmsKeyId", "PerformanceMode"],
        in_place: &[
            "BackupPolicy",
            "FileSystemPolicy",
            "FileSystemTags",
            "LifecyclePolicies",
            "ProvisionedThroughputInMibps",
            "ThroughputMode",
        ],
    },
    ResourceType {
        name: FSX,
        noun: "the file system",
        ids: &["DNSName", "LustreMountName", "ResourceARN", "RootVolumeId"],
        replacing: &["BackupId", "FileSystemType", "KmsKeyId", "SecurityGroupIds", "SubnetIds"],
        in_place: &["StorageCapacity", "Tags"],
    },
    ResourceType {
        name: "AWS::IAM::InstanceProfile",
        noun: "the instance profile",
        ids: &["Arn"],
        replacing: &["InstanceProfileName", "Path"],
        in_place: &["Roles"],
    },
    ResourceType {
        name: "AWS::KMS::Key",
        noun: "the key",
        ids: &["Arn", "KeyId"],
        replacing: &[],
        in_place: &["Description", "EnableKeyRotation", "KeyPolicy", "PendingWindowInDays", "Tags"],
    },
    ResourceType {
        name: "AWS::Logs::LogGroup",
        noun: "the log group",
        ids: &["Arn"],
        replacing: &["LogGroupName"],
        in_place: &["KmsKeyId", "RetentionInDays", "Tags"],
    },
    ResourceType {
        name: "AWS::S3::Bucket",
        noun: "the bucket",
        ids: &["Arn", "DomainName", "RegionalDomainName"],
        replacing: &["BucketName"],
        in_place: &[
            "BucketEncryption",
            "LifecycleConfiguration",
            "LoggingConfiguration",
            "NotificationConfiguration",
            "OwnershipControls",
            "PublicAccessBlockConfiguration",
            "Tags",
            "VersioningConfiguration",
        ],
    },
    ResourceType {
        name: "AWS::SecretsManager::Secret",
        noun: "the secret",
        ids: &["Id"],
        replacing: &["Name"],
        in_place: &["Description", "GenerateSecretString", "KmsKeyId", "SecretString", "Tags"],
    },
];
