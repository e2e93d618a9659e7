apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../device]
nameSuffix: -sw1
labels:
  - pairs: {goproxy/device: sw1}
    includeSelectors: true
