# yaml-language-server: $schema=../../gatehouse.schema.json
name: platform
functions:
  juju-labels:
    sendSecrets: true
