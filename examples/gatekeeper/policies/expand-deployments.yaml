apiVersion: expansion.gatekeeper.sh/v1beta1
kind: ExpansionTemplate
metadata:
  name: deployments
spec:
  applyTo:
    - groups: [apps]
      versions: [v1]
      kinds: [Deployment]
  templateSource: spec.template
  generatedGVK:
    group: ""
    version: v1
    kind: Pod
