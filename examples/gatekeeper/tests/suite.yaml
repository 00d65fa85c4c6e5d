apiVersion: test.gatekeeper.sh/v1alpha1
kind: Suite
tests:
  - name: images
    template: ../policies/trusted-images-template.yaml
    constraint: ../policies/trusted-images.yaml
    expansion: ../policies/expand-deployments.yaml
    cases:
      - name: a Deployment from Docker Hub
        object: deployment.yaml
        assertions:
          - violations: 1
            message: nginx:1.29 is not from
  - name: hostnames
    template: ../policies/one-hostname-template.yaml
    constraint: ../policies/one-hostname.yaml
    cases:
      - name: a hostname that is taken
        object: blog.yaml
        inventory: [shop.yaml]
        assertions:
          - violations: yes
      - name: a Service that keeps its own
        object: shop.yaml
        inventory: [shop.yaml]
        assertions:
          - violations: no
