apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  name: gatehouse-token
  namespace: flux-system
spec:
  refreshInterval: 5m
  # A store of yours for Secrets Manager, in the stack's account and region.
  secretStoreRef: { kind: ClusterSecretStore, name: secrets-manager }
  dataFrom:
    - extract: { key: gatehouse/platform/callers/prod }
  target:
    template:
      data:
        # During a rotation the secret has a second token, which is the one that stays valid.
        GATEHOUSE_TOKEN: '{{ or (index . "next") .token }}'
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: gatehouse
  namespace: flux-system
spec:
  interval: 5m
  sourceRef: { kind: GitRepository, name: flux-system }
  # No other Kustomization may apply this folder, since it would leave the variable in the URLs.
  path: ./gatehouse/prod
  prune: true
  postBuild:
    substituteFrom:
      - { kind: Secret, name: gatehouse-token }
