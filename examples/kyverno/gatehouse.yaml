# yaml-language-server: $schema=../../gatehouse.schema.json
name: platform
functions:
  existing:
    use: ./policies
