# A StatefulSet, because a Deployment may run two pods for one device at once.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: goproxy
spec:
  replicas: 1
  serviceName: goproxy-metrics
  selector:
    matchLabels: {app.kubernetes.io/name: goproxy}
  template:
    metadata:
      labels: {app.kubernetes.io/name: goproxy}
    spec:
      # Running jobs get up to 28 seconds to end.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: goproxy
          image: goproxy
          args: [run, --log-format, json]
          envFrom:
            - configMapRef: {name: goproxy-api}
          env:
            - name: GOPROXY_DEVICE
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['goproxy/device']"}
          resources:
            requests: {cpu: 5m, memory: 48Mi}
            limits: {memory: 128Mi}
          ports:
            - {name: https, containerPort: 8443}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/goproxy}
            - {name: secrets, mountPath: /run/secrets, readOnly: true}
      volumes:
        - name: secrets
          secret: {secretName: goproxy, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 1Gi}
