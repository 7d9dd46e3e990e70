apiVersion: v2
name: purser
description: Purser's team server on PostgreSQL, and nodes for its sessions
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
