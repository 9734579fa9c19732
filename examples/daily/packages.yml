packages:
  - local: ../../templates
