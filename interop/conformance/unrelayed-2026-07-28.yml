server:
  # Sampling is not relayed.
  - input-required-result-basic-sampling
  - input-required-result-multiple-input-requests
  - input-required-result-capability-check
  # patchbay itself answers a server that asks for roots, with the project's folder.
  - input-required-result-basic-list-roots
