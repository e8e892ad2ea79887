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
            - name: SWITCHDESK_WEBHOOK__URL
              valueFrom: {secretKeyRef: {name: switchdesk-monitoring, key: SWITCHDESK_WEBHOOK__URL, optional: true}}
            - name: SWITCHDESK_WEBHOOK__SECRET
              valueFrom: {secretKeyRef: {name: switchdesk-monitoring, key: SWITCHDESK_WEBHOOK__SECRET, optional: true}}
            - name: OTEL_EXPORTER_OTLP_ENDPOINT
              valueFrom: {secretKeyRef: {name: switchdesk-monitoring, key: OTEL_EXPORTER_OTLP_ENDPOINT, optional: true}}
            - name: OTEL_EXPORTER_OTLP_TRACES_ENDPOINT
              valueFrom: {secretKeyRef: {name: switchdesk-monitoring, key: OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, optional: true}}
            - name: OTEL_EXPORTER_OTLP_HEADERS
              valueFrom: {secretKeyRef: {name: switchdesk-monitoring, key: OTEL_EXPORTER_OTLP_HEADERS, optional: true}}
            - name: OTEL_SERVICE_NAME
              valueFrom: {secretKeyRef: {name: switchdesk-monitoring, key: OTEL_SERVICE_NAME, optional: true}}
            - name: OTEL_RESOURCE_ATTRIBUTES
              valueFrom: {secretKeyRef: {name: switchdesk-monitoring, key: OTEL_RESOURCE_ATTRIBUTES, optional: true}}
            - name: OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT
              valueFrom: {secretKeyRef: {name: switchdesk-monitoring, key: OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT, optional: true}}
          resources: {requests: {cpu: 500m, memory: 512Mi}}
