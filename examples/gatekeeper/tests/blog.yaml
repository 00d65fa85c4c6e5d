apiVersion: v1
kind: Service
metadata:
  name: blog
  namespace: default
  annotations:
    example.com/hostname: www.example.com
spec:
  ports:
    - port: 80
