apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
  labels: {role: gateway}
spec:
  replicas: 2
  selector:
    matchLabels: {app: gateway}
  template:
    metadata:
      labels: {app: gateway, role: gateway}
    spec:
      containers:
        - name: main
          image: switchdesk
          command: [switchdesk, serve, gateway, --host, 0.0.0.0, --port, "8000"]
          env:
            - name: SWITCHDESK_JWT_SECRET
              valueFrom: {secretKeyRef: {name: switchdesk, key: JWT_SECRET}}
            - name: NATS_PASSWORD_DESK
              valueFrom: {secretKeyRef: {name: switchdesk, key: NATS_PASSWORD_DESK}}
            - name: REDIS_PASSWORD
              valueFrom: {secretKeyRef: {name: switchdesk, key: REDIS_PASSWORD}}
            - {name: SWITCHDESK_NATS_URL, value: "nats://desk:$(NATS_PASSWORD_DESK)@nats:4222"}
            - {name: SWITCHDESK_REDIS_URL, value: "redis://:$(REDIS_PASSWORD)@redis:6379/0"}
            - name: SWITCHDESK_SMTP_URL
              valueFrom: {secretKeyRef: {name: switchdesk-mail, key: SWITCHDESK_SMTP_URL, optional: true}}
            - name: SWITCHDESK_MAIL__LINK
              valueFrom: {secretKeyRef: {name: switchdesk-mail, key: SWITCHDESK_MAIL__LINK, optional: true}}
            - name: SWITCHDESK_WEBHOOK__URL
              valueFrom: {secretKeyRef: {name: switchdesk-monitoring, key: SWITCHDESK_WEBHOOK__URL, optional: true}}
            - name: SWITCHDESK_WEBHOOK__SECRET
              valueFrom: {secretKeyRef: {name: switchdesk-monitoring, key: SWITCHDESK_WEBHOOK__SECRET, optional: true}}
          resources: {requests: {cpu: 250m, memory: 256Mi}}
          # Not /readyz: with no coordinator a gateway still accepts turns, and with no Redis it says so.
          readinessProbe:
            httpGet: {path: /healthz, port: 8000}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: 8000}
            initialDelaySeconds: 30
            timeoutSeconds: 5
          lifecycle:
            preStop: {exec: {command: [sleep, "5"]}} # until the Service stops sending to it
---
apiVersion: v1
kind: Service
metadata: {name: gateway}
spec:
  selector: {app: gateway}
  ports: [{port: 8000}]
