name: platform
functions:
  existing: { use: ./policies }
clusters:
  prod: {}
