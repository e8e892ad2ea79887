apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: redis
  labels: {role: server}
spec:
  serviceName: redis
  selector:
    matchLabels: {app: redis}
  template:
    metadata:
      labels: {app: redis, role: server}
    spec:
      containers:
        - name: main
          image: redis:7-alpine
          command: [redis-server, --requirepass, $(REDISCLI_AUTH), --dir, /data]
          args: [--appendonly, "yes", --appendfsync, always, --save, "", --maxmemory-policy, noeviction]
          env:
            - name: REDISCLI_AUTH
              valueFrom: {secretKeyRef: {name: switchdesk, key: REDIS_PASSWORD}}
          resources: {requests: {cpu: 100m, memory: 512Mi}}
          readinessProbe:
            exec: {command: [sh, -c, "redis-cli ping | grep -qx PONG"]}
            periodSeconds: 2
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: redis}
spec:
  selector: {app: redis}
  ports: [{port: 6379}]
