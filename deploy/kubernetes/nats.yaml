apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: nats
  labels: {role: server}
spec:
  serviceName: nats
  selector:
    matchLabels: {app: nats}
  template:
    metadata:
      labels: {app: nats, role: server}
    spec:
      containers:
        - name: main
          image: nats:2.14.6-alpine
          command: [nats-server, --config, /etc/nats/accounts.conf, --jetstream, --store_dir, /data, --http_port, "8222"]
          envFrom: [{secretRef: {name: switchdesk}}] # whole, so that a new specialist's password needs no edit here
          resources: {requests: {cpu: 100m, memory: 256Mi}}
          readinessProbe:
            httpGet: {path: /healthz, port: 8222}
            periodSeconds: 2
          startupProbe: # loading large streams takes a while
            httpGet: {path: /healthz, port: 8222}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe: # a stream that has met a full disk takes nothing more until NATS restarts
            httpGet: {path: /healthz, port: 8222}
            periodSeconds: 10
            timeoutSeconds: 5
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: accounts, mountPath: /etc/nats}
      volumes: [{name: accounts, configMap: {name: nats-accounts}}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: nats}
spec:
  selector: {app: nats}
  ports: [{name: client, port: 4222}, {name: monitor, port: 8222}]
