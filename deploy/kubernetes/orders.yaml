apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
  labels: {role: specialist}
spec:
  selector:
    matchLabels: {app: orders}
  template:
    metadata:
      labels: {app: orders, role: specialist}
    spec:
      containers:
        - name: main
          image: switchdesk
          command: [switchdesk, serve, orders]
          env:
            - name: NATS_PASSWORD_ORDERS
              valueFrom: {secretKeyRef: {name: switchdesk, key: NATS_PASSWORD_ORDERS}}
            - name: SHOP_TOKEN
              valueFrom: {secretKeyRef: {name: switchdesk, key: SHOP_TOKEN}}
            - {name: SWITCHDESK_NATS_URL, value: "nats://orders:$(NATS_PASSWORD_ORDERS)@nats:4222"}
            - {name: SHOP_URL, value: "http://shop:8100"}
          resources: {requests: {cpu: 250m, memory: 256Mi}}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: orders}
spec:
  scaleTargetRef: {name: orders}
  minReplicaCount: 1 # with no replica nothing is queued, so nothing would scale it up
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats.switchdesk.svc:8222
        account: desk
        stream: SD_TASKS_orders
        consumer: v1_0_0 # the contract's version: change the two together
        lagThreshold: "64" # tasks waiting or in hand for each replica: half its slots
