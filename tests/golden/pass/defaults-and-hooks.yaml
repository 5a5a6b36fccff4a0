# `Defaults` run first; hooks stand next to an action, in its stage.
Transform: PcsLifecycle
Metadata:
  PcsLifecycle:
    Source: s3://example-hpc-assets/templates/golden/
    Pin: None
    Defaults:
      - plain
      - mount: [fs-0123abcd]
      - agent: {endpoint: metrics.example.org}
Resources:
  Nodes:
    Type: AWS::PCS::ComputeNodeGroup
    Properties:
      NodeLifecycleActions:
        - Script: users
          After: agent
        - Inline: |
            echo "proxy=${1}" >/etc/proxy.conf
          Name: proxy
          Arguments: [proxy.example.org]
          Before: plain
        - File: Local Hook.sh
          After: plain
        - second:
          After: plain
