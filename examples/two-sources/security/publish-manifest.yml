bucket: example-security-assets
version: 3.0.1
entries:
  - source: refuse-passwords.sh
    key: scripts/refuse-passwords.sh
    on_error: TERMINATE
specs:
  baseline: [refuse-passwords]
