# Specialists do not reach Redis, and only KEDA reaches NATS's monitoring port, which asks for no password.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: redis}
spec:
  podSelector:
    matchLabels: {app: redis}
  ingress:
    - from:
        - podSelector:
            matchExpressions: [{key: role, operator: In, values: [gateway, coordinator]}]
      ports: [{port: 6379}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: nats}
spec:
  podSelector:
    matchLabels: {app: nats}
  ingress:
    - from:
        - podSelector:
            matchExpressions: [{key: role, operator: In, values: [gateway, coordinator, specialist]}]
      ports: [{port: 4222}]
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: keda}
      ports: [{port: 8222}]
