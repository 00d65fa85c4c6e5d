apiVersion: v1
kind: Service
metadata:
  name: shop
  namespace: default
  annotations:
    example.com/hostname: www.example.com
spec:
  ports:
    - port: 80
