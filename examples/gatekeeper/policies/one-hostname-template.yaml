apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata:
  name: onehostname
spec:
  crd:
    spec:
      names:
        kind: OneHostname
  targets:
    - target: admission.k8s.gatekeeper.sh
      code:
        - engine: Rego
          source:
            version: v1
            rego: |
              package onehostname

              hostname(service) := service.metadata.annotations["example.com/hostname"]

              violation contains {"msg": sprintf("%v is taken", [wanted])} if {
                wanted := hostname(input.review.object)
                some namespace, name
                hostname(data.inventory.namespace[namespace].v1.Service[name]) == wanted
                [namespace, name] != [input.review.namespace, input.review.name]
              }
