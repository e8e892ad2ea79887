apiVersion: apps/v1
kind: Deployment
metadata:
  name: coordinator
  labels: {role: coordinator}
spec:
  replicas: 2
  selector:
    matchLabels: {app: coordinator}
  template:
    metadata:
      labels: {app: coordinator, role: coordinator}
    spec:
      containers:
        - name: main
          image: switchdesk
          command: [switchdesk, serve, coordinator]
          env:
            - name: NATS_PASSWORD_DESK
              valueFrom: {secretKeyRef: {name: switchdesk, key: NATS_PASSWORD_DESK}}
            - name: REDIS_PASSWORD
              valueFrom: {secretKeyRef: {name: switchdesk, key: REDIS_PASSWORD}}
            - {name: SWITCHDESK_NATS_URL, value: "nats://desk:$(NATS_PASSWORD_DESK)@nats:4222"}
            - {name: SWITCHDESK_REDIS_URL, value: "redis://:$(REDIS_PASSWORD)@redis:6379/0"}
          resources: {requests: {cpu: 500m, memory: 512Mi}}
