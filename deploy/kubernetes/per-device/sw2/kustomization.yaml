apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../device]
nameSuffix: -sw2
labels:
  - pairs: {goproxy/device: sw2}
    includeSelectors: true
