# The verbs;ofi_rxm provider. Read in ofiwg/libfabric v1.22.0, prov/rxm/src/.
title: libfabric rxm
constants:
  FI_OFI_RXM_USE_SRX: {flag: 0, source: the default on verbs}
  FI_OFI_RXM_BUFFER_SIZE: {bytes: 16384, source: rxm_init.c}
  FI_OFI_RXM_MSG_RX_SIZE: {count: 128, source: rxm_init.c}
  FI_OFI_RXM_MSG_TX_SIZE: {count: 128, source: rxm_init.c}
  FI_UNIVERSE_SIZE: {count: 1024, source: it sizes the completion queue (rxm_ep.c)}
  shared_receive_buffers: {count: 4096, source: rxm_ep.c}
  pool_growth: {count: 1024, source: rxm_ep.c}
  buffer_header: {bytes: 320, estimated: packet header and descriptor}
  library_receive_buffers: {bytes: 16 MiB, source: MPICH posts 8 of 2 MiB}
  address_vector_entry: {bytes: 256, estimated: address and hash entry}
  error_low: {factor: 0.5, estimated: suggested band of 50%}
  error_high: {factor: 1.5, estimated: suggested band of 50%}
knobs:
  - set: {FI_OFI_RXM_USE_SRX: 1}
    price: about 10% more latency
