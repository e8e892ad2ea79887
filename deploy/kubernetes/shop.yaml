# The reference shop, with its demo data. A real shop points each specialist's SHOP_URL at its own.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: shop
  labels: {role: backend}
spec:
  serviceName: shop
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop, role: backend}
    spec:
      containers:
        - name: main
          image: switchdesk
          command: [switchdesk, serve, shop, --host, 0.0.0.0, --port, "8100"]
          env:
            - name: SHOP_TOKEN
              valueFrom: {secretKeyRef: {name: switchdesk, key: SHOP_TOKEN}}
            - {name: SHOP_DATA_DIR, value: /data}
            - {name: SHOP_PUBLIC_URL, value: "http://127.0.0.1:8100"} # where customers fetch invoices
          resources: {requests: {cpu: 100m, memory: 128Mi}}
          readinessProbe:
            httpGet: {path: /healthz, port: 8100}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec:
  selector: {app: shop}
  ports: [{port: 8100}]
