# yaml-language-server: $schema=./node_modules/gatehouse/gatehouse.schema.json
name: platform
# help: Ask the platform team   # ends each denial; say where to ask or get an exemption
functions:
  replica-limit:
    use: ./policies/replica-limit.ts
    params:
      max: 10
  pod-security:
    # Try a policy in `warn` first. Without this line it is enforced.
    mode: warn
    params:
      level: baseline
