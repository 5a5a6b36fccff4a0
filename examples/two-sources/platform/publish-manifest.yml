bucket: example-hpc-assets
prefix: platform/
version: 1.2.0
entries:
  - source: set-sysctl.sh
    key: scripts/set-sysctl.sh
    on_error: CONTINUE
    arguments:
      - {name: key, pattern: '[a-z0-9_]+(\.[a-z0-9_]+)+', path: true}
      - {name: value, pattern: '[0-9]+'}
specs:
  tuning:
    - set-sysctl: {key: vm.swappiness, value: '10'}
      Name: swap-less
    - set-sysctl: {key: net.core.somaxconn, value: '4096'}
      Name: longer-backlog
