# A pod for each device. For a further device, copy the folder sw1 and list it here.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: goproxy
resources:
  - ../../settings/api
  - ../metrics
  - sw1
  - sw2
# Your own image: goproxy's, with your tree in /etc/goproxy.
images:
  - {name: goproxy, newName: registry.example.net/network/goproxy-site, newTag: "1"}
