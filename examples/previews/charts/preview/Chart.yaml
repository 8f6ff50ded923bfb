apiVersion: v2
name: preview
version: 0.1.0
description: A whole shop in one namespace
