# Copy to .github/workflows/. Each push to main is rolled out, one stack after another.
name: Roll out Gatehouse
on:
  push:
    branches: [main]
  workflow_dispatch:

# A second rollout waits for the first, which is never cancelled for it.
concurrency:
  group: gatehouse-rollout
  cancel-in-progress: false

permissions:
  contents: read

jobs:
  rollout:
    runs-on: ubuntu-latest
    environment: production
    timeout-minutes: 60
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - run: npm test
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.ROLLOUT_ROLE }}
          aws-region: us-east-1
      - name: Make a context for each cluster of gatehouse.yaml
        env:
          # The `role` of the stack eu, which is in another account.
          EU_ROLE: ${{ vars.EU_ROLE }}
        run: |
          aws eks update-kubeconfig --name staging --alias staging
          aws eks update-kubeconfig --name prod-eu --alias prod-eu --region eu-west-1 \
            --assume-role-arn "$EU_ROLE" --role-arn "$EU_ROLE"
      - run: npx --no -- gatehouse rollout
