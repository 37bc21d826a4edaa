server:
  - tools-call-sampling
