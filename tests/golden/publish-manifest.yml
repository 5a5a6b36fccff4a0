bucket: example-hpc-assets
prefix: templates/
project: golden
version: 1.2.0
entries:
  - source: scripts/plain.sh
    key: golden/scripts/plain.sh
  - source: scripts/plain.sh
    key: golden/other/plain.sh
    name: second
  - source: scripts/mount.sh
    key: golden/scripts/mount.sh
    on_error: TERMINATE
    execution_policy: EVERY_BOOT
    arguments:
      - {name: id, pattern: 'fs-[0-9a-f]{8}'}
      - {name: path, optional: true}
      - {name: options, optional: true}
  - source: scripts/agent.sh
    key: golden/scripts/agent.sh
    stage: NodeReady
    on_error: CONTINUE
    arguments:
      - {name: endpoint, flag: --endpoint}
      - {name: interval, flag: --interval, optional: true}
      - {name: verbose, flag: --verbose, switch: true}
  - source: scripts/users.sh
    key: golden/scripts/users.sh
    needs: [mount]
specs:
  storage:
    - mount: [!Ref HomeId, !Sub '/${Folder}']
      If: HasHome
  node:
    - plain
    - storage
    - agent: {endpoint: metrics.example.org}
      OnError: STOP_SEQUENCE
