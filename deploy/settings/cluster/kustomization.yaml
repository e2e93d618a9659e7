apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: goproxy-cluster
    envs: [goproxy.env]
  - name: nats
    files: [nats.conf]
