apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: deny-ingress, namespace: shop }
spec: { podSelector: {}, policyTypes: [Ingress] }
