# Three instances that share up to 1,000 devices, and three NATS nodes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: goproxy
resources:
  - ../../settings/api
  - ../../settings/cluster
  - ../metrics
  - goproxy.yaml
  - nats.yaml
# Your own image: goproxy's, with your tree in /etc/goproxy.
images:
  - {name: goproxy, newName: registry.example.net/network/goproxy-site, newTag: "1"}
