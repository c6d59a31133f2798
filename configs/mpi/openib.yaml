# Read in open-mpi/ompi v4.1.4. From 4.0 this component needs btl_openib_allow_ib=1.
title: openib
constants:
  # S,size,buffers,low,sends is shared; P,size,buffers is per peer; X,... is XRC.
  OMPI_MCA_btl_openib_receive_queues:
    text: "S,128,256,192,128:S,2048,1024,1008,64:S,12288,1024,1008,64:S,65536,1024,1008,64"
    source: btl_openib_mca.c
  OMPI_MCA_btl_openib_enable_srq_resize: {flag: 1, source: btl_openib_mca.c}
  OMPI_MCA_btl_openib_cq_size: {count: 8192, source: btl_openib_mca.c}
  OMPI_MCA_btl_openib_max_eager_rdma: {count: 16, source: btl_openib_mca.c}
  OMPI_MCA_btl_openib_eager_rdma_num: {count: 16, source: btl_openib_mca.c; one more is allocated}
  OMPI_MCA_btl_openib_eager_limit: {bytes: 12288, source: btl_openib_mca.c}
  OMPI_MCA_btl_vader_segment_size: {bytes: 4 MiB, source: the parameter's default}
  buffer_header: {bytes: 320, estimated: headers and descriptor}
  send_buffers_per_queue: {count: 40, estimated: free_list_num 8 and one free_list_inc of 32}
  xrc_remote_node: {bytes: 320 KiB, estimated: send queue pairs sized for all peers there}
  communicator_member: {bytes: 8, source: pml_ob1_comm.c}
knobs:
  - set: {OMPI_MCA_btl_openib_receive_queues: "S,128,256,192,128:S,2048,1024,1008,64:S,12288,16"}
    price: slower mid-size messages
  - set:
      OMPI_MCA_btl_openib_receive_queues: "X,128,256,192,128:X,2048,1024,1008,64:X,12288,1024,1008,64:X,65536,1024,1008,64"
    price: needs a build with XRC, which 4.1 disables
  - set: {OMPI_MCA_btl_openib_max_eager_rdma: 0}
    price: higher latency for small messages
