# Kustomize adds every-pod.yaml.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: insightnet-observer
spec:
  # One process owns the database.
  replicas: 1
  serviceName: insightnet-observer
  # Else a pod that never became ready would not be replaced by its fix.
  podManagementPolicy: Parallel
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: insightnet
      app.kubernetes.io/component: observer
  template:
    metadata:
      labels: *labels
    spec:
      containers:
        - name: insightnet
          image: insightnet
          args: [observer]
          env:
            - {name: INSIGHTNET_HOST, value: 0.0.0.0}
            - {name: INSIGHTNET_TOKEN_FILE, value: /secrets/observer/token}
          ports:
            - {name: http, containerPort: 8750}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 4Gi}
          volumeMounts:
            - {name: token, mountPath: /secrets/observer, readOnly: true}
      volumes:
        - name: token
          secret:
            secretName: insightnet-observer
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 20Gi
---
apiVersion: v1
kind: Service
metadata:
  name: insightnet-observer
spec:
  selector:
    app.kubernetes.io/name: insightnet
    app.kubernetes.io/component: observer
  ports:
    - {name: http, port: 8750, targetPort: http}
