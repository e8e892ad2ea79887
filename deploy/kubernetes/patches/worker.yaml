# Coordinators and specialists listen on no port, so they report their health in a file.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  minReadySeconds: 10 # an old replica stays while coordinators learn of the new one
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    spec:
      containers:
        - name: main
          env: [{name: SWITCHDESK_HEALTH_FILE, value: /tmp/health}]
          envFrom: [{secretRef: {name: switchdesk-models, optional: true}}]
          readinessProbe:
            exec: {command: [grep, -qx, connected, /tmp/health]}
            periodSeconds: 5
          livenessProbe: # a stuck process is restarted; one that waits for NATS is not
            exec: {command: [sh, -c, "find /tmp/health -newermt '30 seconds ago' | grep -q ."]}
            initialDelaySeconds: 30
