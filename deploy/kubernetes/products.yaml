apiVersion: apps/v1
kind: Deployment
metadata:
  name: products
  labels: {role: specialist}
spec:
  selector:
    matchLabels: {app: products}
  template:
    metadata:
      labels: {app: products, role: specialist}
    spec:
      containers:
        - name: main
          image: switchdesk
          command: [switchdesk, serve, products]
          env:
            - name: NATS_PASSWORD_PRODUCTS
              valueFrom: {secretKeyRef: {name: switchdesk, key: NATS_PASSWORD_PRODUCTS}}
            - name: SHOP_TOKEN
              valueFrom: {secretKeyRef: {name: switchdesk, key: SHOP_TOKEN}}
            - {name: SWITCHDESK_NATS_URL, value: "nats://products:$(NATS_PASSWORD_PRODUCTS)@nats:4222"}
            - {name: SHOP_URL, value: "http://shop:8100"}
          resources: {requests: {cpu: 250m, memory: 256Mi}}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: products}
spec:
  scaleTargetRef: {name: products}
  minReplicaCount: 1 # with no replica nothing is queued, so nothing would scale it up
  maxReplicaCount: 10
  triggers:
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: nats.switchdesk.svc:8222
        account: desk
        stream: SD_TASKS_products
        consumer: v1_0_0 # the contract's version: change the two together
        lagThreshold: "64" # tasks waiting or in hand for each replica: half its slots
