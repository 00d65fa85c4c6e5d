name: platform
functions:
  read-only-root:
    use: ./read-only-root.ts
  require-probes:
    use: ./require-probes.ts
