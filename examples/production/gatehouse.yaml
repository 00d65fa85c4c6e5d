# yaml-language-server: $schema=../../gatehouse.schema.json
#
# A starting point for production. Put in your own registries, limits and labels, and see what they
# would refuse with `npx gatehouse audit`. docs/reference/policies.md has every param.
name: platform
help: Ask the platform team, who can also grant an exemption.

# One bundle, so that a Pod takes one call, and one denial lists all that is wrong with it.
# In a hardened namespace it takes two more: one for the defaults, and one for the restricted level.
functions:
  # Everywhere: nothing privileged, and nothing of the node's.
  pod-security:
    bundle: pods
    params:
      level: baseline
      # Pinned, so that upgrading Gatehouse does not change what is refused.
      version: v1.34
      exemptions:
        - reason: The log collector reads the logs of the node
          controls: [hostPathVolumes]
          images: [cr.fluentbit.io/fluent/fluent-bit]
          namespaces: [logging]

  # In the namespaces that opt in, since an image that runs as root cannot start under these two.
  secure-defaults:
    bundle: pods
    namespaceSelector: &hardened
      matchLabels: { example.com/hardened: "true" }
  pod-security-restricted:
    use: pod-security
    bundle: pods
    namespaceSelector: *hardened
    params: { level: restricted, version: v1.34 }

  allowed-images:
    bundle: pods
    params:
      registries: [ghcr.io/acme, registry.k8s.io, cr.fluentbit.io/fluent]
      forbidLatest: true

  resource-limits:
    bundle: pods
    params:
      max: { cpu: 8, memory: 32Gi }
      requireRequests: [cpu, memory]
      requireLimits: [memory]

  required-labels:
    bundle: pods
    params:
      labels: { app.kubernetes.io/name: .+ }

  # This one reads the cluster, so it keeps a role of its own, and must be able to reach the API server.
  unique-ingress-host:
    params: { allowSameNamespace: true }

clusters:
  staging: {}
  production:
    # Delete each line once its warnings have stopped.
    modes:
      pod-security: warn
      allowed-images: warn
      resource-limits: warn
      required-labels: warn
      unique-ingress-host: warn
