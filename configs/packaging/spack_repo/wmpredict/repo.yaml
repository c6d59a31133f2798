repo:
  namespace: wmpredict
  api: v2.0
