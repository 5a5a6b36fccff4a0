# Boot scripts for Ubuntu 24.04 nodes; see README.md. Change `bucket`, or publish with --to.
bucket: example-hpc-assets
prefix: templates/
project: aws-pcs
obsolete_keys: []

entries:
  - source: scripts/needrestart-guard.sh
    key: aws-pcs/scripts/needrestart-guard.sh
    stage: NodeBootstrapped
    on_error: CONTINUE
    execution_policy: FIRST_BOOT_ONLY
    arguments: []
    assert: grep -qF 'qr(^slurmd' /etc/needrestart/conf.d/zz-pcs-slurmd.conf

  - source: scripts/mount-openzfs-home.sh
    key: aws-pcs/scripts/mount-openzfs-home.sh
    stage: NodeBootstrapped
    on_error: TERMINATE
    execution_policy: EVERY_BOOT
    arguments:
      - {name: filesystem-id, pattern: 'fs-[0-9a-f]{8,17}'}
    assert: |
      [[ $(findmnt -no SOURCE /home) == "$1".fsx.*:/fsx ]]
      grep -q "^$1\..* /home nfs " /etc/fstab

  - source: scripts/mount-lustre-fsx.sh
    key: aws-pcs/scripts/mount-lustre-fsx.sh
    stage: NodeBootstrapped
    on_error: TERMINATE
    execution_policy: EVERY_BOOT
    arguments:
      - {name: filesystem-id, pattern: 'fs-[0-9a-f]{8,17}'}
      - {name: mount-name, pattern: '[A-Za-z0-9_-]{1,8}', path: true}
      - {name: mount-point, pattern: '(/[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*)+', path: true, optional: true}
    assert: |
      [[ $(findmnt -no FSTYPE "${3:-/fsx}") == lustre ]]
      grep -q "^$1\..*:/$2 ${3:-/fsx} lustre " /etc/fstab

  - source: scripts/install-monitoring.sh
    key: aws-pcs/scripts/install-monitoring.sh
    stage: NodeReady
    on_error: CONTINUE
    execution_policy: FIRST_BOOT_ONLY
    arguments:
      - {name: repository, pattern: '[A-Za-z0-9][A-Za-z0-9-]*/[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*', path: true}
      - {name: ref, pattern: '[A-Za-z0-9][A-Za-z0-9_-]*([./][A-Za-z0-9_-]+)*', path: true}
      - {name: entry-point, pattern: '[A-Za-z0-9_-]+([./][A-Za-z0-9_-]+)*', path: true, optional: true}
    assert: grep -q "^$1 $2 " /var/lib/pcs-lifecycle/monitoring-installed

specs:
  # The template supplies the parameters HomeId, LustreId and LustreMountName, and the condition HasLustre.
  ml-node:
    - needrestart-guard
    - mount-openzfs-home: [!Ref HomeId]
    - mount-lustre-fsx: {filesystem-id: !Ref LustreId, mount-name: !Ref LustreMountName}
      If: HasLustre
