apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: one-load-balancer
spec:
  rules:
    - name: count
      match:
        any:
          - resources: { kinds: [Service], operations: [CREATE] }
      preconditions:
        all:
          - { key: "{{ request.object.spec.type || '' }}", operator: Equals, value: LoadBalancer }
      context:
        - name: balancers
          apiCall:
            urlPath: /api/v1/namespaces/{{ request.namespace }}/services
            jmesPath: "items[?spec.type == 'LoadBalancer'].metadata.name"
      validate:
        failureAction: Enforce
        message: "{{ balancers[0] }} is the load balancer of this namespace; use an Ingress."
        deny:
          conditions:
            all:
              - { key: "{{ length(balancers) }}", operator: GreaterThan, value: 0 }
