# Omni-Path. Read in cornelisnetworks/opa-psm2 5ecb576. For True Scale's PSM these are only estimates.
title: PSM2
constants:
  PSM2_NUM_SEND_BUFFERS: {count: 1024, source: psm_ep.c}
  PSM2_BOUNCE_SZ: {bytes: 8192, source: ips_proto.c}
  PSM2_NUM_SEND_DESCRIPTORS: {count: 4096, source: psm_ep.c}
  PSM2_MQ_RNDV_HFI_THRESH: {bytes: 64000, source: smaller messages are copied if unexpected}
  send_descriptor: {bytes: 384, source: ips_proto.c}
  unexpected_request: {bytes: 320, source: the request record}
  driver_receive_rings: {bytes: 8 MiB, estimated: eager and header rings}
  endpoint: {bytes: 512, estimated: "328 B in ips_proto_connect.c, and the library's record"}
  shared_segment: {bytes: 4.125 MiB, source: am_reqrep_shmem.c}
  error_low: {factor: 0.5, estimated: as the other stacks that nothing validates}
  error_high: {factor: 1.5, estimated: as the other stacks that nothing validates}
