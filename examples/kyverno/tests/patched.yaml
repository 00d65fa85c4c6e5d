apiVersion: v1
kind: Service
metadata: { name: second, namespace: shop, labels: { team: shop } }
spec: { type: LoadBalancer, ports: [{ port: 443 }] }
