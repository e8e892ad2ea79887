# Needs KEDA, your build of the Dockerfile, and a Secret made from .env. See docs/going-live.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: switchdesk

images:
  - {name: switchdesk, newName: switchdesk, newTag: 0.1.0}

resources:
  - kubernetes/nats.yaml
  - kubernetes/redis.yaml
  - kubernetes/shop.yaml
  - kubernetes/gateway.yaml
  - kubernetes/coordinator.yaml
  - kubernetes/orders.yaml
  - kubernetes/after-sales.yaml
  - kubernetes/invoices.yaml
  - kubernetes/products.yaml
  - kubernetes/network.yaml

configMapGenerator:
  - name: nats-accounts
    files: [accounts.conf=nats-accounts.conf]

patches:
  - path: kubernetes/patches/every-pod.yaml
    target: {kind: Deployment|StatefulSet}
  - path: kubernetes/patches/worker.yaml
    target: {kind: Deployment, labelSelector: "role in (coordinator, specialist)"}
