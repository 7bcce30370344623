"""The dashboard and the alert rules, for Kubernetes and for compose."""
