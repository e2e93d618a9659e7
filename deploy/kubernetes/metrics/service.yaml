# A DNS name for Prometheus that lists every pod, ready or not.
apiVersion: v1
kind: Service
metadata:
  name: goproxy-metrics
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: goproxy}
  ports:
    - {name: https, port: 8443, targetPort: https}
