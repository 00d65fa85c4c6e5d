apiVersion: mutations.gatekeeper.sh/v1
kind: Assign
metadata:
  name: no-service-links
spec:
  applyTo:
    - groups: [""]
      versions: [v1]
      kinds: [Pod]
      # A Pod's spec cannot change, so on UPDATE this would block every edit of an older Pod.
      operations: [CREATE]
  location: spec.enableServiceLinks
  parameters:
    assign:
      value: false
