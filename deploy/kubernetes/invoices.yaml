apiVersion: apps/v1
kind: Deployment
metadata:
  name: invoices
  labels: {role: specialist}
spec:
  selector:
    matchLabels: {app: invoices}
  template:
    metadata:
      labels: {app: invoices, role: specialist}
    spec:
      containers:
        - name: main
          image: switchdesk
          command: [switchdesk, serve, invoices]
          env:
            - name: NATS_PASSWORD_INVOICES
              valueFrom: {secretKeyRef: {name: switchdesk, key: NATS_PASSWORD_INVOICES}}
            - name: SHOP_TOKEN
              valueFrom: {secretKeyRef: {name: switchdesk, key: SHOP_TOKEN}}
            - {name: SWITCHDESK_NATS_URL, value: "nats://invoices:$(NATS_PASSWORD_INVOICES)@nats:4222"}
            - {name: SHOP_URL, value: "http://shop:8100"}
          resources: {requests: {cpu: 250m, memory: 256Mi}}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: invoices}
spec:
  scaleTargetRef: {name: invoices}
  minReplicaCount: 1 # with no replica nothing is queued, so nothing would scale it up
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats.switchdesk.svc:8222
        account: desk
        stream: SD_TASKS_invoices
        consumer: v1_0_0 # the contract's version: change the two together
        lagThreshold: "64" # tasks waiting or in hand for each replica: half its slots
